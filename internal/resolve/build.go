package resolve

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fetch"
	"github.com/skillpm/skillpm/internal/lineends"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// Built is a new lock entry and the files that it was made from.
type Built struct {
	Entry      lockfile.Entry
	Files      skill.Files
	Folder     string   // the name of the skill's folder at its source
	Excluded   []string // the files that "exclude" left out, if they were fetched
	Triggers   []skill.Trigger
	Warnings   []error
	Deprecated *skill.Deprecation
	// Patch is set if the skill's patch was rewritten for a new version.
	Patch *RebasedPatch
}

// A RebasedPatch is a patch that was carried onto a new version.
type RebasedPatch struct {
	Text []byte // empty if upstream has made all of its changes
	// Incomplete says that some of its changes conflicted and were dropped.
	Incomplete bool
}

// build makes the entries for the chosen versions. It fetches the files of
// each skill that the lock does not already have as the manifest wants it.
func (r *Resolver) build(ctx context.Context, m *manifest.Manifest, chosen map[string]*candidate) (*Result, error) {
	r.unpinPointers(ctx, chosen)
	names := slices.Sorted(maps.Keys(chosen))
	pins, errs := make([]lockfile.Pin, len(names)), make([]error, len(names))
	var missing []int
	for i, name := range names {
		c, want := chosen[name], m.Skills[name]
		if c.built != nil && r.fits(c.built.Entry, want) || c.locked && !c.rebuild && r.fits(c.Entry, want) {
			continue
		}
		pins[i], c.built = r.pinToFetch(c, want), nil
		if c.hasLockedBase(want) && !r.needsLicense(c) {
			if base, ok := r.fetcher.CachedBase(c.Entry); ok {
				c.built, errs[i] = r.buildFromBase(ctx, c, want, base)
				continue
			}
		}
		missing = append(missing, i)
	}
	r.fetcher.Download(ctx, pins, missing, func(i int, got source.Content) {
		c := chosen[names[i]]
		c.built, errs[i] = r.buildFromSource(ctx, c, m.Skills[c.Name], got)
	})
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}

	result := &Result{Skills: map[string]lockfile.Entry{}, Built: map[string]*Built{}}
	for _, name := range names {
		e := chosen[name].Entry
		if built := chosen[name].built; built != nil {
			e, result.Built[name] = built.Entry, built
		}
		e.Requested = nil
		if want, ok := m.Skills[name]; ok {
			e.Requested = lockfile.RequestedBy(want.Source)
		}
		result.Skills[name] = e
	}
	var failures diag.Errors
	for i, err := range errs {
		if err != nil {
			failures = append(failures, result.Blame(diag.About(names[i], err)))
		}
	}
	if failures != nil {
		return nil, failures
	}
	return result, nil
}

// fits reports whether e was made with the exclusions and the patch that are wanted.
func (r *Resolver) fits(e lockfile.Entry, want manifest.Entry) bool {
	if !slices.Equal(e.Exclude, want.Exclude) {
		return false
	}
	if e.Patch == nil {
		return want.Patch == ""
	}
	text, err := r.fetcher.Patch(e.Patch.File)
	return err == nil && e.Patch.File == want.Patch && e.Patch.Hash == fetch.PatchHash(text)
}

// hasLockedBase reports whether the lock pins c's files before any patch.
func (c *candidate) hasLockedBase(want manifest.Entry) bool {
	return c.locked && slices.Equal(c.Exclude, want.Exclude)
}

// pinToFetch returns what to download for c. For a source without revisions it
// starts from the locked entry, which knows the files' line ends and modes.
func (r *Resolver) pinToFetch(c *candidate, want manifest.Entry) lockfile.Pin {
	pin := c.Pin
	for _, old := range r.locked[c.Name] {
		if !c.src.Versioned() && !old.src.Versioned() && old.IsAt(c.Source, c.Path) {
			pin = old.Pin
		}
		// A skill that must keep its content also keeps any Git LFS pointers.
		if policy := r.Policy[c.Name]; (policy == SameContent || policy == SameContentLatest) && !c.locked && c.Tree != "" && c.Tree == old.Tree {
			pin.Hash, pin.Patch = old.Hash, old.Patch
		}
	}
	pin.Exclude = want.Exclude
	return pin
}

func (r *Resolver) buildFromSource(ctx context.Context, c *candidate, want manifest.Entry, got source.Content) (*Built, error) {
	if c.hasLockedBase(want) {
		base, err := r.fetcher.VerifyBase(c.Pin, got)
		if err != nil {
			return nil, err
		}
		if r.needsLicense(c) {
			doc, _ := base.Document() // VerifyBase has read it
			found, err := c.license(ctx, doc.License, want.Exclude, got)
			if c.License = string(found); err != nil {
				return nil, err
			}
		}
		return r.buildFromBase(ctx, c, want, base)
	}
	if err := cmp.Or(got.Err, fetch.CheckDigest(c.Pin, got)); err != nil {
		return nil, err
	}
	warnings, err := r.checkExcludes(c.Name, want.Exclude, got)
	if err != nil {
		return nil, err
	}
	base, upstream, err := r.fetcher.Rename(c.Pin, got.Files)
	if err != nil {
		return nil, err
	}
	b, err := r.buildFromBase(ctx, c, want, base)
	if err != nil {
		return nil, err
	}
	b.Excluded, b.Warnings = got.Excluded, append(b.Warnings, warnings...)
	for _, text := range got.Warnings {
		b.Warnings = append(b.Warnings, diag.New(diag.MissingFiles, "%s", text))
	}
	if r.wasForced(c, want, b.Entry.Hash) {
		why := cmp.Or[error](r.Rules.CheckDenied(r.locked[c.Name][0].Pin), diag.New(diag.Conflict, "other skills require another version"))
		b.Warnings = append(b.Warnings, diag.New(diag.CodeOf(why), "its locked version and its files change, because %w", why))
	}
	if !r.lacksLicense(c.Name, b.Entry) || r.needsLicense(c) {
		found, err := c.license(ctx, upstream.Doc.License, want.Exclude, got)
		if b.Entry.License = string(found); err != nil {
			return nil, err
		}
	}
	b.Entry.SetContentID(string(got.ContentID))
	if b.Entry.URL = got.URL; upstream.Label() != c.Name {
		b.Entry.UpstreamName = upstream.Label()
	}
	if !c.src.Versioned() {
		b.Entry.CRLF, err = lineends.WithCRLF(got.Files)
	}
	return b, err
}

// checkExcludes warns of each glob that matches no file. If a new glob misses
// only by letter case, it fails, because the files that were meant would be installed.
func (r *Resolver) checkExcludes(name string, globs manifest.Globs, got source.Content) (warnings []error, _ error) {
	if len(got.Excluded) >= skill.MaxFiles {
		return nil, nil // the list is incomplete
	}
	for _, glob := range globs {
		if slices.ContainsFunc(got.Excluded, manifest.Globs{glob}.Match) {
			continue
		}
		unmatched := diag.New(diag.UnmatchedExclude, `the "exclude" glob %q matches no file that can be excluded`, glob).WithHint("correct or remove it in %s", manifest.FileName)
		isNew := !slices.ContainsFunc(r.locked[name], func(old *candidate) bool { return slices.Contains(old.Exclude, glob) })
		folded := manifest.Globs{skill.Fold(glob)}
		if i := slices.IndexFunc(got.Files, func(f skill.File) bool { return f.Path != skill.FileName && folded.Match(skill.Fold(f.Path)) }); i >= 0 && isNew {
			unmatched.Code = diag.InvalidManifest
			return nil, unmatched.WithHint("globs are case-sensitive, and the skill has %s; correct the glob in %s", got.Files[i].Path, manifest.FileName)
		}
		warnings = append(warnings, unmatched)
	}
	return warnings, nil
}

// wasForced reports whether c replaces a locked version that nobody asked to
// move, and that the manifest still allows.
func (r *Resolver) wasForced(c *candidate, want manifest.Entry, hash string) bool {
	if c.locked || r.Policy[c.Name] != PreferLocked || want.Source.Location == "" {
		return false
	}
	return slices.ContainsFunc(r.locked[c.Name], func(old *candidate) bool {
		return old.src.Versioned() && old.Hash != hash && wasLockedFor(requirement{spec: want.Source}, old)
	})
}

// buildFromBase patches base, fills in the entry from the result, and caches both.
func (r *Resolver) buildFromBase(ctx context.Context, c *candidate, want manifest.Entry, base skill.Files) (*Built, error) {
	b := &Built{Entry: c.Entry, Files: base, Folder: source.FolderName(c.Path, c.src.Name())}
	e := &b.Entry
	hash, err := base.Hash()
	if err != nil {
		return nil, err
	}
	e.Hash, e.Exclude, e.Patch = hash, want.Exclude, nil
	if want.Patch != "" {
		if err := r.applyPatch(ctx, c.Name, want.Patch, b); err != nil {
			return nil, err
		}
	}
	doc, err := b.Files.Document()
	if err == nil && strings.TrimSpace(doc.Description) == "" {
		err = errors.New("SKILL.md would have no description")
	}
	if err != nil {
		return nil, diag.New(diag.InvalidSkill, "%w", err)
	}
	found, err := b.Files.Inspect()
	if err != nil {
		return nil, err
	}
	b.Triggers, e.Capabilities, e.Executables, e.Tokens = found.Triggers, found.Capabilities, b.Files.Executables(), doc.Tokens()
	b.Deprecated = doc.Deprecated
	r.fetcher.Store(*e, base, b.Files)
	return b, nil
}
