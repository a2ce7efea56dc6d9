package project

import (
	"errors"
	"slices"

	"github.com/skillpm/skillpm/internal/fail"
	"github.com/skillpm/skillpm/internal/pin"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// Skipped is a skill that a bulk command went on without.
type Skipped struct {
	Name string
	Err  error
}

// failuresOf lists the failures of single skills that make up err.
func failuresOf(err error) []*fail.Error {
	all, ok := errors.AsType[pin.Failures](err)
	if !ok {
		all = pin.Failures{err}
	}
	var failures []*fail.Error
	for _, err := range all {
		if failure, ok := errors.AsType[*fail.Error](err); ok {
			failures = append(failures, failure)
		}
	}
	return failures
}

// isSkillsOwnFault tells what is wrong with a skill from what is wrong with
// the network or this machine, which must not pass for a skipped skill.
func isSkillsOwnFault(err error) bool {
	outside := []fail.Code{fail.Failed, fail.Unreachable, fail.Offline, fail.Interrupted, fail.HashMismatch}
	return !slices.Contains(outside, fail.CodeOf(err))
}

// restore puts back a manifest entry as it was, which is absent if it is empty.
func (p *Project) restore(name string, was manifest.Entry) {
	if was.Source.Location == "" {
		p.Manifest.Delete(name)
	} else {
		p.Manifest.Set(name, was)
	}
}
