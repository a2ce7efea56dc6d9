package pin

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/skillpm/skillpm/internal/fail"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/patch"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// Stale lists every reason that lock does not fit m, the patches and the
// local folders. It uses neither the network nor the cache.
func (l *Library) Stale(ctx context.Context, m *manifest.Manifest, lock *lockfile.Lock) []lockfile.Reason {
	reasons := lock.Stale(m)
	for _, name := range lock.Names() {
		pin := lockfile.Pin{Name: name, Entry: lock.Skills[name]}
		if slices.ContainsFunc(reasons, func(r lockfile.Reason) bool { return r.Name == name }) {
			continue
		}
		add := func(cause lockfile.Cause, format string, args ...any) {
			reasons = append(reasons, lockfile.Reason{Name: name, Cause: cause, Message: fmt.Sprintf(format, args...)})
		}
		var text []byte
		if pin.Patch != nil {
			var hash string
			var err error
			if text, hash, err = l.patchFile(pin.Patch.File); err != nil {
				add(lockfile.PatchChanged, "%v", err)
				continue
			} else if hash != pin.Patch.Hash {
				add(lockfile.PatchChanged, "its patch %s has changed", pin.Patch.File)
				continue
			}
		}
		if !pin.IsFolder() {
			continue
		}
		files, err := l.readFolder(ctx, pin)
		if err != nil {
			add(lockfile.FolderChanged, "%v", err)
			continue
		}
		if files, err = l.confirmBase(pin, source.Content{Files: files}); err == nil && pin.Patch != nil {
			files, err = patch.Apply(files, text)
		}
		if err != nil || !slices.Equal(files.Executables(), pin.Executables) {
			add(lockfile.FolderChanged, "the folder %s has changed", pin.Source.Join(pin.Path))
		}
	}
	return reasons
}

// readFolder returns a local skill's files. If they differ from those that
// pin has locked in line ends alone, it returns the locked bytes.
func (l *Library) readFolder(ctx context.Context, pin lockfile.Pin) (skill.Files, error) {
	folder, err := l.Folder(pin.Source)
	if err != nil {
		return nil, err
	}
	files, err := folder.Files(ctx, pin.Path, pin.Exclude)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(files.Executables(), pin.Executables) && !l.HasModes() {
		for i := range files {
			files[i].Executable = slices.Contains(pin.Executables, files[i].Path)
		}
	}
	if pin.Hash == "" {
		return files, nil
	}
	restored, err := source.RestoreLineEnds(files, pin.CRLF)
	if _, differs := l.confirmBase(pin, source.Content{Files: restored, Err: err}); differs == nil {
		return restored, nil
	}
	return files, err
}

// Audit asks each pin's source to prove the entry: that its commit is on one
// of the source's own branches or tags, and that its path, tree and hash are
// that commit's. It returns an error for each pin, nil if it holds.
func (l *Library) Audit(ctx context.Context, pins []lockfile.Pin) []error {
	errs := make([]error, len(pins))
	inGit := slices.DeleteFunc(indexes(pins), func(i int) bool { return pins[i].IsFolder() })
	var mu sync.Mutex
	var reachable []int
	ByRepo(inGit, func(i int) manifest.Location { return pins[i].Source }, func(location manifest.Location, group []int) {
		repo := l.Repo(location)
		history, err := repo.History(ctx, "", false)
		for _, i := range group {
			switch pin := pins[i]; {
			case err != nil:
				errs[i] = err
			case !slices.Contains(history, git.ID(pin.Commit)):
				errs[i] = fail.New(fail.HashMismatch, "the commit %s is on no branch or tag of %s", git.ID(pin.Commit).Short(), repo).
					WithHint("it may be a fork's, or upstream has rewritten its history; lock it anew with `skillpm update %s`", fail.Quote(pin.Name))
			default:
				if now, err := repo.Resolve(ctx, "refs/tags/"+pin.Tag); pin.Tag != "" && (err != nil || now != git.ID(pin.Commit)) {
					l.Warn(fmt.Errorf("%s: the tag %s no longer names the locked commit", pin.Name, pin.Tag))
				}
				mu.Lock()
				reachable = append(reachable, i)
				mu.Unlock()
			}
		}
	})
	l.download(ctx, pins, reachable, false, func(i int, got source.Content) {
		pin := pins[i]
		if got.Err == nil && got.Tree != git.ID(pin.Tree) {
			errs[i] = fail.New(fail.HashMismatch, "the locked tree is not the folder %s of commit %s", pin.Path, git.ID(pin.Commit).Short()).WithHint(relockHint)
		} else if final, err := l.confirm(pin, got); err != nil {
			errs[i] = err
		} else {
			errs[i] = CheckClaims(pin.Entry, final)
		}
	})
	for i, err := range errs {
		if err != nil {
			errs[i] = fail.About(pins[i].Name, err)
		}
	}
	return errs
}
