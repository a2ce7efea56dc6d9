package gittest

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A Mode is the kind of a tree entry, as git writes it.
type Mode string

// The modes.
const (
	Regular    Mode = "100644"
	Executable Mode = "100755"
	Symlink    Mode = "120000"
	Submodule  Mode = "160000" // for Graft only
)

// A File is one entry of a commit.
type File struct {
	Path string // slash-separated
	Mode Mode   // Regular if empty
	Data []byte // the content, a link's target, or a submodule's commit id
}

// Text returns a regular file that holds text.
func Text(path, text string) File { return File{Path: path, Mode: Regular, Data: []byte(text)} }

// ReadDir returns the files and links below dir, other than those in its own
// .git folder.
func ReadDir(dir string) ([]File, error) {
	var files []File
	fsys := os.DirFS(dir)
	err := fs.WalkDir(fsys, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path == ".git":
			return fs.SkipDir
		case entry.IsDir():
			return nil
		}
		f, err := readFile(fsys, path, entry)
		files = append(files, f)
		return err
	})
	return files, err
}

func readFile(fsys fs.FS, path string, entry fs.DirEntry) (File, error) {
	if entry.Type() == fs.ModeSymlink {
		target, err := fs.ReadLink(fsys, path)
		return File{path, Symlink, []byte(filepath.ToSlash(target))}, err
	}
	info, err := entry.Info()
	if err != nil {
		return File{}, err
	}
	mode := Regular
	if info.Mode()&0o100 != 0 {
		mode = Executable
	}
	data, err := fs.ReadFile(fsys, path)
	return File{path, mode, data}, err
}

// Graft commits one more entry to the default branch, and returns the commit's
// id. It takes what Commit and a checkout would not: a submodule, and a path
// that holds ".." or ".git".
func (r *Repo) Graft(f File) (string, error) {
	kind, id := "commit", string(f.Data)
	if f.Mode != Submodule {
		blob, err := r.pipe(bytes.NewReader(f.Data), "hash-object", "-w", "--stdin")
		if err != nil {
			return "", err
		}
		kind, id = "blob", blob
	}
	return r.commitEntry(f.Path, fmt.Sprintf("%s %s %s", cmp.Or(f.Mode, Regular), kind, id))
}

// commitEntry commits entry, as git mktree reads it, at path.
func (r *Repo) commitEntry(path, entry string) (string, error) {
	tree, err := r.graft("HEAD", path, entry)
	if err != nil {
		return "", err
	}
	commit, err := r.Git("commit-tree", "-p", "HEAD", "-m", "Graft", tree)
	if err != nil {
		return "", err
	}
	r.commits++
	_, err = r.Git("update-ref", "HEAD", commit)
	return commit, err
}

// graft returns a copy of tree, which may be "", that has entry at path.
func (r *Repo) graft(tree, path, entry string) (string, error) {
	var listing, subtree string
	var err error
	if tree != "" {
		if listing, err = r.Git("ls-tree", "-z", tree); err != nil {
			return "", err
		}
	}
	name, rest, nested := strings.Cut(path, "/")
	var entries bytes.Buffer
	for line := range strings.FieldsFuncSeq(listing, func(r rune) bool { return r == 0 }) {
		if meta, other, _ := strings.Cut(line, "\t"); other != name {
			entries.WriteString(line + "\x00")
		} else if id, ok := strings.CutPrefix(meta, "040000 tree "); ok {
			subtree = id
		}
	}
	if nested {
		if subtree, err = r.graft(subtree, rest, entry); err != nil {
			return "", err
		}
		entry = "040000 tree " + subtree
	}
	entries.WriteString(entry + "\t" + name + "\x00")
	return r.pipe(&entries, "mktree", "-z", "--missing")
}
