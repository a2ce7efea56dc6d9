package source

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/text/suggest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Skill is a folder with a SKILL.md, as found in a source.
type Skill struct {
	Path   string          // "." for the root
	Folder string          // the folder's name; the source's, for the root
	Doc    *skill.Document // without its YAML tree
	Err    error           // why no agent could load it
}

// NewSkill parses the SKILL.md of the skill at dir. rootName is the source's name.
func NewSkill(dir, rootName string, file skill.File) Skill {
	s := Skill{Path: dir, Folder: FolderName(dir, rootName)}
	if s.Doc, s.Err = (skill.Files{file}).Document(); s.Err != nil {
		s.Doc = &skill.Document{}
	} else if strings.TrimSpace(s.Doc.Description) == "" {
		s.Err = errors.New("SKILL.md has no description")
	}
	s.Doc.YAML.Root = nil // the tree is large, and a listing may hold thousands
	return s
}

// FolderName returns the name of the folder at dir in a source.
func FolderName(dir, rootName string) string {
	if dir == "." || dir == "" {
		return rootName
	}
	return path.Base(dir)
}

// Name returns the name that the skill installs under: its frontmatter's, or
// else its folder's. It is "" if neither is a valid name.
func (s Skill) Name() string {
	switch {
	case skill.CheckName(s.Doc.Name) == nil && skill.CheckFolderName(s.Doc.Name) == nil:
		return s.Doc.Name
	case skill.CheckFolderName(s.Folder) == nil:
		return s.Folder
	}
	return ""
}

// Label returns a name by which the skill can be picked.
func (s Skill) Label() string { return cmp.Or(s.Name(), s.Folder) }

// IsNamed reports whether name is the skill's, in its frontmatter or as its folder.
func (s Skill) IsNamed(name string) bool {
	return strings.EqualFold(s.Doc.Name, name) || strings.EqualFold(s.Folder, name)
}

// compareRank orders skills of one name: those outside hidden folders first,
// then shallower ones.
func compareRank(a, b Skill) int {
	rank := func(s Skill) int {
		if s.Path == "." {
			return 0
		}
		depth := 1 + strings.Count(s.Path, "/")
		if strings.Contains("/"+s.Path, "/.") {
			return depth + MaxDepth + 1
		}
		return depth
	}
	return cmp.Compare(rank(a), rank(b))
}

// A Listing is the result of searching a source.
type Listing struct {
	Where      string // the source and version, for messages
	Skills     []Skill
	NearMisses []NearMiss
}

// A NearMiss is something that looks like a skill but is not one.
type NearMiss struct {
	Path   string
	Reason string
}

func (m NearMiss) String() string { return m.Path + " " + m.Reason }

// Reasons for a NearMiss.
const (
	WrongCase = "is not a skill: agents read only the name SKILL.md, in that letter case"
	IsAlias   = "is a symlink, not a skill: add the folder that holds its target"
)

// Under narrows l to dir and what lies below it.
func (l Listing) Under(dir string) Listing {
	if dir == "" || dir == "." {
		return l
	}
	return Listing{
		Where:      dir + " of " + l.Where,
		Skills:     slices.DeleteFunc(slices.Clone(l.Skills), func(s Skill) bool { return !paths.Within(dir, s.Path) }),
		NearMisses: slices.DeleteFunc(slices.Clone(l.NearMisses), func(m NearMiss) bool { return !paths.Within(dir, m.Path) && !paths.Within(m.Path, dir) }),
	}
}

// Pick finds a skill by the name it installs under or, failing that, by its
// frontmatter's or its folder's.
func (l Listing) Pick(name string) (Skill, error) {
	for _, matches := range []func(Skill) bool{
		// The first two tests are quick, and spare most calls of Name.
		func(s Skill) bool { return (s.Doc.Name == name || s.Folder == name) && s.Name() == name },
		func(s Skill) bool { return strings.EqualFold(s.Doc.Name, name) || strings.EqualFold(s.Folder, name) },
	} {
		var found []Skill
		for _, s := range l.Skills {
			if matches(s) {
				found = append(found, s)
			}
		}
		if len(found) > 0 {
			return l.best(name, found)
		}
	}
	return Skill{}, l.NotFound(name)
}

func (l Listing) best(name string, found []Skill) (Skill, error) {
	first := slices.MinFunc(found, compareRank)
	var tied []string
	for _, s := range found {
		if compareRank(s, first) == 0 {
			tied = append(tied, s.Path)
		}
	}
	if len(tied) > 1 {
		return Skill{}, diag.New(diag.ChoiceNeeded, "%s has %d skills named %s", l.Where, len(tied), name).WithDetails(tied...).
			WithHint("choose one by its path: SOURCE//%s", tied[0])
	}
	return first, nil
}

// Distinct returns one skill for each name, sorted. A name that several skills
// share with equal rank gets an error in ties instead.
func (l Listing) Distinct() (skills []Skill, ties map[string]error) {
	byName := map[string][]Skill{}
	for _, s := range l.Skills {
		key := skill.Fold(s.Label())
		byName[key] = append(byName[key], s)
	}
	ties = map[string]error{}
	for _, namesakes := range byName {
		if s, err := l.best(namesakes[0].Label(), namesakes); err != nil {
			ties[namesakes[0].Label()] = err
		} else {
			skills = append(skills, s)
		}
	}
	slices.SortFunc(skills, func(a, b Skill) int { return strings.Compare(a.Label(), b.Label()) })
	return skills, ties
}

// NotFound returns the error for a skill that l lacks. An empty name means
// that l has no skills at all.
func (l Listing) NotFound(name string) *diag.Error {
	err := diag.New(diag.SkillNotFound, "%s has no skill named %s", l.Where, name)
	if name == "" {
		err = diag.New(diag.SkillNotFound, "%s has no skills", l.Where)
	}
	const most = 10
	for _, m := range l.NearMisses {
		if len(err.Details) < most && (len(l.Skills) == 0 || strings.Contains(m.Path, name)) {
			err.Details = append(err.Details, m.String())
		}
	}
	var names []string
	for _, s := range l.Skills {
		names = append(names, s.Label())
	}
	slices.Sort(names)
	if names = suggest.Nearest(name, slices.Compact(names)); len(names) == 0 {
		return err.WithHint("a skill is a folder with a file named SKILL.md; check the source, its path and its ref")
	}
	if near, ok := suggest.Closest(name, names); ok {
		return err.WithHint("did you mean %s?", near)
	}
	return err.WithDetails("it has: " + diag.Abridge(names, most)).WithHint("see them all with `skillpm add SOURCE --list`")
}

// NotAt returns the error for a path that holds no skill.
func (l Listing) NotAt(dir string) *diag.Error {
	err := diag.New(diag.SkillNotFound, "%s has no skill at the path %s", l.Where, dir)
	for _, m := range l.Under(dir).NearMisses {
		err.Details = append(err.Details, m.String())
	}
	if s, pickErr := l.Pick(path.Base(dir)); pickErr == nil {
		return err.WithHint("%s is at the path %s", s.Label(), s.Path)
	}
	var others []string
	for _, s := range l.Skills {
		others = append(others, s.Path)
	}
	if near, ok := suggest.Closest(dir, others); ok {
		return err.WithHint("did you mean %s?", near)
	}
	return err.WithHint("see what it has with `skillpm add SOURCE --list`")
}
