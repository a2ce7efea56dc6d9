package ops

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// selectSkills turns a command's arguments into names, in order and each once.
// An argument is one of:
//
//	pdf             a name, which the caller checks
//	gws-*           a glob for names
//	acme/skills     a source, with any //PATH, @RANGE or #REF that it was added with
//	acme/*          a glob for sources
//	acme/x//py-*    a source, with a glob for its folders
//
// A glob or a source chooses among candidates, and must match at least one.
func (w *Workspace) selectSkills(args, candidates []string) ([]string, error) {
	var names []string
	for _, arg := range args {
		_, isWanted := w.Manifest.Skills[arg]
		_, isLocked := w.lock.Skills[arg]
		if isWanted || isLocked || !isGlob(arg) && !isSource(arg) {
			names = append(names, arg)
			continue
		}
		matches, err := w.matcher(arg)
		if err != nil {
			return nil, err
		}
		found := slices.DeleteFunc(slices.Clone(candidates), func(name string) bool { return !matches(name) })
		if len(found) == 0 {
			err := diag.New(diag.SkillNotFound, "%s matches no skill in %s", arg, manifest.FileName)
			if all := w.lock.Names(); slices.ContainsFunc(all, matches) {
				return nil, err.WithHint("it matches only dependencies, such as %s; name the skills that require them", all[slices.IndexFunc(all, matches)])
			}
			return nil, err.WithHint("see the names and sources with `skillpm list`")
		}
		names = append(names, found...)
	}
	return distinct(names), nil
}

func isGlob(arg string) bool { return strings.ContainsAny(arg, "*?[{") }

// isSource reports whether arg has a character that no name may have.
func isSource(arg string) bool { return strings.ContainsAny(arg, `/\:`) }

// matcher returns a function that reports whether a glob or a source covers the named skill.
func (w *Workspace) matcher(arg string) (func(name string) bool, error) {
	if !isSource(arg) {
		if !doublestar.ValidatePattern(arg) {
			return nil, diag.New(diag.Usage, "%q is not a valid glob", arg).WithHint("a glob may hold *, ?, [a-z] and {one,other}")
		}
		return func(name string) bool { return doublestar.MatchUnvalidated(arg, name) }, nil
	}
	spec, err := w.parseSource(arg)
	if err != nil && !isGlob(arg) {
		return nil, err
	}
	return func(name string) bool {
		src := w.sourceOf(name)
		if matched, _ := doublestar.Match(arg, string(src.Location.Short())); matched && isGlob(arg) {
			return true
		}
		return err == nil && cmp.Or(spec.Skill, name) == name && w.covers(spec, src)
	}, nil
}

// sourceOf returns a skill's source as the manifest has it, with the folder that is locked.
func (w *Workspace) sourceOf(name string) manifest.Source {
	src := w.Manifest.Skills[name].Source
	if e, ok := w.lock.Skills[name]; ok && (src.Location == "" || e.IsAt(src.Location, src.Path)) {
		src.Location, src.Path = e.Source, e.Path
	}
	return src
}

// covers reports whether src lies within spec, and asks for whatever spec asks for.
func (w *Workspace) covers(spec, src manifest.Source) bool {
	if cmp.Or(spec.Version, src.Version) != src.Version || cmp.Or(spec.Ref, src.Ref) != src.Ref {
		return false
	}
	switch {
	case spec.Page != "":
		// A page is a ref and a folder, and only the repository can say where the ref ends.
		return spec.Location.Same(src.Location) && (spec.Page == src.Page || strings.HasSuffix(spec.Page, "/"+src.Path) || strings.HasSuffix(spec.Page, "/"+path.Dir(src.Path)))
	case spec.Location.IsLocal() && src.Location.IsLocal():
		dir, folder := spec.Location.Join(spec.Path).Abs(w.Root), src.Location.Join(src.Path).Abs(w.Root)
		return paths.Contains(dir, folder) || paths.WithinGlob(filepath.ToSlash(dir), filepath.ToSlash(folder))
	case spec.Location.Same(src.Location):
		return paths.WithinGlob(cmp.Or(spec.Path, "."), src.Path)
	}
	return spec.Path == "" && src.Plugin.Marketplace != "" && spec.Location.Same(manifest.Location(src.Plugin.Marketplace))
}
