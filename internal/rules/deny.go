package rules

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/bmatcuk/doublestar/v4"

	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A denial is a [manifest.Denial] that is ready to match.
type denial struct {
	source   pattern
	skill    string // folded
	id       string
	versions *manifest.Range // nil if id is set, or every version is denied
	reason   string
}

func newDenial(from manifest.Denial, dir string) denial {
	d := denial{source: newPattern(from.Source, dir), skill: skill.Fold(from.Skill), id: from.ID(), reason: from.Reason}
	d.source.address.Port = "" // another port is most likely another way to the same repository
	if d.id == "" && from.Version != "" && from.Version != "*" {
		d.versions, _ = manifest.ParseRange(from.Version) // the manifest has only valid ones
	}
	return d
}

// Denials are the "deny" rules that name one skill. Each may cover only some of its versions.
type Denials []layeredDenial

type layeredDenial struct {
	*denial
	layer *layer
}

// DenialsOf returns the denials of pin's skill. A denial matches the installed
// name, the upstream name or the folder, so a rename does not escape it.
func (r Rules) DenialsOf(pin lockfile.Pin) (found Denials) {
	if !slices.ContainsFunc(r.layers, func(l layer) bool { return len(l.denials) > 0 }) {
		return nil
	}
	at, folder := r.placeOf(pin.Source), path.Base(pin.Path)
	at.address.Port = ""
	switch {
	case folder == ".":
		folder = pin.Source.Name()
	case at.path != "":
		at.path = filepath.Join(at.path, pin.Path)
	default:
		at.address.Path += "/" + strings.ToLower(pin.Path)
	}
	names := []string{skill.Fold(pin.Name), skill.Fold(pin.UpstreamName), skill.Fold(folder)}
	for i := range r.layers {
		for j := range r.layers[i].denials {
			d := &r.layers[i].denials[j]
			isNamed := d.skill == "" || pin.Name != "" && slices.ContainsFunc(names, func(name string) bool { return name != "" && doublestar.MatchUnvalidated(d.skill, name) })
			if isNamed && d.source.covers(at) {
				found = append(found, layeredDenial{d, &r.layers[i]})
			}
		}
	}
	return found
}

// CheckDenied refuses a skill whose entry shows that it is denied. A pin without
// a name stands for a preset, which only a denial without a "skill" matches.
func (r Rules) CheckDenied(pin lockfile.Pin) error {
	var release *semver.Version
	if pin.Tag != "" && !strings.HasPrefix(pin.Version, "v") { // only a pseudo-version starts with v
		release, _ = semver.StrictNewVersion(pin.Version)
	}
	return r.DenialsOf(pin).Check(release, pin.Commit+strings.TrimPrefix(pin.Digest, "sha256:"))
}

// HasRanges reports whether any of the denials names releases.
func (all Denials) HasRanges() bool {
	return slices.ContainsFunc(all, func(d layeredDenial) bool { return d.versions != nil })
}

// Check refuses a denied version. id is its commit or digest, and release is nil
// if it is not a release.
func (all Denials) Check(release *semver.Version, id string) error {
	for _, d := range all {
		what := "it"
		switch {
		case d.id != "" && strings.HasPrefix(id, d.id):
			what = d.id[:min(len(d.id), 12)]
		case d.versions != nil && release != nil && d.versions.Spans(release):
			what = release.String()
		case d.id != "" || d.versions != nil:
			continue
		}
		return d.layer.refuse("denies %s: %s", what, cmp.Or(d.reason, "it gives no reason")).
			WithHint("ask for a version that is not denied, or do without it")
	}
	return nil
}
