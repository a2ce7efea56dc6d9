package gitsource

import (
	"context"
	"path"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Place is a folder in one commit.
type Place struct {
	Snapshot *Snapshot
	Path     string
}

// Entries lists the files and symlinks at p, each named by its path below p. A
// place with far too many for a skill has none.
func (p Place) Entries() []git.Entry {
	if t := p.Snapshot.root.descend(p.Path); t != nil && t.size <= 2*skill.MaxFiles {
		return entriesBelow(t, ".")
	}
	return nil
}

// RegularFiles returns the regular files at each place. It fetches them, and the
// symlinks, in one request. It does not follow symlinks or Git LFS pointers.
func (r *Repo) RegularFiles(ctx context.Context, places []Place) ([]skill.Files, error) {
	entries := make([][]git.Entry, len(places))
	var blobs, commits []git.ID
	for i, p := range places {
		entries[i], commits = p.Entries(), append(commits, p.Snapshot.commit)
		for _, e := range entries[i] {
			blobs = append(blobs, e.ID)
		}
	}
	if err := r.git.FetchBlobs(ctx, blobs, commits...); err != nil {
		return nil, err
	}
	contents := make([]skill.Files, len(places))
	for i := range places {
		for _, e := range slices.DeleteFunc(entries[i], func(e git.Entry) bool { return !e.IsFile() }) {
			f, err := r.file(e.Name, e)
			if err != nil {
				return nil, err
			}
			contents[i] = append(contents[i], f)
		}
	}
	return contents, nil
}

// WithLFSFiles takes what RegularFiles returned for places, and returns it with
// the Git LFS pointers replaced. A place gets nil if it has no file in Git LFS,
// or one that cannot be fetched.
func (r *Repo) WithLFSFiles(ctx context.Context, places []Place, contents []skill.Files) []skill.Files {
	checkouts := make([]*checkout, len(places))
	for i, p := range places {
		checkouts[i] = &checkout{snapshot: p.Snapshot, files: slices.Clone(contents[i])}
	}
	r.findPointers(ctx, checkouts)
	r.replacePointers(ctx, checkouts)
	replaced := make([]skill.Files, len(places))
	for i, c := range checkouts {
		if c.err == nil && len(c.pointers) > 0 {
			replaced[i] = c.files
		}
	}
	return replaced
}

func entriesBelow(t *tree, dir string) []git.Entry {
	var all []git.Entry
	for _, e := range t.entries {
		if name := path.Join(dir, e.Name); e.IsFile() || e.Mode == filemode.Symlink {
			all = append(all, git.Entry{Name: name, Mode: e.Mode, ID: e.ID})
		} else if e.Mode == filemode.Dir {
			all = append(all, entriesBelow(t.subtrees[e.Name], name)...)
		}
	}
	return all
}
