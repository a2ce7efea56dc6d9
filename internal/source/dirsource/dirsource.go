// Package dirsource reads skills from a folder on this machine, as it is now.
// It leaves out .git, tool artifacts, and whatever git ignores.
package dirsource

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Source is a local folder as a [source.Source]. It has no revisions.
type Source struct {
	location  manifest.Location
	root      string // the folder that location is relative to
	skillsDir string
	reader    *Reader
}

var _ interface {
	source.Source
	source.Narrower
} = Source{}

// Source returns the folder at location, which is relative to root. Using it
// fails if it overlaps skillsDir, where skills are installed.
func (r *Reader) Source(location manifest.Location, root, skillsDir string) Source {
	return Source{location, root, skillsDir, r}
}

// Location implements [source.Source].
func (s Source) Location() manifest.Location { return s.location }

// Name implements [source.Source].
func (s Source) Name() string {
	return manifest.Location(filepath.ToSlash(s.location.Abs(s.root))).Name()
}

// Versioned implements [source.Source].
func (Source) Versioned() bool { return false }

// Releases implements [source.Source].
func (Source) Releases(context.Context) (source.Releases, error) { return nil, nil }

// Stat returns the folder's one revision, which has no ID.
func (s Source) Stat(_ context.Context, ref string) (source.Revision, error) {
	if ref != "" {
		return source.Revision{}, diag.New(diag.RefNotFound, "%s is a folder, and has no ref named %s", s.location, ref)
	}
	return source.Revision{}, nil
}

// Open implements [source.Source].
func (s Source) Open(context.Context, source.ID) (source.Snapshot, error) { return s.open() }

func (s Source) open() (folder, error) {
	dir, err := filepath.EvalSymlinks(s.location.Abs(s.root))
	if info, _ := os.Stat(dir); errors.Is(err, fs.ErrNotExist) || err == nil && (info == nil || !info.IsDir()) {
		return folder{}, diag.New(diag.RepoNotFound, "there is no folder, repository or .bundle file at %s", s.location).
			WithHint("check the path; in %s it is relative to that file", manifest.FileName)
	} else if err != nil {
		return folder{}, err
	}
	if skills := paths.Real(s.skillsDir); paths.Contains(dir, skills) || paths.Contains(skills, dir) {
		return folder{}, diag.New(diag.InvalidSource, "%s is, holds or lies inside the folder that skills are installed to", s.location).
			WithHint("a skill in that folder is your own, and needs no entry; for any other, name its own folder")
	}
	return folder{location: s.location, dir: dir, reader: s.reader}, nil
}

// Fetch implements [source.Source].
func (s Source) Fetch(ctx context.Context, requests []source.Request) []source.Content {
	contents := make([]source.Content, len(requests))
	f, err := s.open()
	for i, req := range requests {
		contents[i].Err = err
		if err == nil {
			contents[i] = s.reader.Read(ctx, f.dir, req.Path, req.Exclude)
		}
	}
	return contents
}

// Narrow makes a skill's own folder its source, unless the skill has symlinks
// into the rest of this folder.
func (s Source) Narrow(ctx context.Context, dir string) manifest.Source {
	own := s.reader.Source(s.location.Join(dir), s.root, s.skillsDir)
	if dir != "." && filepath.IsLocal(dir) && diag.CodeOf(own.Fetch(ctx, []source.Request{{}})[0].Err) == diag.UnsafePath {
		return manifest.Source{Location: s.location, Path: dir}
	}
	return manifest.Source{Location: own.location}
}

// A folder is a Source's [source.Snapshot].
type folder struct {
	source.AtCurrent
	location manifest.Location
	dir      string // absolute, with no symlink in it
	reader   *Reader
}

func (folder) ContentID(context.Context, string) (source.ID, error) { return "", nil }

func (f folder) Has(dir string) bool {
	_, ok := f.document(dir)
	return ok
}

func (f folder) document(dir string) (skill.File, bool) {
	// Listing the folder tells SKILL.md from skill.md on every OS.
	entries, _ := os.ReadDir(filepath.Join(f.dir, dir))
	at := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return e.Name() == skill.FileName && e.Type().IsRegular() })
	if at < 0 {
		return skill.File{}, false
	}
	info, err := entries[at].Info()
	if err != nil {
		return skill.File{}, false
	}
	return skill.DiskFile(skill.FileName, filepath.Join(f.dir, dir, skill.FileName), info), true
}

func (f folder) Skill(_ context.Context, dir string) (source.Skill, error) {
	file, ok := f.document(dir)
	if !ok {
		return source.Skill{}, source.Listing{Where: string(f.location)}.NotAt(dir)
	}
	return source.NewSkill(dir, filepath.Base(f.dir), file), nil
}
