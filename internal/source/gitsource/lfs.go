package gitsource

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/config"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// Every file that is a pointer stands for an object in Git LFS, whatever
// .gitattributes says. So a skill's tree alone determines its files.

const maxLFSConfigSize = 1 << 20

// A checkout is a set of files that may hold Git LFS pointers.
type checkout struct {
	snapshot *Snapshot // nil if upstream has lost the commit
	files    skill.Files

	pointers []pointer
	server   string // from .lfsconfig
	err      error
}

type pointer struct {
	file int // an index into the checkout's files
	skill.LFSPointer
}

func (p pointer) object() git.LFSObject { return git.LFSObject{OID: p.OID, Size: p.Size} }

// findPointers finds the pointers of each checkout and their server, and gives
// the files their declared sizes.
func (r *Repo) findPointers(ctx context.Context, checkouts []*checkout) {
	for _, c := range checkouts {
		for i, f := range c.files {
			if p, ok := f.LFSPointer(); ok {
				c.pointers, c.files[i].Size = append(c.pointers, pointer{i, p}), p.Size
			}
		}
		if len(c.pointers) > 0 && c.snapshot != nil {
			c.server, c.err = c.snapshot.lfsServer(ctx)
		}
		if len(c.pointers) > 0 && c.err == nil {
			c.err = c.checkPointers()
		}
	}
}

// checkPointers refuses, before any download, what could not be installed.
func (c *checkout) checkPointers() error {
	if i := slices.IndexFunc(c.pointers, func(p pointer) bool { return p.Extended }); i >= 0 {
		return lfsError([]string{c.files[c.pointers[i].file].Path}, diag.New(diag.InvalidSkill, "it needs a Git LFS extension, which skillpm does not run"))
	}
	if err := c.files.CheckLimits(); err != nil {
		largest := slices.MaxFunc(c.pointers, func(a, b pointer) int { return cmp.Compare(a.Size, b.Size) })
		return lfsError([]string{c.files[largest.file].Path}, err)
	}
	return nil
}

// replacePointers downloads what findPointers found, in one batch for each server.
func (r *Repo) replacePointers(ctx context.Context, checkouts []*checkout) {
	checkouts = slices.DeleteFunc(slices.Clone(checkouts), func(c *checkout) bool { return c.err != nil })
	wanted := map[string][]git.LFSObject{}
	for _, c := range checkouts {
		for _, p := range c.pointers {
			wanted[c.server] = append(wanted[c.server], p.object())
		}
	}
	fetched := map[string]map[git.LFSObject]git.LFSFile{}
	for server, objects := range wanted {
		fetched[server] = r.git.FetchLFS(ctx, objects, server)
	}
	for _, c := range checkouts {
		var failed []string
		var cause error
		for _, p := range c.pointers {
			got := fetched[c.server][p.object()]
			c.files[p.file].Open = func() (io.ReadCloser, error) { return os.Open(got.Path) }
			if got.Err != nil {
				failed, cause = append(failed, c.files[p.file].Path), cmp.Or(cause, got.Err)
			}
		}
		if cause != nil {
			c.err = cmp.Or(ctx.Err(), lfsError(failed, cause))
		}
	}
}

// lfsError returns the refusal of a skill whose named files cannot be fetched.
// cause is that of the first.
func lfsError(names []string, cause error) error {
	err := diag.New(diag.CodeOf(cause), "cannot fetch %s from Git LFS: %w", names[0], cause)
	if len(names) > 1 {
		err.WithDetails("these also failed: " + diag.Abridge(names[1:], 10))
	}
	var hints []string
	if inner, ok := errors.AsType[*diag.Error](cause); ok && inner.Hint != "" {
		hints = append(hints, inner.Hint)
	}
	if names[0] != skill.FileName {
		hints = append(hints, "to do without it, pass --exclude to add, or write the entry in "+manifest.FileName+" with "+source.ExcludeSetting(names))
	}
	return err.WithHint("%s", strings.Join(hints, "; or "))
}

// lfsServer returns the address that the commit's .lfsconfig gives, or "".
func (s *Snapshot) lfsServer(ctx context.Context) (string, error) {
	e, _ := s.root.entry(".lfsconfig")
	if !e.IsFile() {
		return "", nil
	}
	if err := s.repo.git.FetchBlobs(ctx, []git.ID{e.ID}, s.commit); err != nil {
		return "", err
	}
	blob, err := s.repo.git.Blob(e.ID)
	if err != nil {
		return "", err
	} else if blob.Size() > maxLFSConfigSize {
		return "", &skill.LimitError{What: e.Name, Limit: "1 MiB"}
	}
	settings := config.New()
	if err := config.NewDecoder(blob).Decode(settings); err != nil {
		return "", diag.New(diag.InvalidSource, "cannot read the %s of %s: %w", e.Name, s.repo, err)
	}
	return cmp.Or(settings.Section("lfs").Option("url"), settings.Section("remote").Subsection("origin").Option("lfsurl")), nil
}
