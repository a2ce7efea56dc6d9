package pin

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
)

// requests lists what the manifest and the other locked skills ask of a skill.
func (a *audit) requests(name string) []requirement {
	var all []requirement
	if want, ok := a.manifest.Skills[name]; ok {
		all = append(all, requirement{name: name, kind: direct, source: want.Source})
	}
	for _, parent := range a.parents[name] {
		all = append(all, a.locked[parent][0].requirement(name))
	}
	return all
}

// checkPlace checks that c's folder is the one that was asked for. A request
// with a path needs no check here, since the lock would be stale.
func (a *audit) checkPlace(ctx context.Context, c *candidate) Fault {
	requests := a.requests(c.Name)
	if len(requests) == 0 {
		return Fault{}
	}
	req := requests[0]
	if (provider{a.Resolver}).isFolder(req) != c.IsFolder() {
		return newFault(Misplaced, "the lock mistakes a repository for a folder, or a folder for a repository")
	}
	if slices.ContainsFunc(requests, func(r requirement) bool { return r.source.Path != "" }) {
		return Fault{}
	}
	var found source.Skill
	var err error
	switch repo := a.library.Repo(c.Source); {
	case c.IsFolder():
		var fresh *candidate
		if fresh, err = a.inFolder(ctx, req); err == nil && c.IsAt(fresh.Source, fresh.Path) {
			return Fault{}
		}
	case req.source.Page != "":
		_, found.Path, err = repo.SplitPage(ctx, req.source.Page)
	case goesBy(c.upstream, c.Name) && (a.depth == Quick || req.kind == sibling && path.Dir(req.from) == path.Dir(c.Path)):
		return Fault{}
	case a.depth == Full || req.source.Skill != "":
		found, err = findByName(ctx, repo, cmp.Or(req.source.Skill, req.name), c)
	}
	if code := diag.CodeOf(err); err != nil && code != diag.SkillNotFound && code != diag.ChoiceNeeded {
		return faultOf(err)
	}
	if found.Path == "" || found.Path != c.Path {
		return newFault(Misplaced, "the lock has the folder %s, which is not the skill that was asked for", cmp.Or(c.Path, "."))
	}
	return Fault{}
}

// findByName finds a skill by name in c's commit. An update stays with the
// locked folder when upstream adds a namesake, so c's folder is the answer if
// it would have won before the others were added.
func findByName(ctx context.Context, repo *source.Repo, name string, c *candidate) (source.Skill, error) {
	snapshot, err := repo.At(ctx, git.ID(c.Commit))
	if err != nil {
		return source.Skill{}, err
	}
	listing, err := snapshot.List(ctx)
	if err != nil {
		return source.Skill{}, err
	}
	if found, _ := listing.Pick(name); found.Path == c.Path || !goesBy(c.upstream, name) {
		return found, nil
	}
	namesakes := slices.DeleteFunc(slices.Clone(listing.Skills), func(s source.Skill) bool { return !goesBy(s, name) })
	commits, err := repo.History(ctx, snapshot.Commit, true)
	for _, commit := range commits {
		then, err := repo.At(ctx, commit)
		if err != nil {
			return source.Skill{}, err
		}
		listing.Skills = slices.DeleteFunc(slices.Clone(namesakes), func(s source.Skill) bool { return !then.Holds(s.Path) })
		if found, _ := listing.Pick(name); found.Path == c.Path {
			return found, nil
		}
	}
	return source.Skill{}, err
}

func goesBy(s source.Skill, name string) bool {
	return strings.EqualFold(s.Doc.Name, name) || strings.EqualFold(s.Folder, name)
}

// checkVersion checks pin's version and tag against its commit.
func (a *audit) checkVersion(ctx context.Context, pin lockfile.Pin, upstream source.Skill, h *history) Fault {
	commit := git.ID(pin.Commit)
	snapshot, err := h.repo.At(ctx, commit)
	if err != nil {
		return faultOf(err)
	}
	family, release := source.ParseTag(pin.Tag)
	version := snapshot.PseudoVersion()
	if release != nil {
		version = release.String()
	}
	if pin.Version != version {
		return newFault(Mismatch, "the lock says that it is version %s, but its tag and commit make it %s", pin.Version, version)
	}
	if pin.Tag == "" {
		return Fault{}
	}

	isRequested := slices.ContainsFunc(a.requests(pin.Name), func(r requirement) bool {
		return strings.TrimPrefix(r.source.Ref, "refs/tags/") == pin.Tag || strings.HasPrefix(r.source.Page+"/", pin.Tag+"/")
	})
	names := []string{pin.Name, upstream.Label(), upstream.Folder, upstream.Path}
	if !isRequested && family != "" && !slices.Contains(names, family) {
		return newFault(Mismatch, "the tag %s is not a release of this skill", pin.Tag)
	}
	now, err := h.repo.Resolve(ctx, "refs/tags/"+pin.Tag)
	switch {
	case diag.CodeOf(err) == diag.RefNotFound:
		return newFault(Withdrawn, "%s has withdrawn the tag %s, or never had it", h.repo, pin.Tag)
	case err != nil:
		return faultOf(err)
	case release == nil && isRequested:
		return Fault{} // a tag such as "stable" may move, as a branch does
	case now != commit:
		return newFault(TagMoved, "the tag %s names the commit %s, not the locked %s", pin.Tag, now.Short(), commit.Short())
	case isRequested || release == nil || family != "" || a.depth == Quick:
		return Fault{}
	}
	// The repository's releases count only until the skill has some of its own.
	tags, hasOwn, err := h.repo.Tags(ctx, names...)
	for i := 0; hasOwn && err == nil && i < len(tags); i++ {
		var earlier bool
		if earlier, err = h.leadsTo(ctx, commit, tags[i].Commit); earlier {
			return newFault(Mismatch, "the tag %s is not a release of this skill, which has its own, such as %s", pin.Tag, tags[i].Name)
		}
	}
	return faultOf(err)
}

// checkCommit checks that pin's commit is, or once was, the one at each ref
// that is asked for. A range needs no check here: the version is in it, or the
// lock would be stale, and checkVersion has tied the version to the commit.
func (a *audit) checkCommit(ctx context.Context, pin lockfile.Pin, h *history) Fault {
	if a.depth == Quick {
		return Fault{}
	}
	commit := git.ID(pin.Commit)
	requests := a.requests(pin.Name)
	takesAny := func(r requirement) bool { return r.kind == declared && r.source.Ref == "" }
	_, release := source.ParseTag(pin.Tag)
	isChosen := release != nil || slices.ContainsFunc(requests, func(r requirement) bool { return !takesAny(r) })
	for _, req := range requests {
		var ok bool
		var err error
		switch {
		case req.source.Version != "" || takesAny(req) && isChosen:
			continue
		case req.kind == sibling:
			req.locked = false // so that the files are compared
			if ok, err = (provider{a.Resolver}).allowsSibling(ctx, req, &candidate{Pin: pin}); !ok && err == nil {
				return newFault(Mismatch, "its files are not those that the commit of %s has", req.from)
			}
		default:
			if ok, err = a.isOnRef(ctx, req, commit, h); !ok && err == nil {
				return newFault(Mismatch, "the commit %s is not on %s", commit.Short(), lockfile.RequestedBy(req.source))
			}
		}
		if err != nil {
			return faultOf(err)
		}
	}
	if release != nil {
		return Fault{}
	}
	// A server also serves the commits of forks and pull requests.
	ok, err := h.leadsTo(ctx, "", commit)
	if !ok && err == nil {
		return newFault(Withdrawn, "the commit %s is on no branch or tag of %s", commit.Short(), h.repo)
	}
	return faultOf(err)
}

// isOnRef reports whether req's ref names commit or, if it is a ref that
// moves, has it in its history.
func (a *audit) isOnRef(ctx context.Context, req requirement, commit git.ID, h *history) (ok bool, err error) {
	ref := req.source.Ref
	if req.source.Page != "" {
		if ref, _, err = h.repo.SplitPage(ctx, req.source.Page); err != nil {
			return false, err
		}
	}
	tip, err := h.repo.Resolve(ctx, ref)
	if err != nil {
		return false, err
	}
	tag, err := h.repo.TagAt(ctx, tip, ref)
	isRelease := tag.Version != nil && tag.Name == strings.TrimPrefix(ref, "refs/tags/")
	isCommitID := len(ref) >= 7 && strings.HasPrefix(string(tip), strings.ToLower(ref))
	if err != nil || isRelease || isCommitID {
		return tip == commit, err
	}
	return h.leadsTo(ctx, tip, commit)
}

// A history answers questions of ancestry about one repository. It fetches
// the commits once, and only if an answer needs them.
type history struct {
	repo   *source.Repo
	behind map[git.ID][]git.ID
}

// leadsTo reports whether commit is tip or lies behind it. An empty tip stands
// for every branch and tag.
func (h *history) leadsTo(ctx context.Context, tip, commit git.ID) (ok bool, err error) {
	if head, _ := h.repo.Head(ctx); commit == tip || tip == "" && commit == head {
		return true, nil
	}
	if h.behind[tip] == nil {
		h.behind[tip], err = h.repo.History(ctx, tip, false)
	}
	return slices.Contains(h.behind[tip], commit), err
}
