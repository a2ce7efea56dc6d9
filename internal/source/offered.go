package source

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/plugin"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// Withheld says why a skill does not count as offered to users. Such a skill is
// installed only if the user names it.
type Withheld string

// The reasons.
const (
	Internal    Withheld = "internal" // its frontmatter says so
	Test        Withheld = "test"
	Example     Withheld = "example"
	Template    Withheld = "template"
	Dependency  Withheld = "dependency"
	Deprecated  Withheld = "deprecated"
	Nested      Withheld = "nested"      // it is a part of another skill
	Development Withheld = "development" // it is for work on the source itself
)

var withheldFolders = map[string]Withheld{
	"test": Test, "tests": Test, "testdata": Test, "fixture": Test, "fixtures": Test, "test-fixtures": Test,
	"example": Example, "examples": Example, "sample": Example, "samples": Example,
	"template": Template, "templates": Template,
	"node_modules": Dependency, "deprecated": Deprecated,
}

// withheldByFolder looks at the name of each folder in dir. Names such as
// __tests__ and _template count too.
func withheldByFolder(dir string) Withheld {
	for name := range strings.SplitSeq(dir, "/") {
		if why := withheldFolders[strings.Trim(strings.ToLower(name), "_.")]; why != "" {
			return why
		}
	}
	return ""
}

// Plugins lists the source's plugins, apart from those in its tests and examples.
func (l Listing) Plugins() []plugin.Plugin {
	return slices.DeleteFunc(slices.Clone(l.Catalog.Plugins), func(p plugin.Plugin) bool {
		return p.Marketplace == "" && withheldByFolder(p.Dir) != ""
	})
}

// declared maps the path of each skill of a plugin to the agents whose manifests name it.
func (l Listing) declared() map[string][]manifest.Agent {
	declared := map[string][]manifest.Agent{}
	for _, p := range l.Plugins() {
		for _, dir := range p.Skills {
			declared[dir] = append(declared[dir], p.Agent)
		}
	}
	return declared
}

// Withheld returns the skills that are not offered to users, by path.
//
// Only its frontmatter can withhold a skill that a plugin declares. The other
// reasons are guesses from paths, so they apply only if some skill remains.
func (l Listing) Withheld() map[string]Withheld {
	declared, isSkill := l.declared(), map[string]bool{}
	for _, s := range l.Skills {
		isSkill[s.Path] = true
	}
	withheld := map[string]Withheld{}
	withhold := func(reason func(Skill) Withheld) {
		found := map[string]Withheld{}
		for _, s := range l.Skills {
			if why := reason(s); why != "" && withheld[s.Path] == "" && declared[s.Path] == nil && !s.Listed {
				found[s.Path] = why
			}
		}
		if len(withheld)+len(found) < len(l.Skills) {
			maps.Copy(withheld, found)
		}
	}
	for _, s := range l.Skills {
		if s.Internal {
			withheld[s.Path] = Internal
		}
	}
	withhold(func(s Skill) Withheld { return l.WithheldByPath(s.Path) })
	withhold(func(s Skill) Withheld {
		// A skill at the root, or one with a skills folder, is often the index of a collection.
		for dir := path.Dir(s.Path); l.relative(dir) != "." && dir != "."; dir = path.Dir(dir) {
			if isSkill[dir] && !strings.HasPrefix(s.Path, dir+"/skills/") {
				return Nested
			}
		}
		return ""
	})
	withhold(func(s Skill) Withheld {
		if _, inHidden, ok := strings.Cut("/"+l.relative(s.Path), "/."); ok && strings.Contains(inHidden, "/skills/") {
			return Development
		}
		return ""
	})
	return withheld
}

// WithheldByPath returns the reason to withhold a skill that its path gives, or "".
// For example, tests/pdf is a [Test].
func (l Listing) WithheldByPath(skillDir string) Withheld {
	dir := l.relative(skillDir)
	// A real skill may be called skills/test or skills/templates.
	if strings.Contains("/"+skillDir, "/skills/") && !strings.HasPrefix(path.Base(skillDir), "_") {
		dir = path.Dir(dir)
	}
	return withheldByFolder(dir)
}

// relative returns dir as seen from the folder that l is narrowed to. The user
// chose that folder, so its name is no reason to withhold a skill.
func (l Listing) relative(dir string) string {
	if dir == l.dir {
		return "."
	}
	return strings.TrimPrefix(dir, l.dir+"/")
}
