package resolve

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A requirement is an entry of the manifest, or what one skill asks of another.
type requirement struct {
	name   string
	kind   requirementKind
	spec   manifest.Source
	src    source.Source
	locked bool // it comes from a locked entry

	// A sibling is wanted as it is at revision, beside the folder from.
	from                string
	revision, contentID source.ID
}

type requirementKind int

const (
	direct   requirementKind = iota // from the manifest; with no range or ref, the default branch
	declared                        // from a skill; with no range or ref, any version
	sibling                         // from a skill, for another in the same revision
)

type need = Need[requirement]

func (r *Resolver) require(kind requirementKind, name string, spec manifest.Source) requirement {
	spec, _ = r.withType(spec)
	spec.Location = spec.Location.Full()
	return requirement{name: name, kind: kind, spec: spec, src: r.fetcher.Sources(spec)}
}

// A candidate is one version of one skill.
type candidate struct {
	lockfile.Pin // complete if locked; otherwise only the location and version
	src          source.Source
	upstream     source.Skill // unset if locked

	locked  bool
	rebuild bool  // the locked entry must be made again from its files
	fault   Fault // what VerifyRemote found wrong with the locked entry

	needs    func() ([]need, error) // nil until the solver asks
	built    *Built
	unpinned *candidate // the same revision, if the locked entry pins Git LFS pointers
}

func (c *candidate) revision() source.ID { return source.ID(c.Commit) }

// isSound reports whether VerifyRemote has found nothing against c.
func (c *candidate) isSound() bool { return c.fault.Err == nil || c.fault.Kind == Unchecked }

// canMeet reports whether c comes from the source and path that req names.
func (c *candidate) canMeet(req requirement) bool {
	return c.hasKindOf(req) && c.IsAt(req.spec.Location, req.spec.Path)
}

// hasKindOf reports whether c and req read their locations in the same way.
func (c *candidate) hasKindOf(req requirement) bool {
	return c.src.Versioned() == req.src.Versioned() && c.Type == req.spec.Type
}

type candidateKey struct {
	name, path, revision, digest, label string
	location                            manifest.Location
}

func keyOf(pin lockfile.Pin) candidateKey {
	return candidateKey{pin.Name, pin.Path, pin.Commit, pin.Digest, pin.Tag, pin.Source}
}

// upstream yields the versions that the source has for req, best first. A
// version that is already locked is yielded as the locked candidate.
func (r *Resolver) upstream(ctx context.Context, req requirement) iter.Seq2[*candidate, error] {
	return func(yield func(*candidate, error) bool) {
		emit := func(c *candidate, err error) bool {
			if isAbsent(err) {
				err = DeadEnd{Err: err}
			}
			return yield(c, err)
		}
		switch {
		case req.kind == sibling:
			emit(r.at(ctx, req, source.Revision{ID: req.revision}))
		case !req.src.Versioned():
			emit(r.current(ctx, req))
		case req.kind == direct && r.Seeds[req.name] != nil:
			for _, seed := range r.Seeds[req.name] {
				rev, _ := req.src.Stat(ctx, req.spec.Ref) // for its label, if the seed is that revision
				if req.spec.Path = seed.Path; rev.ID != seed.Revision {
					rev = source.Revision{ID: seed.Revision}
				}
				if !emit(r.at(ctx, req, rev)) {
					return
				}
			}
		case req.spec.Version != "":
			r.inReleases(ctx, req, emit)
		default:
			if emit(r.atRef(ctx, req)) && req.kind == declared && req.spec.Ref == "" {
				req.spec.Version = manifest.Latest
				r.inReleases(ctx, req, func(c *candidate, err error) bool { return diag.CodeOf(err) == diag.NoVersion || emit(c, err) })
			}
		}
	}
}

// best returns the first candidate that upstream yields.
func (r *Resolver) best(ctx context.Context, req requirement) (*candidate, error) {
	for c, err := range r.upstream(ctx, req) {
		if dead, ok := errors.AsType[DeadEnd](err); ok {
			err = dead.Err
		}
		return c, err
	}
	return nil, ctx.Err()
}

// isAbsent reports whether err means that the source lacks a skill, ref or version.
func isAbsent(err error) bool {
	return slices.Contains([]diag.Code{diag.SkillNotFound, diag.RefNotFound, diag.NoVersion}, diag.CodeOf(err))
}

func (r *Resolver) noteGone(name string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.gone[name] = cmp.Or(r.gone[name], err)
}

// stat returns the revision and the path that a requirement without a range names.
func stat(ctx context.Context, req requirement) (rev source.Revision, path string, err error) {
	spec, err := source.SplitPage(ctx, req.src, req.spec)
	if err == nil {
		rev, err = req.src.Stat(ctx, spec.Ref)
	}
	return rev, spec.Path, err
}

func (r *Resolver) atRef(ctx context.Context, req requirement) (c *candidate, err error) {
	var rev source.Revision
	if rev, req.spec.Path, err = r.statAged(ctx, req); err == nil {
		c, err = r.at(ctx, req, rev)
	}
	if isAbsent(err) {
		r.noteGone(req.name, err)
	}
	return c, err
}

// at returns the skill that req names at one revision. If rev has no label,
// the candidate takes that of the skill's highest release there.
func (r *Resolver) at(ctx context.Context, req requirement, rev source.Revision) (*candidate, error) {
	var locked []*candidate
	for _, old := range r.locked[req.name] {
		if old.isSound() && old.canMeet(req) && (req.spec.Version == "" || rev.Label == old.Tag) {
			if locked = append(locked, old); old.revision() == rev.ID && rev.ID != source.Current {
				return old, nil
			}
		}
	}
	snapshot, err := req.src.Open(ctx, rev.ID)
	if err != nil {
		return nil, err
	}
	for _, old := range locked {
		// A branch or tag that moved without touching the skill is no update.
		if (req.kind != sibling || rev.ID == source.Current) && wasLockedFor(req, old) && r.isUnchanged(ctx, old, snapshot, map[string]bool{}) {
			return old, nil
		}
	}

	found, err := r.locate(ctx, req, snapshot)
	if err != nil {
		return nil, err
	}
	contentID, err := snapshot.ContentID(ctx, found.Path)
	if err != nil {
		return nil, err
	}
	if rev.Label == "" {
		all, err := req.src.Releases(ctx)
		if err != nil {
			return nil, err
		}
		releases, _ := all.Of(req.name, found.Label(), found.Folder, found.Path)
		if i := slices.IndexFunc(releases, func(release source.Revision) bool { return release.ID == rev.ID }); i >= 0 {
			rev = releases[i]
		}
	}
	e := lockfile.Entry{Type: req.spec.Type, Path: found.Path, Commit: string(rev.ID), Tag: rev.Label, Version: versionOf(rev, snapshot, contentID)}
	e.SetContentID(string(contentID))
	return r.intern(req, e, found)
}

func versionOf(rev source.Revision, snapshot source.Snapshot, contentID source.ID) string {
	switch {
	case rev.Version != nil:
		return rev.Version.String()
	case snapshot.ID() == source.Current:
		return contentID.Short()
	}
	return snapshot.PseudoVersion()
}

// current returns the skill that req names in a source without revisions. If
// the source is itself a skill, it needs no path, whatever its name.
func (r *Resolver) current(ctx context.Context, req requirement) (*candidate, error) {
	snapshot, err := req.src.Open(ctx, "")
	if err != nil {
		return nil, err
	}
	if req.spec.Path == "" && snapshot.Has(".") {
		req.spec.Path = "."
	}
	found, err := r.locate(ctx, req, snapshot)
	if err != nil {
		return nil, err
	}
	var e lockfile.Entry
	if found.Path != "." {
		e.Path = found.Path
	}
	return r.intern(req, e, found)
}

// intern returns the one candidate for an entry, so that the solver can compare pointers.
func (r *Resolver) intern(req requirement, e lockfile.Entry, found source.Skill) (*candidate, error) {
	if found.Err != nil {
		code := diag.CodeOf(found.Err)
		if code == diag.Failed {
			code = diag.InvalidSkill
		}
		hint := "ask its author to fix it; `skillpm lint` shows how"
		if cause, ok := errors.AsType[*diag.Error](found.Err); ok {
			hint = cmp.Or(cause.Hint, hint)
		}
		return nil, diag.New(code, "no agent could load %s: %w", path.Join(found.Path, skill.FileName), found.Err).WithHint("%s", hint)
	}
	e.Source = req.src.Location()
	pin := lockfile.Pin{Name: req.name, Entry: e}
	r.mu.Lock()
	defer r.mu.Unlock()
	if c := r.candidates[keyOf(pin)]; c == nil || c.locked && (!req.src.Versioned() || !c.isSound()) {
		r.candidates[keyOf(pin)] = &candidate{Pin: pin, src: req.src, upstream: found}
	}
	return r.candidates[keyOf(pin)], nil
}

// isUnchanged reports whether snapshot has the locked skill, and the siblings
// that it requires, just as they are locked.
func (r *Resolver) isUnchanged(ctx context.Context, old *candidate, snapshot source.Snapshot, seen map[string]bool) bool {
	if seen[old.Name] {
		return true
	}
	seen[old.Name] = true
	switch id, _ := snapshot.ContentID(ctx, old.Path); {
	case old.ContentID() != "" && id == source.ID(old.ContentID()):
	case snapshot.ID() == source.Current:
		// A new digest may stand for the same files, packed again.
		var differs error
		r.fetcher.Download(ctx, []lockfile.Pin{old.Pin}, []int{0}, func(_ int, got source.Content) { _, differs = r.fetcher.VerifyBase(old.Pin, got) })
		if differs != nil || ctx.Err() != nil {
			return false
		}
	default:
		// Comparing file by file helps if there is no content ID, or it covers
		// excluded files. A sibling must have the very ID that its parent locked.
		if isSibling := len(seen) > 1; old.Tree != "" && (len(old.Exclude) == 0 || isSibling) {
			return false
		}
		then, err := old.src.Open(ctx, old.revision())
		if err != nil || !then.Same(ctx, old.Path, snapshot, old.Exclude) {
			return false
		}
	}
	for name, required := range old.Requires {
		// After a merge, the lock may have another version of the sibling than old requires.
		isRequired := func(c *candidate) bool { return c.Tree == required.Tree && r.isUnchanged(ctx, c, snapshot, seen) }
		if required.Source == "" && !slices.ContainsFunc(r.locked[name], isRequired) {
			return false
		}
	}
	return true
}

// locate finds req's skill in a snapshot: at its path, where it was, or by name.
func (r *Resolver) locate(ctx context.Context, req requirement, snapshot source.Snapshot) (source.Skill, error) {
	old := r.followable(req)
	likely := []string{req.spec.Path}
	switch {
	case req.kind == sibling:
		likely = []string{path.Join(path.Dir(req.from), req.name)}
	case req.spec.Path == "" && old != nil:
		likely = []string{old.Path, r.knownPath(req.name)}
	case req.spec.Path == "":
		likely = []string{r.knownPath(req.name)}
	}
	for _, dir := range likely {
		if dir != "" && snapshot.Has(dir) {
			return snapshot.Skill(ctx, dir)
		}
	}
	if old == nil && req.spec.Path == "" {
		if found, ok := source.Find(ctx, snapshot, cmp.Or(req.spec.Skill, req.name)); ok {
			return found, nil
		}
	}
	listing, err := snapshot.List(ctx)
	switch {
	case err != nil:
		return source.Skill{}, err
	case old == nil && req.spec.Path != "":
		return source.Skill{}, listing.NotAt(req.spec.Path)
	case old == nil || req.kind == sibling:
		return listing.Pick(cmp.Or(req.spec.Skill, req.name))
	}
	// The skill has moved. Another of its name that was there before, such as a
	// translation, is not it.
	then, unknown := old.src.Open(ctx, old.revision())
	isNew := func(s source.Skill) bool { return unknown != nil || then.ID() == source.Current || !then.Has(s.Path) }
	name := cmp.Or(old.UpstreamName, req.name)
	found, err := listing.Only(name, isNew).Pick(name)
	if err != nil {
		return found, diag.New(diag.SkillNotFound, "%s no longer has it at %s, or under its name at one other path", listing.Where, old.Path)
	}
	return found, nil
}

func (r *Resolver) knownPath(name string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.knownPaths[name]
}

// followable returns the locked skill, if req may follow it to another path. A
// path in the manifest forbids that, except in an update, which rewrites the path.
func (r *Resolver) followable(req requirement) *candidate {
	isUpdate := req.kind == direct && r.Policy[req.name] == Upgrade
	for _, old := range r.locked[req.name] {
		if old.fault.Kind != Misplaced && old.src.Versioned() && old.canMeet(req) && (req.spec.Path+req.spec.Page == "" || isUpdate) {
			return old
		}
	}
	return nil
}
