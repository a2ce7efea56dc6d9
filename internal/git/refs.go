package git

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// Refs are a remote's branches and tags, by their short names. Tags are
// peeled to the commits that they name.
type Refs struct {
	Head     ID // the default branch's commit; "" if there is none
	Branches map[string]ID
	Tags     map[string]ID

	listed map[string]ID // each ref's own id, by its full name; an annotated tag's is the tag object's
}

func newRefs() *Refs {
	return &Refs{Branches: map[string]ID{}, Tags: map[string]ID{}, listed: map[string]ID{}}
}

// set records one line of a list of refs. A name that ends in ^{} gives the
// commit of the tag before it.
func (r *Refs) set(name string, id ID) {
	if !strings.HasSuffix(name, "^{}") {
		r.listed[name] = id
	}
	if branch, ok := strings.CutPrefix(name, "refs/heads/"); ok {
		r.Branches[branch] = id
	} else if tag, ok := strings.CutPrefix(name, "refs/tags/"); ok {
		r.Tags[strings.TrimSuffix(tag, "^{}")] = id
	} else if name == "HEAD" {
		r.Head = id
	}
}

// Lookup finds a tag or branch as git does: a tag wins over a branch of the same name.
func (r *Refs) Lookup(name string) (ID, bool) {
	if name == "HEAD" {
		return r.Head, r.Head != ""
	}
	if id, ok := r.Tags[strings.TrimPrefix(name, "refs/tags/")]; ok {
		return id, true
	}
	id, ok := r.Branches[strings.TrimPrefix(name, "refs/heads/")]
	return id, ok
}

// Names lists the branches, then the tags.
func (r *Refs) Names() []string {
	return slices.Concat(slices.Sorted(maps.Keys(r.Branches)), slices.Sorted(maps.Keys(r.Tags)))
}

// Tips lists, once each, the commits of every branch and tag.
func (r *Refs) Tips() []ID {
	tips := slices.AppendSeq(slices.Collect(maps.Values(r.Branches)), maps.Values(r.Tags))
	if r.Head != "" {
		tips = append(tips, r.Head)
	}
	slices.Sort(tips)
	return slices.Compact(tips)
}

// asListed returns the ids by which to ask for objects, and whether the remote
// listed them all. A server of protocol v0 serves only the ids that it listed,
// so the commit of an annotated tag is replaced by the tag.
func (r *Refs) asListed(ids []ID) (wants []ID, all bool) {
	names := map[ID]ID{}
	for tag, commit := range r.Tags {
		names[commit] = max(names[commit], r.listed["refs/tags/"+tag])
	}
	for _, id := range r.listed {
		names[id] = id
	}
	all = true
	for _, id := range ids {
		wants, all = append(wants, cmp.Or(names[id], id)), all && names[id] != ""
	}
	return wants, all
}

// Refs lists the remote's branches and tags, as they were when first asked.
func (r *Repo) Refs(ctx context.Context) (*Refs, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.loadRefs(ctx)
}

func (r *Repo) loadRefs(ctx context.Context) (*Refs, error) {
	if r.refs != nil {
		return r.refs, nil
	}
	err := r.try(ctx, lastResort, func(b backend) error {
		refs, err := b.refs(ctx)
		if err == nil {
			r.refs = refs
		}
		return err
	})
	if err == nil && strings.HasSuffix(r.remote, ".bundle") {
		err = r.peelTags(ctx)
	}
	return r.refs, err
}

// peelTags does for a bundle what a server does itself. A bundle lists an
// annotated tag by the tag's id, and can only be read whole.
func (r *Repo) peelTags(ctx context.Context) error {
	if err := r.fetchHistory(ctx, everything); err != nil {
		r.refs = nil
		return err
	}
	for name, id := range r.refs.Tags {
		for tag, err := r.read(id, plumbing.TagObject); err == nil; tag, err = r.read(id, plumbing.TagObject) {
			line, _, _ := strings.Cut(string(tag), "\n")
			id = ID(strings.TrimPrefix(line, "object "))
		}
		r.refs.Tags[name] = id
	}
	return nil
}
