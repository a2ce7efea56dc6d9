package pin

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// An Offer is a source that the user is about to add skills from, at the ref
// or range given, or else on the default branch.
type Offer struct {
	Source manifest.Source // with any page divided into its ref and path

	resolver *Resolver
	folder   source.Folder
	snapshot *source.Snapshot // nil for a local folder

	ownReleases map[string]source.Tag // by the highest tag
	ancestors   map[string]bool       // whether a commit is behind the default branch
}

// Browse opens src for choosing from.
func (r *Resolver) Browse(ctx context.Context, src manifest.Source) (o *Offer, err error) {
	o = &Offer{Source: src, resolver: r, ownReleases: map[string]source.Tag{}, ancestors: map[string]bool{}}
	if r.library.IsFolder(src) {
		o.folder, err = r.library.Folder(src.Location)
		return o, err
	}
	repo := r.library.Repo(src.Location)
	if src.Page != "" {
		if o.Source.Ref, o.Source.Path, err = repo.SplitPage(ctx, src.Page); err != nil {
			return nil, err
		}
		o.Source.Page = ""
	}
	commits, err := o.commitsToSee(ctx, repo)
	if err == nil {
		err = repo.Prefetch(ctx, commits, false)
	}
	if err == nil {
		o.snapshot, err = repo.At(ctx, commits[0])
	}
	return o, err
}

// commitsToSee returns the commit to search, then any that Record will need.
func (o *Offer) commitsToSee(ctx context.Context, repo *source.Repo) ([]git.ID, error) {
	src := o.Source
	tags, _, err := repo.Tags(ctx)
	if err != nil {
		return nil, err
	}
	if src.Version != "" {
		matching, err := inRange(tags, src.Location, src.Version)
		if err == nil {
			return []git.ID{matching[0].Commit}, nil
		}
		// Skills with tags of their own may yet match.
		if some, _ := repo.HasFamilies(ctx); !some {
			return nil, err
		}
	}
	commit, err := repo.Resolve(ctx, src.Ref)
	commits := []git.ID{commit}
	if i := slices.IndexFunc(tags, source.Tag.Stable); i >= 0 && src.Version+src.Ref == "" {
		commits = append(commits, tags[i].Commit)
	}
	return commits, err
}

// List finds the skills at or below the source's path.
func (o *Offer) List(ctx context.Context) (source.Listing, error) {
	all, err := o.listAll(ctx)
	listing := all.Under(o.Source.Path)
	switch {
	case err != nil || len(listing.Skills) > 0:
		return listing, err
	case o.Source.Path != "":
		return listing, all.NotAt(o.Source.Path)
	}
	return listing, listing.NotFound("")
}

func (o *Offer) listAll(ctx context.Context) (source.Listing, error) {
	if o.snapshot == nil {
		return o.folder.List(ctx)
	}
	return o.snapshot.List(ctx)
}

// at returns the skill at dir, if there is one.
func (o *Offer) at(ctx context.Context, dir string) (source.Skill, bool, error) {
	if o.snapshot == nil {
		s, ok := o.folder.Skill(dir)
		return s, ok, nil
	}
	if !o.snapshot.Holds(dir) {
		return source.Skill{}, false, nil
	}
	s, err := o.snapshot.Skill(ctx, dir)
	return s, err == nil, err
}

// Named returns the skill that the source itself points at, if it does.
func (o *Offer) Named(ctx context.Context) (source.Skill, bool, error) {
	dir := o.Source.Path
	if o.snapshot == nil {
		dir = cmp.Or(dir, ".")
	}
	if dir == "" {
		return source.Skill{}, false, nil
	}
	if s, ok, err := o.at(ctx, dir); ok || err != nil || o.Source.Version == "" {
		return s, ok, err
	}
	if _, err := o.List(ctx); !isAbsent(err) {
		return source.Skill{}, false, err
	}
	s, err := o.inEarlierRelease(ctx, "")
	return s, err == nil, err
}

// Pick returns the skill of that name.
func (o *Offer) Pick(ctx context.Context, name string) (source.Skill, error) {
	listing, err := o.List(ctx)
	var s source.Skill
	if err == nil {
		s, err = listing.Pick(name)
	}
	if isAbsent(err) && o.Source.Version != "" && o.Source.Path == "" {
		return o.inEarlierRelease(ctx, name)
	}
	return s, err
}

// HasRef reports whether the source has a branch, tag or commit of that name.
func (o *Offer) HasRef(ctx context.Context, name string) bool {
	if o.snapshot == nil {
		return false
	}
	_, err := o.resolver.library.Repo(o.Source.Location).Resolve(ctx, name)
	return err == nil
}

// inEarlierRelease looks for a skill that the highest release in range lacks.
func (o *Offer) inEarlierRelease(ctx context.Context, name string) (source.Skill, error) {
	src := o.Source
	src.Skill = name
	c, err := o.resolver.first(ctx, requirement{source: src})
	if err != nil {
		return source.Skill{}, err
	}
	return c.upstream, nil
}

// Beside returns the skill in the named folder beside a locked skill's own,
// if that one is from this source.
func (o *Offer) Beside(ctx context.Context, e lockfile.Entry, folder string) (source.Skill, bool, error) {
	dir := path.Join(path.Dir(e.Path), folder)
	if o.snapshot == nil {
		rel, err := filepath.Rel(o.resolver.library.Path(o.Source.Location), o.resolver.library.Path(e.Source.Join(e.Path)))
		if err != nil || !e.IsFolder() {
			return source.Skill{}, false, err
		}
		dir = path.Join(filepath.ToSlash(rel), "..", folder)
	} else if e.Path == "." || !e.Source.Same(o.Source.Location) {
		return source.Skill{}, false, nil
	}
	return o.at(ctx, dir)
}
