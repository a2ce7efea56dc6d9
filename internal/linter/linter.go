// Package linter applies pkg/lint to the skills in a folder tree or in git's
// index, under a project's settings.
package linter

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/catalog"
	"github.com/skillpm/skillpm/pkg/lint"
	"github.com/skillpm/skillpm/pkg/skill"
	"github.com/skillpm/skillpm/pkg/tokens"
)

// Options say what to check, and how.
type Options struct {
	Dir     string   // absolute; paths in the result are relative to it
	Paths   []string // absolute skills, files in skills, or trees; none is the whole project
	Staged  bool     // check what the next commit touches, as git's index has it
	Strict  bool     // errors in managed skills stay errors
	Verbose bool     // no finding is summed up
	Spec    bool     // refuse what is beyond the letter of the specification
	Fix     bool
	DryRun  bool // with Fix, report the repairs and write nothing
}

// A Skill is the result for one folder.
type Skill struct {
	Name     string       `json:"name"`
	Path     string       `json:"path"`    // the folder, with slashes
	Project  string       `json:"project"` // the folder whose settings applied
	Managed  bool         `json:"managed"`
	Tokens   skill.Tokens `json:"tokens"`
	Findings []Finding    `json:"findings"`
	Fixed    []lint.Rule  `json:"fixed,omitempty"`
	NotFixed string       `json:"notFixed,omitempty"` // why Fix had to leave it alone
	Dir      string       `json:"-"`                  // the folder, absolute

	// Unlisted is the source of a managed skill that has no entry in the
	// manifest, and so nowhere to waive a rule.
	Unlisted string `json:"-"`
}

// A Finding is a lint.Finding with what it takes to show it.
type Finding struct {
	lint.Finding
	Excerpt  Excerpt `json:"-"`
	Softened bool    `json:"-"` // it is a warning only because the skill is managed
	SummedUp bool    `json:"-"` // advice for the author of a managed skill, which [Skill.Summary] covers
}

// A folder is a skill that is being checked.
type folder struct {
	dir    string // absolute, without links
	named  bool   // a path named this skill, and not a tree around it
	within string // links may lead anywhere below this
	files  skill.Files

	refusals   []lint.Finding // from reading the folder
	isCutShort bool           // reading stopped at a limit
	trigger    string
	siblings   []string // the skills that it requires from its own repository

	config   lint.Config
	report   lint.Report
	entry    *catalog.Entry // nil if an index would not list it
	softened bool           // its errors count as warnings
	result   Skill
}

type run struct {
	policy
	Options
	index         *index          // with Staged
	otherProjects map[string]bool // roots of projects that get a run of their own
}

func newRun(project Project, opts Options) *run {
	opts.Dir = paths.Real(opts.Dir)
	return &run{policy: newPolicy(project, opts.Spec), Options: opts}
}

// display returns a path as the user would type it.
func (r *run) display(file string) string {
	rel, err := filepath.Rel(r.Dir, file)
	if err != nil || !filepath.IsLocal(rel) && !paths.Contains(r.Root, file) && strings.HasPrefix(filepath.ToSlash(rel), "../../") {
		rel = file
	}
	return filepath.ToSlash(rel)
}

// all checks the skills, in parallel, and returns them sorted by path.
func (r *run) all(ctx context.Context) ([]Skill, error) {
	var folders, untouched []*folder
	var err error
	if r.Staged {
		folders, untouched, err = r.readStaged(ctx)
	} else {
		go tokens.Count(" ") // indexes the vocabulary while the skills are found
		folders, err = r.readDisk(ctx)
	}
	if err != nil {
		return nil, err
	}
	// Of several copies the first is kept, so the order must not vary.
	slices.SortFunc(folders, func(a, b *folder) int { return strings.Compare(a.dir, b.dir) })
	all := r.withoutCopies(slices.Concat(folders, untouched))
	folders = slices.DeleteFunc(folders, func(f *folder) bool { return !all[f] })
	untouched = slices.DeleteFunc(untouched, func(f *folder) bool { return !all[f] })

	if err := inParallel(ctx, folders, r.check); err != nil {
		return nil, err
	}
	if err := r.checkSiblings(ctx, folders); err != nil {
		return nil, err
	}
	if err := r.checkTogether(ctx, folders, untouched); err != nil {
		return nil, err
	}
	checked := make(map[string]bool, len(folders))
	for _, f := range folders {
		checked[f.dir] = true
	}
	if err := r.soften(ctx, folders); err != nil {
		return nil, err
	}
	if err := inParallel(ctx, folders, func(f *folder) error { return r.finish(f, checked) }); err != nil {
		return nil, err
	}
	skills := make([]Skill, len(folders))
	for i, f := range folders {
		skills[i] = f.result
	}
	return skills, nil
}

func inParallel(ctx context.Context, folders []*folder, do func(*folder) error) error {
	return parallel.Each(ctx, folders, func(f *folder) error {
		if err := do(f); err != nil {
			return fmt.Errorf("cannot check %s: %w", f.dir, err)
		}
		return nil
	})
}

func (r *run) check(f *folder) (err error) {
	f.config = r.configFor(f.dir)
	if runtime.GOOS == "windows" && !r.Staged { // only git knows the modes there
		f.config.Allow = append(f.config.Allow, lint.ScriptNotExecutable)
	}
	if f.isCutShort { // any other rule would judge a part of the skill
		f.config = f.config.Only(func(rule lint.Rule, _ lint.Severity) bool {
			return rule == lint.SizeLimit
		})
	}
	files := f.files
	if doc, ok := files.Find(skill.FileName); ok && doc.Size <= skill.MaxDocumentSize {
		data, err := doc.Bytes()
		if err == nil && r.Fix {
			data, err = r.fix(f, data)
		}
		if err != nil {
			return err
		}
		files = files.With(skill.NewFile(doc.Path, data, doc.Executable))
	}
	f.report, err = lint.Check(filepath.Base(f.dir), files, f.config)
	f.reportRefusals()
	if r.Fix {
		f.files = files // a repair changes the size
	}
	if doc := f.report.Document; doc != nil && doc.Description != "" {
		name := filepath.Base(f.dir)
		f.trigger = lint.Trigger(doc)
		f.entry = new(catalog.NewEntry(name, doc, filepath.Base(filepath.Dir(f.dir))+"/"+name+"/"+skill.FileName))
	}
	f.report.Document = nil // or every skill's text would be held to the end
	return err
}

// finish turns the report into the result.
func (r *run) finish(f *folder, checked map[string]bool) error {
	isManaged := r.isManaged(f.dir)
	f.result.Name, f.result.Tokens, f.result.Managed = lint.Redact(f.report.Name), f.report.Tokens, isManaged
	f.result.Dir, f.result.Path, f.result.Findings = f.dir, r.display(f.dir), []Finding{}

	if e := r.Lock.Skills[filepath.Base(f.dir)]; isManaged && e.Requested == nil {
		f.result.Unlisted = e.AsSource().String()
	}

	for _, found := range f.report.Findings {
		file := filepath.Join(f.dir, filepath.FromSlash(found.File))
		if r.ignores(file) || found.Rule != lint.NestedSkill && inOther(f.dir, file, checked) {
			continue
		}
		shown := Finding{Finding: found}
		shown.Fixable = found.Fixable && !isManaged
		if f.softened && found.Severity == lint.Error {
			shown.Severity, shown.Softened = lint.Warning, true
		}
		shown.SummedUp = r.isConsumed(f) && !r.Verbose && shown.Severity == lint.Warning && isForAuthor(found.Rule)
		f.result.Findings = append(f.result.Findings, shown)
	}
	return addExcerpts(f.result.Findings, f.files)
}

// inOther reports whether file lies in a skill below dir that is checked too.
func inOther(dir, file string, checked map[string]bool) bool {
	for p := filepath.Dir(file); len(p) > len(dir); p = filepath.Dir(p) {
		if checked[p] {
			return true
		}
	}
	return false
}
