package project

import (
	"errors"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/pin"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// Skipped is a skill that a bulk command went on without.
type Skipped struct {
	Name string
	Err  error
}

// failuresOf lists the failures of single skills that make up err.
func failuresOf(err error) []*diag.Error {
	all, ok := errors.AsType[pin.Failures](err)
	if !ok {
		all = pin.Failures{err}
	}
	var failures []*diag.Error
	for _, err := range all {
		if failure, ok := errors.AsType[*diag.Error](err); ok {
			failures = append(failures, failure)
		}
	}
	return failures
}

// isSkillsOwnFault tells what is wrong with a skill from what is wrong with
// the network or this machine, which must not pass for a skipped skill.
func isSkillsOwnFault(err error) bool {
	outside := []diag.Code{diag.Failed, diag.Unreachable, diag.Offline, diag.Interrupted, diag.HashMismatch}
	return !slices.Contains(outside, diag.CodeOf(err))
}

// restore puts back a manifest entry as it was, which is absent if it is empty.
func (p *Project) restore(name string, was manifest.Entry) {
	if was.Source.Location == "" {
		p.Manifest.Delete(name)
	} else {
		p.Manifest.Set(name, was)
	}
}
