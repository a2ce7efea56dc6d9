package gitsource

import (
	"context"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/skill"
)

// Fetch implements [source.Source]. It takes one request if every skill has a
// ContentID, excludes nothing, and has no files in Git LFS.
func (r *Repo) Fetch(ctx context.Context, requests []source.Request) []source.Content {
	requests = slices.Clone(requests)
	contents := make([]source.Content, len(requests))
	if err := r.fetchFolders(ctx, requests); err != nil && diag.CodeOf(err) != diag.ContentGone {
		for i := range contents {
			contents[i].Err = err
		}
		return contents
	}

	layouts := make([]layout, len(requests))
	var blobs, commits []git.ID
	for i, req := range requests {
		if layouts[i], contents[i].Err = r.layOutRequest(ctx, req); contents[i].Err == nil {
			commits = append(commits, git.ID(req.Revision))
			for _, f := range layouts[i].files {
				blobs = append(blobs, f.ID)
			}
			// A caller without a ContentID is making a lock entry, which has the licence.
			if req.ContentID == "" {
				if s, err := r.At(ctx, req.Revision); err == nil {
					blobs = append(blobs, s.licenseBlobs(req.Path)...)
				}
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
	r.fetchLFSFiles(ctx, requests, contents)
	return contents
}

// fetchLFSFiles replaces the Git LFS pointers in contents, unless a lock pins them.
func (r *Repo) fetchLFSFiles(ctx context.Context, requests []source.Request, contents []source.Content) {
	var indexes []int
	var commits []git.ID
	for i, req := range requests {
		if c := contents[i]; c.Err == nil && len(c.Files.LFSPointers()) > 0 && (req.IsLocked == nil || !req.IsLocked(c.Files)) {
			indexes, commits = append(indexes, i), append(commits, git.ID(req.Revision))
		}
	}
	if len(indexes) == 0 {
		return
	}
	// A skill that was fetched by its tree lacks the commit's .lfsconfig.
	_ = r.git.FetchCommits(ctx, commits...) // At meets any error again
	var checkouts []*checkout
	for _, i := range indexes {
		c := &checkout{files: contents[i].Files}
		if s, err := r.At(ctx, requests[i].Revision); diag.CodeOf(err) != diag.ContentGone {
			c.snapshot, c.err = s, err
		}
		checkouts = append(checkouts, c)
	}
	r.findPointers(ctx, checkouts)
	r.replacePointers(ctx, checkouts)
	for n, i := range indexes {
		if err := checkouts[n].err; err != nil {
			contents[i] = source.Content{Err: err}
		}
	}
}

// fetchFolders gets each skill's tree by its id, if the server allows that.
// Otherwise it fetches the commit, and clears the request's ContentID.
func (r *Repo) fetchFolders(ctx context.Context, requests []source.Request) error {
	locked := slices.Clone(requests)
	for _, withFiles := range []bool{true, false} {
		var group []*source.Request
		var trees []git.ID
		for i, req := range requests {
			if req.ContentID != "" && withFiles == (len(req.Exclude) == 0) {
				group, trees = append(group, &requests[i]), append(trees, git.ID(req.ContentID))
			}
		}
		served, err := r.git.FetchTrees(ctx, trees, withFiles)
		if err != nil {
			return err
		}
		for _, req := range group {
			if !served {
				req.ContentID = ""
			}
		}
	}
	var commits []git.ID
	for _, req := range requests {
		if req.ContentID == "" {
			commits = append(commits, git.ID(req.Revision))
		}
	}
	err := r.git.FetchCommits(ctx, commits...)
	// A rewritten history may have lost the commit, but kept the folder.
	for i, req := range locked {
		if !r.git.Has(git.ID(req.Revision)) && r.git.Has(git.ID(req.ContentID)) {
			requests[i].ContentID = req.ContentID
		}
	}
	return err
}

func (r *Repo) layOutRequest(ctx context.Context, req source.Request) (layout, error) {
	if req.ContentID != "" {
		t, err := r.tree(git.ID(req.ContentID))
		if err != nil {
			return layout{}, err
		}
		return r.layOut(ctx, git.ID(req.Revision), treePath{t}, req.Exclude)
	}
	s, err := r.At(ctx, req.Revision)
	if err != nil {
		return layout{}, err
	}
	return s.layOut(ctx, req.Path, req.Exclude)
}

func (r *Repo) content(l layout) source.Content {
	c := source.Content{ContentID: source.ID(l.tree), Excluded: l.excluded}
	for _, name := range l.selfLinks {
		c.Warnings = append(c.Warnings, source.SelfLinkWarning(name))
	}
	for _, name := range l.submodules {
		c.Warnings = append(c.Warnings, name+" is a submodule, and is left out")
	}
	for _, e := range l.files {
		f, err := r.file(e.Name, e)
		if err != nil {
			return source.Content{Err: err}
		}
		c.Files = append(c.Files, f)
	}
	c.Files.Sort()
	c.Err = source.CheckFiles(c.Files)
	return c
}

func (r *Repo) file(name string, e git.Entry) (skill.File, error) {
	blob, err := r.git.Blob(e.ID)
	if err != nil {
		return skill.File{}, err
	}
	return skill.SectionFile(name, blob, e.Mode == filemode.Executable), nil
}
