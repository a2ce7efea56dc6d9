package worktree

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/git"
)

// A FileMerge is the versions of one file in a merge. A version is nil where
// the file did not exist.
type FileMerge struct {
	Base, Ours, Theirs []byte

	// Unmerged says that the versions are the stages of git's index, so the
	// file's conflict is certainly from this merge.
	Unmerged bool

	// Committed is the file in the merge commit, if the merge is finished.
	Committed []byte
}

// FileMerges yields the merges that the file at path may have come from, the
// most recent first:
//
//   - the conflict that git's index has for the file, or else the merge,
//     cherry-pick, revert or rebase that is in progress;
//   - the last commit that changed the file, if that is a merge, or a rebased
//     or cherry-picked copy of a commit that the repository still has.
//
// It yields nothing outside a repository. Any other failure of git is an error.
func FileMerges(ctx context.Context, path string) iter.Seq2[*FileMerge, error] {
	return func(yield func(*FileMerge, error) bool) {
		// Git tracks the target of a symlink, such as one into the user's dotfiles.
		if target, err := filepath.EvalSymlinks(path); err == nil {
			path = target
		}
		f := mergedFile{dir: filepath.Dir(path), name: filepath.Base(path)}
		if _, ok := Open(f.dir).Top(); !ok {
			return
		}
		for _, find := range []func(context.Context) (*FileMerge, error){f.current, f.lastCommitted} {
			m, err := find(ctx)
			if (m != nil || err != nil) && (!yield(m, err) || err != nil) {
				return
			}
		}
	}
}

// A mergedFile is the file that FileMerges asks git about.
type mergedFile struct{ dir, name string }

func (f mergedFile) git(ctx context.Context, args ...string) ([]byte, error) {
	return Dir{path: f.dir}.run(ctx, "", append([]string{"--literal-pathspecs"}, args...)...)
}

// lookUp runs a command that prints an object's id, or exits with 1 if there
// is no such object. It then returns "".
func (f mergedFile) lookUp(ctx context.Context, args ...string) (string, error) {
	out, err := f.git(ctx, args...)
	if exit, ok := errors.AsType[*git.ExitError](err); ok && exit.Status == 1 && exit.Stderr == "" {
		return "", nil
	}
	return string(bytes.TrimSpace(out)), err
}

func (f mergedFile) commitOf(ctx context.Context, rev string) (string, error) {
	return f.lookUp(ctx, "rev-parse", "--quiet", "--verify", rev)
}

// current returns the merge that is not committed yet, or nil.
func (f mergedFile) current(ctx context.Context) (*FileMerge, error) {
	out, err := f.git(ctx, "ls-files", "--unmerged", "--", f.name)
	if err != nil {
		return nil, err
	}
	if len(out) == 0 {
		return f.inProgress(ctx)
	}
	m := &FileMerge{Unmerged: true}
	stages := map[string]*[]byte{"1": &m.Base, "2": &m.Ours, "3": &m.Theirs}
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line) // mode, id, stage, name
		if len(fields) < 4 || stages[fields[2]] == nil {
			return nil, fmt.Errorf("git ls-files printed %q", line)
		}
		if *stages[fields[2]], err = f.git(ctx, "cat-file", "blob", fields[1]); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// inProgress returns the operation that is waiting for the user, or nil.
func (f mergedFile) inProgress(ctx context.Context) (*FileMerge, error) {
	// REBASE_HEAD is last because git can leave it behind after a rebase.
	for _, head := range []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD"} {
		commit, err := f.commitOf(ctx, head)
		if err != nil {
			return nil, err
		} else if commit == "" {
			continue
		}
		if head == "MERGE_HEAD" {
			return f.between(ctx, "HEAD", commit)
		}
		parent, err := f.commitOf(ctx, commit+"^")
		if err != nil {
			return nil, err
		}
		if head == "REVERT_HEAD" {
			return f.versions(ctx, commit, "HEAD", parent)
		}
		return f.versions(ctx, parent, "HEAD", commit)
	}
	return nil, nil
}

// lastCommitted returns the merge that made the last commit to change the file,
// or nil if no merge did.
func (f mergedFile) lastCommitted(ctx context.Context) (*FileMerge, error) {
	commits, err := f.log(ctx, "-1", "HEAD")
	if len(commits) == 0 || err != nil {
		return nil, err
	}
	var m *FileMerge
	switch last := commits[0]; len(last.parents) {
	case 1:
		m, err = f.replayed(ctx, last)
	case 2:
		m, err = f.between(ctx, last.parents[0], last.parents[1])
	}
	if m == nil || err != nil {
		return nil, err
	}
	m.Committed, err = f.at(ctx, commits[0].id)
	return m, err
}

// replayed returns the merge by which a rebase or cherry-pick made c, or nil.
// Git does not record the original, but keeps its author, date and subject.
func (f mergedFile) replayed(ctx context.Context, c loggedCommit) (*FileMerge, error) {
	commits, err := f.log(ctx, "--max-age="+c.authorTime, "--no-merges", "--branches", "--remotes", "--reflog")
	if err != nil {
		return nil, err
	}
	for _, original := range slices.Backward(commits) {
		isCopy := original.authorTime == c.authorTime && original.authorAndSubject == c.authorAndSubject
		if isCopy && len(original.parents) == 1 && original.parents[0] != c.parents[0] {
			return f.versions(ctx, original.parents[0], c.parents[0], original.id)
		}
	}
	return nil, nil
}

// A loggedCommit is a commit that changed a mergedFile.
type loggedCommit struct {
	id                           string
	parents                      []string
	authorTime, authorAndSubject string
}

// log lists the commits that changed the file, newest first, among those that
// args select.
func (f mergedFile) log(ctx context.Context, args ...string) ([]loggedCommit, error) {
	// With --ignore-missing, a branch that has no commit yet is not an error.
	out, err := f.git(ctx, slices.Concat([]string{"rev-list", "--ignore-missing", "--format=%H%x00%P%x00%at%x00%ae %s"}, args, []string{"--", f.name})...)
	var commits []loggedCommit
	for line := range strings.Lines(string(out)) {
		if fields := strings.SplitN(line, "\x00", 4); len(fields) == 4 {
			commits = append(commits, loggedCommit{fields[0], strings.Fields(fields[1]), fields[2], fields[3]})
		}
	}
	return commits, err
}

// between returns the merge of two commits from their common ancestor.
func (f mergedFile) between(ctx context.Context, ours, theirs string) (*FileMerge, error) {
	base, err := f.lookUp(ctx, "merge-base", ours, theirs)
	if err != nil {
		return nil, err
	}
	return f.versions(ctx, base, ours, theirs)
}

func (f mergedFile) versions(ctx context.Context, base, ours, theirs string) (*FileMerge, error) {
	var m FileMerge
	var errs [3]error
	m.Base, errs[0] = f.at(ctx, base)
	m.Ours, errs[1] = f.at(ctx, ours)
	m.Theirs, errs[2] = f.at(ctx, theirs)
	return &m, cmp.Or(errs[:]...)
}

// at returns the file in a commit, or nil if commit is "" or has no such file.
func (f mergedFile) at(ctx context.Context, commit string) ([]byte, error) {
	if commit == "" {
		return nil, nil
	}
	out, err := f.git(ctx, "ls-tree", commit, "--", f.name)
	fields := strings.Fields(string(out)) // mode, type, id, name
	if len(fields) < 4 || err != nil {
		return nil, err
	}
	return f.git(ctx, "cat-file", "blob", fields[2])
}
