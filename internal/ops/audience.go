package ops

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/guide"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// An audience says which agents get a skill, and how. It is the one place where
// "disabled", "load" and "agents" take effect. The zero value suits an own skill.
type audience struct {
	reach  reach
	agents []manifest.Agent // nil if no entry names any: all of the project's
	// limited is set if every entry that needs the skill names its agents.
	limited bool
}

// A reach is how an agent comes to a skill. Each is less visible than the one before.
type reach int

const (
	resident reach = iota // by a link
	onDemand              // through the guide skill
	disabled              // not at all
)

// isIndexed reports whether the skill is in the index files. A limited skill is
// not, because any agent may read them.
func (a audience) isIndexed() bool { return a.reach == resident && !a.limited }

// audiences returns the audience of each managed skill that has other than the
// zero one. A skill goes to the agents of its own entry, and to those of every
// entry that requires it.
func audiences(m *manifest.Manifest, lock *lockfile.Lock) map[string]audience {
	all := map[string]audience{}
	if hasLimits(m) {
		for _, root := range m.Names() {
			agents, limited := m.Skills[root].Agents, true
			if agents == nil {
				agents, limited = m.Agents, false
			}
			for name := range lock.Closure(root) {
				a, seen := all[name]
				all[name] = audience{resident, manifest.MergeAgents(a.agents, agents), limited && (a.limited || !seen)}
			}
		}
	}
	setReach := func(name string, r reach) { all[name] = audience{r, all[name].agents, all[name].limited} }
	for name := range lock.OnDemand(m) {
		setReach(name, onDemand)
	}
	for name, e := range m.Skills {
		if e.Disabled {
			setReach(name, disabled)
		}
	}
	return all
}

// withReach lists, in order, the skills that have that reach. It must not be resident.
func withReach(all map[string]audience, r reach) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return all[name].reach != r })
}

// OnDemand lists, in order, the enabled skills that load on demand. Every other
// enabled skill is resident. It reads the lock only if there are any.
func (w *Workspace) OnDemand(ctx context.Context) ([]string, error) {
	if !w.Manifest.HasOnDemand() {
		return nil, nil
	}
	lock, err := w.Lock(ctx)
	if err != nil {
		return nil, err
	}
	return withReach(audiences(w.Manifest, lock), onDemand), nil
}

func (w *Workspace) guide(m *manifest.Manifest) guide.Guide {
	if w.Personal {
		return guide.Guide{Dir: filepath.ToSlash(filepath.Join(w.Root, m.Dir)), Personal: true}
	}
	return guide.Guide{Dir: m.Dir}
}

func hasLimits(m *manifest.Manifest) bool {
	return slices.ContainsFunc(m.Names(), func(name string) bool { return m.Skills[name].Agents != nil })
}
