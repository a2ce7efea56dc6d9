package ops

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/policy"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/skill"
)

// An UpdateStatus says how a skill differs from upstream.
type UpdateStatus string

// The statuses.
const (
	Behind        UpdateStatus = "outdated"
	TagMoved      UpdateStatus = "tag-moved"
	Vanished      UpdateStatus = "vanished"  // upstream deleted the skill
	Withdrawn     UpdateStatus = "withdrawn" // upstream deleted its release or its branch
	Mismatch      UpdateStatus = "mismatch"  // its lock entry is not what its commit has
	FolderChanged UpdateStatus = "folder-changed"
	HeldBack      UpdateStatus = "held-back"
	Unchecked     UpdateStatus = "unchecked"
	Unlocked      UpdateStatus = "not-locked" // only the manifest has it, so there is nothing to compare
	Deprecated    UpdateStatus = "deprecated" // it is current, but its publisher advises against it
)

// LocalVersion is shown as the version of a local folder, which has none.
const LocalVersion = "local"

// An OutdatedSkill is a skill that is not known to be current.
type OutdatedSkill struct {
	Name    string       `json:"name"`
	Current string       `json:"current"`
	Wanted  string       `json:"wanted"` // what update would take
	Latest  string       `json:"latest"` // the highest release, if the skill follows releases
	Status  UpdateStatus `json:"status"`

	IsPreset   bool               `json:"preset,omitempty"`
	Deprecated *skill.Deprecation `json:"deprecated,omitempty"`
}

func stayingAt(name, version string, status UpdateStatus) OutdatedSkill {
	return OutdatedSkill{Name: name, Current: version, Wanted: version, Latest: version, Status: status}
}

// Outdated compares the named skills, or all, with upstream, and lists the skills
// that are new in their sources. If some could not be checked, or have a false
// lock entry, an error comes with the rest.
func Outdated(ctx context.Context, w *Workspace, names []string) ([]OutdatedSkill, []resolve.NewSkill, error) {
	u, err := w.newUpgrade(ctx, UpdateOptions{Names: names, Latest: true}, resolve.Quick)
	if err != nil {
		return nil, nil, err
	}
	var chosen map[string]lockfile.Entry
	if err := u.req.retry(ctx, func() (err error) {
		chosen, err = u.req.resolver.Choose(ctx, w.Manifest)
		return err
	}); err != nil {
		return nil, nil, err
	}

	outdated, heldByPolicy := map[string]OutdatedSkill{}, map[string]bool{}
	for _, s := range u.explainNotUpdated(ctx, chosen) {
		heldByPolicy[s.Name] = diag.CodeOf(s.Err) == diag.Policy
		outdated[s.Name] = stayingAt(s.Name, w.lock.Skills[s.Name].Version, HeldBack)
	}
	for _, r := range u.stale {
		if r.Cause == lockfile.NotLocked && len(names) == 0 {
			w.ui.Warn(diag.New(diag.StaleLock, "%s, so it was not checked", r).WithHint("run `skillpm install`").For(r.Name))
			outdated[r.Name] = OutdatedSkill{Name: r.Name, Status: Unlocked, IsPreset: isSource(r.Name)}
		}
		if r.Cause == lockfile.FolderChanged && u.req.resolver.Policy[r.Name] != resolve.SameContent {
			outdated[r.Name] = stayingAt(r.Name, LocalVersion, FolderChanged)
		}
	}
	for _, pin := range u.pins {
		if fault := u.faults[pin.Name]; fault.IsFalse() && !u.req.wasSkipped(pin.Name) {
			u.req.skipped = append(u.req.skipped, Skipped{pin.Name, fault.About(pin.Name)})
		}
		if wanted, ok := chosen[pin.Name]; ok && !pin.IsFolder() {
			if s := u.compare(ctx, pin, wanted); s.Status != "" {
				if s.Status == Behind && s.Wanted == s.Current && heldByPolicy[pin.Name] {
					s.Status = HeldBack
				}
				outdated[pin.Name] = s
			}
		}
	}
	for _, s := range u.outdatedPresets(ctx) {
		outdated[s.Name] = s
	}
	notices := u.deprecations(ctx)
	for _, name := range slices.Sorted(maps.Keys(notices)) {
		s := cmp.Or(outdated[name], stayingAt(name, cmp.Or(w.lock.Skills[name].Version, LocalVersion), Deprecated))
		s.Deprecated = notices[name]
		outdated[name] = s
		w.ui.Warn(policy.DeprecationWarning(name, *s.Deprecated))
	}
	checked := slices.DeleteFunc(slices.Clone(u.pins), func(pin lockfile.Pin) bool { return outdated[pin.Name].Status == Unchecked })
	news, err := u.req.resolver.NewSkills(ctx, w.Manifest, w.lock.Lock, checked)
	if err != nil {
		w.ui.Warn(diag.Wrap("cannot look for new skills", err))
	}
	return slices.SortedFunc(maps.Values(outdated), func(a, b OutdatedSkill) int { return strings.Compare(a.Name, b.Name) }), news, u.failure()
}

// compare leaves Status empty if the skill is current.
func (u *upgrade) compare(ctx context.Context, pin lockfile.Pin, wanted lockfile.Entry) OutdatedSkill {
	s := OutdatedSkill{Name: pin.Name, Current: pin.Version, Wanted: wanted.Version, Latest: wanted.Version}
	followsBranch := pin.Requested != nil && pin.Requested.Version == "" && (pin.Requested.Ref == "" || pin.Requested.Ref != pin.Tag)
	if pin.Tag != "" && !followsBranch {
		if latest := u.latest(ctx, pin, u.req.resolver.Latest); latest != nil {
			s.Latest = latest.String()
		}
	}
	switch fault, gone := u.faults[pin.Name], u.req.resolver.Gone(pin.Name); {
	case fault.IsFalse():
		s.Status = Mismatch
	case u.req.wasSkipped(pin.Name):
		s.Wanted, s.Latest, s.Status = "", "", Unchecked
	case fault.Kind == resolve.TagMoved, pin.Tag != "" && pin.Tag == wanted.Tag && pin.Commit != wanted.Commit:
		s.Status = TagMoved
	case diag.CodeOf(gone) == diag.SkillNotFound:
		s.Status = Vanished
	case fault.Kind == resolve.Withdrawn, gone != nil:
		s.Status = Withdrawn
	case wanted.Commit != pin.Commit || cmp.Or(s.Latest, s.Current) != s.Current:
		s.Status = Behind
	}
	return s
}
