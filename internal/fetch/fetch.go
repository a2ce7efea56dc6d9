// Package fetch turns lock entries into verified files.
//
// A skill's files are its source's, less the excluded ones, with the name in
// SKILL.md rewritten if it is installed under another, and with its patch
// applied. The files before the patch are called the base. Nothing leaves this
// package until it has matched the entry's hash, apart from [Fetcher.Download].
package fetch

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skillpm/skillpm/internal/cache"
	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/lineends"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/internal/patch"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Fetcher gets the files for one project. It is safe for concurrent use.
type Fetcher struct {
	Sources   source.Opener
	Identify  source.Identifier // nil if no source has a type
	Cache     *cache.Cache
	SkillsDir string // absolute
	// ReadPatch reads a patch file of the project. It returns nil if there is none.
	ReadPatch func(file string) ([]byte, error)
	HasModes  func() bool // whether this machine's files have executable bits
	Warn      func(error)
	// AllowedSources are the policy's lists of sources. A proof holds only under the
	// same lists, because others may refuse a redirect that it followed.
	AllowedSources [][]manifest.Pattern

	mu        sync.Mutex
	verified  map[string]skill.Files // by cache key, so that each is hashed once a run
	cacheOnce sync.Once
}

// RelockHint says what to do about a lock entry that does not match its content.
const RelockHint = "find out what changed the entry with `git log -p -- " + lockfile.FileName +
	"`, and restore it from there; or make it again from its source with `skillpm update`"

// Load returns each pin's files, from the cache or its source, or an error.
func (f *Fetcher) Load(ctx context.Context, pins []lockfile.Pin) ([]skill.Files, []error) {
	contents, errs := f.Cached(ctx, pins)
	missing := slices.DeleteFunc(parallel.Indexes(len(pins)), func(i int) bool { return contents[i] != nil })
	f.download(ctx, pins, missing, trustContentIDs, func(i int, got source.Content) {
		if contents[i], errs[i] = f.verify(pins[i], got); errs[i] != nil {
			errs[i] = diag.About(pins[i].Name, errs[i])
		}
	})
	return contents, errs
}

// Find returns a pin's files from the cache, its installed folder or its
// source, whichever has them first.
func (f *Fetcher) Find(ctx context.Context, pin lockfile.Pin) (skill.Files, error) {
	if contents, errs := f.Cached(ctx, []lockfile.Pin{pin}); errs[0] == nil {
		return contents[0], nil
	}
	if files := f.Installed(pin.Name); files != nil && checkHash(files, pin.Hash) == nil {
		return files, nil
	}
	contents, errs := f.Load(ctx, []lockfile.Pin{pin})
	return contents[0], errs[0]
}

// HasFiles reports whether a skill is likely to need no download, because it is
// installed or cached.
func (f *Fetcher) HasFiles(pin lockfile.Pin) bool {
	if _, err := os.Stat(filepath.Join(f.SkillsDir, pin.Name, skill.FileName)); err == nil {
		return true
	}
	_, isCached := f.CachedBase(pin.Entry)
	return isCached
}

// Installed returns the files in the named skill's folder, unverified, or nil.
func (f *Fetcher) Installed(name string) skill.Files {
	files, err := skill.ReadFolder(os.DirFS(filepath.Join(f.SkillsDir, name)))
	if err != nil || files.CheckLimits() != nil {
		return nil
	}
	return files
}

// Base returns a pin's files without its patch.
func (f *Fetcher) Base(ctx context.Context, pin lockfile.Pin) (base skill.Files, err error) {
	if files, ok := f.CachedBase(pin.Entry); ok {
		return files, nil
	}
	f.download(ctx, []lockfile.Pin{pin}, []int{0}, trustContentIDs, func(_ int, got source.Content) { base, err = f.VerifyBase(pin, got) })
	return base, cmp.Or(ctx.Err(), err)
}

// Download gets what the sources have for the pins at the given indexes, and
// passes each to done, in parallel. It goes by revision and path alone, and
// verifies nothing. A pin's hash only decides whether Git LFS pointers are kept.
func (f *Fetcher) Download(ctx context.Context, pins []lockfile.Pin, indexes []int, done func(int, source.Content)) {
	f.download(ctx, pins, indexes, ignoreContentIDs, done)
}

type trust int

const (
	ignoreContentIDs trust = iota
	trustContentIDs        // saves fetching the revisions
)

func (f *Fetcher) download(ctx context.Context, pins []lockfile.Pin, indexes []int, t trust, done func(int, source.Content)) {
	source.ForEach(indexes, func(i int) source.Source { return f.Sources.Of(pins[i].Entry) }, func(src source.Source, group []int) {
		requests := make([]source.Request, len(group))
		for n, i := range group {
			isLocked := func(files skill.Files) bool { return f.isBase(pins[i], files) }
			requests[n] = source.Request{Revision: source.ID(pins[i].Commit), Path: pins[i].Path, Exclude: pins[i].Exclude, IsLocked: isLocked}
			if t == trustContentIDs {
				requests[n].ContentID, requests[n].URL = source.ID(pins[i].ContentID()), pins[i].URL
			}
		}
		contents := src.Fetch(ctx, requests)
		parallel.For(ctx, len(group), func(n int) {
			got := contents[n]
			if !src.Versioned() && got.Err == nil {
				got.Files, got.Err = f.undoCheckout(pins[group[n]], got.Files)
			}
			if pins[group[n]].Commit == "" && got.Err == nil {
				got.Err = f.checkPulled(pins[group[n]], got.Files)
			}
			done(group[n], got)
		})
	})
}

// isBase reports whether a source's files are the ones that pin locks.
func (f *Fetcher) isBase(pin lockfile.Pin, files skill.Files) bool {
	_, err := f.VerifyBase(pin, source.Content{Files: files})
	return err == nil
}

// checkPulled refuses Git LFS pointers from a source that has no repository to
// replace them from, unless pin locks them.
func (f *Fetcher) checkPulled(pin lockfile.Pin, files skill.Files) error {
	pointers := files.LFSPointers()
	if len(pointers) == 0 || f.isBase(pin, files) {
		return nil
	}
	if !pin.IsFolder() {
		return diag.New(diag.InvalidSkill, "%s holds Git LFS pointers in place of files: %s", pin.Source, diag.Abridge(pointers, 10)).
			WithHint("add the skill from its repository, or write the entry in %s with %s", manifest.FileName, source.ExcludeSetting(pointers))
	}
	folder := pin.Source.Join(pin.Path)
	return diag.New(diag.InvalidSkill, "%s holds Git LFS pointers that `git lfs pull` has not replaced: %s", folder, diag.Abridge(pointers, 10)).
		WithHint("run `git lfs pull` in that folder, or write the entry in %s with %s", manifest.FileName, source.ExcludeSetting(pointers))
}

// undoCheckout reverses what a git checkout may have done to a local skill:
// converted its line ends, or lost its modes. It keeps a change of line ends
// if other bytes have changed too.
func (f *Fetcher) undoCheckout(pin lockfile.Pin, files skill.Files) (skill.Files, error) {
	if !slices.Equal(files.Executables(), pin.Executables) && !f.HasModes() {
		for i := range files {
			files[i].Executable = slices.Contains(pin.Executables, files[i].Path)
		}
	}
	if pin.Hash == "" {
		return files, nil
	}
	restored, err := lineends.Restore(files, pin.CRLF)
	if err == nil && f.isBase(pin, restored) {
		return restored, nil
	}
	return files, err
}

// verify checks a source's files against the pin, patches them and caches them.
func (f *Fetcher) verify(pin lockfile.Pin, got source.Content) (skill.Files, error) {
	base, err := f.VerifyBase(pin, got)
	if err != nil {
		return nil, err
	}
	files, err := f.patched(pin, base)
	if err != nil {
		return nil, err
	}
	f.Store(pin.Entry, base, files)
	return files, nil
}

// patched applies the pin's patch to its verified base, and checks the result.
func (f *Fetcher) patched(pin lockfile.Pin, files skill.Files) (skill.Files, error) {
	if pin.Patch != nil {
		text, err := f.Patch(pin.Patch.File)
		if err == nil {
			files, err = patch.Apply(files, text)
		}
		if err == nil {
			err = checkHash(files, pin.Hash)
		}
		if err != nil {
			return nil, err
		}
	}
	if !slices.Equal(files.Executables(), pin.Executables) {
		return nil, diag.New(diag.HashMismatch, "the lock and the source disagree on which files are executable").
			WithDetails("locked  "+cmp.Or(strings.Join(pin.Executables, ", "), "none"), "actual  "+cmp.Or(strings.Join(files.Executables(), ", "), "none")).WithHint(RelockHint)
	}
	return files, nil
}

// VerifyBase checks a source's files against the pin, and returns its base.
func (f *Fetcher) VerifyBase(pin lockfile.Pin, got source.Content) (skill.Files, error) {
	switch diag.CodeOf(got.Err) {
	case diag.ContentGone:
		return nil, errGone(pin, got.Err)
	case diag.Offline:
		return nil, diag.New(diag.Offline, "it is not in the cache, or is damaged there: %w", got.Err).WithHint("run once without --offline")
	}
	if got.Err != nil {
		return nil, got.Err
	}
	base, _, err := f.Rename(pin, got.Files)
	if err == nil {
		err = checkHash(base, baseKey(pin.Entry).Hash)
	}
	// A new digest alone is harmless: the same files may have been packed again.
	isDifferent := err != nil || pin.Patch == nil && !slices.Equal(base.Executables(), pin.Executables)
	if replaced := CheckDigest(pin, got); replaced != nil && isDifferent {
		return nil, replaced
	}
	if err != nil {
		return nil, err
	}
	return base, nil
}

// CheckDigest fails if a source without history has replaced the skill that pin locks.
func CheckDigest(pin lockfile.Pin, got source.Content) error {
	if pin.Digest == "" || got.ContentID == "" || got.ContentID == source.ID(pin.Digest) {
		return nil
	}
	return errGone(pin, fmt.Errorf("%s now has %s in place of %s, and keeps no history", pin.Source, got.ContentID.Short(), source.ID(pin.Digest).Short()))
}

func errGone(pin lockfile.Pin, cause error) error {
	return diag.New(diag.ContentGone, "neither the server nor the cache has the locked content any more: %w", cause).
		WithHint("move to what upstream has now with `skillpm update %s`", diag.Quote(pin.Name))
}

func checkHash(files skill.Files, want string) error {
	got, err := files.Hash()
	if err == nil && got != want {
		return diag.New(diag.HashMismatch, "its content does not match the hash in the lock").WithDetails("locked  "+want, "actual  "+got).WithHint(RelockHint)
	}
	return err
}

// Rename rewrites the name in SKILL.md, unless the pin's name is that one or
// the name of the skill's folder. It also returns the skill as its source has it.
func (f *Fetcher) Rename(pin lockfile.Pin, files skill.Files) (skill.Files, source.Skill, error) {
	doc, err := files.Document()
	if err != nil {
		return nil, source.Skill{}, diag.New(diag.InvalidSkill, "%w", err)
	}
	upstream := source.Skill{Path: pin.Path, Folder: source.FolderName(pin.Path, f.Sources.Of(pin.Entry).Name()), Doc: doc}
	if pin.Name == doc.Name || pin.Name == upstream.Folder {
		return files, upstream, nil
	}
	file, _ := files.Find(skill.FileName)
	data, err := file.Bytes()
	if err == nil {
		data, err = skill.Rename(data, pin.Name)
	}
	return files.With(skill.NewFile(skill.FileName, data, file.Executable)), upstream, err
}

// Stale lists every reason that lock does not fit m, the patch files or the
// local folders. It uses neither the network nor the cache. A source that
// cannot be read is stale, unless the fault is git's.
func (f *Fetcher) Stale(ctx context.Context, m *manifest.Manifest, lock *lockfile.Lock) ([]lockfile.Reason, error) {
	reasons := lock.Stale(m)
	isStale := map[string]bool{}
	for _, r := range reasons {
		isStale[r.Name] = true
	}
	for _, name := range lock.Names() {
		if isStale[name] {
			continue
		}
		cause, err := f.staleCause(ctx, lockfile.Pin{Name: name, Entry: lock.Skills[name]})
		if diag.CodeOf(err) == diag.GitFailed {
			return nil, err
		} else if err != nil {
			reasons = append(reasons, lockfile.Reason{Name: name, Cause: cause, Message: err.Error()})
		}
	}
	return reasons, ctx.Err()
}

func (f *Fetcher) staleCause(ctx context.Context, pin lockfile.Pin) (_ lockfile.Cause, err error) {
	if pin.Patch != nil {
		text, err := f.Patch(pin.Patch.File)
		if err == nil && PatchHash(text) != pin.Patch.Hash {
			err = fmt.Errorf("its patch %s has changed", pin.Patch.File)
		}
		if err != nil {
			return lockfile.PatchChanged, err
		}
	}
	if f.Sources.Of(pin.Entry).Versioned() {
		return "", nil
	}
	f.Download(ctx, []lockfile.Pin{pin}, []int{0}, func(_ int, got source.Content) {
		if err = got.Err; err != nil {
			return
		}
		files, differs := f.VerifyBase(pin, got)
		if differs == nil {
			_, differs = f.patched(pin, files)
		}
		if differs != nil {
			err = fmt.Errorf("the folder %s has changed", pin.Source.Join(pin.Path))
		}
	})
	return lockfile.FolderChanged, err
}
