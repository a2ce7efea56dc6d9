package ops

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/mod/module"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/license"
	"github.com/skillpm/skillpm/internal/project"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lint"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// Facts are what there is to judge a skill by.
type Facts struct {
	Name        string             `json:"name"`
	Description string             `json:"description"`
	Deprecated  *skill.Deprecation `json:"deprecated,omitempty"`

	Source   manifest.Location `json:"source,omitempty"` // empty for an own skill
	Preset   string            `json:"preset,omitempty"` // the one that the project inherits it from
	Path     string            `json:"path,omitempty"`
	Commit   string            `json:"commit,omitempty"`
	Version  string            `json:"version,omitempty"`
	Declared string            `json:"declaredVersion,omitempty"` // in its frontmatter
	Versions []string          `json:"versions,omitempty"`        // its releases, highest first
	Changed  *Dated            `json:"lastChange,omitempty"`

	License      license.Expression `json:"license,omitempty"`
	Files        []SizedFile        `json:"files"`
	Size         int64              `json:"size"`
	Tokens       skill.Tokens       `json:"tokens"`
	Capabilities []skill.Capability `json:"capabilities,omitempty"`
	Findings     []lint.Finding     `json:"findings"`
	Requires     []string           `json:"requires,omitempty"`   // as its frontmatter has them
	RequiredBy   []string           `json:"requiredBy,omitempty"` // skills of the project, or of a remote skill's source

	Folder string `json:"folder,omitempty"` // where it is installed
	Dev    string `json:"dev,omitempty"`    // the working copy that agents use instead
	Add    string `json:"add,omitempty"`    // the argument that installs a remote skill
	Body   string `json:"-"`
}

// A SizedFile is one of a skill's files.
type SizedFile struct {
	Path string `json:"path"`
	Size int64  `json:"size"`
}

// A Dated is the best date that could be had for a skill's last change.
type Dated struct {
	Date   time.Time `json:"date"`
	Of     DateKind  `json:"of"`
	Commit string    `json:"commit,omitempty"`
}

// A DateKind says what a date is the date of.
type DateKind string

// The kinds of date.
const (
	OfSkill    DateKind = "skill"    // the last commit that changed the skill's folder
	OfRevision DateKind = "revision" // the commit that was read; the skill may be older
	OfFile     DateKind = "file"     // the newest file on this machine
)

// extrasTime bounds the requests that Info can do without. A repository's
// history may be far larger than any skill.
const extrasTime = 5 * time.Second

// Info describes an installed or own skill, or one that [IsSource] accepts.
func Info(ctx context.Context, w *Workspace, arg string) (Facts, error) {
	if !IsSource(w.dir, arg) {
		return w.installedFacts(ctx, arg)
	}
	b, s, err := w.findRemote(ctx, arg)
	if err != nil {
		return Facts{}, err
	}
	facts, pin, err := w.remoteFacts(ctx, b, s)
	if facts.Add = arg; err == nil {
		extras, cancel := context.WithTimeout(ctx, extrasTime)
		defer cancel()
		w.addLastChange(extras, &facts, pin)
	}
	return facts, cmp.Or(err, ctx.Err())
}

// Preview is Info for a skill that b lists. It takes one request, for the
// skill's files, and so leaves out Add and the date of the skill's own last
// change. It is safe for concurrent use.
func Preview(ctx context.Context, w *Workspace, b *resolve.Browser, s source.Skill) (Facts, error) {
	facts, _, err := w.remoteFacts(ctx, b, s)
	return facts, err
}

func (w *Workspace) remoteFacts(ctx context.Context, b *resolve.Browser, s source.Skill) (Facts, lockfile.Pin, error) {
	read, err := b.Read(ctx, s)
	if err != nil {
		return Facts{}, read.Pin, err
	}
	facts, err := factsOf(read.Pin, read.Folder, read.Files, project.LintConfig(w.Manifest, ""))
	if err == nil {
		err = w.addUpstream(ctx, &facts, read.Pin)
	}
	if err != nil || b.Spec.Path != "" { // a path saves listing the source
		return facts, read.Pin, err
	}
	isIt := func(item string) bool {
		name := resolve.SiblingName(item)
		return name != "" && s.IsNamed(name)
	}
	listing, err := b.List(ctx)
	for _, other := range listing.Skills {
		if other.Path != s.Path && slices.ContainsFunc(other.Doc.Requires, isIt) {
			facts.RequiredBy = append(facts.RequiredBy, other.Label())
		}
	}
	facts.RequiredBy = distinct(facts.RequiredBy)
	return facts, read.Pin, err
}

// installedFacts describes the files in the skills folder, with any edits. What
// only the source knows is left out if the source cannot be asked.
func (w *Workspace) installedFacts(ctx context.Context, name string) (Facts, error) {
	lock, err := w.Lock(ctx)
	if err != nil {
		return Facts{}, err
	}
	e, isLocked := lock.Skills[name]
	if !isLocked && (skill.CheckFolderName(name) != nil || !w.isOwn(name)) {
		return Facts{}, w.errNotManaged(name)
	}
	pin, dir := lockfile.Pin{Name: name, Entry: e}, filepath.Join(w.SkillsDir(), name)
	files, err := skill.ReadFolder(os.DirFS(dir))
	_, isPresent := files.Find(skill.FileName)
	if isLocked && !isPresent {
		files, err = w.fetcher.Find(ctx, pin)
	}
	if err != nil {
		return Facts{}, err
	}
	facts, err := factsOf(pin, name, files, project.LintConfig(w.Manifest, name))
	if err != nil {
		return Facts{}, err
	}
	facts.Preset, facts.Dev = w.Manifest.InheritedFrom(name), w.FS.DevCopies()[name]
	if facts.RequiredBy = lock.Parents()[name]; isPresent {
		facts.Folder = w.FS.Show(filepath.ToSlash(filepath.Join(w.Manifest.Dir, name)))
	}
	if date, err := module.PseudoVersionTime(e.Version); err == nil {
		facts.Changed = &Dated{date, OfRevision, e.Commit}
	} else if !isLocked {
		facts.Changed = newestFile(dir, files)
	}
	if !isLocked || e.Type != "" { // a site or a file has neither releases nor dates
		return facts, nil
	}

	w.git.Interactive = false // nothing here is worth a password
	extras, cancel := context.WithTimeout(ctx, extrasTime)
	defer cancel()
	if err := w.addUpstream(extras, &facts, pin); err == nil {
		w.addLastChange(extras, &facts, pin)
	} else if diag.CodeOf(err) != diag.Offline && ctx.Err() == nil {
		w.ui.Warn(fmt.Errorf("its releases and last change are left out, because %s cannot be read: %w", e.Source.Short(), err))
	}
	return facts, ctx.Err()
}

// factsOf returns what a skill's files and its entry say. The entry may be empty.
func factsOf(pin lockfile.Pin, folder string, files skill.Files, config lint.Config) (Facts, error) {
	report, err := lint.Check(folder, files, config)
	if err != nil {
		return Facts{}, err
	}
	found, err := files.Inspect()
	if err != nil {
		return Facts{}, err
	}
	doc := cmp.Or(report.Document, &skill.Document{})
	f := Facts{
		Name: pin.Name, Description: doc.Description, Deprecated: doc.Deprecated, Body: doc.Body,
		Source: pin.Source, Path: pin.Path, Commit: pin.Commit, Version: pin.Version, Declared: doc.Version, License: license.Expression(pin.License),
		Tokens: report.Tokens, Capabilities: found.Capabilities, Findings: append([]lint.Finding{}, report.Findings...), Requires: doc.Requires,
	}
	for _, file := range files {
		f.Files, f.Size = append(f.Files, SizedFile{file.Path, file.Size}), f.Size+file.Size
	}
	if f.License == "" {
		f.License, err = license.Of(doc.License, func() (skill.Files, error) { return license.FilesIn(files), nil })
	}
	return f, err
}

// addUpstream adds the skill's releases, and the date of its revision or local folder.
func (w *Workspace) addUpstream(ctx context.Context, f *Facts, pin lockfile.Pin) error {
	if pin.IsFolder() {
		dir := filepath.Join(pin.Source.Abs(w.Root), pin.Path)
		files, _ := skill.ReadFolder(os.DirFS(dir)) // without files there is no date
		f.Changed = newestFile(dir, files)
		return nil
	}
	src := w.fetcher.Sources.Of(pin.Entry)
	all, err := src.Releases(ctx)
	if err != nil || pin.Commit == "" {
		return err
	}
	releases, _ := all.Of(cmp.Or(pin.UpstreamName, pin.Name), source.FolderName(pin.Path, src.Name()), pin.Path)
	for _, release := range releases {
		f.Versions = append(f.Versions, release.Version.String())
	}
	f.Versions = slices.Compact(f.Versions)
	snapshot, err := src.Open(ctx, source.ID(pin.Commit))
	if err != nil {
		return err
	}
	f.Changed = &Dated{snapshot.Time().UTC(), OfRevision, pin.Commit}
	if f.License == "" { // an earlier release locked it, and the repository may have one
		f.License, err = source.License(ctx, snapshot, source.Skill{Path: pin.Path, Doc: &skill.Document{}})
	}
	return err
}

// addLastChange replaces the revision's date by the skill's own, if the source
// gives its history without the files before ctx ends.
func (w *Workspace) addLastChange(ctx context.Context, f *Facts, pin lockfile.Pin) {
	src := w.fetcher.Sources.Of(pin.Entry)
	dater, ok := src.(source.Dater)
	if !ok || !dater.HasCheapHistory() {
		return
	}
	id, err := dater.LastChange(ctx, source.ID(pin.Commit), pin.Path)
	if err != nil {
		return
	}
	if snapshot, err := src.Open(ctx, id); err == nil {
		f.Changed = &Dated{snapshot.Time().UTC(), OfSkill, string(id)}
	}
}

func newestFile(dir string, files skill.Files) (newest *Dated) {
	for _, f := range files {
		if info, err := fs.Stat(os.DirFS(dir), f.Path); err == nil && (newest == nil || info.ModTime().After(newest.Date)) {
			newest = &Dated{Date: info.ModTime().UTC().Truncate(time.Second), Of: OfFile}
		}
	}
	return newest
}
