package resolve

import (
	"cmp"
	"context"
	"slices"

	"github.com/skillpm/skillpm/internal/license"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Reading is a skill that was downloaded to be read, not installed.
type Reading struct {
	// Pin has only the skill's location, version and licence.
	lockfile.Pin
	Folder string // the name of its folder at the source
	Files  skill.Files
}

// Read downloads s, one of b's skills, at the version that adding it would take.
// It also reads a skill that no agent could load. It is safe for concurrent use.
func (b *Browser) Read(ctx context.Context, s source.Skill) (Reading, error) {
	// A resolver without locks, so that an installed version does not stand in.
	apart := *b
	apart.resolver = New(b.resolver.fetcher)
	r := apart.resolver
	req := r.require(direct, s.Label(), apart.specFor(ctx, Choice{s.Name(), s}))
	c := &candidate{src: b.src, Pin: lockfile.Pin{Entry: lockfile.Entry{
		Source: b.src.Location(), Type: b.Spec.Type, Path: s.Path, Commit: string(b.snapshot.ID()), Requested: lockfile.RequestedBy(req.spec),
	}}}
	var err error
	if s.Err == nil {
		if c, err = r.best(ctx, req); err != nil {
			return Reading{}, err
		}
	}
	var got source.Content
	r.fetcher.Download(ctx, []lockfile.Pin{c.Pin}, []int{0}, func(_ int, content source.Content) { got = content })
	if err := cmp.Or(ctx.Err(), got.Err); err != nil {
		return Reading{}, err
	}
	found, err := c.license(ctx, cmp.Or(c.upstream.Doc, s.Doc).License, nil, got)
	c.Name, c.License = s.Label(), string(found)
	return Reading{c.Pin, s.Folder, got.Files}, err
}

// license returns the licence of c, whose source has given got for it. Files that
// are excluded still state its terms.
func (c *candidate) license(ctx context.Context, declared string, exclude manifest.Globs, got source.Content) (license.Expression, error) {
	return license.Of(declared, func() (skill.Files, error) {
		own := license.FilesIn(got.Files)
		if len(own) > 0 && len(exclude) == 0 {
			return own, nil
		}
		snapshot, err := c.src.Open(ctx, c.revision())
		if licensor, ok := snapshot.(source.Licensor); ok {
			return licensor.LicenseFiles(ctx, cmp.Or(c.Path, "."))
		}
		if i := slices.IndexFunc(got.Excluded, license.IsFile); i >= 0 {
			own = own.With(skill.NewFile(got.Excluded[i], nil, false)) // it cannot be read, so it is unidentified
		}
		return own, err
	})
}

// lacksLicense reports whether the lock has e's very files, from the same place
// and without a licence. Earlier releases recorded none, and their entries stay as they are.
func (r *Resolver) lacksLicense(name string, e lockfile.Entry) bool {
	return slices.ContainsFunc(r.locked[name], func(old *candidate) bool {
		return old.License == "" && old.Hash == e.Hash && old.Commit == e.Commit && old.IsAt(e.Source, e.Path)
	})
}

// Deprecations returns the notice in the highest new version that the resolver has
// read of each skill. The notice is nil if that version has none. A skill is left
// out if only its locked version was read.
func (r *Resolver) Deprecations() map[string]*skill.Deprecation {
	r.mu.Lock()
	defer r.mu.Unlock()
	versions, notices := map[string]string{}, map[string]*skill.Deprecation{}
	for _, c := range r.candidates {
		if best, ok := versions[c.Name]; !c.locked && (!ok || compareVersions(c.Version, best) > 0) {
			versions[c.Name], notices[c.Name] = c.Version, c.upstream.Doc.Deprecated
		}
	}
	return notices
}
