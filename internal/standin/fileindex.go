package standin

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	gitindex "github.com/go-git/go-git/v5/plumbing/format/index"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"

	"github.com/skillpm/skillpm/internal/sets"
	"github.com/skillpm/skillpm/internal/worktree"
)

// A fileIndex reads and changes the index file itself. It serves a machine with
// no git on its PATH, where git comes inside an editor or a desktop client.
// It refuses any index whose entries go-git would not write back byte for byte.
type fileIndex struct {
	repository
	data    []byte // the file as it was read
	decoded gitindex.Index
}

var errUnsupported = errors.New("the index has a merge conflict or uses an optional feature of git")

func (x *fileIndex) file() string { return filepath.Join(x.own, "index") }

func (x *fileIndex) entries(context.Context, []string) (_ map[string]entry, err error) {
	if config, _ := os.ReadFile(filepath.Join(x.common, "config")); bytes.Contains(config, []byte("= sha256")) {
		return nil, errUnsupported
	}
	if x.data, err = readIfExists(x.file()); err != nil || x.data == nil {
		return nil, err
	}
	if gitindex.NewDecoder(bytes.NewReader(x.data)).Decode(&x.decoded) != nil {
		return nil, errUnsupported
	}
	// What follows the entries is caches, which git rebuilds, and a checksum.
	if again, err := x.encode(); err != nil || !bytes.HasPrefix(x.data, again[:len(again)-len(plumbing.ZeroHash)]) {
		return nil, errUnsupported
	}
	entries := map[string]entry{}
	for _, found := range x.decoded.Entries {
		if found.Stage != 0 {
			return nil, errUnsupported
		}
		e := entry{skipped: found.SkipWorktree}
		if found.Mode == filemode.Symlink {
			e.link = found.Hash.String()
		}
		entries[found.Name] = e
	}
	return entries, nil
}

func (x *fileIndex) encode() ([]byte, error) {
	var data bytes.Buffer
	err := gitindex.NewEncoder(&data).Encode(&x.decoded)
	return data.Bytes(), err
}

// ignored applies the repository's own rules. It does not read the user's global ones.
func (x *fileIndex) ignored(_ context.Context, names []string) (ignored []string, _ error) {
	excluded, _ := os.ReadFile(x.excludeFile())
	for _, name := range names {
		var rules worktree.IgnoreRules
		rules.Add("exclude", withoutBlock(excluded))
		dir := "."
		for elem := range strings.SplitSeq(name, "/") {
			text, _ := os.ReadFile(filepath.Join(x.top, dir, ".gitignore"))
			rules.Add(path.Join(dir, ".gitignore"), text)
			dir = path.Join(dir, elem)
		}
		if rules.Match(name, false) {
			ignored = append(ignored, name)
		}
	}
	return ignored, nil
}

func (x *fileIndex) apply(_ context.Context, e edits) error {
	idx := &x.decoded
	idx.Version = max(idx.Version, 3) // the first with a skip-worktree bit
	dropped, kept, skip, unskip := sets.Of(e.remove), sets.Set[string]{}, sets.Of(e.skip), sets.Of(e.unskip)
	for _, c := range e.link {
		dropped[c.Path] = true
	}
	idx.Entries = slices.DeleteFunc(idx.Entries, func(found *gitindex.Entry) bool { return dropped[found.Name] })
	for _, found := range idx.Entries {
		kept[found.Name] = true
	}
	for _, c := range e.link {
		// Git could not commit an index that has both a file and a path below it.
		if isWithin(kept, path.Dir(c.Path)) {
			return fmt.Errorf("git tracks a file in the place of the folder of %s", c.Path)
		}
		id, err := x.storeBlob(c.Target)
		if err != nil {
			return err
		}
		idx.Entries = append(idx.Entries, &gitindex.Entry{Name: c.Path, Mode: filemode.Symlink, Hash: id})
	}
	for _, found := range idx.Entries {
		found.SkipWorktree = skip[found.Name] || found.SkipWorktree && !unskip[found.Name]
	}
	data, err := x.encode()
	if err != nil {
		return err
	}

	before, _ := os.Stat(x.file())
	var errChanged error
	err = update(x.file(), func(old []byte) []byte {
		if !bytes.Equal(old, x.data) {
			errChanged = errors.New("another program changed the index")
			return old
		}
		return data
	})
	if err = cmp.Or(err, errChanged); err != nil || before == nil {
		return err
	}
	// Git rereads a file that is as new as the index, in case it was edited in
	// the same instant. A later time on the index would hide such an edit.
	return os.Chtimes(x.file(), time.Time{}, before.ModTime())
}

// storeBlob writes text as a loose object.
func (x *fileIndex) storeBlob(text string) (plumbing.Hash, error) {
	var object bytes.Buffer
	w := objfile.NewWriter(&object)
	if err := w.WriteHeader(plumbing.BlobObject, int64(len(text))); err != nil {
		return plumbing.ZeroHash, err
	}
	_, err := io.WriteString(w, text)
	if err = cmp.Or(err, w.Close()); err != nil {
		return plumbing.ZeroHash, err
	}
	id := w.Hash().String()
	return w.Hash(), update(filepath.Join(x.common, "objects", id[:2], id[2:]), func(old []byte) []byte {
		if old != nil {
			return old
		}
		return object.Bytes()
	})
}
