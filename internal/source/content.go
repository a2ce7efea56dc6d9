package source

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Want names a skill's files.
type Want struct {
	Commit  git.ID
	Path    string
	Exclude manifest.Globs

	// Tree, if set, is taken on trust to be the folder at Path in Commit,
	// which saves fetching the commit. The caller checks the content's hash.
	Tree git.ID
}

// Content is a skill's files as upstream has them, less those excluded.
type Content struct {
	Files    skill.Files
	Tree     git.ID   // "" if a symlink leaves the folder
	Warnings []string // about what the files leave out
	Err      error
}

// Fetch gets the files of several skills, in as few requests as it can: one,
// if each has a Tree and excludes nothing. Each skill succeeds or fails alone.
func (r *Repo) Fetch(ctx context.Context, wants []Want) []Content {
	wants = slices.Clone(wants)
	contents := make([]Content, len(wants))
	if err := r.fetchFolders(ctx, wants); err != nil && diag.CodeOf(err) != diag.ContentGone {
		for i := range contents {
			contents[i].Err = err
		}
		return contents
	}

	layouts := make([]layout, len(wants))
	var blobs, commits []git.ID
	for i, w := range wants {
		if layouts[i], contents[i].Err = r.layOutWant(ctx, w); contents[i].Err == nil {
			commits = append(commits, w.Commit)
			for _, f := range layouts[i].files {
				blobs = append(blobs, f.ID)
			}
		}
	}
	fetchErr := r.git.FetchBlobs(ctx, blobs, commits...)
	for i := range contents {
		if contents[i].Err != nil {
			continue
		}
		contents[i] = r.content(layouts[i])
		if fetchErr != nil && diag.CodeOf(contents[i].Err) == diag.ContentGone {
			contents[i].Err = fetchErr // why the file never came
		}
	}
	return contents
}

// fetchFolders gets each skill's tree by its id where it can, and clears the
// Tree of those that it had to get by commit.
func (r *Repo) fetchFolders(ctx context.Context, wants []Want) error {
	locked := slices.Clone(wants)
	for _, withFiles := range []bool{true, false} {
		var group []*Want
		var trees []git.ID
		for i, w := range wants {
			if w.Tree != "" && withFiles == (len(w.Exclude) == 0) {
				group, trees = append(group, &wants[i]), append(trees, w.Tree)
			}
		}
		served, err := r.git.FetchTrees(ctx, trees, withFiles)
		if err != nil {
			return err
		}
		for _, w := range group {
			if !served {
				w.Tree = ""
			}
		}
	}
	var commits []git.ID
	for _, w := range wants {
		if w.Tree == "" {
			commits = append(commits, w.Commit)
		}
	}
	err := r.git.FetchCommits(ctx, commits...)
	// A rewritten history may have lost the commit, but kept the folder.
	for i, w := range locked {
		if !r.git.Has(w.Commit) && r.git.Has(w.Tree) {
			wants[i].Tree = w.Tree
		}
	}
	return err
}

func (r *Repo) layOutWant(ctx context.Context, w Want) (layout, error) {
	if w.Tree != "" {
		t, err := r.tree(w.Tree)
		if err != nil {
			return layout{}, err
		}
		return r.layOut(ctx, w.Commit, trail{t}, w.Exclude)
	}
	s, err := r.At(ctx, w.Commit)
	if err != nil {
		return layout{}, err
	}
	return s.layOut(ctx, w.Path, w.Exclude)
}

func (r *Repo) content(l layout) Content {
	c := Content{Tree: l.tree}
	for _, name := range l.submodules {
		c.Warnings = append(c.Warnings, name+" is a submodule, and is left out")
	}
	for _, e := range l.files {
		f, err := r.file(e.Name, e)
		if err != nil {
			return Content{Err: err}
		}
		if isLFSPointer(f) {
			c.Warnings = append(c.Warnings, f.Path+" is a Git LFS pointer, not the file that it stands for")
		}
		c.Files = append(c.Files, f)
	}
	c.Files.Sort()
	c.Err = CheckFiles(c.Files)
	return c
}

// CheckFiles refuses content that is past a limit or unsafe to write.
func CheckFiles(files skill.Files) error {
	if err := files.CheckLimits(); err != nil {
		return err
	}
	if err := files.CheckPaths(); err != nil {
		return unsafePath(err)
	}
	if _, ok := files.Find(skill.FileName); !ok {
		return errors.New("it has no " + skill.FileName)
	}
	return nil
}

func unsafePath(err error) error {
	return diag.New(diag.UnsafePath, "%w", err).WithHint(`ask its author to rename it, or write the entry in skills.json with "exclude"`)
}

func (r *Repo) file(name string, e git.Entry) (skill.File, error) {
	blob, err := r.git.Blob(e.ID)
	if err != nil {
		return skill.File{}, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(blob, 0, blob.Size())), nil }
	return skill.File{Path: name, Executable: e.Mode == filemode.Executable, Size: blob.Size(), Open: open}, nil
}

func isLFSPointer(f skill.File) bool {
	const shortest, longest = 60, 1024
	if f.Size < shortest || f.Size > longest {
		return false
	}
	data, _ := f.Bytes()
	return bytes.HasPrefix(data, []byte("version https://git-lfs.github.com/spec/"))
}
