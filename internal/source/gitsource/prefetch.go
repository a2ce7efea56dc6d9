package gitsource

import (
	"cmp"
	"context"
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/skill"
)

// Expect gets the commits of f in one request, and its files in one more. A
// symlink in a skill takes a third.
func (r *Repo) Expect(ctx context.Context, f source.Forecast) error {
	commits := convert[git.ID](f.AllRevisions())
	gone := r.git.FetchCommits(ctx, commits...)
	if gone != nil && diag.CodeOf(gone) != diag.ContentGone {
		return gone
	}
	var blobs []git.ID
	each := func(requests []source.Request, add func(*Snapshot, source.Request)) {
		for _, req := range requests {
			if s, err := r.At(ctx, req.Revision); err == nil && (req.ContentID == "" || s.FolderID(req.Path) != git.ID(req.ContentID)) {
				add(s, req)
			}
		}
	}
	addFile := func(s *Snapshot, name string) {
		if e, _ := s.root.find(name); e.IsFile() {
			blobs = append(blobs, e.ID)
		}
	}
	addLicense := func(s *Snapshot, req source.Request) { blobs = append(blobs, s.licenseBlobs(req.Path)...) }

	for _, id := range slices.Compact(slices.Sorted(slices.Values(f.Listings))) {
		if s, err := r.At(ctx, id); err == nil {
			found, _ := s.search() // a commit that is over a limit adds nothing
			blobs = append(blobs, found.blobs()...)
		}
	}
	each(f.Documents, func(s *Snapshot, req source.Request) { addFile(s, path.Join(req.Path, skill.FileName)) })
	each(f.Files, func(s *Snapshot, req source.Request) { addFile(s, req.Path) })
	each(f.Skills, func(s *Snapshot, req source.Request) {
		if l, err := s.layOut(ctx, req.Path, req.Exclude); err == nil {
			for _, e := range l.files {
				blobs = append(blobs, e.ID)
			}
			addLicense(s, req)
		}
	})
	// These licences may never be read, so they are not worth a request of their own.
	// If one is read, fetchLicenses gets those of all the commits that this has opened.
	isNeeded := !r.hasAll(blobs)
	if each(f.Licenses, addLicense); !isNeeded {
		return gone
	}
	return cmp.Or(gone, r.git.FetchBlobs(ctx, blobs, slices.DeleteFunc(commits, func(id git.ID) bool { return !r.git.Has(id) })...))
}

// fetchSymlinks gets the symlinks below t. If that takes a request, it also gets
// those of every open commit, so that each skill does not take one.
func (r *Repo) fetchSymlinks(ctx context.Context, t *tree, commit git.ID) error {
	seen := map[*tree]bool{}
	links, commits := symlinks(t, seen), []git.ID{commit}
	if r.hasAll(links) {
		return nil
	}
	r.mu.Lock()
	for id, s := range r.snapshots {
		links, commits = append(links, symlinks(s.root, seen)...), append(commits, id)
	}
	r.mu.Unlock()
	return r.git.FetchBlobs(ctx, links, commits...)
}

func (r *Repo) hasAll(ids []git.ID) bool {
	return !slices.ContainsFunc(ids, func(id git.ID) bool { return !r.git.Has(id) })
}
