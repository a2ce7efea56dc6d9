package gitsource

import (
	"context"
	"path"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/skill"
)

var _ source.FileReader = (*Snapshot)(nil)

// ReadFiles implements [source.FileReader].
func (s *Snapshot) ReadFiles(ctx context.Context, names []string) (_ []skill.File, err error) {
	entries, ids := make([]git.Entry, len(names)), make([]git.ID, len(names))
	for i, name := range names {
		if t := s.root.descend(path.Dir(name)); t != nil {
			entries[i], _ = t.entry(path.Base(name))
		}
		if ids[i] = entries[i].ID; !entries[i].IsFile() {
			return nil, diag.New(diag.NotFound, "%s has no regular file at %s", s.repo, name)
		}
	}
	err = s.repo.git.FetchBlobs(ctx, ids, s.commit)
	files := make([]skill.File, len(names))
	for i := 0; err == nil && i < len(names); i++ {
		files[i], err = s.repo.file(names[i], entries[i])
	}
	return files, err
}
