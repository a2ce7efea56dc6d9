package pin

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// fresh yields the versions that req leads to upstream, best first. One that
// is locked already comes as the locked candidate.
func (r *Resolver) fresh(ctx context.Context, req requirement) iter.Seq2[*candidate, error] {
	return func(yield func(*candidate, error) bool) {
		emit := func(c *candidate, err error) bool { return yield(c, deadEndIfAbsent(err)) }
		switch src := req.source; {
		case req.kind == sibling:
			emit(r.at(ctx, req, req.commit, source.Tag{}))
		case r.library.IsFolder(src):
			emit(r.inFolder(ctx, req))
		case req.kind == direct && r.Seeds[req.name] != nil:
			for _, seed := range r.Seeds[req.name] {
				req.source.Path = seed.Path
				if !emit(r.at(ctx, req, seed.Commit, source.Tag{})) {
					return
				}
			}
		case src.Version != "":
			r.releases(ctx, req, emit)
		default:
			if emit(r.atRef(ctx, req)) && req.kind == declared && src.Ref == "" {
				req.source.Version = manifest.Latest
				r.releases(ctx, req, func(c *candidate, err error) bool { return diag.CodeOf(err) == diag.NoVersion || emit(c, err) })
			}
		}
	}
}

func deadEndIfAbsent(err error) error {
	if isAbsent(err) {
		return resolve.DeadEnd{Err: err}
	}
	return err
}

func isAbsent(err error) bool {
	return slices.Contains([]diag.Code{diag.SkillNotFound, diag.RefNotFound, diag.NoVersion}, diag.CodeOf(err))
}

// commitOf returns the commit and the path that a source without a range names.
func (r *Resolver) commitOf(ctx context.Context, src manifest.Source) (commit git.ID, dir string, err error) {
	repo := r.library.Repo(src.Location)
	if src.Page != "" {
		if src.Ref, src.Path, err = repo.SplitPage(ctx, src.Page); err != nil {
			return "", "", err
		}
	}
	commit, err = repo.Resolve(ctx, src.Ref)
	return commit, src.Path, err
}

func (r *Resolver) atRef(ctx context.Context, req requirement) (c *candidate, err error) {
	var commit git.ID
	if commit, req.source.Path, err = r.commitOf(ctx, req.source); err == nil {
		c, err = r.at(ctx, req, commit, source.Tag{})
	}
	if isAbsent(err) {
		r.noteVanished(req.name, err)
	}
	return c, err
}

func (r *Resolver) noteVanished(name string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.vanished[name] = cmp.Or(r.vanished[name], err)
}

// at returns the skill that req means in one commit. If tag is unset, the
// version is that of any tag on the commit.
func (r *Resolver) at(ctx context.Context, req requirement, commit git.ID, tag source.Tag) (*candidate, error) {
	repo := r.library.Repo(req.source.Location)
	var fitting []*candidate
	for _, old := range r.locked[req.name] {
		sameRelease := tag.Name == "" || tag.Name == old.Tag
		if old.isSound() && !old.IsFolder() && old.IsAt(repo.Location, req.source.Path) && sameRelease {
			fitting = append(fitting, old)
			if old.Commit == string(commit) {
				return old, nil
			}
		}
	}
	snapshot, err := repo.At(ctx, commit)
	if err != nil {
		return nil, err
	}
	for _, old := range fitting {
		// A branch or tag that moved without touching the skill is no update.
		if req.kind != sibling && r.wasLockedFor(req, old) && r.unchanged(ctx, old, snapshot, map[string]bool{}) {
			return old, nil
		}
	}
	found, err := r.locate(ctx, req, snapshot)
	if err != nil {
		return nil, err
	}
	tree, err := snapshot.TreeID(ctx, found.Path)
	if err != nil {
		return nil, err
	}
	e := lockfile.Entry{Source: repo.Location, Path: found.Path, Commit: string(commit), Tree: string(tree), Version: snapshot.PseudoVersion()}
	if tag.Name == "" {
		if tag, err = repo.TagAt(ctx, commit, req.source.Ref, req.name, found.Label(), found.Folder, found.Path); err != nil {
			return nil, err
		}
	}
	e.Tag = tag.Name
	if tag.Version != nil {
		e.Version = tag.Version.String()
	}
	return r.intern(lockfile.Pin{Name: req.name, Entry: e}, found)
}

func (r *Resolver) intern(pin lockfile.Pin, found source.Skill) (*candidate, error) {
	if found.Err != nil {
		code := diag.CodeOf(found.Err)
		if code == diag.Failed {
			code = diag.InvalidSkill
		}
		return nil, diag.New(code, "no agent could load %s: %w", path.Join(found.Path, "SKILL.md"), found.Err).
			WithHint("ask its author to mend it; `skillpm lint` shows how")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if c := r.candidates[keyOf(pin)]; c == nil || c.locked && (pin.IsFolder() || !c.isSound()) {
		r.candidates[keyOf(pin)] = &candidate{Pin: pin, upstream: found}
	}
	return r.candidates[keyOf(pin)], nil
}

// unchanged reports whether snapshot has the locked skill, and the siblings
// that it requires, just as they are locked.
func (r *Resolver) unchanged(ctx context.Context, old *candidate, snapshot *source.Snapshot, seen map[string]bool) bool {
	if seen[old.Name] {
		return true
	}
	seen[old.Name] = true
	if old.Tree == "" || snapshot.FolderID(old.Path) != git.ID(old.Tree) {
		// The id says nothing of a link's target, and too much of excluded files.
		if old.Tree != "" && (len(old.Exclude) == 0 || len(seen) > 1) {
			return false
		}
		then, err := r.library.Repo(old.Source).At(ctx, git.ID(old.Commit))
		if err != nil || !then.SameSkill(ctx, old.Path, snapshot, old.Exclude) {
			return false
		}
	}
	return !slices.ContainsFunc(slices.Collect(maps.Keys(old.Requires)), func(name string) bool {
		if old.Requires[name].Source != "" {
			return false
		}
		// After a merge, the lock may have another version of the sibling than old requires.
		return !slices.ContainsFunc(r.locked[name], func(sibling *candidate) bool {
			return sibling.Tree == old.Requires[name].Tree && r.unchanged(ctx, sibling, snapshot, seen)
		})
	})
}

func (r *Resolver) inFolder(ctx context.Context, req requirement) (*candidate, error) {
	folder, err := r.library.Folder(req.source.Location)
	if err != nil {
		return nil, err
	}
	found, ok := folder.Skill(cmp.Or(req.source.Path, "."))
	if !ok {
		listing, err := folder.List(ctx)
		if err == nil && req.source.Path != "" {
			err = listing.NotAt(req.source.Path)
		}
		if err == nil {
			found, err = listing.Pick(cmp.Or(req.source.Skill, req.name))
		}
		if err != nil {
			return nil, err
		}
	}
	e := lockfile.Entry{Source: folder.Location}
	if found.Path != "." {
		e.Path = found.Path
	}
	return r.intern(lockfile.Pin{Name: req.name, Entry: e}, found)
}

// first returns the best version that req leads to upstream.
func (r *Resolver) first(ctx context.Context, req requirement) (*candidate, error) {
	for c, err := range r.fresh(ctx, req) {
		if dead, ok := errors.AsType[resolve.DeadEnd](err); ok {
			err = dead.Err
		}
		return c, err
	}
	return nil, ctx.Err()
}
