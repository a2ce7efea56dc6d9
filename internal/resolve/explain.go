package resolve

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// explain describes a conflict by the chains of requirements that cause it.
func explain(conflict *Conflict[requirement, *candidate]) error {
	const mostShown = 4
	first := conflict.Clashes[0]
	if len(first.Chains) == 1 && len(first.Chains[0].Via) == 0 && first.Cause != nil {
		return diag.About(first.Name, first.Cause)
	}
	err := diag.New(diag.Conflict, "no version of %s meets every requirement", first.Name).
		WithHint("loosen one of the ranges in %s, or remove one of the skills", manifest.FileName)
	if slices.ContainsFunc(first.Chains, func(c Chain[requirement, *candidate]) bool {
		return !c.Req.spec.Location.Same(first.Chains[0].Req.spec.Location)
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

func describe(chain Chain[requirement, *candidate]) string {
	steps := []string{manifest.FileName}
	for _, c := range chain.Via {
		steps = append(steps, strings.TrimSpace(c.Name+" "+c.Version))
	}
	req := chain.Req
	wanted := req.spec
	wanted.Location = wanted.Location.Short()
	from := wanted.String()
	switch {
	case req.kind == sibling:
		from += ", as of commit " + req.revision.Short()
	case req.kind == direct && !wanted.Location.IsLocal() && wanted.Version+wanted.Ref+wanted.Page == "":
		from += ", on the default branch"
	}
	return strings.Join(steps, " -> ") + " requires " + req.name + " from " + from
}

// HeldBack returns why the solver could not choose the best version of a skill
// that upstream has, or nil if it did. It finds out by solving again with only
// that version allowed. parents is chosen.Parents().
func (r *Resolver) HeldBack(ctx context.Context, m *manifest.Manifest, chosen *lockfile.Lock, parents map[string][]string, name string) error {
	if refusal := r.refused[name]; refusal != nil {
		return refusal
	}
	// A sibling that has no entry of its own moves only with a skill that requires it.
	roots := []string{name}
	if _, isDirect := m.Skills[name]; !isDirect {
		roots = slices.DeleteFunc(withParents(roots, parents), func(root string) bool {
			want, ok := m.Skills[root]
			return !ok || !want.Source.Location.Same(chosen.Skills[name].Source)
		})
		slices.Sort(roots)
	}
	for _, root := range roots {
		req := r.require(direct, root, m.Skills[root].Source)
		if r.forced = r.improvement(ctx, req, lockfile.Pin{Name: name, Entry: chosen.Skills[name]}); r.forced != nil {
			_, err := r.choose(ctx, m)
			r.forced = nil
			return cmp.Or(err, errors.New("a newer version of another skill won over it"))
		}
	}
	return nil
}

// improvement returns the best candidate for req, if choosing it would bring
// another version of the chosen skill. That is req's own skill, or its sibling.
func (r *Resolver) improvement(ctx context.Context, req requirement, chosen lockfile.Pin) *candidate {
	if !req.src.Versioned() {
		return nil
	}
	best, err := r.best(ctx, req)
	if err != nil || best.Commit == chosen.Commit || req.spec.Version != "" && compareVersions(best.Version, chosen.Version) <= 0 {
		return nil
	}
	if req.name == chosen.Name {
		return best
	}
	snapshot, err := req.src.Open(ctx, best.revision())
	if err != nil || best.locked || chosen.Tree == "" {
		return nil
	}
	if id, _ := snapshot.ContentID(ctx, chosen.Path); id == source.ID(chosen.Tree) {
		return nil
	}
	return best
}
