package source

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/skillpm/skillpm/internal/git"
)

// A Tag is a release.
type Tag struct {
	Name    string
	Version *semver.Version
	Commit  git.ID
}

// Stable reports whether t is not a pre-release.
func (t Tag) Stable() bool { return t.Version.Prerelease() == "" }

// Tags lists a skill's releases, highest first. Tags of its own family, which
// start with one of its names or its path, win over the repository's; own
// reports whether it has any.
func (r *Repo) Tags(ctx context.Context, names ...string) (tags []Tag, own bool, err error) {
	families, err := r.loadFamilies(ctx)
	if err != nil {
		return nil, false, err
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if name != "" {
			tags = append(tags, families[name]...)
		}
	}
	if len(tags) == 0 {
		return families[""], false, nil
	}
	sortTags(tags)
	return tags, true, nil
}

// HasFamilies reports whether any skill has tags of its own.
func (r *Repo) HasFamilies(ctx context.Context) (bool, error) {
	families, err := r.loadFamilies(ctx)
	for name := range families {
		if name != "" {
			return true, nil
		}
	}
	return false, err
}

func (r *Repo) loadFamilies(ctx context.Context) (map[string][]Tag, error) {
	refs, err := r.git.Refs(ctx)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.families == nil {
		r.families = map[string][]Tag{}
		for name, commit := range refs.Tags {
			if family, version := ParseTag(name); version != nil {
				r.families[family] = append(r.families[family], Tag{name, version, commit})
			}
		}
		for _, tags := range r.families {
			sortTags(tags)
		}
	}
	return r.families, nil
}

func sortTags(tags []Tag) {
	slices.SortFunc(tags, func(a, b Tag) int { return cmp.Or(b.Version.Compare(a.Version), strings.Compare(b.Name, a.Name)) })
}

// ParseTag reads v1.2.0 and 1.2.0, which have no family, and name-v1.2.0,
// name--v1.2.0, name/v1.2.0 and name@1.2.0.
func ParseTag(name string) (family string, version *semver.Version) {
	strict := func(text string) *semver.Version {
		v, _ := semver.StrictNewVersion(strings.TrimPrefix(text, "v"))
		return v
	}
	if v := strict(name); v != nil {
		return "", v
	}
	for i := 1; i < len(name); i++ {
		if rest := name[i+1:]; name[i] == '@' || (name[i] == '-' || name[i] == '/') && strings.HasPrefix(rest, "v") {
			if family, v := strings.TrimSuffix(name[:i], "-"), strict(rest); v != nil && family != "" {
				return family, v
			}
		}
	}
	return "", nil
}

// TagAt returns the tag by which a skill with the given names knows commit:
// ref, if that is a tag, or else its highest release there. The Version is nil
// if it has none, and then the Name may be empty too.
func (r *Repo) TagAt(ctx context.Context, commit git.ID, ref string, names ...string) (Tag, error) {
	refs, err := r.git.Refs(ctx)
	if err != nil {
		return Tag{}, err
	}
	if ref = strings.TrimPrefix(ref, "refs/tags/"); refs.Tags[ref] == commit {
		_, version := ParseTag(ref)
		return Tag{ref, version, commit}, nil
	}
	tags, _, err := r.Tags(ctx, names...)
	if i := slices.IndexFunc(tags, func(t Tag) bool { return t.Commit == commit }); i >= 0 {
		return tags[i], nil
	}
	return Tag{}, err
}
