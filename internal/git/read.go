package git

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillpm/skillpm/internal/fail"
)

// maxParsedSize bounds the commits and trees that are read into memory.
const maxParsedSize = 32 << 20

// Blob returns a new reader of a fetched file.
func (r *Repo) Blob(id ID) (*io.SectionReader, error) { return r.open(id, plumbing.BlobObject) }

// Commit returns a fetched commit.
func (r *Repo) Commit(id ID) (Commit, error) {
	data, err := r.read(id, plumbing.CommitObject)
	if err != nil {
		return Commit{}, err
	}
	return parseCommit(id, data)
}

// Tree returns the entries of a fetched tree.
func (r *Repo) Tree(id ID) ([]Entry, error) {
	data, err := r.read(id, plumbing.TreeObject)
	if err != nil {
		return nil, err
	}
	return parseTree(id, data)
}

func (r *Repo) open(id ID, kind plumbing.ObjectType) (*io.SectionReader, error) {
	s := r.store.Load()
	obj, ok := s.find(id)
	if !ok || obj.kind != kind {
		return nil, fail.New(fail.ContentGone, "%s does not have the %s %s", r.remote, kind, id.Short())
	}
	return s.open(obj), nil
}

func (r *Repo) read(id ID, kind plumbing.ObjectType) ([]byte, error) {
	obj, err := r.open(id, kind)
	if err != nil {
		return nil, err
	}
	if obj.Size() > maxParsedSize {
		return nil, fail.New(fail.Limit, "the %s %s of %s is over the limit of 32 MiB", kind, id.Short(), r.remote)
	}
	data := make([]byte, obj.Size())
	_, err = io.ReadFull(obj, data)
	return data, err
}

// Ancestors lists tips and all the commits behind them, newest first.
func (r *Repo) Ancestors(ctx context.Context, tips ...ID) ([]ID, error) {
	if err := r.FetchHistory(ctx, false); err != nil {
		return nil, err
	}
	var found []ID
	times := map[ID]int64{}
	for queue := slices.Clone(tips); len(queue) > 0; queue = queue[1:] {
		if _, seen := times[queue[0]]; seen {
			continue
		}
		// A tag may name a tree, and a shallow remote's history just ends.
		if commit, err := r.Commit(queue[0]); err == nil {
			times[queue[0]] = commit.Time.Unix()
			found = append(found, queue[0])
			queue = append(queue, commit.Parents...)
		}
	}
	slices.SortStableFunc(found, func(a, b ID) int { return int(times[b] - times[a]) })
	return found, nil
}

// Resolve returns the commit that a branch, a tag, or a whole or abbreviated
// commit id names. It reports false if there is not exactly one.
func (r *Repo) Resolve(ctx context.Context, name string) (ID, bool, error) {
	digits := strings.ToLower(name)
	if id := ID(digits); id.Valid() {
		return id, true, nil
	}
	refs, err := r.Refs(ctx)
	if err != nil {
		return "", false, err
	}
	if id, ok := refs.Lookup(name); ok || len(digits) < 7 || !isHex(digits) {
		return id, ok, nil
	}
	commits, err := r.Ancestors(ctx, refs.Tips()...)
	commits = slices.DeleteFunc(commits, func(id ID) bool { return !strings.HasPrefix(string(id), digits) })
	if len(commits) != 1 {
		return "", false, err
	}
	return commits[0], true, nil
}
