// Package diag defines the errors and warnings that users see. Each has a
// message, details, a hint for the next step, and a code that scripts can rely on.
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
	InvalidConfig   Code = "invalid-config"
	InvalidState    Code = "invalid-state"
	InvalidSource   Code = "invalid-source"
	InvalidSkill    Code = "invalid-skill"
	StaleLock       Code = "stale-lock"
	GitFailed       Code = "git-failed" // git could not read the project's own repository, or its settings

	Unreachable    Code = "unreachable"
	AccessDenied   Code = "access-denied"
	RepoNotFound   Code = "repo-not-found"
	RefNotFound    Code = "ref-not-found"
	SkillNotFound  Code = "skill-not-found"
	NotFound       Code = "not-found" // a section or file of a skill
	NoVersion      Code = "no-matching-version"
	ContentGone    Code = "content-gone"
	MissingFiles   Code = "missing-files" // also a warning, for files that are left out
	Offline        Code = "offline"
	HashMismatch   Code = "hash-mismatch"
	Limit          Code = "limit"
	UnsafePath     Code = "unsafe-path"
	ChoiceNeeded   Code = "choice-needed"
	ApprovalNeeded Code = "approval-needed"
	Policy         Code = "policy"

	Conflict      Code = "conflict"
	PatchConflict Code = "patch-conflict"
	LocalEdits    Code = "local-edits"
	Occupied      Code = "occupied"
	BrokenMarkers Code = "broken-markers"
	OverBudget    Code = "over-budget"
	CheckFailed   Code = "check-failed"
	Outdated      Code = "outdated" // under outdated --exit-code

	// These are only for warnings.
	Warning          Code = "warning" // none of the other kinds
	Lint             Code = "lint"
	IgnoredFiles     Code = "ignored-files"
	UnmatchedExclude Code = "unmatched-exclude"
	Unmanaged        Code = "unmanaged"
	FileModes        Code = "file-modes"
	NoSymlinks       Code = "no-symlinks"
	Deprecated       Code = "deprecated"
	Proprietary      Code = "proprietary"

	DroppedDescriptions Code = "dropped-descriptions"
	Shadowed            Code = "shadowed"
)

// An Error is a failure or a warning. Its message, each detail and its hint
// are printed as one line each, so text from a skill cannot forge a line.
type Error struct {
	Code    Code
	Details []string
	Hint    string
	Skills  []string // the skills that it is about; a bulk command can go on without them
	err     error
}

// New formats its message as fmt.Errorf does.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, err: fmt.Errorf(format, args...)}
}

// WithDetails appends lines of detail.
func (e *Error) WithDetails(lines ...string) *Error {
	e.Details = append(e.Details, lines...)
	return e
}

// WithHint sets the next step.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// Wrap returns err with prefix before its message. It keeps err's code, details and hint.
func Wrap(prefix string, err error) *Error {
	wrapped := From(err)
	wrapped.err, wrapped.Skills = fmt.Errorf("%s: %w", prefix, err), nil
	return wrapped
}

// About returns err as the failure of the named skill. The message starts with
// that name.
func About(name string, err error) *Error { return Wrap(name, err).For(name) }

// For notes the skill that e is about, when the message already names it.
func (e *Error) For(name string) *Error {
	e.Skills = []string{name}
	return e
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

// Errors holds the failures of several skills. It reads as the first of them.
type Errors []*Error

func (e Errors) Error() string { return e[0].Error() }
func (e Errors) Unwrap() error { return e[0] }

// Split returns the failures that err consists of.
func Split(err error) Errors {
	if all, ok := errors.AsType[Errors](err); ok {
		return all
	}
	if one, ok := errors.AsType[*Error](err); ok {
		return Errors{one}
	}
	return nil
}

// From returns a new Error with err's message. The rest comes from the
// outermost Error in err's chain, if there is one.
func From(err error) *Error {
	e := &Error{Code: CodeOf(err), err: err}
	if inner, ok := errors.AsType[*Error](err); ok {
		e.Details, e.Hint, e.Skills = inner.Details, inner.Hint, inner.Skills
	}
	return e
}

// AsWarning is [From], but an error that has no code gets Warning.
func AsWarning(err error) *Error {
	warning := From(err)
	if warning.Code == Failed {
		warning.Code = Warning
	}
	return warning
}
