package project

import (
	"context"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// Remove takes skills out of the project, and with them whatever nothing
// needs any more. With keep, their files stay, as own skills.
func (p *Project) Remove(ctx context.Context, names []string, keep bool, opts ChangeOptions) (*Report, error) {
	lock, err := p.begin(needManifest)
	if err != nil {
		return nil, err
	}
	c := change{ChangeOptions: opts, removed: names}
	var patches []string
	for _, name := range names {
		_, locked := lock.Skills[name]
		if _, wanted := p.Manifest.Skills[name]; !wanted && !locked && !p.disk.HasInstalled(p.Manifest.Dir, name) {
			return nil, p.notManaged(name)
		}
	}
	for _, name := range names {
		if file := p.Manifest.Skills[name].Patch; file != "" {
			patches = append(patches, file)
		}
		p.Manifest.Delete(name)
	}
	if c.resolved, err = p.resolve(ctx); err != nil {
		return nil, err
	}
	requiredBy := (&lockfile.Lock{Skills: c.resolved.Skills}).Parents()
	for _, name := range names {
		parents := requiredBy[name]
		if len(parents) == 0 {
			continue
		}
		if keep || lock.Skills[name].Requested == nil {
			roots := slices.DeleteFunc(p.Manifest.Names(), func(root string) bool { return !lock.Closure(root)[name] })
			return nil, diag.New(diag.Conflict, "%s is required by %s", name, strings.Join(parents, ", ")).
				WithHint("remove what needs it too: `skillpm remove %s`", diag.Quote(slices.Concat(names, roots)...))
		}
		p.warnf("%s leaves %s but stays installed, since it is required by %s", name, manifest.FileName, strings.Join(parents, ", "))
	}
	// A skill that is kept still needs what it required.
	for name := range lock.Closure(names...) {
		if _, stays := c.resolved.Skills[name]; keep && !stays {
			c.released = append(c.released, name)
		}
	}
	report, err := p.apply(ctx, c)
	if err != nil {
		return nil, err
	}
	for _, file := range patches {
		p.ui().Notef("Left %s in place; delete it if you no longer want it.", file)
	}
	return report, nil
}
