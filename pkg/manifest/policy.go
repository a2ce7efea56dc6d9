package manifest

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/mod/module"

	"github.com/skillpm/skillpm/pkg/skill"
)

// A Policy limits what a project may lock. A list that is nil allows
// everything, and one that is empty allows nothing.
type Policy struct {
	Sources       []Pattern          `json:"sources" mistaken:"allow allowed allowedSources hosts"`
	Deny          []Denial           `json:"deny" mistaken:"block blocked denied"`
	Licenses      []string           `json:"licenses"` // SPDX ids
	Capabilities  []skill.Capability `json:"capabilities"`
	MinReleaseAge Age                `json:"minReleaseAge" mistaken:"minimumReleaseAge cooldown"`
}

// A Layer is the policy of one file. A skill must pass every layer.
type Layer struct {
	Policy
	Origin
}

// An Origin is the file that a setting is written in.
type Origin struct {
	Name       string   // for messages
	Dir        string   // what its paths are relative to, from the project's root
	Repository Location // of a remote preset
}

// A Denial blocks the skills that match all of its fields. An empty field matches any.
type Denial struct {
	Source  Pattern `json:"source" mistaken:"repo repository url"`
	Skill   string  `json:"skill" mistaken:"name"`                            // a name or a glob
	Version string  `json:"version" mistaken:"versions range commit ref tag"` // a range, or see [Denial.ID]
	Reason  string  `json:"reason" mistaken:"why message"`
}

// ID returns the start of the commit or digest that d's Version names, directly
// or as a pseudo-version. It returns "" for a range.
func (d Denial) ID() string {
	if rev, err := module.PseudoVersionRev("v" + strings.TrimPrefix(d.Version, "v")); err == nil {
		return rev
	}
	if id := strings.TrimPrefix(strings.ToLower(d.Version), "sha256:"); len(id) >= 7 && strings.Trim(id, "0123456789abcdef") == "" {
		return id
	}
	return ""
}

func (d Denial) check() error {
	switch {
	case d.Source == "" && d.Skill == "" && d.ID() == "":
		return errors.New(`it needs a "source", a "skill" or a commit`)
	case !doublestar.ValidatePattern(d.Skill) || strings.Contains(d.Skill, "/"):
		return fmt.Errorf("%q is not a skill's name or a glob for names", d.Skill)
	}
	if _, err := ParseRange(d.Version); d.Version != "" && d.ID() == "" && (err != nil || d.Version == Latest) {
		return fmt.Errorf("%q is not a version, a range, or at least 7 digits of a commit", d.Version)
	}
	if d.Source == "" {
		return nil
	}
	return d.Source.check()
}

// An Age is a whole number of minutes, hours, days or weeks, such as "7d".
type Age string

var ageUnits = map[string]time.Duration{"m": time.Minute, "h": time.Hour, "d": 24 * time.Hour, "w": 7 * 24 * time.Hour}

// Duration returns how long a is. The empty Age is 0.
func (a Age) Duration() (time.Duration, error) {
	if a == "" {
		return 0, nil
	}
	const longest = 100 * 365 * 24 * time.Hour
	n, err := strconv.ParseUint(string(a[:len(a)-1]), 10, 31)
	unit, ok := ageUnits[string(a[len(a)-1:])]
	if err != nil || !ok || time.Duration(n) > longest/unit {
		return 0, fmt.Errorf(`%q is not an age such as "30m", "12h", "7d" or "2w", of at most 100 years`, a)
	}
	return time.Duration(n) * unit, nil
}

const maxPolicyItems = 1000

func (p *Policy) check() error {
	if max(len(p.Sources), len(p.Deny), len(p.Licenses)) > maxPolicyItems {
		return errors.New("a list has more than 1,000 items")
	}
	for i, pattern := range p.Sources {
		if err := pattern.check(); err != nil {
			return fmt.Errorf("sources[%d]: %w", i, err)
		}
	}
	for i, d := range p.Deny {
		if err := d.check(); err != nil {
			return fmt.Errorf("deny[%d]: %w", i, err)
		}
	}
	for _, c := range p.Capabilities {
		if known := skill.Capabilities(); !slices.Contains(known, c) {
			return fmt.Errorf("%q is not one of the capabilities %q", c, known)
		}
	}
	if _, err := p.MinReleaseAge.Duration(); err != nil {
		return fmt.Errorf("minReleaseAge: %w", err)
	}
	return nil
}
