package ops

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/project"
	"github.com/skillpm/skillpm/internal/usage"
	"github.com/skillpm/skillpm/internal/worktree"
	"github.com/skillpm/skillpm/pkg/catalog"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A UseState says whether agents use a skill.
type UseState string

// The states of use. A skill is unused only if a model was offered it, no log
// shows a load, and nothing could have hidden one.
const (
	Used       UseState = "used"
	Unused     UseState = "unused"
	UseUnknown UseState = "unknown"
)

// The reasons for UseUnknown that do not come from a log.
const (
	NotOffered  usage.Doubt = "not-offered"  // no request listed the skill
	OtherAgents usage.Doubt = "other-agents" // it also goes to an agent whose logs cannot be read
)

// A SkillUse is one skill in the result of Usage.
type SkillUse struct {
	Name string `json:"name"`
	usage.Use
	State  UseState      `json:"state"`
	Reason usage.Doubt   `json:"reason,omitempty"` // why the state is unknown
	Load   manifest.Load `json:"load"`
}

// A UsageReport is the result of Usage.
type UsageReport struct {
	*usage.Report
	Skills []SkillUse
	Homes  []string         // in which logs were looked for
	Others []manifest.Agent // that get skills, and whose logs cannot be read

	// Movable lists the unused skills that `enable --on-demand` can move. Perhaps
	// lists those that no log shows in use, but that Others may load.
	Movable, Perhaps []string
}

// Usage reports how often the agents' logs show each enabled skill being loaded
// since a time. For personal skills every session counts, and otherwise those in
// the project's folder, in any of its repository's work trees.
func Usage(ctx context.Context, w *Workspace, since time.Time) (*UsageReport, error) {
	lock, err := w.Lock(ctx)
	if err != nil {
		return nil, err
	}
	all := audiences(w.Manifest, lock)
	q := usage.Query{ClaudeHome: project.AgentHome(usage.Claude), CodexHome: project.AgentHome(usage.Codex), Since: since}
	if q.Skills, err = w.skillsToCount(ctx, all); err != nil {
		return nil, err
	}
	if !w.Personal {
		dirs, err := worktree.Open(w.Root).Counterparts(ctx)
		if err != nil {
			return nil, err
		}
		for _, dir := range append(dirs, w.Root) {
			q.Roots = append(q.Roots, paths.Real(dir))
		}
		q.Roots = distinct(q.Roots)
	}
	logs, err := usage.Read(ctx, q)
	if err != nil {
		return nil, err
	}

	r := &UsageReport{Report: logs, Homes: []string{q.ClaudeHome, q.CodexHome}}
	others := map[string][]manifest.Agent{} // by audience, of which there are few
	for _, sk := range q.Skills {
		agents := all[sk.Name].agents
		if agents == nil {
			agents = w.Manifest.Agents
		}
		key := fmt.Sprint(agents)
		if _, ok := others[key]; !ok {
			others[key] = slices.DeleteFunc(w.Readers(agents), func(a manifest.Agent) bool { return a == usage.Claude || a == usage.Codex })
			r.Others = manifest.MergeAgents(r.Others, others[key])
		}
		r.Skills = append(r.Skills, judgeUse(sk.Name, logs.Uses[sk.Name], all[sk.Name].reach, others[key]))
	}
	r.Movable = w.movable(r.Skills, lock, func(s SkillUse) bool { return s.State == Unused })
	r.Perhaps = w.movable(r.Skills, lock, func(s SkillUse) bool { return s.Reason == OtherAgents })
	return r, nil
}

func (w *Workspace) skillsToCount(ctx context.Context, all map[string]audience) ([]usage.Skill, error) {
	opened, err := catalog.Open(w.SkillsDir(), catalog.Options{Disabled: w.Disabled(), ForUser: true})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	found := opened.Skills()
	skills := make([]usage.Skill, len(found))
	err = parallel.Each(ctx, parallel.Indexes(len(found)), func(i int) error {
		s := found[i]
		skills[i] = usage.Skill{Name: s.Name, Alias: s.Document.Name}
		if all[s.Name].reach == resident && !s.DisableModelInvocation {
			skills[i].Tokens = s.Document.Tokens().Metadata
		}
		// A copy may keep the time of its file, but not that of its folder too.
		for _, name := range []string{".", skill.FileName} {
			info, err := os.Lstat(filepath.Join(w.SkillsDir(), s.Name, name))
			if err != nil {
				return err
			}
			if info.ModTime().After(skills[i].Installed) {
				skills[i].Installed = info.ModTime()
			}
		}
		return nil
	})
	return skills, err
}

func judgeUse(name string, use usage.Use, r reach, others []manifest.Agent) SkillUse {
	s := SkillUse{Name: name, Use: use, State: UseUnknown, Load: manifest.Always}
	if r == onDemand {
		s.Load = manifest.OnDemand
	}
	switch {
	case use.Loads > 0:
		s.State = Used
	case use.Doubt != "":
		s.Reason = use.Doubt
	case use.Requests == 0:
		s.Reason = NotOffered
	case len(others) > 0:
		s.Reason = OtherAgents
	default:
		s.State = Unused
	}
	return s
}

// movable lists the chosen skills that are resident and have an entry in the
// manifest. It leaves out any that requires a skill in use, since a dependency
// follows it, and any that a remaining skill requires.
func (w *Workspace) movable(skills []SkillUse, lock *lockfile.Lock, chosen func(SkillUse) bool) (names []string) {
	stays := map[string]bool{}
	for _, s := range skills {
		stays[s.Name] = s.Load == manifest.Always && !chosen(s)
	}
	needed := map[string]bool{}
	for name, stays := range stays {
		if stays {
			maps.Copy(needed, lock.Closure(name))
		}
	}
	for _, s := range skills {
		if _, ok := w.Manifest.Skills[s.Name]; !ok || s.Load != manifest.Always || stays[s.Name] || needed[s.Name] {
			continue
		}
		dragsAlong := false
		for name := range lock.Closure(s.Name) {
			_, hasEntry := w.Manifest.Skills[name]
			dragsAlong = dragsAlong || stays[name] && !hasEntry
		}
		if !dragsAlong {
			names = append(names, s.Name)
		}
	}
	return names
}
