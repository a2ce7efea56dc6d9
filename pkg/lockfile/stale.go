package lockfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/skillpm/skillpm/pkg/manifest"
)

// A Cause is a kind of staleness.
type Cause string

// The causes. Stale does not read the disk, so it never reports FolderChanged,
// or a PatchChanged that is due to the patch file's content.
const (
	NotLocked        Cause = "not-locked"
	NotWanted        Cause = "not-wanted"
	SourceChanged    Cause = "source-changed"
	RequestChanged   Cause = "request-changed"
	ExcludeChanged   Cause = "exclude-changed"
	PatchChanged     Cause = "patch-changed"
	FolderChanged    Cause = "folder-changed"
	RequirementUnmet Cause = "requirement-unmet"
)

// A Reason is one way in which the lock does not fit the manifest.
type Reason struct {
	Name    string `json:"name"`
	Cause   Cause  `json:"cause"`
	Message string `json:"message"`
}

func (r Reason) String() string { return r.Name + ": " + r.Message }

// Stale lists why l does not fit m. It reads nothing else, so no release
// upstream can make a lock stale.
func (l *Lock) Stale(m *manifest.Manifest) []Reason {
	reasons := l.stalePresets(m)
	if len(m.Inheritance.Missing) > 0 {
		return reasons // it is not known which skills are wanted
	}
	for _, name := range m.Names() {
		if _, ok := l.Skills[name]; !ok {
			reasons = append(reasons, Reason{name, NotLocked, "it is in " + manifest.FileName + " but not in the lock"})
		}
	}
	needed := l.Closure(m.Names()...)
	for _, name := range l.Names() {
		e := l.Skills[name]
		add := func(cause Cause, format string, args ...any) {
			reasons = append(reasons, Reason{name, cause, fmt.Sprintf(format, args...)})
		}
		want, direct := m.Skills[name]
		s := want.Source
		switch {
		case !needed[name]:
			add(NotWanted, "it is in the lock, but nothing in %s needs it", manifest.FileName)
			continue
		case direct && !e.IsAt(s.Location, s.Path):
			add(SourceChanged, "its source is now %s, but %s is locked", manifest.Source{Location: s.Location, Path: s.Path}, manifest.Source{Location: e.Source, Path: e.Path})
		case direct && s.Type != "" && s.Type != e.Type:
			add(SourceChanged, "its source is now a %s, but it was not locked as one", s.Type)
		case direct != (e.Requested != nil):
			add(RequestChanged, "it has been added to or taken out of %s since it was locked", manifest.FileName)
		case direct && *e.Requested != *RequestedBy(s):
			add(RequestChanged, "%s asks for %s, but it was locked for %s", manifest.FileName, RequestedBy(s), e.Requested)
		case direct && !e.Meets(s.Version, s.Ref):
			add(RequestChanged, "the locked version %s does not meet %s", e.Version, e.Requested)
		}
		if !slices.Equal(want.Exclude, e.Exclude) {
			add(ExcludeChanged, `its "exclude" has changed`)
		}
		if e.Patch == nil && want.Patch != "" || e.Patch != nil && e.Patch.File != want.Patch {
			add(PatchChanged, `its "patch" has changed`)
		}
		for _, dep := range slices.Sorted(maps.Keys(e.Requires)) {
			if locked, ok := l.Skills[dep]; !ok || !locked.fulfils(e, e.Requires[dep]) {
				add(RequirementUnmet, "it requires %s, which the lock lacks or has in another version", dep)
			}
		}
	}
	return reasons
}

// Closure returns the named skills, and all that they require in turn.
func (l *Lock) Closure(names ...string) map[string]bool {
	found := map[string]bool{}
	for queue := slices.Clone(names); len(queue) > 0; queue = queue[1:] {
		if name := queue[0]; !found[name] {
			found[name] = true
			queue = slices.AppendSeq(queue, maps.Keys(l.Skills[name].Requires))
		}
	}
	return found
}

// Parents lists, for each name, the skills that require it directly, in order.
func (l *Lock) Parents() map[string][]string {
	parents := map[string][]string{}
	for _, parent := range l.Names() {
		for name := range l.Skills[parent].Requires {
			if name != parent {
				parents[name] = append(parents[name], parent)
			}
		}
	}
	return parents
}

// IsAt reports whether e comes from path in location. An empty path is any.
func (e Entry) IsAt(location manifest.Location, path string) bool {
	if e.IsFolder() && location.IsLocal() && e.Source.Join(e.Path) == location.Join(path) {
		return true
	}
	return e.Source.Same(location) && (path == "" || path == e.Path)
}

// Meets reports whether e satisfies the range version and the ref. Either may
// be empty. It uses only the entry, so it cannot check a branch.
func (e Entry) Meets(version, ref string) bool {
	if id := strings.ToLower(ref); isObjectID(id) {
		return e.Commit == id
	}
	if version == "" {
		return ref == "" || e.Commit != ""
	}
	constraints, err := manifest.ParseRange(version)
	locked, lockedErr := semver.StrictNewVersion(e.Version)
	return err == nil && lockedErr == nil && e.Tag != "" && constraints.Check(locked)
}

func (e Entry) fulfils(parent Entry, r Requirement) bool {
	if r.Source == "" {
		return e.Source.Same(parent.Source) && e.Tree == r.Tree
	}
	return e.IsAt(r.Source, r.Path) && e.Meets(r.Version, r.Ref)
}
