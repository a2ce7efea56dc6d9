package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/npx"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// Import takes over the named entries of `npx skills`, or all of them. It pins
// each at the content that is installed now. If some entry could have been
// imported but was not, an error comes with the result.
func Import(ctx context.Context, w *Workspace, names []string, opts Options) (*Result, error) {
	if err := w.loadLock(ctx, mayCreate); err != nil {
		return nil, err
	}
	if w.lock.File.Data == nil {
		return nil, diag.New(diag.NoProject, "there is no %s in %s to import", lockfile.FileName, w.Root).WithHint("run this in the folder where `npx skills` was run")
	}
	foreign := slices.Sorted(maps.Keys(w.lock.Foreign))
	if len(names) == 0 {
		names = foreign
	}
	var matches []*npx.Match
	for _, name := range distinct(names) {
		if w.lock.Foreign[name] == nil {
			return nil, diag.New(diag.SkillNotFound, "the lock has no entry %s from `npx skills`", name).WithDetails(foreign...)
		}
		m := &npx.Match{}
		m.Entry, m.Err = npx.Parse(name, w.lock.Foreign[name])
		m.Name, matches = name, append(matches, m)
	}
	npx.Trace(ctx, w.fetcher.Sources, w.Root, filepath.Join(w.Root, w.AgentFolder(manifest.SharedAgent)), matches)

	req := newRequest(opts, modeAdd)
	req.imported, req.canSkip = map[string]*npx.Match{}, func(error) bool { return true }
	for _, m := range matches {
		if err := w.addImported(req, m); err != nil {
			req.skipped = append(req.skipped, Skipped{m.Name, err})
		}
	}
	result, err := w.apply(ctx, req)
	if err != nil && !errors.Is(err, errNothingLeft) {
		return result, err
	}
	if !opts.DryRun {
		w.warnOfUnmanaged()
	}
	return result, errNotImported(result.Skipped)
}

// addImported adds a traced entry to the request, or says why it cannot.
func (w *Workspace) addImported(req *request, m *npx.Match) error {
	if m.Err != nil {
		return m.Err
	}
	name := m.Skill.Name()
	// The manifest may have the skill already, if the other tool overwrote its lock entry.
	want, isWanted := w.Manifest.Skills[name]
	switch {
	case name == "":
		return diag.New(diag.InvalidSkill, "its name is not a valid folder name").WithHint("add it with `skillpm add --as`")
	case isWanted && !want.Source.Location.Same(m.Source.Location) || len(w.lock.Entries(name)) > 0 || req.imported[name] != nil:
		return diag.New(diag.Occupied, "there is already a skill named %s", name).
			WithHint("run `skillpm remove %s` first, or add this one under another name with `skillpm add --as`", diag.Quote(name))
	case !m.Exact && !req.Accept:
		return diag.New(diag.ApprovalNeeded, "no version in %s matches the content that was installed", m.Source.Location).
			WithHint("to take the current version instead, run `skillpm import %s --accept`", diag.Quote(m.Name))
	case !m.Exact:
		w.ui.Warn(fmt.Errorf("%s: no version in %s matches the content that was installed, so the current one is taken", m.Name, m.Source.Location))
	}
	if m.LostRef != "" {
		w.ui.Warn(fmt.Errorf("%s: its ref %s no longer exists, so it follows the default branch from now on", m.Name, m.LostRef))
	}
	seeds := w.useResolver(req).Seeds
	for _, id := range m.Revisions {
		seeds[name] = append(seeds[name], resolve.Seed{Revision: id, Path: m.Source.Path})
	}
	want.Source = m.Source
	req.set(name, want)
	req.imported[name], req.optional[name] = m, true
	return nil
}

// errNotImported returns the error for the skipped entries, or nil. An entry
// from a kind of source that skillpm lacks is no failure.
func errNotImported(skipped []Skipped) error {
	var names []string
	var first *diag.Error
	for _, s := range skipped {
		if !errors.Is(s.Err, npx.ErrNotGit) {
			names, first = append(names, s.Name), cmp.Or(first, diag.About(s.Name, s.Err))
		}
	}
	if first == nil {
		return nil
	}
	return diag.New(first.Code, "not imported, and still in the lock as they were: %s", strings.Join(names, ", ")).WithHint("%s", first.Hint)
}
