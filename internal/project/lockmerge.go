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

	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/worktree"
	"github.com/skillpm/skillpm/pkg/lockfile"
)

var errGitFailed = errors.New("cannot ask git whether a merge changed it")

// loadLock reads data, the lock of the project in dir. It returns one lock and
// no error, or two locks and the merge conflict that they are the candidates
// of, or only an error.
//
// A readable lock is taken as the user's own resolution, even if git still
// lists it as unmerged, unless it has an entry that is mixed from two.
func loadLock(ctx context.Context, dir string, data []byte) ([]*lockfile.Lock, error) {
	path := filepath.Join(dir, lockfile.FileName)
	lock, err := lockfile.Parse(data)
	if _, newer := errors.AsType[*lockfile.VersionError](err); err != nil && !newer {
		if ours, theirs, mergeErr := candidatesFromGit(ctx, path, data, err); mergeErr != nil {
			return nil, mergeErr
		} else if ours != nil {
			return []*lockfile.Lock{ours, theirs}, err
		}
	} else if err == nil && !lockfile.HasWholeLines(data) {
		err = checkNotMixed(ctx, path, lock)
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
// it an entry that is mixed from two.
func checkNotMixed(ctx context.Context, path string, lock *lockfile.Lock) error {
	for versions, err := range worktree.FileMerges(ctx, path) {
		if errors.Is(err, git.ErrNotInstalled) {
			break // installing from a readable lock does not need git
		} else if err != nil {
			return fmt.Errorf("%w: %w", errGitFailed, err)
		}
		if merge, err := parseMerge(versions); err == nil {
			if err := merge.Check(lock); err != nil {
				return err
			}
		}
	}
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
