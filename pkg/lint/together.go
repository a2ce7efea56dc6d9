package lint

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/skillpm/skillpm/pkg/skill"
)

// A Member is one of several skills that are used together.
type Member struct {
	Path   string  // what to call its folder in a message
	Report *Report // from Check; findings are added to it
	Config Config

	Trigger string // from [Trigger], for [CheckDescriptions]
}

// addOnce adds a finding unless the member has one of that rule, as it may if it
// is in several groups.
func (m Member) addOnce(rule Rule, at position, format string, args ...any) {
	if !slices.ContainsFunc(m.Report.Findings, func(f Finding) bool { return f.Rule == rule }) {
		m.Report.add(m.Config, rule, at, format, args...)
		m.Report.sort()
	}
}

// CheckNames adds a finding to each member whose name another has too.
func CheckNames(members []Member) {
	byName := map[string][]Member{}
	for _, m := range members {
		name := skill.Fold(m.Report.Name)
		byName[name] = append(byName[name], m)
	}
	for _, sharing := range byName {
		if len(sharing) == 1 {
			continue
		}
		more := ""
		if len(sharing) > 2 {
			more = fmt.Sprintf(" and %d more", len(sharing)-2)
		}
		for i, m := range sharing {
			other := sharing[0]
			if i == 0 {
				other = sharing[1]
			}
			m.addOnce(DuplicateName, m.Report.nameAt, "the name %s is also that of %s%s, and an agent loads only one: rename it", quote(m.Report.Name), other.Path, more)
		}
	}
}

// DefaultIndexBudget is roughly how many tokens of a skill list Copilot keeps.
// That is the lowest of the agents measured.
const DefaultIndexBudget = 2000

// CheckIndex adds a finding to the largest of the members if their index, of
// total tokens, is over budget. A budget of 0 is DefaultIndexBudget.
func CheckIndex(members []Member, total, budget int) {
	budget = cmp.Or(budget, DefaultIndexBudget)
	if total <= budget || len(members) == 0 {
		return
	}
	weights := make([]weight, len(members))
	for i, m := range members {
		weights[i] = weight{m.Report.Name, m.Report.Tokens.Metadata}
	}
	m := slices.MaxFunc(members, func(a, b Member) int { return cmp.Compare(a.Report.Tokens.Metadata, b.Report.Tokens.Metadata) })
	m.Report.add(m.Config, IndexBudget, m.Report.descriptionAt,
		"the index of %d skills has %d tokens, over the budget of %d, and agents cut long lists without notice: shorten the largest descriptions, %s, or raise index.budget",
		len(members), total, budget, heaviest(weights))
	m.Report.sort()
}
