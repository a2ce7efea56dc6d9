package source

import (
	"path"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Choice is the copy to install, among the skills that share a name.
type Choice struct {
	Skill
	Copies []Skill // every skill of that name, including the chosen one
}

// PassedOver lists the paths of the copies that differ from the chosen one.
func (c Choice) PassedOver() []string {
	var others []string
	for _, s := range c.Copies {
		if !s.isCopyOf(c.Skill) {
			others = append(others, s.Path)
		}
	}
	return others
}

// isCopyOf reports whether two skills are known to have the same files.
func (s Skill) isCopyOf(other Skill) bool {
	return s.Path == other.Path || s.ContentID != "" && s.ContentID == other.ContentID
}

// Pick is [Listing.Choose] for no agent in particular.
func (l Listing) Pick(name string) (Skill, error) {
	c, err := l.Choose(name, "")
	return c.Skill, err
}

// Choose finds a skill by the name it installs under or, failing that, by its
// frontmatter's or its folder's. If several have that name, it takes the best
// copy for the agent, which may be empty. If equally good copies differ, it
// returns an error, and a Choice with only the Copies.
func (l Listing) Choose(name string, agent manifest.Agent) (Choice, error) {
	copies := l.named(name)
	switch len(copies) {
	case 0:
		return Choice{}, l.NotFound(name)
	case 1: // the usual case, which needs no look at the other skills
		return Choice{copies[0], copies}, nil
	}
	return l.newChooser().choose(name, copies, agent)
}

func (l Listing) named(name string) []Skill {
	copies := filter(l.mayBeNamed(name), func(s Skill) bool { return s.IsNamed(name) })
	if exact := filter(copies, func(s Skill) bool { return s.Name() == name }); len(exact) > 0 {
		return exact
	}
	return copies
}

// An Offer is the outcome of choosing among the skills of one name.
type Offer struct {
	Choice
	Name     string
	Err      error    // as from [Listing.Choose]
	Withheld Withheld // set if the publisher offers none of the copies
}

// Offers chooses a copy for each name in l. The result is sorted by name.
func (l Listing) Offers(agent manifest.Agent) []Offer {
	c := l.newChooser()
	var offers []Offer
	for _, copies := range groupByName(l.Skills) {
		o := Offer{Name: copies[0].Label()}
		o.Choice, o.Err = c.choose(o.Name, copies, agent)
		if !slices.ContainsFunc(copies, func(s Skill) bool { return c.withheld[s.Path] == "" }) {
			o.Withheld = c.withheld[copies[0].Path]
		}
		offers = append(offers, o)
	}
	slices.SortFunc(offers, func(a, b Offer) int { return strings.Compare(a.Name, b.Name) })
	return offers
}

func groupByName(skills []Skill) map[string][]Skill {
	byName := map[string][]Skill{}
	for _, s := range skills {
		key := skill.Fold(s.Label())
		byName[key] = append(byName[key], s)
	}
	return byName
}

// IdentifyCopies sets the ContentID of each skill that shares its name. It is
// for a source that has to read a skill's files to know that ID.
func (l Listing) IdentifyCopies(contentID func(Skill) ID) {
	byName := groupByName(l.Skills)
	for i, s := range l.Skills {
		if len(byName[skill.Fold(s.Label())]) > 1 {
			l.Skills[i].ContentID = contentID(s)
		}
	}
}

// A chooser holds what the choice needs to know of a whole listing.
type chooser struct {
	where    string
	declared map[string][]manifest.Agent
	withheld map[string]Withheld
}

func (l Listing) newChooser() chooser {
	if l.chooser != nil {
		return l.chooser()
	}
	return chooser{l.Where, l.declared(), l.Withheld()}
}

func (c chooser) choose(name string, copies []Skill, agent manifest.Agent) (Choice, error) {
	best := c.best(copies, agent)
	if !areIdentical(best) {
		var tied []string
		for _, s := range best {
			tied = append(tied, s.Path)
		}
		return Choice{Copies: copies}, diag.New(diag.ChoiceNeeded, "%s has %d skills named %s", c.where, len(tied), name).WithDetails(tied...).
			WithHint("choose one by its path: SOURCE//%s", tied[0])
	}
	// An agent's build that is only a mirror may fall behind, so take the original.
	if general := c.best(copies, ""); areIdentical(general) && general[0].isCopyOf(best[0]) {
		best = general
	}
	return Choice{best[0], copies}, nil
}

func areIdentical(skills []Skill) bool {
	return !slices.ContainsFunc(skills, func(s Skill) bool { return !s.isCopyOf(skills[0]) })
}

// best narrows the copies by each preference in turn. A preference that none
// of them meets is passed over.
func (c chooser) best(copies []Skill, agent manifest.Agent) []Skill {
	prefer := func(test func(Skill) bool) {
		if len(copies) == 1 {
			return
		}
		if kept := filter(copies, test); len(kept) > 0 {
			copies = kept
		}
	}
	prefer(func(s Skill) bool { return c.withheld[s.Path] == "" || c.withheld[s.Path] == Development })

	var target manifest.Target // no folder is the build of an empty agent
	if agent != "" {
		target, _ = agent.Target()
	}
	isBuild := func(s Skill) bool { return isBuildFor(target, s) }
	if !slices.ContainsFunc(copies, isBuild) && !slices.ContainsFunc(copies, isConventional) {
		isBuild = func(s Skill) bool { return target.Folder == sharedFolder && paths.Within(sharedFolder, s.Path) }
	}
	isDeclaredTo := func(a manifest.Agent) func(Skill) bool {
		return func(s Skill) bool { return slices.Contains(c.declared[s.Path], a) }
	}
	// Another agent's manifest says which copy is for that agent, so it does not
	// count against this agent's own build.
	if !slices.ContainsFunc(copies, isDeclaredTo(target.Agent)) && !slices.ContainsFunc(copies, isDeclaredTo("")) {
		prefer(isBuild)
	}
	// A copy in the skills folder of another copy only adapts that one to some agent.
	isCopy := map[string]bool{}
	for _, s := range copies {
		isCopy[s.Path] = true
	}
	prefer(func(s Skill) bool {
		outer, isInner := strings.CutSuffix(path.Dir(s.Path), "/skills")
		return !isInner || !isCopy[outer] || isDeclaredTo(target.Agent)(s)
	})
	prefer(func(s Skill) bool { return len(c.declared[s.Path]) > 0 })
	if target.Agent != "" {
		prefer(isDeclaredTo(target.Agent))
	}
	prefer(isBuild)
	prefer(isConventional)
	prefer(func(s Skill) bool { return !isHidden(s) })
	targets := manifest.Targets()
	prefer(func(s Skill) bool {
		return !slices.ContainsFunc(targets, func(t manifest.Target) bool { return isBuildFor(t, s) })
	})
	return nearest(copies)
}

// sharedFolder is where most agents look for skills.
const sharedFolder = ".agents/skills"

// isBuildFor reports whether s is in a folder that only this agent reads, or in
// one that is named after the agent, such as dist/codex or .codex.
func isBuildFor(t manifest.Target, s Skill) bool {
	if t.Agent == "" || t.Agent == manifest.SharedAgent || t.Agent.IsFolder() {
		return false
	}
	short := string(t.Agent)
	for _, suffix := range []string{"-cli", "-code", "-agent"} {
		short = strings.TrimSuffix(short, suffix)
	}
	folders := []string{t.Own, t.Folder}
	for _, name := range append([]manifest.Agent{t.Agent, manifest.Agent(short)}, t.Aliases...) {
		folders = append(folders, string(name), "."+string(name))
	}
	dir := "/" + path.Dir(s.Path) + "/"
	return slices.ContainsFunc(folders, func(folder string) bool {
		return folder != "" && folder != sharedFolder && folder != "skills" && strings.Contains(dir, "/"+folder+"/")
	})
}

func isConventional(s Skill) bool { return strings.HasPrefix(s.Path, "skills/") }

func isHidden(s Skill) bool { return s.Path != "." && strings.Contains("/"+s.Path, "/.") }

// nearest returns the skills that are nearest to the root. Any skill outside
// hidden folders is nearer than those inside.
func nearest(skills []Skill) []Skill {
	distance := func(s Skill) int {
		switch depth := 1 + strings.Count(s.Path, "/"); {
		case s.Path == ".":
			return 0
		case isHidden(s):
			return depth + MaxDepth + 1
		default:
			return depth
		}
	}
	least := distance(slices.MinFunc(skills, func(a, b Skill) int { return distance(a) - distance(b) }))
	return filter(skills, func(s Skill) bool { return distance(s) == least })
}

// IsNearest reports whether the skill at dir is nearer to the root than every
// other of that name. The first release chose by this rule alone, and its locks
// must stay valid.
func (l Listing) IsNearest(name, dir string) bool {
	copies := l.named(name)
	if len(copies) > 0 {
		copies = nearest(copies)
	}
	return len(copies) == 1 && copies[0].Path == dir
}

func filter(skills []Skill, keep func(Skill) bool) []Skill {
	var kept []Skill
	for _, s := range skills {
		if keep(s) {
			kept = append(kept, s)
		}
	}
	return kept
}
