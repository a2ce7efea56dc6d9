// Package policy examines a proposed lock before anything is written. Every
// command that changes a skill runs the same checks.
package policy

import (
	"context"
	"maps"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fetch"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/internal/project"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// A Proposal is a lock that a command is about to write.
type Proposal struct {
	Project  *project.Project
	Manifest *manifest.Manifest // with the command's edits
	Previous project.Lock
	Next     *resolve.Result
	Fetcher  *fetch.Fetcher
	Strict   bool // a lint error refuses the skill
}

// A Check examines the skill of that name, whose files are new to the lock. An
// error refuses the skill. Checks run in parallel.
type Check func(p *Proposal, name string, built *resolve.Built) (warnings []error, err error)

// checks lists every Check, in the order in which their warnings are printed.
var checks = []Check{checkBuild, checkLint, checkReferences, checkDeprecated, checkProprietary}

// Run runs every check on each skill whose files change. Its error is a
// [diag.Errors] for the skills that are refused.
func Run(ctx context.Context, p *Proposal) (warnings []error, err error) {
	names := slices.Sorted(maps.Keys(p.Next.Built))
	found, errs := make([][]error, len(names)), make([]error, len(names))
	parallel.For(ctx, len(names), func(i int) {
		for _, check := range checks {
			if errs[i] == nil {
				var more []error
				more, errs[i] = check(p, names[i], p.Next.Built[names[i]])
				found[i] = append(found[i], more...)
			}
		}
	})
	var refused diag.Errors
	for i, err := range errs {
		if err != nil {
			refused = append(refused, diag.About(names[i], err))
		}
	}
	if refused != nil {
		return nil, refused
	}
	return slices.Concat(found...), ctx.Err()
}

// hasNewFiles reports whether the previous lock had other files for the skill.
func (p *Proposal) hasNewFiles(name string) bool {
	return !slices.ContainsFunc(p.Previous.Entries(name), func(e lockfile.Entry) bool { return e.Hash == p.Next.Skills[name].Hash })
}

// checkBuild passes on what the resolver noticed while it made the entry.
func checkBuild(_ *Proposal, name string, built *resolve.Built) (warnings []error, _ error) {
	for _, warning := range built.Warnings {
		warnings = append(warnings, diag.About(name, warning))
	}
	return warnings, nil
}
