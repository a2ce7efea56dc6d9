package source

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/plugin"
	"github.com/skillpm/skillpm/internal/sets"
	"github.com/skillpm/skillpm/internal/text/suggest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Skill is a folder with a SKILL.md, as found in a source.
type Skill struct {
	Path   string          // "." for the root
	Folder string          // the folder's name; the source's, for the root
	Doc    *skill.Document // without its YAML tree
	Err    error           // why no agent could load it

	Internal bool // its frontmatter has metadata.internal: true
	Listed   bool // the publisher's index names it, so its path says nothing against it
	// ContentID is the same for skills of one name that have the same files. It
	// may be empty. See [Listing.IdentifyCopies].
	ContentID ID
}

// NewSkill parses the SKILL.md of the skill at dir. rootName is the source's name.
func NewSkill(dir, rootName string, file skill.File) Skill {
	s := Skill{Path: dir, Folder: FolderName(dir, rootName)}
	if s.Doc, s.Err = (skill.Files{file}).Document(); s.Err != nil {
		s.Doc = &skill.Document{}
	} else if strings.TrimSpace(s.Doc.Description) == "" {
		s.Err = errors.New("SKILL.md has no description")
	}
	if n := s.Doc.YAML.Lookup("metadata", "internal"); n != nil {
		s.Internal = strings.EqualFold(n.Value, "true")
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

// A Listing is the result of searching a source.
type Listing struct {
	Where      string // the source and version, for messages
	Skills     []Skill
	NearMisses []NearMiss
	Catalog    plugin.Catalog // what the publisher's manifests declare

	dir string // the folder that Under narrowed it to

	// A [ListingMemo] sets these, so that choosing each of many skills reads them only once.
	byName  map[string][]Skill // by the folded name of the frontmatter, and of the folder
	chooser func() chooser
}

// A ListingMemo keeps the listing of a snapshot that cannot change. It is safe
// for concurrent use.
type ListingMemo struct {
	mu      sync.Mutex
	listing Listing
}

// Get calls list until that has succeeded once. To choose among fewer skills of
// the result, use [Listing.Only] instead of changing its Skills.
func (m *ListingMemo) Get(list func() (Listing, error)) (Listing, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.listing.byName != nil {
		return m.listing, nil
	}
	l, err := list()
	if err != nil {
		return l, err
	}
	l.chooser, l.byName = sync.OnceValue(l.newChooser), map[string][]Skill{}
	for _, s := range l.Skills {
		for _, name := range slices.Compact([]string{skill.Fold(s.Doc.Name), skill.Fold(s.Folder)}) {
			l.byName[name] = append(l.byName[name], s)
		}
	}
	m.listing = l
	return l, nil
}

// Only narrows l to the skills of one name that keep accepts.
func (l Listing) Only(name string, keep func(Skill) bool) Listing {
	l.Skills, l.byName = filter(l.mayBeNamed(name), func(s Skill) bool { return s.IsNamed(name) && keep(s) }), nil
	return l
}

// mayBeNamed returns at least the skills of that name.
func (l Listing) mayBeNamed(name string) []Skill {
	if l.byName == nil {
		return l.Skills
	}
	return l.byName[skill.Fold(name)]
}

// A NearMiss is something that looks like a skill but is not one.
type NearMiss struct {
	Path   string
	Reason string
	// Unlikely says that nothing but a failed search suggests a skill there.
	Unlikely bool
}

func (m NearMiss) String() string { return m.Path + " " + m.Reason }

// Reasons for a NearMiss.
const (
	WrongCase = "is not a skill: agents read only the name SKILL.md, in that letter case"
	IsAlias   = "is a symlink, not a skill: add the folder that holds its target"
)

// Under narrows l to dir, which may be a glob, and what lies below it.
func (l Listing) Under(dir string) Listing {
	if dir == "" || dir == "." {
		return l
	}
	return Listing{
		Where:      dir + " of " + l.Where,
		Skills:     slices.DeleteFunc(slices.Clone(l.Skills), func(s Skill) bool { return !paths.WithinGlob(dir, s.Path) }),
		NearMisses: slices.DeleteFunc(slices.Clone(l.NearMisses), func(m NearMiss) bool { return !paths.WithinGlob(dir, m.Path) && !paths.Within(m.Path, dir) }),
		Catalog:    l.Catalog,
		dir:        dir,
	}
}

// Of narrows l to the skills of a plugin whose files are in l's source.
func (l Listing) Of(p plugin.Plugin) Listing {
	isOfPlugin := sets.Of(p.Skills)
	return Listing{
		Where:   "the plugin " + p.Name,
		Skills:  filter(l.Skills, func(s Skill) bool { return isOfPlugin[s.Path] }),
		Catalog: l.Catalog.Only(p),
	}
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
