package ops

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/internal/importer"
	"github.com/skillpm/skillpm/internal/patch"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/search"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// decide works out what each arrival becomes: a managed skill, an own skill, or
// links to a skill that the project has already.
func (im *importation) decide(ctx context.Context) error {
	if err := im.readIgnored(ctx); err != nil {
		return err
	}
	cached := sync.OnceValues(im.searchCache)
	var all []*importer.Match
	matches := map[*arrival][]*importer.Match{}
	for _, a := range im.arrivals {
		if a.err == nil && !im.isPresent(a) {
			matches[a], a.err = im.leads(a, cached)
			all = append(all, matches[a]...)
		}
	}
	importer.Trace(ctx, im.fetcher.Sources, im.Root, all)

	taken, audiences := map[string]bool{}, audiences(im.Manifest, im.lock.Lock)
	for _, name := range slices.Concat(im.lock.Names(), skillsIn(im.SkillsDir())) {
		taken[skill.Fold(name)] = true
	}
	for _, a := range im.arrivals {
		for _, p := range a.places {
			if p.dir.isSkillsDir {
				delete(taken, skill.Fold(a.folder))
			}
		}
		switch {
		case a.err != nil:
		case im.isPresent(a):
			a.err = im.checkDuplicate(a, audiences[a.name])
		default:
			if a.err = im.choose(a, matches[a]); a.err == nil {
				a.err = im.checkName(a, taken)
			}
		}
		if a.err == nil && a.match == nil && im.lock.Entries(a.name) == nil {
			a.err = im.checkPrivacy(a)
		}
		if a.err == nil {
			a.err = im.checkHideable(a)
		}
		if a.err == nil {
			taken[skill.Fold(a.name)] = true
		}
	}
	return ctx.Err()
}

// isPresent reports whether the skills folder has a managed or an own skill of the arrival's name.
func (im *importation) isPresent(a *arrival) bool {
	if im.lock.Entries(a.folder) != nil {
		return true
	}
	_, isWanted := im.Manifest.Skills[a.folder]
	return !isWanted && im.isOwn(a.folder) && !slices.ContainsFunc(a.places, func(p place) bool { return p.dir.isSkillsDir })
}

// maxGuesses is how many sources are tried for one hand copy.
const maxGuesses = 3

// leads returns what may show where the skill came from: a tool's record, or
// else the skills in the search cache that look like it.
func (im *importation) leads(a *arrival, cached func() (search.Cached, error)) (leads []*importer.Match, _ error) {
	var first *importer.Copy
	if len(a.copies) > 0 {
		first = a.copies[0]
	}
	// A manifest entry would tell the team of a skill that git has never heard of.
	isSecret := im.isIgnored(a) && !slices.ContainsFunc(a.records, func(r importer.Record) bool { return r.Tool != importer.Gh })
	switch {
	case isSecret && !im.Personal:
		return nil, nil
	case len(a.records) > 0 && a.records[0].Err != nil:
		return nil, a.records[0].Err
	case len(a.records) > 0 && a.records[0].Source.Location != "":
		return []*importer.Match{{Record: a.records[0], Copy: first}}, nil
	case first == nil:
		return nil, diag.New(diag.SkillNotFound, "`%s` lists it, but its folder is gone", a.records[0].Tool)
	}
	doc, err := first.Files.Document()
	if err != nil || isSecret || slices.ContainsFunc(a.copies, (*importer.Copy).IsCheckout) {
		return nil, nil //nolint:nilerr // it becomes an own skill
	}
	cache, err := cached()
	if err != nil {
		return nil, err
	}
	found := cache.WithDocument(doc)
	if len(found) == 0 { // it may be an older version
		found = slices.DeleteFunc(slices.Clone(cache.Named(doc.Name)), func(s search.Skill) bool { return s.Description != doc.Description })
	}
	found = slices.Clone(found)
	slices.SortStableFunc(found, func(a, b search.Skill) int {
		return cmp.Compare(min(b.Offer, search.ByName), min(a.Offer, search.ByName))
	})
	for _, s := range found[:min(len(found), maxGuesses)] {
		spec := s.Spec()
		src := manifest.Source{Location: spec.Location, Type: s.Source.Type, Path: s.Path, Ref: spec.Ref}
		leads = append(leads, &importer.Match{Record: importer.Record{Name: s.Name, Folder: a.folder, Source: src}, Copy: first})
	}
	return leads, nil
}

// choose makes the arrival a managed skill if a lead holds up, and otherwise an own skill.
func (im *importation) choose(a *arrival, leads []*importer.Match) error {
	var unsure error
	for _, m := range leads {
		switch {
		case m.Tool == "" && m.Err != nil && !isSkillsFault(m.Err):
			unsure = diag.New(diag.CodeOf(m.Err), "it looks like a skill of %s, which cannot be read: %w", m.Source.Location, m.Err).WithHint("import again when it can")
		case m.Tool == "" && (m.Err != nil || !m.Exact):
		case m.Err != nil:
			return m.Err
		case m.MayBeElsewhere && m.Copy != nil && m.IsUnrelated(m.Copy):
		default:
			return im.makeManaged(a, m)
		}
	}
	if unsure != nil {
		return unsure
	}
	for _, c := range a.copies {
		// A dotfile manager, such as stow, links each file and would not find them in a new place.
		if target := paths.Real(filepath.Join(c.Dir, skill.FileName)); !paths.Contains(c.Dir, target) {
			return fmt.Errorf("%w: %s is a link to %s", errKeptElsewhere, im.FS.ShowPath(a.placeOf(c).path.Join(skill.FileName)), target)
		}
	}
	// The copy that git shares is the one to keep, unless another has a history of its own.
	a.from, a.paths = a.copies[0], []string{"."}
	for _, c := range a.copies[1:] {
		if !c.Same(a.copies[0]) && !im.opts.Force {
			return im.errDifferent(a)
		} else if c.Same(a.copies[0]) && !a.from.IsCheckout() && (c.IsCheckout() || im.ignoresCopy(a.from)) {
			a.from = c
		}
	}
	return nil
}

func (im *importation) errDifferent(a *arrival) error {
	places := slices.DeleteFunc(slices.Clone(a.places), func(p place) bool { return p.isLink })
	return diag.New(diag.Conflict, "the folders of that name differ from each other").WithDetails(im.showPlaces(places)...).
		WithHint("rename one or make them equal, or pass --force to take the first and move the others to %s", fstxn.BackupDir)
}

// makeManaged gives the arrival an entry for the revision that m found, with
// the user's changes as its patch and their added files under "keep".
func (im *importation) makeManaged(a *arrival, m *importer.Match) error {
	switch {
	case !m.Exact && !im.opts.Accept:
		return diag.New(diag.ApprovalNeeded, "no version in %s matches the content that was installed", m.Source.Location).
			WithHint("to take the nearest version instead, run `skillpm import %s --accept`", diag.Quote(m.Name))
	case !m.Exact:
		a.warnings = append(a.warnings, fmt.Errorf("%s: no version in %s matches the content that was installed, so the nearest one is taken", m.Name, m.Source.Location))
	}
	if m.LostRef != "" {
		a.warnings = append(a.warnings, fmt.Errorf("%s: its ref %s no longer exists, so it follows the default branch from now on", m.Name, m.LostRef))
	}
	// Under any other name, the skill's text would have to change.
	if a.folder != m.Skill.Doc.Name && a.folder != m.Skill.Folder {
		if a.name = m.Skill.Name(); len(a.places) > 0 {
			a.warnings = append(a.warnings, diag.New(diag.Warning, "the folder %s is now named %s, as its %s says", a.folder, a.name, skill.FileName).For(a.name).
				WithHint("change any path that names the old folder"))
		}
	}
	// The manifest may have the skill already, if another tool overwrote its lock entry.
	a.match, a.entry = m, im.Manifest.Skills[a.name]
	if a.entry.Source.Location != "" && !a.entry.Source.Location.Same(m.Source.Location) {
		return errNameTaken(a.name)
	}
	if a.entry.Source = m.Source; len(a.copies) == 0 {
		return nil
	}

	edits, err := m.Edits(a.copies[0])
	for i := 1; err == nil && i < len(a.copies) && !im.opts.Force; i++ {
		var other importer.Edits
		if other, err = m.Edits(a.copies[i]); err == nil && !other.Same(edits) {
			err = im.errDifferent(a)
		}
	}
	if err != nil {
		return err
	}
	a.from, a.paths = a.copies[0], edits.Added.Paths()
	added := slices.DeleteFunc(slices.Clone(a.paths), func(name string) bool { return skill.IsToolArtifact(name) || a.entry.Keep.Match(name) })
	for _, name := range added {
		a.entry.Keep = append(slices.Clip(a.entry.Keep), "/"+notInGlobs.Replace(name))
	}
	if len(added) > 0 {
		a.warnings = append(a.warnings, diag.New(diag.LocalEdits, `%s has files that its source lacks, which stay and are listed under "keep": %s`, a.name, diag.Abridge(added, 5)).For(a.name))
	}
	if !edits.Changed {
		return nil
	}
	text, err := patch.Diff(m.Files, edits.Files)
	if err != nil {
		return err
	}
	a.entry.Patch = cmp.Or(a.entry.Patch, path.Join(patchDir, a.name+".patch"))
	if a.patch, err = im.patchRecord(a.entry.Patch, text); a.patch.file.Data != nil && string(a.patch.file.Data) != string(text) && !im.opts.Force {
		return diag.New(diag.Occupied, "it has edits, and %s holds other ones", im.FS.Show(a.entry.Patch)).WithHint("pass --force to move that patch to %s", fstxn.BackupDir)
	}
	a.patch.backup = true
	a.warnings = append(a.warnings, diag.New(diag.LocalEdits, "%s differs from its source, and the difference is kept in %s", a.name, im.FS.Show(a.entry.Patch)).For(a.name))
	return err
}

var notInGlobs = strings.NewReplacer("*", "?", "[", "?", "]", "?", "{", "?", "}", "?", `\`, "?")

func errNameTaken(name string) error {
	return diag.New(diag.Occupied, "there is already a skill named %s", name).
		WithHint("rename or remove one of them, or add this one under another name with `skillpm add --as`")
}

// checkName refuses a name that cannot be a new folder of the skills folder.
func (im *importation) checkName(a *arrival, taken map[string]bool) error {
	if err := skill.CheckFolderName(a.name); err != nil {
		return diag.New(diag.InvalidSkill, "its name is not a valid folder name: %w", err).WithHint("rename its folder, or add it with `skillpm add --as`")
	}
	_, isWanted := im.Manifest.Skills[a.name]
	_, missing := os.Lstat(filepath.Join(im.SkillsDir(), a.name))
	switch {
	case isWanted && a.match != nil && im.lock.Entries(a.name) == nil:
	case isWanted, taken[skill.Fold(a.name)]:
		return errNameTaken(a.name)
	case missing == nil && !slices.ContainsFunc(a.places, func(p place) bool { return p.dir.isSkillsDir }):
		return diag.New(diag.Occupied, "%s is in its way", im.FS.Show(path.Join(im.Manifest.Dir, a.name))).WithHint("move that away")
	}
	return nil
}

// checkDuplicate fails unless links to the project's skill of that name can take the copies' places.
func (im *importation) checkDuplicate(a *arrival, to audience) error {
	dir := paths.Real(filepath.Join(im.SkillsDir(), a.name))
	if len(a.places) > 0 && !to.isIndexed() {
		return diag.New(diag.Occupied, "%s keeps its skill of that name from some agents, which would lose this copy", manifest.FileName).
			WithDetails(im.showPlaces(a.places)...).WithHint("delete the copy, or give the skill to every agent")
	}
	if len(a.copies) == 0 || im.opts.Force {
		// A record is not a duplicate if it stands for another skill that is yet to be installed.
		for _, r := range a.records {
			at, isOurs := r.Source.Location, r.Source.Location == "" || im.lock.Skills[a.name].Source.Same(r.Source.Location)
			if !isOurs && !im.opts.Force && !r.MayBeElsewhere && (!at.IsLocal() || !paths.Contains(paths.Real(at.Abs(im.Root)), dir)) {
				return errNameTaken(a.name)
			}
		}
		return nil
	}
	ours, err := importer.ReadCopy(dir)
	if err != nil {
		return diag.New(diag.Occupied, "the project's skill of that name cannot be read: %w", err).WithHint("run `skillpm install` first")
	}
	for _, c := range a.copies {
		if edits, err := (&importer.Match{Files: ours.Files}).Edits(c); !c.Same(ours) && (err != nil || !edits.IsEmpty()) || c.IsCheckout() {
			return diag.New(diag.Occupied, "%s differs from the skill of that name in %s", im.FS.ShowPath(a.placeOf(c).path), im.FS.Show(im.Manifest.Dir)).
				WithHint("rename it, or pass --force to move it to %s", fstxn.BackupDir)
		}
	}
	return nil
}
