package ops

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/worktree"
	"github.com/skillpm/skillpm/pkg/skill"
)

// This file tells the committed files of a checkout from those that CI installs.
// CI never repairs a committed file, and never trusts a committed proof.

// A checkout is an inspection that sorts the differences from the lock. One in a
// committed file is a mismatch. Any other is for an install to fix.
type checkout struct {
	*inspection
	mismatches   []mismatch
	absent       []string // the locked skills to install
	needsInstall bool     // there are such skills, or links or generated files to make
}

// A mismatch is a path, relative to the project, that is not as the lock says.
type mismatch struct {
	path string
	err  *diag.Error
}

func (w *Workspace) inspectCheckout(ctx context.Context) (*checkout, error) {
	found, err := w.inspect(ctx)
	if err != nil {
		return nil, err
	}
	isCommitted, err := w.committed(ctx, found.Plan)
	if err != nil {
		return nil, err
	}
	c := &checkout{inspection: found}
	for _, s := range found.Skills {
		_, isLocked := w.lock.Skills[s.Name]
		// A vendored skill belongs in the commit, even if git has been told to ignore it.
		if len(s.Found) > 0 && (w.Manifest.Vendors(s.Name) || len(s.Left) > 0 || slices.ContainsFunc(s.Found, isCommitted)) {
			for _, change := range s.Found {
				err := diag.New(diag.CheckFailed, "%s does not match the lock: %s %s", s.Name, change.Kind, change.Path)
				c.mismatches = append(c.mismatches, mismatch{change.Path, err.WithHint("%s", cmp.Or(s.Hint, commitHint)).For(s.Name)})
			}
		} else if c.needsInstall = c.needsInstall || len(s.Found) > 0; len(s.Found) > 0 && isLocked {
			c.absent = append(c.absent, s.Name)
		}
	}
	isEdited := map[install.Change]bool{}
	for _, change := range found.EditedCopies {
		isEdited[change] = true
	}
	for _, change := range found.Drift {
		err := diag.New(diag.CheckFailed, "the project does not match its lock: %s %s", change.Kind, change.Path)
		switch {
		case isEdited[change]:
			c.mismatches = append(c.mismatches, mismatch{change.Path, err.WithHint("%s", install.EditedCopyHint)})
		case isCommitted(change) || change.Kind == install.InTheWay:
			c.mismatches = append(c.mismatches, mismatch{change.Path, err.WithHint(commitHint)})
		default:
			c.needsInstall = true
		}
	}
	return c, nil
}

const commitHint = "run `skillpm install`, and commit the result"

// committed returns a function that reports whether one of the plan's changes
// is to a path that the project commits. If skills are vendored, that is any
// path that git does not ignore. If not, it is what git tracks, and the files
// that hold the index in a marked block.
func (w *Workspace) committed(ctx context.Context, plan *install.Plan) (func(install.Change) bool, error) {
	changes := slices.Clone(plan.Drift)
	for _, s := range plan.Skills {
		changes = append(changes, s.Found...)
	}
	if len(changes) == 0 {
		return func(install.Change) bool { return false }, nil
	}
	// Git knows a path only by where its folders really are.
	inGit := map[string]string{}
	for _, c := range changes {
		inGit[c.Path] = c.Path
		if dir, err := w.FS.Resolve(path.Dir(c.Path)); err == nil {
			inGit[c.Path] = w.FS.Name(dir.Join(path.Base(c.Path)))
		}
	}
	repo := worktree.Open(w.Root)
	ignored, err := repo.Ignored(ctx, slices.Collect(maps.Values(inGit)))
	if err != nil {
		return nil, err
	}
	index, err := repo.Tracked(ctx, ".")
	tracked := map[string]bool{}
	for file := range index {
		for ; !tracked[file]; file = path.Dir(file) {
			tracked[file] = true
		}
	}
	return func(c install.Change) bool {
		isMeantTo := w.Manifest.Vendor || slices.Contains(w.Manifest.Index.Into, c.Path)
		return tracked[inGit[c.Path]] || isMeantTo && !ignored[inGit[c.Path]]
	}, err
}

// GuardProofs keeps the cache's proofs from being used if the checkout could have
// supplied them. If git tracks them it also fails, because a job that passed would
// save them in the CI system's cache, where they would look honest.
func (m *Monorepo) GuardProofs(ctx context.Context) error {
	top, inRepo := worktree.Open(m.Top).Top()
	top = cmp.Or(top, m.Top)
	// The folder may be in the checkout by its own path, or through any symlink on the way.
	var inside []string
	dir := m.pool.cache.ProofDir()
	for outer := dir; dir != "" && outer != filepath.Dir(outer); outer = filepath.Dir(outer) {
		rest, _ := paths.Below(outer, dir)
		if rel, ok := paths.Below(top, filepath.Join(paths.Real(outer), rest)); ok {
			inside = append(inside, skill.Fold(rel))
		}
	}
	if len(inside) == 0 {
		return nil
	}
	hint := "set SKILLPM_CACHE_DIR to a folder outside " + top
	if m.pool.cache.NoProofs = true; !inRepo {
		if _, err := os.Stat(dir); err == nil {
			m.config.UI.Warn(diag.New(diag.Warning, "the proofs in %s are not used, because they may have come with the project", dir).WithHint("%s", hint))
		}
		return nil
	}
	index, err := worktree.Open(top).Tracked(ctx, ".")
	if err != nil {
		return err
	}
	for _, file := range slices.Sorted(maps.Keys(index)) {
		folded := skill.Fold(file)
		if slices.ContainsFunc(inside, func(rel string) bool { return paths.Within(rel, folded) || paths.Within(folded, rel) }) {
			return diag.New(diag.UnsafePath, "the checkout supplies the cache of proofs, through %s", file).WithHint("remove that from git, or %s", hint)
		}
	}
	m.pool.cache.NoProofs = false
	return nil
}
