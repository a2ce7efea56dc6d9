package policy

import (
	"errors"
	"maps"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fetch"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/skill"
)

// ErrUnapproved is in the error for a capability that skillpm did not yet detect
// when some locks were written. Making the entry again asks for approval.
var ErrUnapproved = errors.New("which the lock does not list")

// CheckClaims fails if a skill's verified files can do more than its lock entry
// says, or are another skill's, or do not ask for a skill that the entry brings
// in. A reviewer reads the lock, and what it pins installs without a question.
func CheckClaims(pin lockfile.Pin, capabilities []skill.Capability, doc *skill.Document) error {
	var unapproved error
	for _, c := range capabilities {
		switch {
		case slices.Contains(pin.Capabilities, c):
		case c == skill.Plugin || c == skill.EncodedCommand:
			unapproved = diag.New(diag.ApprovalNeeded, "it has the capability %q, %w", c, ErrUnapproved).
				WithHint("review it with `skillpm install --dry-run`, approve it with `skillpm install --accept`, and commit the lock")
		default:
			return diag.New(diag.HashMismatch, "it has the capability %q, which the lock does not list", c).WithHint(fetch.RelockHint)
		}
	}
	// A patch is the team's own, and may change SKILL.md in any way.
	if pin.Patch != nil || doc == nil {
		return unapproved
	}
	if name := (source.Skill{Doc: doc}).Name(); name != "" && name != pin.Name && name != pin.UpstreamName {
		return diag.New(diag.HashMismatch, "the lock pins the files of another skill, %s", name).WithHint(fetch.RelockHint)
	}
	for _, name := range slices.Sorted(maps.Keys(pin.Requires)) {
		// A local folder is the team's own too, and the lock rewrites its relative paths.
		if !pin.IsFolder() && !resolve.Declares(doc, pin.Entry, name) {
			return diag.New(diag.HashMismatch, "the lock says that it requires %s, but its SKILL.md does not", name).WithHint(fetch.RelockHint)
		}
	}
	return unapproved
}
