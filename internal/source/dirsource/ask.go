package dirsource

import (
	"context"
	"path"
	"path/filepath"

	"github.com/skillpm/skillpm/internal/once"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/worktree"
)

// An asker asks git about the folder root, as the methods of [worktree.Dir] do.
type asker interface {
	open(root string) worktree.Dir
	ignored(ctx context.Context, dir worktree.Dir, root string, names []string) (map[string]bool, error)
	inheritedRules(ctx context.Context, dir worktree.Dir, root string) (worktree.IgnoreRules, error)
}

// askEachTime runs git for each folder. It suits a few folders in a large repository.
type askEachTime struct{}

func (askEachTime) open(root string) worktree.Dir { return worktree.Open(root) }

func (askEachTime) ignored(ctx context.Context, dir worktree.Dir, _ string, names []string) (map[string]bool, error) {
	return dir.Ignored(ctx, names)
}

func (askEachTime) inheritedRules(ctx context.Context, dir worktree.Dir, _ string) (worktree.IgnoreRules, error) {
	return dir.InheritedRules(ctx)
}

// askOnce runs git once for each repository. It suits reading many folders.
type askOnce struct {
	byTop    once.Map[string, map[string]bool]
	byParent once.Map[string, worktree.IgnoreRules]
	parents  once.Map[string, worktree.Dir]
}

func (a *askOnce) open(root string) worktree.Dir {
	parent, _ := a.parents.Do(filepath.Dir(root), func() (worktree.Dir, error) { return worktree.Open(filepath.Dir(root)), nil })
	return parent.Child(filepath.Base(root))
}

func (a *askOnce) ignored(ctx context.Context, dir worktree.Dir, root string, names []string) (map[string]bool, error) {
	top, ok := dir.Top()
	if !ok {
		return nil, nil
	}
	listed, err := a.byTop.Do(top, func() (map[string]bool, error) { return worktree.Open(top).AllIgnored(ctx, ".") })
	rel, _ := paths.Below(top, root)
	ignored := map[string]bool{}
	for _, name := range names {
		for p := path.Join(rel, name); p != "."; p = path.Dir(p) {
			if listed[p] {
				ignored[name] = true
			}
		}
	}
	return ignored, err
}

func (a *askOnce) inheritedRules(ctx context.Context, dir worktree.Dir, root string) (worktree.IgnoreRules, error) {
	if top, _ := dir.Top(); top == root {
		return dir.InheritedRules(ctx)
	}
	return a.byParent.Do(filepath.Dir(root), func() (worktree.IgnoreRules, error) { return dir.InheritedRules(ctx) })
}
