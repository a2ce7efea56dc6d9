// Package fail defines the error that users see: what failed and why, the
// particulars, the next step, and a code that scripts can rely on.
package diag

import (
	"errors"
	"fmt"

	"github.com/skillpm/skillpm/pkg/skill"
)

// A Code names a kind of failure. Codes appear in JSON output and never
// change meaning.
type Code string

// The codes.
const (
	Failed      Code = "failed" // none of the kinds below
	Usage       Code = "usage"
	Interrupted Code = "interrupted"

	NoProject       Code = "no-project"
	InvalidManifest Code = "invalid-manifest"
	InvalidLock     Code = "invalid-lock"
	InvalidState    Code = "invalid-state"
	InvalidSource   Code = "invalid-source"
	InvalidSkill    Code = "invalid-skill"
	StaleLock       Code = "stale-lock"

	Unreachable    Code = "unreachable"
	AccessDenied   Code = "access-denied"
	RepoNotFound   Code = "repo-not-found"
	RefNotFound    Code = "ref-not-found"
	SkillNotFound  Code = "skill-not-found"
	NotFound       Code = "not-found" // a section or file of a skill
	NoVersion      Code = "no-matching-version"
	ContentGone    Code = "content-gone"
	Offline        Code = "offline"
	HashMismatch   Code = "hash-mismatch"
	Limit          Code = "limit"
	UnsafePath     Code = "unsafe-path"
	ChoiceNeeded   Code = "choice-needed"
	ApprovalNeeded Code = "approval-needed"

	Conflict      Code = "conflict"
	PatchConflict Code = "patch-conflict"
	LocalEdits    Code = "local-edits"
	Occupied      Code = "occupied"
	BrokenMarkers Code = "broken-markers"
	OverBudget    Code = "over-budget"
	CheckFailed   Code = "check-failed"
)

// An Error is a failure ready to be shown. Its message, each detail and its
// hint are printed as one line apiece, so foreign text in them cannot forge
// a line of its own.
type Error struct {
	Code    Code
	Details []string
	Hint    string
	Skills  []string // those at fault, so that a bulk command can go on without them
	err     error
}

// New formats its message as fmt.Errorf does.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, err: fmt.Errorf(format, args...)}
}

// WithDetails appends lines of particulars.
func (e *Error) WithDetails(lines ...string) *Error {
	e.Details = append(e.Details, lines...)
	return e
}

// WithHint sets the next step.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// About returns err as the failure of the named skill, which its message then
// starts with.
func About(name string, err error) *Error {
	about := New(CodeOf(err), "%s: %w", name, err)
	if inner, ok := errors.AsType[*Error](err); ok {
		about.Details, about.Hint = inner.Details, inner.Hint
	}
	about.Skills = []string{name}
	return about
}

func (e *Error) Error() string { return e.err.Error() }
func (e *Error) Unwrap() error { return e.err }

// CodeOf returns the code of the outermost Error in err's chain, or Failed.
func CodeOf(err error) Code {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	if _, ok := errors.AsType[*skill.LimitError](err); ok {
		return Limit
	}
	return Failed
}
