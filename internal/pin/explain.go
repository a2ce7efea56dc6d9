package pin

import (
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/fail"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// explain tells a conflict as the chains of requirements that cause it.
func explain(conflict *resolve.Conflict[requirement, *candidate]) error {
	const mostShown = 4
	first := conflict.Clashes[0]
	if len(first.Chains) == 1 && len(first.Chains[0].Via) == 0 && first.Cause != nil {
		return fail.About(first.Name, first.Cause)
	}
	err := fail.New(fail.Conflict, "no version of %s meets every requirement", first.Name).
		WithHint("loosen one of the ranges in %s, or remove one of the skills", manifest.FileName)
	if len(first.Chains) == 1 && first.Cause != nil {
		err = fail.About(first.Name, first.Cause)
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
