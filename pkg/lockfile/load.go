package lockfile

import (
	"cmp"
	"maps"
	"slices"

	"github.com/skillpm/skillpm/pkg/manifest"
)

// OnDemand returns the skills that load on demand under m. The first rule that
// applies to a skill decides:
//
//  1. Its entry in m has a "load".
//  2. A skill that always loads requires it, so it always loads too.
//  3. It has an entry, so it takes m's default.
//  4. Only on-demand skills require it, so it loads on demand.
//
// Whether a skill is disabled makes no difference.
func (l *Lock) OnDemand(m *manifest.Manifest) map[string]bool {
	if !m.HasOnDemand() {
		return nil
	}
	onDemand := l.Closure(m.Names()...)
	queue := slices.DeleteFunc(m.Names(), func(name string) bool { return cmp.Or(m.Skills[name].Load, m.Load) == manifest.OnDemand })
	for ; len(queue) > 0; queue = queue[1:] {
		if name := queue[0]; onDemand[name] && m.Skills[name].Load != manifest.OnDemand {
			delete(onDemand, name)
			queue = slices.AppendSeq(queue, maps.Keys(l.Skills[name].Requires))
		}
	}
	return onDemand
}
