package npx

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/skill"
)

// InstallDir is where `npx skills` keeps the folders of a project's skills.
const InstallDir = ".agents/skills"

// HasOutsideLinks reports whether the skill at p has a symlink that leaves its
// folder. The hash skips symlinks, so it says nothing of such a target.
func HasOutsideLinks(ctx context.Context, p source.Place) bool {
	id, err := p.Snapshot.TreeID(ctx, p.Path)
	return err == nil && id == ""
}

// LikeInstalled narrows places, which all have one hash, to those whose
// symlinks lead to what the folder dir holds. If none does, it returns them all.
func (s *Search) LikeInstalled(ctx context.Context, places []source.Place, dir string) []source.Place {
	if !HasOutsideLinks(ctx, places[0]) {
		return places
	}
	var wants []source.Want
	for _, p := range places {
		wants = append(wants, source.Want{Commit: p.Snapshot.Commit, Path: p.Path})
	}
	differs := func(f skill.File) bool {
		installed, missing := os.ReadFile(filepath.Join(dir, f.Path))
		upstream, err := f.Bytes()
		return missing == nil && (err != nil || !bytes.Equal(installed, upstream))
	}
	var alike []source.Place
	for i, content := range s.Repo.Fetch(ctx, wants) {
		if content.Err == nil && !slices.ContainsFunc(content.Files, differs) {
			alike = append(alike, places[i])
		}
	}
	if len(alike) == 0 {
		return places
	}
	return alike
}
