package project

import (
	"context"
	"strings"

	"github.com/skillpm/skillpm/pkg/lockfile"
)

// SetDisabled hides skills from the index and the agents, or shows them again.
func (p *Project) SetDisabled(ctx context.Context, names []string, disabled bool, opts ChangeOptions) (*Report, error) {
	lock, err := p.begin(needManifest)
	if err != nil {
		return nil, err
	}
	requiredBy := lock.Parents()
	for _, name := range names {
		want, wanted := p.Manifest.Skills[name]
		e, locked := lock.Skills[name]
		switch {
		case wanted:
			want.Disabled = disabled
			p.Manifest.Set(name, want)
		case !locked:
			err := p.notManaged(name)
			if p.isOwn(name) {
				err.Hint = "to keep a model from using it, put `disable-model-invocation: true` in its frontmatter"
			}
			return nil, err
		case disabled:
			_, err := p.entryOf(lockfile.Pin{Name: name, Entry: e}, "disable")
			return nil, err
		}
		if parents := requiredBy[name]; disabled && len(parents) > 0 {
			p.warnf("%s is required by %s, which agents will still see", name, strings.Join(parents, ", "))
		}
	}
	return p.sync(ctx, change{ChangeOptions: opts})
}
