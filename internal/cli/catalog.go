package cli

import (
	"encoding/json"
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/pkg/catalog"
)

// This file holds the code that index, show, match and mcp share.

func budgetFlag() cli.Flag {
	return &cli.IntFlag{Name: "budget", Usage: "print at most `N` tokens", DefaultText: "none", Action: positive("budget")}
}

func briefFlag() cli.Flag { return switchFlag("brief", "one short line a skill") }

func positive(name string) func(*cli.Context, int) error {
	return func(c *cli.Context, n int) error {
		if n < 1 {
			return usagef(c, "--%s must be at least 1", name)
		}
		return nil
	}
}

func (s *session) catalogFormat() catalog.Format {
	if s.out.json {
		return catalog.JSON
	}
	return catalog.Markdown
}

// reportSkills names each faulty skill, and says if there are no skills at all.
func (s *session) reportSkills(skills *catalog.Catalog) {
	for _, problem := range skills.Problems() {
		if problem.Recovered {
			s.out.Warnf("%v", problem)
		} else {
			s.out.Warnf("%s is left out: %v", problem.Skill, problem)
		}
	}
	if len(skills.Entries()) == 0 {
		s.out.Notef("No skills are available here.")
		s.out.Hintf("install one with `skillpm add`, or name a folder of skills with -C")
	}
}

// printCatalog prints a result of the catalog unchanged, because its token
// budget was counted over exactly these bytes.
func (s *session) printCatalog(text string, err error) error {
	if err != nil {
		return catalogError(err)
	}
	if s.out.json {
		return json.Unmarshal([]byte(text), &s.out.object)
	}
	s.out.Text(text)
	return nil
}

// catalogError adds an error code and a hint to an error from the catalog.
func catalogError(err error) error {
	if over, ok := errors.AsType[*catalog.BudgetError](err); ok {
		return diag.New(diag.OverBudget, "%w", err).WithHint("pass --budget %d or more", over.Minimum)
	}
	if missing, ok := errors.AsType[*catalog.NotFoundError](err); ok {
		if missing.Kind == catalog.KindSkill {
			return diag.New(diag.SkillNotFound, "%w", err).WithHint("see every skill with `skillpm index --brief`")
		}
		return diag.New(diag.NotFound, "%w", err)
	}
	if _, ok := errors.AsType[*catalog.Problem](err); ok {
		return diag.New(diag.InvalidSkill, "%w", err).WithHint("see what is wrong with `skillpm lint`")
	}
	switch {
	case errors.Is(err, catalog.ErrDisabled):
		return diag.New(diag.SkillNotFound, "%w", err).WithHint("bring it back with `skillpm enable`")
	case errors.Is(err, catalog.ErrUnsafePath):
		return diag.New(diag.UnsafePath, "%w", err)
	}
	return err
}
