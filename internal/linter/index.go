package linter

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/worktree"
	"github.com/skillpm/skillpm/pkg/skill"
)

// An index reads git's index: the one that GIT_INDEX_FILE names, during
// `git commit -a` or `git commit PATH`.
type index struct {
	top     string
	entries []indexEntry // files and links, sorted by path
	changed []string     // what the next commit adds, changes or deletes
	sizes   map[string]int64
	small   map[string][]byte // the blobs worth holding in memory
}

// readIndex reads the index of the work tree around dir.
func readIndex(ctx context.Context, dir string) (*index, error) {
	top, ok := worktree.Open(dir).Top()
	if !ok {
		return nil, diag.New(diag.Failed, "--staged needs a git repository, and %s is not in one", dir)
	}
	x := &index{top: top, sizes: map[string]int64{}, small: map[string][]byte{}}
	// Listing comes first. In a repository that git refuses, diff prints its usage and not the cause.
	if err := x.list(ctx); err != nil {
		return nil, fmt.Errorf("cannot read git's index: %w", err)
	}
	changed, err := x.git(ctx, nil, "diff", "--cached", "--name-only", "--no-renames", "--no-relative", "-z")
	if err != nil {
		return nil, fmt.Errorf("cannot tell what is staged: %w", err)
	}
	x.changed = splitNUL(changed)
	return x, nil
}

type indexEntry struct{ mode, id, path string }

func (e indexEntry) isLink() bool { return e.mode == "120000" }

func (x *index) abs(p string) string { return filepath.Join(x.top, filepath.FromSlash(p)) }

func (x *index) git(ctx context.Context, stdin io.Reader, args ...string) ([]byte, error) {
	return git.Command{Dir: x.top, Args: args, Stdin: stdin, InHook: true}.Run(ctx)
}

func (x *index) blob(ctx context.Context, id string) ([]byte, error) {
	return x.git(ctx, nil, "cat-file", "blob", id)
}

func (x *index) list(ctx context.Context) error {
	out, err := x.git(ctx, nil, "ls-files", "--stage", "-z")
	for _, record := range splitNUL(out) {
		info, file, _ := strings.Cut(record, "\t")
		const submodule, merged = "160000", "0"
		if f := strings.Fields(info); len(f) == 3 && f[0] != submodule && f[2] == merged {
			x.entries = append(x.entries, indexEntry{f[0], f[1], file})
		}
	}
	return err
}

func (x *index) search(p string) (int, bool) {
	return slices.BinarySearchFunc(x.entries, p, func(e indexEntry, p string) int { return strings.Compare(e.path, p) })
}

func (x *index) find(p string) (indexEntry, bool) {
	if i, ok := x.search(p); ok {
		return x.entries[i], true
	}
	return indexEntry{}, false
}

func (x *index) below(dir string) []indexEntry {
	prefix := strings.TrimPrefix(dir+"/", "./")
	start, _ := x.search(prefix)
	var inside []indexEntry
	for _, e := range x.entries[start:] {
		rel, ok := strings.CutPrefix(e.path, prefix)
		if !ok {
			break
		}
		if !skill.IsToolArtifact(rel) {
			inside = append(inside, indexEntry{e.mode, e.id, rel})
		}
	}
	return inside
}

// changes reports whether the next commit changes anything in dir.
func (x *index) changes(dir string) bool {
	rel, _ := paths.Below(x.top, dir)
	return slices.ContainsFunc(x.changed, func(file string) bool { return paths.Within(rel, file) })
}

// folders lists the folders that hold a skill of the index, or a changed file.
func (x *index) folders() []string {
	files := slices.Clone(x.changed)
	for _, e := range x.entries {
		if isDocument(e.path) {
			files = append(files, e.path)
		}
	}
	around := map[string]bool{}
	for _, p := range files {
		for p != "." {
			p = path.Dir(p)
			around[x.abs(p)] = true
		}
	}
	return slices.Collect(maps.Keys(around))
}

// load learns the size of each entry, and reads the small ones, in two runs of
// git. It skips those that are loaded already.
func (x *index) load(ctx context.Context, entries []indexEntry) error {
	var all, small bytes.Buffer
	for _, e := range entries {
		if _, ok := x.sizes[e.id]; !ok {
			all.WriteString(e.id + "\n")
		}
	}
	if all.Len() == 0 {
		return nil
	}
	out, err := x.git(ctx, &all, "cat-file", "--batch-check=%(objectname) %(objectsize)")
	if err != nil {
		return err
	}
	var order []string
	for line := range strings.Lines(string(out)) {
		id, digits, _ := strings.Cut(strings.TrimSpace(line), " ")
		size, err := strconv.ParseInt(digits, 10, 64)
		if err != nil {
			return fmt.Errorf("git's index names the object %s, which git does not have", id)
		}
		if _, seen := x.sizes[id]; !seen && size <= skill.MaxDocumentSize {
			order = append(order, id)
			small.WriteString(id + "\n")
		}
		x.sizes[id] = size
	}
	if out, err = x.git(ctx, &small, "cat-file", "--batch"); err != nil {
		return err
	}
	for _, id := range order {
		_, rest, _ := bytes.Cut(out, []byte("\n"))
		if int64(len(rest)) <= x.sizes[id] {
			return fmt.Errorf("git cut the object %s short", id)
		}
		x.small[id], out = rest[:x.sizes[id]], rest[x.sizes[id]+1:]
	}
	return nil
}

// file returns a loaded entry as a file of a skill.
func (x *index) file(ctx context.Context, e indexEntry) skill.File {
	data, held := x.small[e.id]
	f := skill.NewFile(e.path, data, e.mode == "100755")
	if !held {
		f.Size = x.sizes[e.id]
		f.Open = func() (io.ReadCloser, error) {
			r, w := io.Pipe()
			go func() {
				_, err := git.Command{Dir: x.top, Args: []string{"cat-file", "blob", e.id}, Stdout: w, InHook: true}.Run(ctx)
				w.CloseWithError(err)
			}()
			return r, nil
		}
	}
	return f
}

func splitNUL(out []byte) []string {
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
}
