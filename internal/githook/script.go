package githook

import (
	"errors"
	"fmt"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/text/lazy"
)

// command is what the hook runs. Git starts it at the top of the work tree, so
// it covers every project, wherever those move.
const command = "skillpm lint --staged"

// block returns the marked lines. If fallback is set, they run that program
// where skillpm is not on the PATH, as under an editor.
func block(fallback string) string {
	line := command + " || exit $?"
	if fallback != "" {
		line = `PATH="$PATH":` + diag.Quote(shellPath(filepath.Dir(fallback))) + " " + line
	}
	return "# >>> skillpm >>>\n" + line + "\n# <<< skillpm <<<\n"
}

// shellPath writes C:\bin as /C/bin, the form that Git for Windows takes in PATH.
func shellPath(dir string) string {
	if drive, ok := strings.CutSuffix(filepath.VolumeName(dir), ":"); ok {
		dir = "/" + drive + dir[len(drive)+1:]
	}
	return filepath.ToSlash(dir)
}

var (
	shellShebang = lazy.Regexp(`^#!.*[/ ](?:ba|da|z|k|a)?sh(?:\s|$)`)
	marker       = lazy.Regexp(`^\s*# (>>>|<<<) skillpm (.*)(?:>>>|<<<)\s*$`)
	lastCommand  = lazy.Regexp(`^(?:exit(?:\s|;|$)|exec\s+[^\s<>&\d])`) // nothing after such a line runs
)

// A script is a hook's text, with skillpm's blocks taken out.
type script struct {
	lines  []string // the user's own, with their line ends
	blocks int      // how many were taken out
	at     int      // where in lines the blocks belong
	crlf   bool     // whether the blocks were checked out with CRLF
}

// parseScript reads a hook. Earlier releases wrote one block for each project
// below the top, with its folder as the label.
func parseScript(text string) (script, error) {
	var s script
	unpaired := diag.New(diag.BrokenMarkers, "skillpm's markers in it are repeated or unpaired")
	var begin []string // the marker of the block that is being read
	for line := range strings.Lines(text) {
		switch m := marker().FindStringSubmatch(line); {
		case m == nil && begin == nil:
			s.lines = append(s.lines, line)
		case m == nil:
		case m[1] == ">>>" && begin == nil:
			begin = m
		case m[1] == "<<<" && begin != nil && m[2] == begin[2]:
			if s.blocks == 0 {
				s.at, s.crlf = len(s.lines), strings.HasSuffix(begin[0], "\r\n")
			}
			s.blocks, begin = s.blocks+1, nil
		default:
			return script{}, unpaired
		}
	}
	if begin != nil {
		return script{}, unpaired
	}
	// A hook with nothing of the user's in it is written afresh, with LF line ends.
	if runtime.GOOS != "windows" && s.blocks > 0 && slices.Equal(s.lines, []string{"#!/bin/sh\r\n"}) {
		return script{}, nil
	}
	// The blocks go first, unless the user has moved them to a place that is still reached.
	if s.at == 0 || slices.ContainsFunc(s.lines[:s.at], lastCommand().MatchString) {
		s.at = 0
		if s.shebang() != "" {
			s.at = 1
		}
	}
	return s, nil
}

func (s script) shebang() string {
	if len(s.lines) == 0 || !strings.HasPrefix(s.lines[0], "#!") {
		return ""
	}
	return strings.TrimSuffix(s.lines[0], "\n")
}

// checkShell refuses a script in which the blocks would not be shell commands.
func (s script) checkShell() error {
	isBinary := slices.ContainsFunc(s.lines, func(line string) bool { return strings.Contains(line, "\x00") })
	if line := s.shebang(); line == "" && isBinary || line != "" && !shellShebang().MatchString(line) {
		return diag.New(diag.Occupied, "it is not a shell script")
	}
	return nil
}

// checkShebang refuses a script that the system cannot start. Git for Windows
// reads the #! line itself, and finds its own shell.
func (s script) checkShebang() error {
	line := s.shebang()
	if line == "" || runtime.GOOS == "windows" {
		return nil
	}
	if strings.HasSuffix(line, "\r") {
		return errors.New("its #! line ends in CRLF instead of LF, so git cannot run it")
	}
	words := strings.Fields(line[len("#!"):])
	programs := words[:1]
	if path.Base(words[0]) == "env" && len(words) == 2 {
		programs = words
	}
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("its #! line names %s, which is not installed, so git cannot run it", program)
		}
	}
	return nil
}

// with returns the script's text, with one current block.
func (s script) with(fallback string) string {
	marked := block(fallback)
	if s.crlf {
		marked = strings.ReplaceAll(marked, "\n", "\r\n")
	}
	before := strings.Join(s.lines[:s.at], "")
	if len(s.lines) == 0 {
		before = "#!/bin/sh\n"
	} else if before != "" && !strings.HasSuffix(before, "\n") {
		before += "\n"
	}
	return before + marked + strings.Join(s.lines[s.at:], "")
}
