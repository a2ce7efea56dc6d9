package source

import (
	"context"
	"time"

	"github.com/skillpm/skillpm/internal/license"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// The interfaces in this file are optional. Callers find them by type assertion.

// An Index is a Snapshot that can find a skill by name without reading the others.
type Index interface {
	// Find returns the skill that the index lists under name, if that is its name.
	Find(ctx context.Context, name string) (Skill, bool)
}

// Find calls snapshot's Find, if it has one. If it reports false, a listing may
// still have the skill.
func Find(ctx context.Context, snapshot Snapshot, name string) (Skill, bool) {
	if index, ok := snapshot.(Index); ok {
		return index.Find(ctx, name)
	}
	return Skill{}, false
}

// A PathLister is a Snapshot that can find its skills without downloading any file.
type PathLister interface {
	Paths() ([]string, error)
}

// A Historian is a Source whose revisions descend from one another.
type Historian interface {
	// IsAncestor reports whether id is tip or one of its ancestors.
	IsAncestor(ctx context.Context, id, tip ID) (bool, error)
	// History lists tip and its ancestors, newest first. An empty tip stands
	// for every ref. If forOpening is set, Open is cheap for all of them.
	History(ctx context.Context, tip ID, forOpening bool) ([]ID, error)
	// HasCheapHistory reports whether History can do without the files.
	HasCheapHistory() bool
}

// A Dater is a Historian that can tell when a skill last changed.
type Dater interface {
	Historian
	// LastChange returns the newest of tip and its ancestors that changed the folder at path.
	LastChange(ctx context.Context, tip ID, path string) (ID, error)
}

// A Rewinder is a Source that can tell where a branch once was.
type Rewinder interface {
	// Rewind goes back from tip to the first revision that was made by the given
	// time, or that stop accepts. It returns "" if there is none.
	Rewind(ctx context.Context, tip ID, until time.Time, stop func(ID) bool) (ID, error)
}

// A PageSplitter is a Source that has web pages whose addresses end in REF/PATH.
type PageSplitter interface {
	SplitPage(ctx context.Context, page string) (ref, path string, err error)
}

// SplitPage returns s with its Page divided into a Ref and a Path.
func SplitPage(ctx context.Context, src Source, s manifest.Source) (_ manifest.Source, err error) {
	if splitter, ok := src.(PageSplitter); ok && s.Page != "" {
		s.Ref, s.Path, err = splitter.SplitPage(ctx, s.Page)
		s.Page = ""
	}
	return s, err
}

// A Narrower is a Source in which each skill has a location of its own.
type Narrower interface {
	// Narrow returns the shortest way for a manifest to name the skill at path.
	Narrow(ctx context.Context, path string) manifest.Source
}

// A FileReader is a Snapshot that can read files which belong to no skill.
type FileReader interface {
	// ReadFiles returns the regular files at the given paths, in one request.
	ReadFiles(ctx context.Context, paths []string) ([]skill.File, error)
}

// A Matcher is a Snapshot that can check files without downloading its own.
type Matcher interface {
	// Matches reports whether files are exactly those of the skill at path.
	Matches(ctx context.Context, path string, exclude manifest.Globs, files skill.Files) bool
}

// A Fingerprinter is a Snapshot of [Current] that can tell whether its skills
// have changed, without downloading them.
type Fingerprinter interface {
	// Fingerprint returns an ID that changes when any skill does, or "" if it cannot tell.
	Fingerprint() ID
}

// A Licensor is a Snapshot that can read the licence files around a skill.
type Licensor interface {
	// LicenseFiles returns the licence files in the folder at path or, if it has
	// none, in the nearest folder above it that has any. It makes no request
	// after List, or after a Fetch of the skill by its revision and path.
	LicenseFiles(ctx context.Context, path string) (skill.Files, error)
}

// License returns the licence of s, a skill of snapshot, without downloading the
// skill. Unless snapshot is a [Licensor], it goes by the frontmatter alone.
func License(ctx context.Context, snapshot Snapshot, s Skill) (license.Expression, error) {
	return license.Of(s.Doc.License, func() (skill.Files, error) {
		if l, ok := snapshot.(Licensor); ok {
			return l.LicenseFiles(ctx, s.Path)
		}
		return nil, nil
	})
}

// A Logger is a Source whose revisions have messages.
type Logger interface {
	// Logs returns the log of each span, in at most two requests.
	Logs(ctx context.Context, spans []Span) []Log
}

// A Span selects the revisions that To has and From lacks, and that changed any of Paths.
type Span struct {
	From, To ID
	Paths    []string // of folders or files
}

// A Log lists revisions, newest first.
type Log struct {
	Commits []Commit
	Err     error // why some or all are missing
}

// A Commit is a revision, and the first line of its message.
type Commit struct {
	ID      ID
	Subject string
}
