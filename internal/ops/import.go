package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/internal/importer"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// An importation is one run of Import.
type importation struct {
	*Workspace
	opts          Options
	realSkillsDir string
	ledgers       []importer.Ledger
	arrivals      []*arrival      // by folder
	ignored       map[string]bool // the absolute paths that git ignores, among those that move and their new places
	skipped       []Skipped
}

// An arrival is a skill that is not skillpm's yet: everything that goes by one
// name in the agents' folders and in other tools' records.
type arrival struct {
	folder  string
	places  []place
	copies  []*importer.Copy  // the real folders among places
	records []importer.Record // the one to trust first
	err     error             // why it stays as it is

	name  string          // in the skills folder
	match *importer.Match // nil unless it becomes a managed skill
	entry manifest.Entry
	patch record
	// from is the folder that paths are copied from. It is nil if the skills
	// folder has the skill already, or if no agent's folder does.
	from      *importer.Copy
	paths     []string
	isPrivate bool
	warnings  []error
}

// An imported says what a request takes over.
type imported struct {
	install.Takeover
	records     []record // other tools' files
	lockEntries []string // of `npx skills`
	// hide keeps out of git, at their new places, the files that it ignores now.
	hide func(context.Context) error
}

// Import takes over the named skills, or all that were installed by another tool
// or by hand. If some could have been imported but were not, an error comes
// with the result.
func Import(ctx context.Context, w *Workspace, names []string, opts Options) (*Result, error) {
	im := &importation{Workspace: w, opts: opts, realSkillsDir: paths.Real(w.SkillsDir())}
	if err := im.find(ctx, names); err != nil {
		return nil, err
	}
	w.heedNewestDenials(ctx)
	if err := im.decide(ctx); err != nil {
		return nil, err
	}
	result, err := im.commit(ctx)
	for _, a := range im.arrivals {
		if a.err != nil {
			im.skipped = append(im.skipped, Skipped{a.label(), a.err})
		}
	}
	if len(names) == 0 {
		im.skipped = append(im.skipped, im.strays()...)
	}
	result.Skipped = im.skipped
	return result, cmp.Or(err, errNotImported(result.Skipped))
}

var errStray = errors.New("a skill must be at NAME/" + skill.FileName + " in an agent's folder")

// strays lists the skills in agents' folders that are one folder too deep, or
// whose SKILL.md is in the wrong letter case. Some agents load them.
func (im *importation) strays() (strays []Skipped) {
	seen := map[string]bool{}
	for _, folder := range slices.Sorted(maps.Keys(im.agentsByFolder(im.Manifest))) {
		dir := paths.Real(filepath.Join(im.Root, folder))
		if seen[dir] {
			continue
		}
		seen[dir] = true
		skills := skillsIn(dir)
		entries, _ := os.ReadDir(dir) // most agents have no folder
		for _, e := range entries {
			if _, isSkill := slices.BinarySearch(skills, e.Name()); isSkill || !e.IsDir() || strings.HasPrefix(e.Name(), ".") {
				continue
			}
			for _, pattern := range []string{"[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]", "[^.]*/" + skill.FileName} {
				files, _ := fs.Glob(os.DirFS(filepath.Join(dir, e.Name())), pattern) // only a bad pattern is an error
				for _, file := range files {
					file = path.Join(folder, e.Name(), file)
					strays = append(strays, Skipped{path.Base(path.Dir(file)), fmt.Errorf("%w, and this one is at %s", errStray, im.FS.Show(file))})
				}
			}
		}
	}
	return strays
}

// label returns the name by which the user knows the skill.
func (a *arrival) label() string {
	if len(a.records) > 0 {
		return a.records[0].Name
	}
	return a.folder
}

// commit applies all the arrivals in one change, less those that make it fail.
func (im *importation) commit(ctx context.Context) (*Result, error) {
	last := &Result{}
	for {
		im.checkFolders()
		ready := slices.DeleteFunc(slices.Clone(im.arrivals), func(a *arrival) bool { return a.err != nil })
		if len(ready) == 0 {
			return last, nil
		}
		req, warnings, err := im.request(ctx, ready)
		if err != nil {
			return last, err
		}
		result, err := im.apply(ctx, req)
		if result.Approvals == nil {
			result.Approvals = last.Approvals
		}
		if err == nil {
			im.report(result, ready, warnings)
			return result, nil
		}
		failures := diag.Split(err)
		if diag.CodeOf(err) == diag.ApprovalNeeded && im.ui.Prompter() == nil {
			im.ui.Warn(err)
			for _, approval := range result.Approvals {
				failures = append(failures, diag.About(approval.Skill, diag.New(diag.ApprovalNeeded, "it needs your approval").WithHint("%s", failures[0].Hint)))
			}
		}
		for _, failure := range failures {
			req.dropBlamed(failure)
		}
		if len(req.skipped) == 0 || ctx.Err() != nil {
			return result, err
		}
		blamed := map[string]error{}
		for _, s := range req.skipped {
			blamed[s.Name] = s.Err
		}
		for _, a := range ready {
			a.err = blamed[a.name]
		}
		last = result
	}
}

// request describes the change that takes over the ready arrivals.
func (im *importation) request(ctx context.Context, ready []*arrival) (_ *request, warnings []error, err error) {
	req := newRequest(im.opts, modeEdit)
	req.canSkip = func(error) bool { return false } // the whole request depends on which skills it has
	req.imported.Takeover = install.Takeover{
		Replaced: map[fstxn.Path]bool{}, Spared: map[fstxn.Path]bool{}, Incoming: map[string]install.Incoming{}, Private: map[string]bool{},
	}
	im.useResolver(req).CanSkip = func(error) bool { return true } // the caller makes a new request without them
	seeds := req.resolver.Seeds
	clear(im.patches)
	for _, a := range im.arrivals {
		for _, p := range a.places {
			req.imported.Replaced[p.path], req.imported.Spared[p.path] = a.err == nil, a.err != nil && im.lock.Entries(a.folder) != nil
		}
	}
	agents := im.Manifest.Agents
	for _, a := range ready {
		req.optional[a.name], req.imported.Private[a.name] = true, a.isPrivate
		for _, p := range a.places {
			agents = manifest.MergeAgents(agents, p.dir.missingAgents)
		}
		if a.from != nil {
			in := install.Incoming{From: a.placeOf(a.from).path, Paths: a.paths, Files: im.sharedFiles(ctx, a)}
			req.imported.Incoming[a.name] = in
		}
		if a.match == nil {
			continue
		}
		req.mode = modeAdd
		req.set(a.name, a.entry)
		for _, id := range a.match.Revisions {
			seeds[a.name] = append(seeds[a.name], resolve.Seed{Revision: id, Path: a.match.Source.Path})
		}
		if a.patch.data != nil {
			im.patches[a.patch.name] = a.patch
		}
	}
	if len(agents) > len(im.Manifest.Agents) {
		req.agents = agents
	}
	req.imported.hide = func(ctx context.Context) error { return im.hide(ctx, ready, agents) }
	warnings, err = im.forget(&req.imported, ready)
	return req, warnings, cmp.Or(err, ctx.Err())
}

// forget plans to take the arrivals out of other tools' records. Otherwise
// those tools would go on updating and deleting what is now skillpm's.
func (im *importation) forget(into *imported, ready []*arrival) (warnings []error, _ error) {
	names := map[importer.Tool]map[string]bool{}
	for _, a := range ready {
		for _, r := range a.records {
			if names[r.Tool] == nil {
				names[r.Tool] = map[string]bool{}
			}
			names[r.Tool][r.Name] = true
		}
	}
	if !im.Personal {
		into.lockEntries = slices.Collect(maps.Keys(names[importer.Npx]))
	}
	for _, l := range im.ledgers {
		if names[l.Tool] == nil {
			continue
		}
		rewrite, err := l.Forget(names[l.Tool])
		if err != nil {
			return nil, err
		}
		for i, text := range rewrite.Texts {
			if f := l.Files[i]; text != nil && string(text) != string(f.Data) {
				into.records = append(into.records, record{f.Name, f.File, text, true})
			}
		}
		if len(rewrite.Kept) > 0 {
			warnings = append(warnings, diag.New(diag.Unmanaged, "`%s install` would put its own copies in place of these skills again: %s", l.Tool, diag.Abridge(rewrite.Kept, 8)).
				WithHint("take them, or the packages that bring them, out of %s first", im.FS.Show(l.Files[len(l.Files)-1].Name)))
		}
	}
	return warnings, nil
}

// report adds the arrivals that the lock does not show to the result, and gives their warnings.
func (im *importation) report(result *Result, ready []*arrival, warnings []error) {
	var nowVendored, private []string
	for _, a := range ready {
		if a.match == nil && len(a.places) > 0 && im.lock.Entries(a.name) == nil {
			result.Skills = append(result.Skills, SkillResult{Name: a.name, Outcome: install.Adopted})
		}
		if a.match != nil && im.isIgnored(a) && im.Manifest.Vendors(a.name) && !im.Personal {
			nowVendored = append(nowVendored, a.name)
		}
		if a.isPrivate {
			private = append(private, a.name)
		}
		warnings = append(warnings, a.warnings...)
	}
	if len(private) > 0 {
		im.ui.Notef("These stay out of git, by lines in .git/info/exclude: %s.", diag.Abridge(private, 8))
	}
	if len(nowVendored) > 0 {
		warnings = append(warnings, diag.New(diag.Warning, "git ignored the old folders of %s, but will commit those in %s", diag.Abridge(nowVendored, 8), path.Clean(im.Manifest.Dir)).
			WithHint(`to keep installed skills out of git, set "vendor": false in %s and run `+"`skillpm install`", manifest.FileName))
	}
	for _, warning := range warnings {
		im.ui.Warn(warning)
	}
}

// errNotImported returns the error for the skipped skills, or nil. One that
// skillpm has no way to manage is no failure.
func errNotImported(skipped []Skipped) error {
	var names []string
	var first *diag.Error
	for _, s := range skipped {
		if !errors.Is(s.Err, importer.ErrUnsupported) && !errors.Is(s.Err, errKeptElsewhere) && !errors.Is(s.Err, errStray) {
			names, first = append(names, s.Name), cmp.Or(first, diag.About(s.Name, s.Err))
		}
	}
	if first == nil {
		return nil
	}
	return diag.New(first.Code, "not imported, and left as they were: %s", strings.Join(names, ", ")).WithHint("%s", first.Hint)
}
