package gitsource

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/config"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A file is in Git LFS if its blob is a pointer, and the .gitattributes files
// of its commit give it filter=lfs. That is also what `git clone` goes by.

const (
	lfsConfigFile   = ".lfsconfig"
	maxSettingsSize = 1 << 20 // of .gitattributes and .lfsconfig
)

// A checkout is a set of files that may hold Git LFS pointers.
type checkout struct {
	// snapshot is nil if upstream has lost the commit. Every pointer is then
	// taken to be in Git LFS, and the hash in the lock shows if that is wrong.
	snapshot *Snapshot
	files    skill.Files
	pathOf   func(name string) string // a file's path in the repository

	pointers []pointer // those in Git LFS
	plain    []string  // the files that are pointers, but are not in Git LFS
	server   string    // from .lfsconfig
	err      error
}

type pointer struct {
	file int // an index into the checkout's files
	skill.LFSPointer
}

func (p pointer) object() git.LFSObject { return git.LFSObject{OID: p.OID, Size: p.Size} }

// findPointers fills in which files of each checkout are in Git LFS, and gives
// them their declared sizes. It takes at most one request, for the attributes.
func (r *Repo) findPointers(ctx context.Context, checkouts []*checkout) {
	var blobs, commits []git.ID
	for _, c := range checkouts {
		for i, f := range c.files {
			if p, ok := f.LFSPointer(); ok {
				c.pointers = append(c.pointers, pointer{i, p})
			}
		}
		if c.snapshot == nil {
			continue
		}
		for _, p := range c.pointers {
			blobs = append(blobs, c.snapshot.settingsFor(c.pathOf(c.files[p.file].Path))...)
			commits = append(commits, c.snapshot.commit)
		}
	}
	fetchErr := r.git.FetchBlobs(ctx, blobs, commits...)
	readers := map[*Snapshot]*attributeReader{}
	for _, c := range checkouts {
		if c.snapshot != nil && len(c.pointers) > 0 {
			if readers[c.snapshot] == nil {
				readers[c.snapshot] = &attributeReader{snapshot: c.snapshot, rules: map[git.ID]filterRules{}}
			}
			if c.err = fetchErr; c.err == nil {
				c.err = c.applySettings(ctx, readers[c.snapshot])
			}
		}
		for _, p := range c.pointers {
			c.files[p.file].Size = p.Size
		}
		if c.err == nil && len(c.pointers) > 0 {
			c.err = c.checkPointers()
		}
	}
}

// applySettings sets aside the pointers that are not in Git LFS, and finds the server.
func (c *checkout) applySettings(ctx context.Context, attributes *attributeReader) (err error) {
	var inLFS []pointer
	for _, p := range c.pointers {
		name := c.files[p.file].Path
		state, err := attributes.filterOf(c.pathOf(name))
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if state == filterLFS {
			inLFS = append(inLFS, p)
		} else {
			c.plain = append(c.plain, name)
		}
	}
	if c.pointers = inLFS; len(inLFS) > 0 {
		c.server, err = c.snapshot.lfsServer()
	}
	return err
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
		hints = append(hints, "to do without it, write the entry in "+manifest.FileName+" with "+source.ExcludeSetting(names))
	}
	return err.WithHint("%s", strings.Join(hints, "; or "))
}

// settingsFor lists the blobs that say whether, and where, a file is in Git LFS.
func (s *Snapshot) settingsFor(name string) []git.ID {
	var ids []git.ID
	if e, _ := s.root.entry(lfsConfigFile); e.IsFile() {
		ids = append(ids, e.ID)
	}
	for _, folder := range s.root.pathTo(path.Dir(name)) {
		if e, _ := folder.entry(attributesFile); e.IsFile() {
			ids = append(ids, e.ID)
		}
	}
	return ids
}

// readSettings returns a fetched file of the folder t, or nil if there is none.
func (s *Snapshot) readSettings(t *tree, name string) ([]byte, error) {
	e, _ := t.entry(name)
	if !e.IsFile() {
		return nil, nil
	}
	blob, err := s.repo.git.Blob(e.ID)
	if err != nil {
		return nil, err
	}
	if blob.Size() > maxSettingsSize {
		return nil, &skill.LimitError{What: name, Limit: "1 MiB"}
	}
	return io.ReadAll(blob)
}

// lfsServer returns the address that .lfsconfig gives, or "".
func (s *Snapshot) lfsServer() (string, error) {
	text, err := s.readSettings(s.root, lfsConfigFile)
	if err != nil {
		return "", err
	}
	settings := config.New()
	if err := config.NewDecoder(bytes.NewReader(text)).Decode(settings); err != nil {
		return "", diag.New(diag.InvalidSource, "cannot read the %s of %s: %w", lfsConfigFile, s.repo, err)
	}
	return cmp.Or(settings.Section("lfs").Option("url"), settings.Section("remote").Subsection("origin").Option("lfsurl")), nil
}

// An attributeReader looks up the filters of one commit's files.
type attributeReader struct {
	snapshot *Snapshot
	macros   macros                 // nil until the first lookup
	rules    map[git.ID]filterRules // by blob
}

// filterOf returns the filter of the file at name. The nearest .gitattributes
// that mentions it decides.
func (a *attributeReader) filterOf(name string) (filterState, error) {
	if a.macros == nil {
		text, err := a.snapshot.readSettings(a.snapshot.root, attributesFile)
		if err != nil {
			return 0, err
		}
		a.macros = newMacros(parseAttributes(string(text)))
	}
	parts := strings.Split(name, "/")
	for depth, folder := range slices.Backward(a.snapshot.root.pathTo(path.Dir(name))) {
		e, _ := folder.entry(attributesFile)
		if !e.IsFile() {
			continue
		}
		if _, known := a.rules[e.ID]; !known {
			text, err := a.snapshot.readSettings(folder.tree, attributesFile)
			if err != nil {
				return 0, err
			}
			a.rules[e.ID] = newFilterRules(parseAttributes(string(text)), a.macros)
		}
		if state := a.rules[e.ID].stateOf(path.Join(parts[depth:]...)); state != filterUnmentioned {
			return state, nil
		}
	}
	return filterUnmentioned, nil
}
