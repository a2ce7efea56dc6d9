package gitsource

import (
	"context"

	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/source"
)

var (
	_ source.SkillPrefetcher = (*Repo)(nil)
	_ source.PathLister      = (*Snapshot)(nil)
)

// PrefetchSkills implements [source.SkillPrefetcher].
func (r *Repo) PrefetchSkills(ctx context.Context, skills []source.Request) error {
	var blobs, commits []git.ID
	for _, req := range skills {
		if s, err := r.At(ctx, req.Revision); err == nil {
			if blob, ok := s.document(req.Path); ok && s.FolderID(req.Path) != git.ID(req.ContentID) {
				blobs, commits = append(blobs, blob), append(commits, s.commit)
			}
		}
	}
	return r.git.FetchBlobs(ctx, blobs, commits...)
}

// Paths implements [source.PathLister].
func (s *Snapshot) Paths() (paths []string, _ error) {
	found, err := s.search()
	for _, doc := range found.documents {
		paths = append(paths, doc.Name)
	}
	return paths, err
}
