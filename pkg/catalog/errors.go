package catalog

import (
	"errors"
	"fmt"
	"strings"

	"github.com/skillpm/skillpm/internal/text/suggest"
)

// Reasons that a skill or file is not served.
var (
	ErrDisabled   = errors.New("it is disabled")
	ErrUserOnly   = errors.New("only the user may invoke it")
	ErrUnsafePath = errors.New("not a path within the skill's folder")
)

// A Problem is a fault in one skill. It never hides the other skills.
type Problem struct {
	Skill     string
	File      string // the location of its SKILL.md
	Line      int    // 0 if the fault has none
	Recovered bool   // the skill is served all the same
	Err       error
}

func (p *Problem) Error() string {
	if p.Line > 0 {
		return fmt.Sprintf("%s:%d: %v", p.File, p.Line, p.Err)
	}
	return fmt.Sprintf("%s: %v", p.File, p.Err)
}

func (p *Problem) Unwrap() error { return p.Err }

// A Kind is a sort of thing that can be asked for by name.
type Kind string

// The kinds.
const (
	KindSkill   Kind = "skill"
	KindSection Kind = "section"
	KindFile    Kind = "file"
)

// A NotFoundError reports a name that matches nothing, or several things. It
// lists the names that would work.
type NotFoundError struct {
	Kind      Kind
	Name      string
	Known     []string // what exists, nearest first
	Ambiguous bool     // each of Known has that name
}

// maxNameBytes is the most bytes in a name that is looked for. Finding the names
// nearest to a longer one would be slow.
const maxNameBytes = 1024

func checkLength(kind Kind, name string) error {
	if len(name) > maxNameBytes {
		return &NotFoundError{Kind: kind, Name: name}
	}
	return nil
}

func notFound(kind Kind, name string, known []string) *NotFoundError {
	return &NotFoundError{Kind: kind, Name: name, Known: suggest.Nearest(name, known)}
}

// maxKnown bounds an error's text, which ends up in an agent's context too.
const maxKnown = 30

func (e *NotFoundError) Error() string {
	known := strings.Join(e.Known[:min(len(e.Known), maxKnown)], ", ")
	if len(e.Known) > maxKnown {
		known += fmt.Sprintf(", and %d more", len(e.Known)-maxKnown)
	}
	switch {
	case len(e.Name) > maxNameBytes:
		return fmt.Sprintf("the name of the %s has %d bytes, and the limit is %d", e.Kind, len(e.Name), maxNameBytes)
	case e.Ambiguous:
		return fmt.Sprintf("more than one %s is named %q; choose by number: %s", e.Kind, e.Name, known)
	case len(e.Known) == 0:
		return fmt.Sprintf("no %s named %q; there are no %[1]ss", e.Kind, e.Name)
	}
	return fmt.Sprintf("no %s named %q; nearest first: %s", e.Kind, e.Name, known)
}
