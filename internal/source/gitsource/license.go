package gitsource

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/pkg/skill"
)

// licenses returns the licence files nearest to dir, and the folder that has them.
func (s *Snapshot) licenses(dir string) (entries []git.Entry, folder string) {
	for _, t := range slices.Backward(s.root.pathTo(dir)) {
		if len(t.licenses) > 0 {
			return t.licenses, dir
		}
		dir = path.Dir(dir)
	}
	return nil, ""
}

// licenseBlobs lists the licence files of the skills at dirs.
func (s *Snapshot) licenseBlobs(dirs ...string) (ids []git.ID) {
	seen := map[string]bool{}
	for _, dir := range dirs {
		if entries, folder := s.licenses(dir); !seen[folder] {
			for _, e := range entries {
				ids = append(ids, e.ID)
			}
			seen[folder] = true
		}
	}
	return ids
}

// LicenseFiles implements [source.Licensor].
func (s *Snapshot) LicenseFiles(ctx context.Context, dir string) (files skill.Files, _ error) {
	entries, folder := s.licenses(dir)
	if slices.ContainsFunc(entries, func(e git.Entry) bool { return !s.repo.git.Has(e.ID) }) {
		if err := s.repo.fetchLicenses(ctx, s.licenseBlobs(dir)); err != nil {
			return nil, err
		}
	}
	for _, e := range entries {
		f, err := s.repo.file(e.Name, e)
		if err == nil && e.Mode == filemode.Symlink && f.Size <= maxSkillPath {
			f, err = s.followLicense(ctx, folder, f)
		}
		if err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	return files, nil
}

// followLicense returns the file that a symlink in folder leads to. If there is
// none it returns the link, whose text is no licence.
func (s *Snapshot) followLicense(ctx context.Context, folder string, link skill.File) (skill.File, error) {
	text, err := link.Bytes()
	e, _ := s.root.find(path.Join(folder, string(text)))
	if err != nil || !e.IsFile() {
		return link, err
	}
	if err := s.repo.git.FetchBlobs(ctx, []git.ID{e.ID}, s.commit); err != nil {
		return link, err
	}
	return s.repo.file(link.Path, e)
}

// fetchLicenses gets the wanted files, and in the same request the licence
// files of every skill in every open commit, which are likely to be wanted next.
func (r *Repo) fetchLicenses(ctx context.Context, wanted []git.ID) error {
	r.mu.Lock()
	snapshots := maps.Clone(r.snapshots)
	r.mu.Unlock()
	for _, s := range snapshots {
		found, _ := s.search() // a commit that is over a limit adds nothing
		wanted = append(wanted, found.licenses...)
	}
	return r.git.FetchBlobs(ctx, wanted, slices.Collect(maps.Keys(snapshots))...)
}
