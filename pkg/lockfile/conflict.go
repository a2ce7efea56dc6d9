package lockfile

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/skillpm/skillpm/pkg/internal/strictjson"
)

// A Conflict is the error for a lock in which git left conflict markers. It
// holds the lock as each side would have it.
type Conflict struct {
	Line         int // of the first marker
	Ours, Theirs *Lock
}

func (c *Conflict) Error() string {
	return fmt.Sprintf("line %d: a merge conflict is unresolved", c.Line)
}

// A region is a part of a conflicted file. Markers lead through them in order.
type region int

const (
	shared region = iota
	ours
	base // only with merge.conflictStyle diff3 or zdiff3
	theirs
)

// findConflict returns nil if text has no markers.
func findConflict(text []byte) error {
	var ourText, theirText []byte
	in, number, first := shared, 0, 0
	for line := range bytes.Lines(text) {
		number++
		next, isMarker := markerOf(line)
		switch {
		case !isMarker:
			// Each side gets blank lines for the other's, so its errors name the right line.
			ourText, theirText = append(ourText, only(line, in == shared || in == ours)...), append(theirText, only(line, in == shared || in == theirs)...)
			continue
		case next != (in+1)%(theirs+1) && (in != ours || next != theirs):
			return &strictjson.Error{Line: number, Err: errors.New("a merge conflict marker is out of place")}
		case first == 0:
			first = number
		}
		in, ourText, theirText = next, append(ourText, '\n'), append(theirText, '\n')
	}
	if first == 0 {
		return nil
	}
	if in != shared {
		return &strictjson.Error{Line: number, Err: errors.New("a merge conflict is never closed")}
	}
	c := &Conflict{Line: first}
	var err error
	if c.Ours, err = parse(ourText); err == nil {
		c.Theirs, err = parse(theirText)
	}
	if err != nil {
		return fmt.Errorf("one side of its merge conflict is unreadable: %w", err)
	}
	return c
}

// markerOf returns the region that line opens, if it is a marker.
func markerOf(line []byte) (region, bool) {
	for r, marker := range []string{shared: ">>>>>>>", ours: "<<<<<<<", base: "|||||||", theirs: "======="} {
		if bytes.HasPrefix(line, []byte(marker)) {
			return region(r), true
		}
	}
	return shared, false
}

func only(line []byte, keep bool) []byte {
	if keep {
		return line
	}
	return []byte("\n")
}
