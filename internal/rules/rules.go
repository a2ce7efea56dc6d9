// Package rules evaluates a project's "policy". It sends no request.
//
// The policies of the manifest and of its presets are never merged. Each is a
// layer that is asked by itself, so no layer can loosen another, and a refusal
// names the layer that made it.
package rules

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/license"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// Rules are the layers of a project's policy. The zero Rules allow everything.
type Rules struct {
	root   string
	layers []layer
	now    time.Time
}

type layer struct {
	manifest.Layer
	sources []pattern
	denials []denial
}

// New returns the rules of the project in the folder root.
func New(root string, layers []manifest.Layer) Rules {
	r := Rules{root: root, now: time.Now()}
	for _, from := range layers {
		l, dir := layer{Layer: from}, filepath.Join(root, from.Dir)
		for _, p := range from.Sources {
			l.sources = append(l.sources, newPattern(p, dir))
		}
		for _, d := range from.Deny {
			l.denials = append(l.denials, newDenial(d, dir))
		}
		r.layers = append(r.layers, l)
	}
	return r
}

// IsEmpty reports whether there is no policy.
func (r Rules) IsEmpty() bool { return len(r.layers) == 0 }

// ForPreset returns the rules for a preset at location. They lack the layers that
// come from there, or a preset could block the release that corrects it.
func (r Rules) ForPreset(location manifest.Location) Rules {
	r.layers = slices.DeleteFunc(slices.Clone(r.layers), func(l layer) bool {
		return l.Repository != "" && r.placeOf(l.Repository) == r.placeOf(location)
	})
	return r
}

func (l layer) refuse(format string, args ...any) *diag.Error {
	return diag.New(diag.Policy, "the policy of %s %s", l.Name, fmt.Sprintf(format, args...))
}

func allowed[T ~string](key string, items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = string(item)
	}
	if len(texts) == 0 {
		return fmt.Sprintf("its %q allows none", key)
	}
	return fmt.Sprintf("its %q allows: %s", key, diag.Abridge(texts, 20))
}

// Check returns every rule that a locked skill breaks, as far as its entry shows.
func (r Rules) Check(pin lockfile.Pin) (violations diag.Errors) {
	for _, err := range []error{cmp.Or(r.CheckSource(pin.Source), r.checkURL(pin)), r.CheckDenied(pin), r.CheckLicense(pin), r.checkCapabilities(pin)} {
		if err != nil {
			violations = append(violations, diag.About(pin.Name, err))
		}
	}
	return violations
}

func (r Rules) checkURL(pin lockfile.Pin) error {
	if pin.URL == "" {
		return nil
	}
	return r.CheckSource(manifest.Location(pin.URL))
}

// LimitsLicenses reports whether any layer has "licenses".
func (r Rules) LimitsLicenses() bool {
	return slices.ContainsFunc(r.layers, func(l layer) bool { return l.Licenses != nil })
}

// CheckLicense refuses a skill whose licence some layer does not allow.
func (r Rules) CheckLicense(pin lockfile.Pin) error {
	for _, l := range r.layers {
		e := license.Expression(pin.License)
		if l.Licenses == nil || e.IsAmong(l.Licenses) {
			continue
		}
		if e == "" {
			return l.refuse("needs a licence, and the lock has none for this skill").WithDetails(allowed("licenses", l.Licenses)).
				WithHint("`skillpm lock` records the licence if the skill has one; otherwise remove the skill, or ask its author to declare one")
		}
		return l.refuse("does not allow its licence, %s", e.Label()).WithDetails(allowed("licenses", l.Licenses)).WithHint(askHint)
	}
	return nil
}

const askHint = "do without the skill, or ask whoever keeps that policy to allow it"

func (r Rules) checkCapabilities(pin lockfile.Pin) error {
	for _, l := range r.layers {
		var extra []string
		for _, c := range pin.Capabilities {
			if l.Capabilities != nil && !slices.Contains(l.Capabilities, c) {
				extra = append(extra, string(c))
			}
		}
		if extra != nil {
			return l.refuse("does not allow its capabilities: %s", strings.Join(extra, ", ")).
				WithDetails(allowed("capabilities", l.Capabilities)).WithHint(askHint)
		}
	}
	return nil
}

// strictestAge returns the layer with the longest minReleaseAge, and that age.
func (r Rules) strictestAge() (strictest layer, longest time.Duration) {
	for _, l := range r.layers {
		if age, _ := l.MinReleaseAge.Duration(); age > longest { // the manifest has only valid ones
			strictest, longest = l, age
		}
	}
	return strictest, longest
}

// Cutoff returns the latest date that a new version may have, if there is a limit.
func (r Rules) Cutoff() (_ time.Time, ok bool) {
	_, age := r.strictestAge()
	return r.now.Add(-age), age > 0
}

// CheckAge refuses a version that was made too recently. The zero time stands
// for a source without dates, which cannot show that a version is old enough.
func (r Rules) CheckAge(version string, made time.Time) error {
	l, age := r.strictestAge()
	switch {
	case age == 0:
		return nil
	case made.IsZero():
		return l.refuse("has a minReleaseAge of %s, and this source has no dates", l.MinReleaseAge).WithHint("add the skill from its git repository")
	case made.After(r.now.Add(-age)):
		return l.refuse("holds %s back until %s, since minReleaseAge is %s", version, made.Add(age).UTC().Format("2006-01-02 15:04 UTC"), l.MinReleaseAge).
			WithHint("wait until then, or ask for an older version")
	}
	return nil
}
