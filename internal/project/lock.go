package project

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/skillpm/skillpm/internal/cache"
	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/internal/worktree"
	"github.com/skillpm/skillpm/pkg/lockfile"
)

// A Lock is the project's lock as it was read.
type Lock struct {
	*lockfile.Lock // as this branch has it; empty if there is no file
	File           fstxn.File
	// Sides holds the lock or, after a merge conflict, both sides of it.
	Sides []*lockfile.Lock
}

// IsConflicted reports whether the lock has a merge conflict.
func (l Lock) IsConflicted() bool { return len(l.Sides) > 1 }

// Entries returns the entry that each side has for name, if any.
func (l Lock) Entries(name string) []lockfile.Entry {
	var entries []lockfile.Entry
	for _, side := range l.Sides {
		if e, ok := side.Skills[name]; ok {
			entries = append(entries, e)
		}
	}
	return entries
}

// ReadLock reads the lock. If it has a merge conflict that can be repaired,
// ReadLock returns both sides along with the error.
func (p *Project) ReadLock(ctx context.Context, proofs *cache.Cache) (l Lock, err error) {
	if l.File, err = p.FS.ReadFile(lockfile.FileName); err != nil {
		return l, err
	}
	l.Sides = []*lockfile.Lock{lockfile.New()}
	if l.File.Data != nil {
		l.Sides, err = loadLock(ctx, p.Root, l.File.Data, proofs)
	}
	if l.Sides != nil {
		l.Lock = l.Sides[0]
	}
	if err == nil {
		return l, nil
	}
	name := p.FS.Show(lockfile.FileName)
	broken := diag.New(diag.InvalidLock, "%s: %w", name, err)
	switch _, isNewer := errors.AsType[*lockfile.VersionError](err); {
	case l.IsConflicted():
		return l, broken.WithHint("`skillpm install` or `skillpm lock` repairs it from both sides")
	case isNewer:
		return l, broken.WithHint("upgrade skillpm")
	case errors.Is(err, errGitFailed):
		broken.Code = diag.GitFailed
		return l, broken.WithHint("fix what git reports, then run the command again")
	}
	return l, broken.WithHint("restore it from git: find its last good version with `git log -p -- %[1]s`, and run `git checkout COMMIT -- %[1]s`; "+
		"after a merge, copy in the other branch's entries whole to keep their pins too", diag.Quote(name))
}

var errGitFailed = errors.New("cannot ask git whether a merge changed it")

// loadLock reads data, the lock of the project in dir. It returns one lock and
// no error, or two locks and the merge conflict that they are the candidates
// of, or only an error.
//
// A readable lock is taken as the user's own resolution, even if git still
// lists it as unmerged, unless it has an entry that is mixed from two.
func loadLock(ctx context.Context, dir string, data []byte, proofs *cache.Cache) ([]*lockfile.Lock, error) {
	path := filepath.Join(dir, lockfile.FileName)
	lock, err := lockfile.Parse(data)
	if _, newer := errors.AsType[*lockfile.VersionError](err); err != nil && !newer {
		if ours, theirs, mergeErr := candidatesFromGit(ctx, path, data, err); mergeErr != nil {
			return nil, mergeErr
		} else if ours != nil {
			return []*lockfile.Lock{ours, theirs}, err
		}
	} else if err == nil && !lockfile.HasWholeLines(data) {
		err = checkNotMixed(ctx, path, data, lock, proofs)
	}
	if conflict, ok := errors.AsType[*lockfile.Conflict](err); ok {
		return []*lockfile.Lock{conflict.Ours, conflict.Theirs}, err
	} else if err != nil {
		return nil, err
	}
	return []*lockfile.Lock{lock}, nil
}

// candidatesFromGit merges by entry the versions that git has of a lock which
// failed to parse. It returns nil if no merge that git knows of accounts for data.
func candidatesFromGit(ctx context.Context, path string, data []byte, parseErr error) (ours, theirs *lockfile.Lock, _ error) {
	_, hasWholeEntries := errors.AsType[*lockfile.Conflict](parseErr)
	for versions, err := range worktree.FileMerges(ctx, path) {
		if err != nil {
			return nil, nil, fmt.Errorf("%v, and skillpm %w: %w", parseErr, errGitFailed, err) //nolint:errorlint // a Conflict in the chain would offer a repair
		}
		// Without the index's stages, the file's own lines are better evidence than the history.
		if !versions.Unmerged && (hasWholeEntries || !accountsFor(versions, data)) {
			continue
		}
		merge, err := parseMerge(versions)
		if _, newer := errors.AsType[*lockfile.VersionError](err); newer {
			return nil, nil, err
		} else if err == nil {
			ours, theirs = merge.Candidates()
			break
		}
	}
	return ours, theirs, nil
}

// checkNotMixed returns a *lockfile.Conflict if the merge that made lock gave
// it an entry that is mixed from two. Asking git is slow, so a pass is cached.
//
// It only makes a repair possible. Without git's answer, an entry that pins
// another skill's files is still refused when those files are checked.
func checkNotMixed(ctx context.Context, path string, data []byte, lock *lockfile.Lock, proofs *cache.Cache) error {
	claim := fmt.Appendf(nil, "not mixed\n%s\n%s", path, data)
	if proofs.HasProof(claim) {
		return nil
	}
	for versions, err := range worktree.FileMerges(ctx, path) {
		if err != nil {
			return ctx.Err()
		}
		if merge, err := parseMerge(versions); err == nil {
			if err := merge.Check(lock); err != nil {
				return err
			}
		}
	}
	proofs.AddProof(claim)
	return nil
}

// parseMerge fails if either side is unreadable. An unreadable base, which git
// makes when two common ancestors conflict, counts as empty: every entry on
// which the sides differ then has two candidates.
func parseMerge(versions *worktree.FileMerge) (lockfile.Merge, error) {
	parse := func(data []byte) (*lockfile.Lock, error) {
		if data == nil {
			return lockfile.New(), nil
		}
		return lockfile.Parse(data)
	}
	base, _ := parse(versions.Base)
	ours, oursErr := parse(versions.Ours)
	theirs, theirsErr := parse(versions.Theirs)
	return lockfile.Merge{Base: cmp.Or(base, lockfile.New()), Ours: ours, Theirs: theirs}, errors.Join(oursErr, theirsErr)
}

// accountsFor reports whether the unreadable data can be the result of merging
// versions. It cannot be if the merge was committed in a readable state, if it
// has a hash or id that no version has, or if it lacks one that a side added.
// A repair from the wrong merge would lose pins.
func accountsFor(versions *worktree.FileMerge, data []byte) bool {
	if _, err := lockfile.Parse(versions.Committed); err == nil {
		return false
	}
	ids := regexp.MustCompile(`h1:[\w+/=]{44}|[0-9a-f]{40,}`)
	allIn := func(text []byte, others ...[]byte) bool {
		known := bytes.Join(others, nil)
		return !slices.ContainsFunc(ids.FindAll(text, -1), func(id []byte) bool { return !bytes.Contains(known, id) })
	}
	return allIn(data, versions.Base, versions.Ours, versions.Theirs) &&
		allIn(versions.Ours, versions.Base, data) && allIn(versions.Theirs, versions.Base, data)
}
