package pin

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// build makes the entries for the chosen versions, fetching the content of
// those that the lock does not have as they are wanted.
func (r *Resolver) build(ctx context.Context, m *manifest.Manifest, chosen map[string]*candidate) (*Result, error) {
	names := slices.Sorted(maps.Keys(chosen))
	pins, errs := make([]lockfile.Pin, len(names)), make([]error, len(names))
	var missing []int
	for i, name := range names {
		c, want := chosen[name], m.Skills[name]
		if c.built != nil && r.fits(c.built.Entry, want) || c.locked && !c.disputed && r.fits(c.Entry, want) {
			continue
		}
		pins[i], c.built = r.pinToFetch(c, want), nil
		if c.locked && slices.Equal(c.Exclude, want.Exclude) {
			if base, ok := r.library.recall(baseKey(c.Entry)); ok {
				c.built, errs[i] = r.finish(ctx, c, want, base)
				continue
			}
		}
		missing = append(missing, i)
	}
	r.library.download(ctx, pins, missing, false, func(i int, got source.Content) {
		c := chosen[names[i]]
		c.built, errs[i] = r.fromUpstream(ctx, c, m.Skills[c.Name], got)
	})
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}

	result := &Result{map[string]lockfile.Entry{}, map[string]*Built{}}
	for _, name := range names {
		e := chosen[name].Entry
		if built := chosen[name].built; built != nil {
			e, result.Built[name] = built.Entry, built
		}
		e.Requested = nil
		if m.Skills[name].Source.Location != "" {
			e.Requested = lockfile.RequestedBy(m.Skills[name].Source)
		}
		result.Skills[name] = e
	}
	var failures Failures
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

// Blame adds to the skills at fault in err those that require them.
func (r *Result) Blame(err *diag.Error) *diag.Error {
	parents := (&lockfile.Lock{Skills: r.Skills}).Parents()
	for i := 0; i < len(err.Skills); i++ {
		for _, parent := range parents[err.Skills[i]] {
			if !slices.Contains(err.Skills, parent) {
				err.Skills = append(err.Skills, parent)
			}
		}
	}
	return err
}

// fits reports whether e was made with the exclusions and patch that are wanted.
func (r *Resolver) fits(e lockfile.Entry, want manifest.Entry) bool {
	if !slices.Equal(e.Exclude, want.Exclude) || e.Patch == nil {
		return slices.Equal(e.Exclude, want.Exclude) && want.Patch == ""
	}
	_, hash, err := r.library.patchFile(e.Patch.File)
	return err == nil && e.Patch.File == want.Patch && e.Patch.Hash == hash
}

// pinToFetch gives a local folder what the lock knows of its line ends and modes.
func (r *Resolver) pinToFetch(c *candidate, want manifest.Entry) lockfile.Pin {
	pin := c.Pin
	for _, old := range r.locked[c.Name] {
		if c.IsFolder() && old.IsFolder() && old.IsAt(c.Source, c.Path) {
			pin = old.Pin
		}
	}
	pin.Exclude = want.Exclude
	return pin
}

func (r *Resolver) fromUpstream(ctx context.Context, c *candidate, want manifest.Entry, got source.Content) (*Built, error) {
	if c.locked && slices.Equal(c.Exclude, want.Exclude) {
		base, err := r.library.confirmBase(c.Pin, got)
		if err != nil {
			return nil, err
		}
		return r.finish(ctx, c, want, base)
	}
	if got.Err != nil {
		return nil, got.Err
	}
	base, upstreamName, err := r.library.rename(c.Pin, got.Files)
	if err != nil {
		return nil, err
	}
	built, err := r.finish(ctx, c, want, base)
	if err != nil {
		return nil, err
	}
	built.Warnings, built.Entry.Tree = append(built.Warnings, got.Warnings...), string(got.Tree)
	if r.wasForced(c, want, built.Entry.Hash) {
		built.Warnings = append(built.Warnings, "it leaves its pin, and its files change, to agree with what the other skills require")
	}
	if upstreamName != c.Name {
		built.Entry.UpstreamName = upstreamName
	}
	if c.IsFolder() {
		built.Entry.CRLF, err = source.WithCRLF(got.Files)
	}
	return built, err
}

// wasForced reports whether c replaces a pin that nobody asked to move, and
// that its own entry in the manifest still allows.
func (r *Resolver) wasForced(c *candidate, want manifest.Entry, hash string) bool {
	return !c.locked && r.Policy[c.Name] == Keep && want.Source.Location != "" && slices.ContainsFunc(r.locked[c.Name], func(old *candidate) bool {
		return !old.IsFolder() && old.Hash != hash && r.wasLockedFor(requirement{source: want.Source}, old)
	})
}

// finish patches base, which is excluded and renamed already, and describes
// the result.
func (r *Resolver) finish(ctx context.Context, c *candidate, want manifest.Entry, base skill.Files) (*Built, error) {
	b := &Built{Entry: c.Entry, Files: base}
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
	r.library.keep(*e, base, b.Files)
	return b, nil
}
