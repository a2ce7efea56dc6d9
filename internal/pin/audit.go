package pin

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/skillpm/skillpm/internal/fail"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// Audit asks each pin's source to prove the entry: that its commit is on one
// of the source's own branches or tags, and that its path, tree and hash are
// that commit's. It returns an error for each pin, nil if it holds.
func (l *Library) Audit(ctx context.Context, pins []lockfile.Pin) []error {
	errs := make([]error, len(pins))
	inGit := slices.DeleteFunc(parallel.Indexes(len(pins)), func(i int) bool { return pins[i].IsFolder() })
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
