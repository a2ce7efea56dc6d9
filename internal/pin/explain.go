package pin

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// explain tells a conflict as the chains of requirements that cause it.
func explain(conflict *resolve.Conflict[requirement, *candidate]) error {
	const mostShown = 4
	first := conflict.Clashes[0]
	if len(first.Chains) == 1 && len(first.Chains[0].Via) == 0 && first.Cause != nil {
		return diag.About(first.Name, first.Cause)
	}
	err := diag.New(diag.Conflict, "no version of %s meets every requirement", first.Name).
		WithHint("loosen one of the ranges in %s, or remove one of the skills", manifest.FileName)
	if slices.ContainsFunc(first.Chains, func(c resolve.Chain[requirement, *candidate]) bool {
		return !c.Req.source.Location.Same(first.Chains[0].Req.source.Location)
	}) {
		err = diag.New(diag.Conflict, "two different sources are needed under the name %s", first.Name).
			WithHint("give one of them another name with `skillpm add --as`, or remove one of the skills")
	}
	if len(first.Chains) == 1 && first.Cause != nil {
		err = diag.About(first.Name, first.Cause)
		err.Details = slices.Clone(err.Details)
	}
	err.Skills = []string{first.Name}
	for _, chain := range first.Chains {
		if len(chain.Via) > 0 {
			err.Skills = append(err.Skills, chain.Via[0].Name)
		}
	}
	var shown [][]string
	for _, clash := range conflict.Clashes {
		var lines []string
		for _, chain := range clash.Chains {
			lines = append(lines, describe(chain))
		}
		if clash.Cause != nil && (len(shown) > 0 || len(clash.Chains) > 1) {
			lines = append(lines, "but "+clash.Cause.Error())
		}
		if len(shown) < mostShown && !slices.ContainsFunc(shown, func(s []string) bool { return slices.Equal(s, lines) }) {
			shown = append(shown, lines)
			if len(shown) > 1 {
				err.Details = append(err.Details, "and with other versions:")
			}
			err.Details = append(err.Details, lines...)
		}
	}
	return err
}

func describe(chain resolve.Chain[requirement, *candidate]) string {
	steps := []string{manifest.FileName}
	for _, c := range chain.Via {
		steps = append(steps, strings.TrimSpace(c.Name+" "+c.Version))
	}
	req := chain.Req
	wanted := req.source
	wanted.Location = wanted.Location.Short()
	from := wanted.String()
	switch {
	case req.kind == sibling:
		from += ", as of commit " + req.commit.Short()
	case req.kind == direct && !wanted.Location.IsLocal() && wanted.Version+wanted.Ref+wanted.Page == "":
		from += ", on the default branch"
	}
	return strings.Join(steps, " -> ") + " requires " + req.name + " from " + from
}

// HeldBack returns why the search could not choose the best version that
// upstream has of a skill, or nil if it did.
func (r *Resolver) HeldBack(ctx context.Context, m *manifest.Manifest, chosen *lockfile.Lock, name string) error {
	for _, root := range m.Names() {
		if r.insisted = r.betterThrough(ctx, m, chosen, root, name); r.insisted != nil {
			_, err := r.choose(ctx, m)
			r.insisted = nil
			return cmp.Or(err, errors.New("a newer version of another skill won over it"))
		}
	}
	return nil
}

// betterThrough returns the best version of root, if that brings a better one
// of name. A sibling with no entry has only the versions of those that require it.
func (r *Resolver) betterThrough(ctx context.Context, m *manifest.Manifest, chosen *lockfile.Lock, root, name string) *candidate {
	now, src := chosen.Skills[name], m.Skills[root].Source
	if now.IsFolder() || root != name && (now.Requested != nil || !src.Location.Same(now.Source) || !chosen.Closure(root)[name]) {
		return nil
	}
	src.Location = src.Location.Full()
	best, err := r.first(ctx, requirement{name: root, source: src})
	if err != nil || best.Commit == now.Commit || src.Version != "" && compareVersions(best.Version, now.Version) <= 0 {
		return nil
	}
	if root == name {
		return best
	}
	snapshot, err := r.library.Repo(now.Source).At(ctx, git.ID(best.Commit))
	if err != nil || best.locked || now.Tree == "" || snapshot.FolderID(now.Path) == git.ID(now.Tree) {
		return nil
	}
	return best
}
