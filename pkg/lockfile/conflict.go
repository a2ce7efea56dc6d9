package lockfile

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// A region is a part of a conflicted file, named by the character of the
// marker that opens it.
type region byte

const (
	ours   region = '<'
	base   region = '|' // only with merge.conflictStyle diff3 or zdiff3
	theirs region = '='
	shared region = '>'
)

// markerOf returns the region that line opens and the marker's length, which
// is 0 if line is not a marker. No line of JSON starts as a marker does.
func markerOf(line string) (region, int) {
	if line == "" || !slices.Contains([]region{ours, base, theirs, shared}, region(line[0])) {
		return shared, 0
	}
	return region(line[0]), len(line) - len(strings.TrimLeft(line, line[:1]))
}

// firstMarker returns the number of the first line that opens a conflict, or 0.
func firstMarker(text []byte) int {
	return 1 + slices.IndexFunc(strings.Split(string(text), "\n"), func(line string) bool { return strings.HasPrefix(line, "<<<<<<<") })
}

// An entryLine is a line that holds one whole entry.
type entryLine struct {
	in   region
	lock *Lock // of that entry alone
}

// scanLines returns the entries of a lock that has one to a line, by name. It
// passes over markers, commas and the base's side of a conflict. It fails if
// any other line is not a whole entry, or the file's start or end is missing.
func scanLines(text []byte) (map[string][]entryLine, bool) {
	entries, frame := map[string][]entryLine{}, map[string]int{}
	in, outerSize := shared, 0
	for line := range strings.Lines(string(text)) {
		if next, size := markerOf(line); size > 0 {
			// The base may hold a conflict of its own, with longer markers.
			if in != base || size <= outerSize {
				in, outerSize = next, size
			}
			continue
		}
		line = strings.Trim(line, " \t\r\n,")
		switch {
		case line == "", in == base:
		case line == `"version": 2`: // a merge may leave either side's version, or both
			frame[versionLine]++
		case line == "{", line == "}", line == versionLine, line == skillsLine, line == presetsLine:
			frame[line]++
		case line == skillsLine+"}":
			frame[skillsLine]++
			frame["}"]++
		default:
			lock, err := parse(fmt.Appendf(nil, "{%s, %s%s}}", versionLine, skillsLine, line))
			if err != nil {
				lock, err = parse(fmt.Appendf(nil, "{%s, %s%s}, %s}}", versionLine, presetsLine, line, skillsLine))
			}
			if err != nil || len(lock.allNames()) != 1 {
				return nil, false
			}
			name := lock.allNames()[0]
			entries[name] = append(entries[name], entryLine{in, lock})
		}
	}
	return entries, frame["{"] > 0 && frame[versionLine] > 0 && frame[skillsLine] > 0 && frame["}"] >= 2+min(frame[presetsLine], 1)
}

// HasWholeLines reports whether each skill's hash is on the same line as its
// name, as [Lock.Bytes] writes it. A merge of lines cannot have mixed such entries.
func HasWholeLines(data []byte) bool {
	for line := range bytes.Lines(data) {
		if line = bytes.TrimSpace(line); bytes.HasPrefix(line, []byte(`"hash"`)) {
			return false
		}
	}
	return true
}

// recoverLines returns the candidates in a lock that a merge of lines left
// unreadable. It returns nil unless the lock has one entry to a line: git
// aligns the lines of longer entries with those of their neighbours, so the
// text between markers says nothing of which entry a line is from.
func recoverLines(text []byte) *Conflict {
	entries, ok := scanLines(text)
	if !ok {
		return nil
	}
	c := &Conflict{Ours: New(), Theirs: New()}
	for name, lines := range entries {
		lines = highestTwo(name, lines)
		first, last := lines[0], lines[len(lines)-1]
		if len(lines) > 1 || first.in != theirs {
			c.Ours.take(name, first.lock)
		}
		if len(lines) > 1 || last.in != ours {
			c.Theirs.take(name, last.lock)
		}
	}
	return c
}

// highestTwo narrows the lines for one name to two. There are more only when a
// conflict was committed and then merged again.
func highestTwo(name string, lines []entryLine) []entryLine {
	if len(lines) <= 2 {
		return lines
	}
	version := func(l entryLine) *semver.Version {
		v, _ := semver.NewVersion(cmp.Or(l.lock.Skills[name].Version, l.lock.Presets[name].Version))
		return cmp.Or(v, &semver.Version{})
	}
	slices.SortStableFunc(lines, func(a, b entryLine) int { return version(b).Compare(version(a)) })
	other := slices.IndexFunc(lines, func(l entryLine) bool { return !bytes.Equal(l.lock.value(name), lines[0].lock.value(name)) })
	return []entryLine{lines[0], lines[max(other, 0)]}
}
