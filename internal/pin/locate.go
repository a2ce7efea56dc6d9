package pin

import (
	"cmp"
	"context"
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/source"
)

// locate finds the skill in a snapshot: at its path, where it was, or by name.
func (r *Resolver) locate(ctx context.Context, req requirement, snapshot *source.Snapshot) (source.Skill, error) {
	old := r.mayFollow(req)
	r.mu.Lock()
	likely := []string{req.source.Path}
	if hint := r.hints[req.name]; req.kind == sibling {
		likely = []string{path.Join(path.Dir(req.from), req.name)}
	} else if req.source.Path == "" && old != nil {
		likely = []string{old.Path, hint}
	} else if req.source.Path == "" {
		likely = []string{hint}
	}
	r.mu.Unlock()
	for _, dir := range likely {
		if dir != "" && snapshot.Holds(dir) {
			return snapshot.Skill(ctx, dir)
		}
	}
	listing, err := snapshot.List(ctx)
	switch {
	case err != nil:
		return source.Skill{}, err
	case old == nil && req.source.Path != "":
		return source.Skill{}, listing.NotAt(req.source.Path)
	case old == nil || req.kind == sibling:
		return listing.Pick(cmp.Or(req.source.Skill, req.name))
	}
	// A namesake that was there all along, such as a translation, is not the skill that moved.
	if then, err := r.library.Repo(old.Source).At(ctx, git.ID(old.Commit)); err == nil {
		listing.Skills = slices.DeleteFunc(slices.Clone(listing.Skills), func(s source.Skill) bool { return then.Holds(s.Path) })
	}
	found, err := listing.Pick(cmp.Or(old.UpstreamName, req.name))
	if err != nil {
		return found, diag.New(diag.SkillNotFound, "%s no longer has it at %s, or under its name at one other path", listing.Where, old.Path)
	}
	return found, nil
}

// mayFollow returns the locked skill, if req may follow it to another path. A
// path in the manifest binds, except in an update, which rewrites it.
func (r *Resolver) mayFollow(req requirement) *candidate {
	for _, old := range r.locked[req.name] {
		updating := req.kind == direct && r.Policy[req.name] == Move
		if old.fault.Kind != Misplaced && !old.IsFolder() && old.IsAt(req.source.Location, req.source.Path) && (req.source.Path+req.source.Page == "" || updating) {
			return old
		}
	}
	return nil
}
