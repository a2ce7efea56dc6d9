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

// file returns the entry at name, and whether it is a regular file.
func (s *Snapshot) file(name string) (e git.Entry, ok bool) {
	if t := s.root.descend(path.Dir(name)); t != nil {
		e, _ = t.entry(path.Base(name))
	}
	return e, e.IsFile()
}

// ReadFiles implements [source.FileReader].
func (s *Snapshot) ReadFiles(ctx context.Context, names []string) (_ []skill.File, err error) {
	entries, ids := make([]git.Entry, len(names)), make([]git.ID, len(names))
	for i, name := range names {
		e, ok := s.file(name)
		if !ok {
			return nil, diag.New(diag.NotFound, "%s has no regular file at %s", s.repo, name)
		}
		entries[i], ids[i] = e, e.ID
	}
	err = s.repo.git.FetchBlobs(ctx, ids, s.commit)
	files := make([]skill.File, len(names))
	for i := 0; err == nil && i < len(names); i++ {
		files[i], err = s.repo.file(names[i], entries[i])
	}
	return files, err
}
