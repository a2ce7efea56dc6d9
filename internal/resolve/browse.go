package resolve

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/plugin"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Browser shows the skills that a source offers for adding. It looks at the
// ref or range that the user gave, or else at the default branch.
type Browser struct {
	Spec manifest.Source // with any page divided into its ref and path
	// Plugin is set if the Browser shows only the skills of that plugin.
	Plugin *plugin.Plugin

	resolver *Resolver
	src      source.Source
	snapshot source.Snapshot

	ownReleases map[string]source.Revision // by the label of the highest release
	checked     map[source.ID]bool         // releases whose ancestry has been checked
}

// Browse opens a source for choosing skills from.
func (r *Resolver) Browse(ctx context.Context, spec manifest.Source) (b *Browser, err error) {
	if spec, err = r.identify(ctx, spec); err != nil {
		return nil, err
	}
	b = &Browser{resolver: r, src: r.fetcher.Sources(spec), ownReleases: map[string]source.Revision{}, checked: map[source.ID]bool{}}
	if b.Spec, err = source.SplitPage(ctx, b.src, spec); err != nil {
		return nil, err
	}
	ids, err := b.revisionsToFetch(ctx)
	if err == nil {
		err = source.Prefetch(ctx, b.src, ids, false)
	}
	if err == nil {
		b.snapshot, err = b.src.Open(ctx, ids[0])
	}
	return b, err
}

// revisionsToFetch returns the revision to browse, and then any that
// ManifestEntries will compare it with.
func (b *Browser) revisionsToFetch(ctx context.Context) ([]source.ID, error) {
	all, err := b.src.Releases(ctx)
	if err != nil {
		return nil, err
	}
	releases, _ := all.Of()
	if b.Spec.Version != "" {
		// Even if none matches, a skill's own releases may.
		if matching, err := inRange(releases, b.Spec.Location, b.Spec.Version); err == nil {
			return idsOf(matching[:1]), nil
		} else if !all.HasFamilies() {
			return nil, err
		}
	}
	rev, err := b.src.Stat(ctx, b.Spec.Ref)
	ids := []source.ID{rev.ID}
	if i := slices.IndexFunc(releases, source.Revision.IsStable); i >= 0 && b.followsDefault() {
		ids = append(ids, releases[i].ID)
	}
	return ids, err
}

// followsDefault reports whether nothing has chosen a revision: no range, ref or marketplace.
func (b *Browser) followsDefault() bool { return b.Spec.Version+b.Spec.Ref+b.Spec.Plugin.Name == "" }

func (b *Browser) String() string {
	if b.Plugin != nil {
		return "the plugin " + b.Plugin.Name
	}
	return b.Spec.String()
}

// Versioned reports whether the source has revisions.
func (b *Browser) Versioned() bool { return b.src.Versioned() }

// List finds the skills at or below the path that the user gave.
func (b *Browser) List(ctx context.Context) (source.Listing, error) {
	all, err := b.snapshot.List(ctx)
	if b.Plugin != nil {
		all = all.Of(*b.Plugin)
	}
	listing := all.Under(b.Spec.Path)
	switch {
	case err != nil || len(listing.Skills) > 0:
		return listing, err
	case b.Spec.Path != "":
		return listing, all.NotAt(b.Spec.Path)
	}
	return listing, listing.NotFound("")
}

// at returns the skill at dir, if there is one.
func (b *Browser) at(ctx context.Context, dir string) (source.Skill, bool, error) {
	if !b.snapshot.Has(dir) {
		return source.Skill{}, false, nil
	}
	s, err := b.snapshot.Skill(ctx, dir)
	return s, err == nil, err
}

// Named returns the skill that the user's path points at, if it does.
func (b *Browser) Named(ctx context.Context) (source.Skill, bool, error) {
	dir := b.Spec.Path
	if !b.Versioned() {
		dir = cmp.Or(dir, ".")
	}
	if dir == "" || b.Plugin != nil {
		return source.Skill{}, false, nil
	}
	if s, ok, err := b.at(ctx, dir); ok || err != nil || b.Spec.Version == "" {
		return s, ok, err
	}
	if _, err := b.List(ctx); !isAbsent(err) {
		return source.Skill{}, false, err
	}
	s, err := b.inEarlierRelease(ctx, "")
	return s, err == nil, err
}

// Choose returns the best copy of the named skill for an agent, which may be empty.
func (b *Browser) Choose(ctx context.Context, name string, agent manifest.Agent) (c source.Choice, err error) {
	if s, ok := b.find(ctx, name); ok {
		return source.Choice{Skill: s, Copies: []source.Skill{s}}, nil
	}
	listing, err := b.List(ctx)
	if err == nil {
		c, err = listing.Choose(name, agent)
	}
	if isAbsent(err) && b.Spec.Version != "" && b.Spec.Path == "" && b.Plugin == nil {
		c.Skill, err = b.inEarlierRelease(ctx, name)
	}
	return c, err
}

// find returns the named skill, if the source has an index that lists it.
func (b *Browser) find(ctx context.Context, name string) (source.Skill, bool) {
	if b.Spec.Path != "" || b.Plugin != nil {
		return source.Skill{}, false
	}
	return source.Find(ctx, b.snapshot, name)
}

// inEarlierRelease looks for a skill that the highest release in range lacks.
func (b *Browser) inEarlierRelease(ctx context.Context, name string) (source.Skill, error) {
	req := b.resolver.require(direct, "", b.Spec)
	req.spec.Skill = name
	c, err := b.resolver.best(ctx, req)
	if err != nil {
		return source.Skill{}, err
	}
	return c.upstream, nil
}

// Prefetch reads what it takes to choose the named skills or, with no names, any.
// Browsers of one resolver may do that at the same time.
func (b *Browser) Prefetch(ctx context.Context, names []string) {
	if b.Spec.Skill != "" {
		names = append(slices.Clone(names), b.Spec.Skill)
	}
	isNamed := false
	if b.Spec.Path != "" {
		_, isNamed, _ = b.at(ctx, b.Spec.Path)
	}
	isUnlisted := func(name string) bool {
		_, ok := b.find(ctx, name)
		return !ok
	}
	if len(names) == 0 && !isNamed || slices.ContainsFunc(names, isUnlisted) {
		_, _ = b.snapshot.List(ctx) // choosing meets any error again
	}
}

// HasRef reports whether the source has a ref of that name.
func (b *Browser) HasRef(ctx context.Context, name string) bool {
	_, err := b.src.Stat(ctx, name)
	return err == nil
}

// Beside returns the skill in the named folder beside the locked skill e, if e
// comes from this source.
func (b *Browser) Beside(ctx context.Context, e lockfile.Entry, folder string) (source.Skill, bool, error) {
	dir, isOurs := e.Path, e.Path != "." && e.Source.Same(b.Spec.Location)
	if _, narrows := b.src.(source.Narrower); narrows {
		rel, notBelow := filepath.Rel(string(b.Spec.Location), string(e.Source.Join(e.Path)))
		dir, isOurs = filepath.ToSlash(rel), notBelow == nil && !b.resolver.fetcher.Sources.Of(e).Versioned()
	}
	if !isOurs {
		return source.Skill{}, false, nil
	}
	return b.at(ctx, path.Join(dir, "..", folder))
}

// A Choice is a skill to add, and the name to install it under.
type Choice struct {
	Name  string
	Skill source.Skill
}

// A ManifestEntry is a choice as the manifest will record it.
type ManifestEntry struct {
	Choice
	Spec manifest.Source
	Err  error
	// SuggestedRange is set if Spec follows the default branch because the
	// highest release has other files. It is a range that follows releases.
	SuggestedRange string
	Warning        error
}

// PrefetchReleases gets, in one request, the releases that ManifestEntries will
// compare the choices with. Browsers of one resolver may do that at the same time.
func (b *Browser) PrefetchReleases(ctx context.Context, choices []Choice) {
	all, _ := b.src.Releases(ctx) // Browse has loaded them
	var highest []source.ID
	for _, c := range choices {
		releases, _ := all.Of(c.Skill.Label(), c.Skill.Folder, c.Skill.Path)
		if i := slices.IndexFunc(releases, source.Revision.IsStable); i >= 0 && b.followsDefault() {
			highest = append(highest, releases[i].ID)
		}
	}
	_ = source.Prefetch(ctx, b.src, highest, false) // Open meets any error again
}

// ManifestEntries works out what the manifest should say for each choice.
func (b *Browser) ManifestEntries(ctx context.Context, choices []Choice) []ManifestEntry {
	entries := make([]ManifestEntry, len(choices))
	for i, c := range choices {
		entries[i] = ManifestEntry{Choice: c, Spec: b.specFor(ctx, c)}
	}
	if b.followsDefault() {
		b.PrefetchReleases(ctx, choices)
		b.preferReleases(ctx, entries)
	}
	for i := 0; i < len(entries) && b.Spec.Version == manifest.Latest; i++ {
		b.pinLatest(ctx, &entries[i])
	}
	return entries
}

// specFor leaves the path out if the skill's name is enough to find it. The name
// is not enough if the choice needed the agent, a manifest or a folder's name,
// because those may say something else when the lock is checked.
func (b *Browser) specFor(ctx context.Context, c Choice) manifest.Source {
	if narrower, ok := b.src.(source.Narrower); ok {
		return narrower.Narrow(ctx, c.Skill.Path)
	}
	spec := manifest.Source{Location: b.Spec.Location, Type: b.Spec.Type, Path: c.Skill.Path, Version: b.Spec.Version, Ref: b.Spec.Ref, Plugin: b.Spec.Plugin}
	if b.Spec.Path == "" && b.Plugin == nil && c.Name == c.Skill.Name() && b.isFoundByName(ctx, c) {
		spec.Path, b.resolver.knownPaths[c.Name] = "", c.Skill.Path
	}
	return spec
}

func (b *Browser) isFoundByName(ctx context.Context, c Choice) bool {
	if found, ok := b.find(ctx, c.Name); ok {
		return found.Path == c.Skill.Path
	}
	listing, _ := b.snapshot.List(ctx)
	found, err := listing.Pick(c.Name)
	return err == nil && found.Path == c.Skill.Path && listing.IsNearest(c.Name, found.Path) || isAbsent(err)
}

// preferReleases gives a range to each skill that has the same files in the
// highest stable release as on the default branch.
func (b *Browser) preferReleases(ctx context.Context, entries []ManifestEntry) {
	all, _ := b.src.Releases(ctx) // Browse has loaded them
	stable := make([][]source.Revision, len(entries))
	for i, e := range entries {
		releases, _ := all.Of(e.Skill.Label(), e.Skill.Folder, e.Skill.Path)
		stable[i] = slices.DeleteFunc(slices.Clone(releases), func(rev source.Revision) bool { return !rev.IsStable() })
	}
	for i := range entries {
		if len(stable[i]) == 0 {
			continue
		}
		release, err := b.src.Open(ctx, stable[i][0].ID)
		switch e := &entries[i]; {
		case diag.CodeOf(err) == diag.ContentGone: // a git tag need not name a commit
		case err != nil:
			e.Err = err
		case b.isReleased(ctx, e.Skill, release, map[string]bool{}):
			// The range starts at a release that the rules allow, if there is one.
			allowed, _ := b.resolver.skipRefused(ctx, b.resolver.require(direct, e.Name, e.Spec), stable[i])
			e.Spec.Version = "^" + slices.Concat(allowed, stable[i])[0].Version.String()
		default:
			e.SuggestedRange = "^" + b.ownRelease(ctx, stable[i]).Version.String()
		}
	}
}

// ownRelease returns the highest release that is on the default branch, since a
// fork may have inherited higher ones. The answer is only advice, so it gives
// the highest of all rather than fail or download much.
func (b *Browser) ownRelease(ctx context.Context, releases []source.Revision) source.Revision {
	own := releases[0]
	if known, ok := b.ownReleases[own.Label]; ok {
		return known
	}
	hasSeveralMajors := own.Version.Major() != releases[len(releases)-1].Version.Major()
	if historian, ok := b.src.(source.Historian); ok && hasSeveralMajors && historian.HasCheapHistory() {
		if onBranch, err := historian.IsAncestor(ctx, own.ID, b.snapshot.ID()); err == nil && !onBranch {
			history, _ := historian.History(ctx, b.snapshot.ID(), false)
			own = releases[max(slices.IndexFunc(releases, func(rev source.Revision) bool { return slices.Contains(history, rev.ID) }), 0)]
		}
	}
	b.ownReleases[releases[0].Label] = own
	return own
}

// isReleased reports whether release has s, and the siblings that it requires,
// just as the default branch has them.
func (b *Browser) isReleased(ctx context.Context, s source.Skill, release source.Snapshot, seen map[string]bool) bool {
	if seen[s.Path] || release.ID() == b.snapshot.ID() {
		return true
	}
	seen[s.Path] = true
	current, _ := b.snapshot.ContentID(ctx, s.Path)
	if released, _ := release.ContentID(ctx, s.Path); current != released || !b.snapshot.Same(ctx, s.Path, release, nil) {
		return false
	}
	return !slices.ContainsFunc(s.Doc.Requires, func(name string) bool {
		if skill.CheckFolderName(name) != nil {
			return false
		}
		found, err := b.resolver.locate(ctx, siblingOf(b.src, s.Path, name), b.snapshot)
		return err == nil && !b.isReleased(ctx, found, release, seen)
	})
}

// pinLatest replaces the range "latest" by one that starts at the highest release.
func (b *Browser) pinLatest(ctx context.Context, e *ManifestEntry) {
	latest, err := b.resolver.best(ctx, b.resolver.require(direct, e.Name, e.Spec))
	if e.Err = err; err != nil {
		return
	}
	e.Spec.Version = "^" + latest.Version
	historian, ok := b.src.(source.Historian)
	head, _ := b.src.Stat(ctx, "")
	if !ok || head.ID == "" || b.checked[latest.revision()] {
		return
	}
	b.checked[latest.revision()] = true
	var onBranch bool
	if onBranch, e.Err = historian.IsAncestor(ctx, latest.revision(), head.ID); !onBranch {
		e.Warning = fmt.Errorf("the highest tag of %s, %s, is not an ancestor of its default branch, so it may not be the latest release", latest.Source.Short(), latest.Tag)
	}
}
