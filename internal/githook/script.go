package githook

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/skillpm/skillpm/internal/fail"
)

// A check is skillpm's part of a hook. Each project in a repository has its own.
type check struct {
	project  string // relative to the top of the work tree, where hooks run
	fallback string // the program to run where skillpm is not on the PATH, as under an editor
}

func (c check) arguments() string {
	if c.project == "" {
		return "lint --staged"
	}
	return "-C " + fail.Quote(c.project) + " lint --staged"
}

func (c check) markers() (begin, end string) {
	label := strings.TrimSpace("skillpm " + c.project)
	return "# >>> " + label + " >>>", "# <<< " + label + " <<<"
}

func (c check) block() string {
	command := "skillpm " + c.arguments() + " || exit $?\n"
	if c.fallback != "" {
		command = `PATH="$PATH":` + fail.Quote(shellPath(filepath.Dir(c.fallback))) + " " + command
	}
	if c.project != "" { // other branches may lack the project
		command = "[ ! -d " + fail.Quote("./"+c.project) + " ] || " + command
	}
	begin, end := c.markers()
	return begin + "\n" + command + end + "\n"
}

// shellPath writes C:\bin as /C/bin, the form that Git for Windows takes in PATH.
func shellPath(dir string) string {
	if drive, ok := strings.CutSuffix(filepath.VolumeName(dir), ":"); ok {
		dir = "/" + drive + dir[len(drive)+1:]
	}
	return filepath.ToSlash(dir)
}

var shellShebang = regexp.MustCompile(`^#!.*[/ ](?:ba|da|z|k|a)?sh(?:\s|$)`)

// addTo returns script with the check in it. The check goes first, since a
// hook may end in exit or exec, and nothing after that would run.
func (c check) addTo(script string) (string, error) {
	if script == "" {
		return "#!/bin/sh\n" + c.block(), nil
	}
	block, lineEnd := c.block(), "\n"
	begin, end := c.markers()
	// A committed hook may have been checked out with CRLF, and keeps it.
	if strings.Contains(script, begin+"\r\n") {
		block, lineEnd = strings.ReplaceAll(block, "\n", "\r\n"), "\r\n"
	}
	begin, end = begin+lineEnd, end+lineEnd
	before, rest, begins := strings.Cut(script, begin)
	_, after, ends := strings.Cut(rest, end)
	switch {
	case begins && ends && strings.Count(script, begin) == 1 && strings.Count(script, end) == 1:
		return before + block + after, nil
	case begins || strings.Contains(script, end):
		return "", fail.New(fail.BrokenMarkers, "skillpm's markers in it are repeated or unpaired")
	}
	first, rest, _ := strings.Cut(script, "\n")
	switch {
	case strings.HasPrefix(first, "#!") && strings.HasSuffix(first, "\r"):
		return "", fail.New(fail.Occupied, "its lines end in CRLF, so git cannot run it; save it with LF")
	case shellShebang.MatchString(first):
		return first + "\n" + c.block() + rest, nil
	case strings.HasPrefix(first, "#!") || strings.Contains(script, "\x00"):
		return "", fail.New(fail.Occupied, "it is not a shell script")
	}
	return c.block() + script, nil
}
