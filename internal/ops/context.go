package ops

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/project"
	"github.com/skillpm/skillpm/pkg/catalog"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// This file finds the resident skills that an agent would not tell its model about.

// A listingLimit is how much an agent says of skills before it drops or cuts
// descriptions. docs/context.md has the measurements.
type listingLimit struct {
	agent manifest.Agent
	title string
	room  int                       // beside the agent's built-in skills, with its default model
	size  func(e catalog.Entry) int // of a skill's entry in the agent's list
}

var listingLimits = []listingLimit{
	{"claude", "Claude Code", 23_500, func(e catalog.Entry) int { return utf8.RuneCountInString(e.Name+e.Description+e.WhenToUse) + 5 }},
	{"codex", "Codex", 20_000, func(e catalog.Entry) int { return 2*len(e.Name) + len(e.Description) + 26 }},
	{"copilot", "Copilot CLI", 15_000, func(e catalog.Entry) int { return utf8.RuneCountInString(e.Name+e.Description) + 90 }},
}

// listedFor returns those of entries that are resident in an agent's folder.
func (w *Workspace) listedFor(agent manifest.Agent, m *manifest.Manifest, all map[string]audience, entries []catalog.Entry) []catalog.Entry {
	if !slices.Contains(w.Readers(m.AllAgents()), agent) {
		return nil
	}
	reads := w.FoldersReadBy(agent)
	isRead := func(folder string) bool { return slices.Contains(reads, folder) }
	byDefault := slices.ContainsFunc(w.agentFolders(m.Agents), isRead)
	return slices.DeleteFunc(slices.Clone(entries), func(e catalog.Entry) bool {
		a := all[e.Name]
		isLinked := a.agents == nil && byDefault || slices.ContainsFunc(w.agentFolders(a.agents), isRead)
		return a.reach != resident || !isLinked
	})
}

// contextWarnings names the skills that an agent would drop, cut, hide or be unable to reach.
func (w *Workspace) contextWarnings(m *manifest.Manifest, all map[string]audience, entries []catalog.Entry) (warnings []error) {
	listed := map[manifest.Agent][]catalog.Entry{}
	for _, limit := range listingLimits {
		listed[limit.agent] = w.listedFor(limit.agent, m, all, entries)
		if err := w.checkListing(limit, m, listed[limit.agent], entries); err != nil {
			warnings = append(warnings, err)
		}
	}
	var stranded []string
	for _, e := range entries {
		if e.DisableModelInvocation && all[e.Name].reach == onDemand {
			stranded = append(stranded, e.Name)
		}
	}
	if len(stranded) > 0 {
		warning := diag.New(diag.Conflict, "no agent can reach %s: a skill that only you may invoke needs its slash command, and an on-demand skill has none", diag.Abridge(stranded, 5))
		warning.Skills = stranded
		warnings = append(warnings, warning.WithHint("run `skillpm enable --always NAME`"))
	}
	return append(warnings, w.shadowWarnings(listed["claude"])...)
}

// personalSkills returns the skills in an agent's personal folders, except those
// that have the name of one in known.
func personalSkills(agent manifest.Agent, known []catalog.Entry) []catalog.Entry {
	var folders []catalog.Folder
	for _, dir := range project.PersonalFolders(agent) {
		folders = append(folders, catalog.Folder{Dir: dir})
	}
	var opts catalog.Options
	for _, e := range known {
		opts.Disabled = append(opts.Disabled, e.Name)
	}
	c, err := catalog.OpenAll(folders, opts)
	if err != nil {
		return nil // the agent cannot list the folder either
	}
	return c.Entries()
}

// checkListing returns a warning if entries and the user's personal skills are
// together over the agent's limit. installed holds every enabled skill of the workspace.
func (w *Workspace) checkListing(limit listingLimit, m *manifest.Manifest, entries, installed []catalog.Entry) error {
	if len(entries) == 0 {
		return nil
	}
	known := entries
	if w.Personal {
		known = installed // a link that is about to go is still there
	}
	var total, count, own, personal int
	others := personalSkills(limit.agent, known)
	for _, e := range others {
		personal += limit.size(e)
	}
	bySource := map[manifest.Location]int{}
	for _, e := range entries {
		if e.DisableModelInvocation {
			continue
		}
		size := limit.size(e)
		total, count = total+size, count+1
		if want, ok := m.Skills[e.Name]; ok && !want.Source.Location.IsLocal() {
			bySource[want.Source.Location.Short()] += size
		} else if !ok && w.isOwn(e.Name) {
			own += size
		}
	}
	if total += personal; total <= limit.room {
		return nil
	}
	skills := fmt.Sprintf("%d resident skills", count+len(others))
	if len(others) > 0 && !w.Personal {
		skills += fmt.Sprintf(", %d of them personal,", len(others))
	}
	warning := diag.New(diag.DroppedDescriptions, "%s would drop or cut descriptions: %s take %d characters, and it has room for about %d", limit.title, skills, total, limit.room)
	const guideSize = 700
	if personal > own && personal+own+guideSize > limit.room {
		return warning.WithHint("run `skillpm -g enable --on-demand '*'`, and move away any that skillpm does not manage in %s", strings.Join(project.PersonalFolders(limit.agent), " and "))
	}
	if personal+own+guideSize > limit.room {
		return warning.WithHint("shorten the descriptions of your own skills, or move some out of %s and run `skillpm add --on-demand FOLDER`", w.FS.Show(m.Dir))
	}
	// Suggest the smallest source that is enough, or else every skill.
	selector := "*"
	for _, source := range slices.SortedFunc(maps.Keys(bySource), func(a, b manifest.Location) int { return cmp.Or(bySource[b]-bySource[a], cmp.Compare(a, b)) }) {
		if total-bySource[source]+guideSize <= limit.room {
			selector = string(source)
		}
	}
	return warning.WithHint("run `skillpm enable --on-demand %s`, then `skillpm enable NAME` for the skills that you use most", diag.Quote(selector))
}

// shadowWarnings names the project's skills that Claude Code would replace with
// personal ones. Codex lists both, and Gemini CLI and OpenCode take the project's.
// For personal skills, the project is the one that the user is in.
func (w *Workspace) shadowWarnings(entries []catalog.Entry) (warnings []error) {
	claude, _ := manifest.Agent("claude").Target()
	home, projectRoot := project.AgentHome(claude.Agent), w.Root
	if len(entries) == 0 || home == "" {
		return nil
	}
	personalDir := filepath.Join(home, "skills")
	if w.Personal {
		p, err := project.Find(w.dir)
		if err != nil {
			return nil // without a project, nothing is hidden
		}
		_ = p.FS.Close()
		projectRoot = p.Root
	}
	for _, e := range entries {
		personal := filepath.Join(personalDir, e.Name, skill.FileName)
		local := filepath.Join(projectRoot, claude.Folder, e.Name, skill.FileName)
		// This workspace's own link may not be there yet.
		other := personal
		if w.Personal {
			other = local
		}
		if _, err := os.Stat(other); err != nil || isSameFile(personal, local) || isSameFile(personalDir, filepath.Join(projectRoot, claude.Folder)) {
			continue
		}
		warning := diag.New(diag.Shadowed, "your personal skill %s hides the project's skill of that name in Claude Code", e.Name).For(e.Name)
		if w.Personal || isPersonalEntry(e.Name) {
			warning.WithHint("to use the project's, run `skillpm -g disable %s`", diag.Quote(e.Name))
		} else {
			warning.WithHint("to use the project's, move %s away", filepath.Dir(personal))
		}
		warnings = append(warnings, warning)
	}
	return warnings
}

// isPersonalEntry reports whether the personal manifest has an entry of that name.
func isPersonalEntry(name string) bool {
	p, err := project.FindPersonal()
	if err != nil {
		return false
	}
	defer func() { _ = p.FS.Close() }() // ReadManifest may replace FS
	return p.ReadManifest() == nil && p.Manifest.Skills[name].Source.Location != ""
}

// noteBareNames says so if the manifest names Codex, which by default sends no
// description at all, however few skills there are.
func (w *Workspace) noteBareNames() {
	if !slices.Contains(w.Manifest.AllAgents(), "codex") {
		return
	}
	config, _ := os.ReadFile(filepath.Join(project.AgentHome("codex"), "config.toml")) // a missing file leaves the default
	if !regexp.MustCompile(`(?m)^[^#\n]*omit_skill_descriptions\s*=\s*false`).Match(config) {
		w.ui.Notef("Codex 0.177 tells its model only the names of skills; `codex features disable omit_skill_descriptions` adds the descriptions.")
	}
}
