package git

import (
	"maps"
	"slices"
	"strings"
)

// Refs are a remote's branches and tags, by their short names. Tags are
// peeled to the commits that they name.
type Refs struct {
	Head     ID // the default branch's commit; "" if there is none
	Branches map[string]ID
	Tags     map[string]ID
}

func newRefs() *Refs { return &Refs{Branches: map[string]ID{}, Tags: map[string]ID{}} }

func (r *Refs) set(name string, id ID) {
	if branch, ok := strings.CutPrefix(name, "refs/heads/"); ok {
		r.Branches[branch] = id
	} else if tag, ok := strings.CutPrefix(name, "refs/tags/"); ok {
		r.Tags[strings.TrimSuffix(tag, "^{}")] = id
	} else if name == "HEAD" {
		r.Head = id
	}
}

// Lookup finds a tag or branch as git does: a tag wins over its namesake.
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
