package skillpm

import (
	"errors"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/internal/policy"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Result says what a method changed or, in a dry run, would change. A method
// that fails may still return one.
type Result struct {
	// Skills lists every managed skill, and those that stopped being managed.
	// It is empty if the change was refused.
	Skills []Change
	// Presets lists the remote presets whose lock entries change.
	Presets []PresetChange
	// Skipped holds, by name, why the method went on without a skill.
	Skipped map[string]*Error
	// Approvals describes what needs [Options.Accept], or got it.
	Approvals []string
	// Backup is the folder that the user's displaced work went to, or "".
	Backup string
}

// A Change is what happened to one skill.
type Change struct {
	Name    string
	Outcome Outcome
	// Old and New are its lock entry before and after. Either may be nil.
	Old, New *lockfile.Entry
	// Deprecated is its publisher's notice, if the method locked a version that has one.
	Deprecated *skill.Deprecation
}

// A PresetChange is a remote preset that moved from one version to another.
type PresetChange struct {
	Name     string // its key in the lock, such as acme/presets//web.json@^2
	From, To string // From is empty if it is new, and To if nothing extends it any more
}

// An Outcome is what a method did to a skill.
type Outcome string

// The outcomes.
const (
	Unchanged = Outcome(install.Unchanged)
	Relocked  = Outcome(install.Relocked) // only its lock entry changed
	Installed = Outcome(install.Installed)
	Replaced  = Outcome(install.Replaced) // by another version
	Restored  = Outcome(install.Restored)
	Removed   = Outcome(install.Removed)
	Released  = Outcome(install.Released)  // its files stay, as the user's own skill
	LeftAlone = Outcome(install.LeftAlone) // because it has edits
)

func newResult(r *ops.Result) *Result {
	result := &Result{Skipped: map[string]*Error{}, Approvals: policy.Describe(r.Approvals), Backup: r.Backup}
	for _, s := range r.Skills {
		result.Skills = append(result.Skills, Change{s.Name, Outcome(s.Outcome), s.Old, s.New, s.Deprecated})
	}
	for _, p := range r.Presets {
		result.Presets = append(result.Presets, PresetChange(p))
	}
	for _, s := range r.Skipped {
		result.Skipped[s.Name] = newError(s.Err)
	}
	return result
}

// A Skill is one skill in a project.
type Skill struct {
	Name         string
	Version      string            // "" for an own skill or a local folder
	Source       manifest.Location // "" for an own skill
	State        State
	Tokens       skill.Tokens
	Capabilities []skill.Capability
	RequiredBy   []string
	OnDemand     bool   // agents search for it, and do not list it
	License      string // as in [lockfile.Entry]
}

// A State says how a skill stands in a project.
type State string

// The states.
const (
	OK           = State(ops.OK)
	Patched      = State(ops.Patched)
	Edited       = State(ops.Edited)
	NeedsInstall = State(ops.NeedsInstall) // files are missing, or are another version's
	Missing      = State(ops.Missing)
	Disabled     = State(ops.Disabled)
	NotLocked    = State(ops.NotLocked)
	Own          = State(ops.Own)     // the user wrote it
	Broken       = State(ops.Broken)  // an own skill that no agent could load
	Foreign      = State(ops.Foreign) // installed by `npx skills`
)

// An Error is what every function of this package returns on failure. Its
// text may come from a skill or a server, so escape it before showing it.
type Error struct {
	// Code is the stable code that the command's JSON output has, such as "stale-lock".
	Code    string
	Details []string
	Hint    string // the next step, in terms of the command line

	err error
}

func newError(err error) *Error {
	e := &Error{Code: string(diag.CodeOf(err)), err: err}
	if d, ok := errors.AsType[*diag.Error](err); ok {
		e.Details, e.Hint = d.Details, d.Hint
	}
	return e
}

func (e *Error) Error() string { return e.err.Error() }
func (e *Error) Unwrap() error { return e.err }
