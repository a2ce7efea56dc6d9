package preset

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/rules"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// A Remote is a preset at its source.
type Remote struct {
	manifest.Preset
	Source source.Source
}

// Open returns p at its source. It does no network I/O.
func Open(sources source.Opener, p manifest.Preset) Remote {
	return Remote{p, sources(manifest.Source{Location: p.Location, Version: p.Version, Ref: p.Ref})}
}

// releases lists the preset's releases, highest first. As a skill may, web.json
// may have tags of its own, such as web-v1.0.0.
func (r Remote) releases(ctx context.Context) ([]source.Revision, error) {
	all, err := r.Source.Releases(ctx)
	name := strings.TrimSuffix(strings.TrimSuffix(r.Path, "/"+manifest.FileName), ".json")
	releases, _ := all.Of(name, path.Base(name))
	return releases, err
}

// Newest returns the best revision that the preset's range or ref allows. It
// passes over the releases that policy denies.
func (r Remote) Newest(ctx context.Context, policy rules.Rules) (source.Revision, error) {
	if r.Version == "" {
		return r.Source.Stat(ctx, r.Ref)
	}
	releases, err := r.releases(ctx)
	if err != nil {
		return source.Revision{}, err
	}
	versions, _ := manifest.ParseRange(r.Version) // ParsePreset has checked it
	denials := policy.ForPreset(r.Location).DenialsOf(lockfile.Pin{Entry: lockfile.Entry{Source: r.Source.Location(), Path: r.Path}})
	var refusals []error
	for _, rev := range releases {
		if versions.Check(rev.Version) {
			refusal := denials.Check(rev.Version, string(rev.ID))
			if refusal == nil {
				return rev, nil
			}
			refusals = append(refusals, refusal)
		}
	}
	none := diag.New(diag.NoVersion, "no release of %s matches %s", r.Location, r.Version)
	switch {
	case len(refusals) > 0:
		return source.Revision{}, refusals[0]
	case len(releases) == 0:
		return source.Revision{}, none.WithHint("it has no version tags; leave the range out to follow the default branch")
	}
	return source.Revision{}, none.WithHint("its highest release is %s", releases[0].Version)
}

// Latest returns the highest stable release that policy allows, or nil.
func (r Remote) Latest(ctx context.Context, policy rules.Rules) *semver.Version {
	r.Version, r.Ref = manifest.Latest, ""
	rev, _ := r.Newest(ctx, policy)
	return rev.Version
}

// Read returns the preset at a revision, with the files that it extends by a relative path.
func (r Remote) Read(ctx context.Context, rev source.Revision) (*lockfile.Preset, error) {
	snapshot, err := r.Source.Open(ctx, rev.ID)
	if err != nil {
		return nil, err
	}
	reader, ok := snapshot.(source.FileReader)
	if !ok {
		return nil, diag.New(diag.InvalidSource, "%s is not a git repository", r.Location)
	}
	p := &lockfile.Preset{Version: snapshot.PseudoVersion(), Source: r.Source.Location(), Path: r.Path, Tag: rev.Label, Commit: string(rev.ID), Files: map[string]json.RawMessage{}}
	if rev.Version != nil {
		p.Version = rev.Version.String()
	}
	size := int64(0)
	// Each level of nesting takes one request.
	for level, depth := []string{r.Path}, 0; len(level) > 0; depth++ {
		if depth > maxDepth {
			return nil, errTooDeep
		} else if len(p.Files)+len(level) > maxFiles {
			return nil, errTooMany
		}
		files, err := reader.ReadFiles(ctx, level)
		if err != nil {
			return nil, fmt.Errorf("as of %s, %w", p.Version, err)
		}
		level = nil
		for _, f := range files {
			if size += f.Size; size > maxSize {
				return nil, errTooLarge
			}
			data, err := f.Bytes()
			if err != nil {
				return nil, err
			}
			more, err := addFile(p, f.Path, data)
			if err != nil {
				return nil, diag.New(diag.InvalidManifest, "%s of %s: %w", f.Path, p.Version, err).WithHint("ask the preset's author to fix it, or ask for another version")
			}
			level = append(level, more...)
		}
		level = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(level))), func(name string) bool { return p.Files[name] != nil })
	}
	p.Hash = p.Sum()
	return p, nil
}

// addFile adds a file to p, and returns those that it extends by a relative path.
func addFile(p *lockfile.Preset, name string, data []byte) (more []string, _ error) {
	m, err := parseRemote(data)
	if err != nil {
		return nil, err
	}
	p.Files[name] = m.Bytes()
	for _, extended := range m.Extends {
		if !extended.IsRemote() {
			other, err := beside(name, extended)
			if err != nil {
				return nil, err
			}
			more = append(more, other)
		}
	}
	return more, nil
}

// Verify fails unless locked is something that the preset could have resolved to,
// though perhaps not the newest.
func (r Remote) Verify(ctx context.Context, locked lockfile.Preset) error {
	mismatch := func(format string, args ...any) error {
		return diag.New(diag.HashMismatch, format, args...).
			WithHint("find out whether the lock or upstream was changed, and by whom; then lock it again with `skillpm update %s`", diag.Quote(r.Name()))
	}
	rev := source.Revision{ID: source.ID(locked.Commit)}
	asked, err := r.askedFor(ctx, locked.Tag)
	switch {
	case err != nil:
		return err
	case asked.Label != locked.Tag:
		return mismatch("%s has no tag %q for this preset", r.Location, locked.Tag)
	case asked.ID == rev.ID:
		rev = asked
	case asked.Version != nil || asked.ID.IsNamedBy(r.Ref):
		return mismatch("%s names the commit %s, not the locked %s", r.Preset, asked.ID.Short(), rev.ID.Short())
	}
	made, err := r.Read(ctx, rev)
	switch {
	case err != nil:
		return err
	case made.Hash != locked.Hash:
		return mismatch("the lock's copy of it is not what commit %s has", rev.ID.Short())
	case made.Version != locked.Version:
		return mismatch("the lock says that it is version %s, but it is %s", locked.Version, made.Version)
	}
	historian, ok := r.Source.(source.Historian)
	tip := asked.ID
	if tip.IsNamedBy(r.Ref) {
		tip = "" // a server also serves the commits of forks, so some ref must lead to it
	}
	if !ok || tip == rev.ID {
		return nil
	}
	history, err := historian.History(ctx, tip, false)
	if err == nil && !slices.Contains(history, rev.ID) {
		return mismatch("the commit %s is not in the history of %s", rev.ID.Short(), r.Preset)
	}
	return err
}

// askedFor returns the revision at the preset's ref or, if it has a range, its release with that tag.
func (r Remote) askedFor(ctx context.Context, tag string) (source.Revision, error) {
	if r.Version == "" {
		return r.Source.Stat(ctx, r.Ref)
	}
	releases, err := r.releases(ctx)
	if i := slices.IndexFunc(releases, func(rev source.Revision) bool { return rev.Label == tag }); i >= 0 {
		return releases[i], nil
	}
	return source.Revision{}, err
}
