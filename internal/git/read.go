package git

import (
	"io"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillpm/skillpm/internal/diag"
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
		return nil, diag.New(diag.ContentGone, "%s does not have the %s %s", r.remote, kind, id.Short())
	}
	return s.open(obj), nil
}

func (r *Repo) read(id ID, kind plumbing.ObjectType) ([]byte, error) {
	obj, err := r.open(id, kind)
	if err != nil {
		return nil, err
	}
	if obj.Size() > maxParsedSize {
		return nil, diag.New(diag.Limit, "the %s %s of %s is over the limit of 32 MiB", kind, id.Short(), r.remote)
	}
	data := make([]byte, obj.Size())
	_, err = io.ReadFull(obj, data)
	return data, err
}
