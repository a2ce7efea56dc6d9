package rules

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// A place is a location in the form that patterns match.
type place struct {
	address manifest.Address
	path    string // for one on this machine: absolute, with no symlink in it
}

func (r Rules) placeOf(location manifest.Location) place {
	if location.OnThisMachine() {
		return place{path: realPath(location, r.root)}
	}
	return place{address: location.Address()}
}

func realPath(location manifest.Location, dir string) string {
	if u, err := url.Parse(string(location)); err == nil && u.Scheme == "file" {
		location = manifest.Location(u.Path)
		if onDrive := manifest.Location(strings.TrimPrefix(u.Path, "/")); onDrive.IsLocal() && filepath.IsAbs(string(onDrive)) {
			location = onDrive
		}
	}
	return paths.Real(filepath.Clean(location.Abs(dir)))
}

// A pattern is a [manifest.Pattern] that is ready to match.
type pattern struct {
	isEverything bool
	address      manifest.Address
	base, glob   string // of a local one: the folder before the first wildcard, and the rest
}

func newPattern(p manifest.Pattern, dir string) pattern {
	switch {
	case p == "" || p.IsEverything():
		return pattern{isEverything: true}
	case p.IsLocal():
		base, glob := doublestar.SplitPattern(strings.TrimSuffix(string(p), "/") + "/**")
		return pattern{base: realPath(manifest.Location(base), dir), glob: glob}
	}
	return pattern{address: p.Address()}
}

func (p pattern) covers(at place) bool {
	switch {
	case p.isEverything:
		return true
	case p.base == "" || at.path == "":
		return p.base == at.path && p.address.Covers(at.address)
	}
	rel, inside := paths.Below(p.base, at.path)
	return inside && doublestar.MatchUnvalidated(p.glob, rel)
}

// CheckSource refuses a location that some layer's "sources" does not allow.
func (r Rules) CheckSource(location manifest.Location) error {
	for _, l := range r.layers {
		if l.Sources == nil {
			continue
		}
		at := r.placeOf(location)
		if !at.address.IsAmbiguous && slices.ContainsFunc(l.sources, func(p pattern) bool { return p.covers(at) }) {
			continue
		}
		err := l.refuse("does not allow the source %s", cmp.Or(at.address.String(), string(location)))
		if at.address.IsAmbiguous {
			return err.WithHint(`write its address without ".."`)
		}
		return err.WithDetails(allowed("sources", l.Sources)).WithHint("use another source, or ask whoever keeps that policy to allow this one")
	}
	return nil
}

// AllowedSources returns the "sources" of each layer that has them.
func (r Rules) AllowedSources() (lists [][]manifest.Pattern) {
	for _, l := range r.layers {
		if l.Sources != nil {
			lists = append(lists, l.Sources)
		}
	}
	return lists
}

// Gate returns the check for an address that is about to get a request, or nil
// if no layer limits sources.
func (r Rules) Gate() func(address string) error {
	if r.AllowedSources() == nil {
		return nil
	}
	return func(address string) error {
		return r.ForPreset(manifest.Location(address)).CheckSource(manifest.Location(address))
	}
}
