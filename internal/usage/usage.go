// Package usage reads the session logs of Claude Code and Codex, and counts how
// often each skill was loaded and what listing it has cost.
//
// It only reads, and nothing that it returns holds text from a log. Neither
// format is documented, so it errs towards "used": a record that might be a load
// is either counted or reported as a doubt.
package usage

import (
	"context"
	"slices"
	"time"

	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/tokens"
)

// The agents whose logs can be read.
const (
	Claude manifest.Agent = "claude"
	Codex  manifest.Agent = "codex"
)

// A Query says which logs to read, and what to look for.
type Query struct {
	ClaudeHome, CodexHome string
	Skills                []Skill

	// Roots are the folders whose sessions count, with their subfolders. They
	// have no symlink in them. With none, every session counts.
	Roots []string
	Since time.Time // anything earlier is left out
}

// A Skill is a skill to look for.
type Skill struct {
	Name  string // of its folder
	Alias string // in its frontmatter

	// For a log that does not record which skills were listed, the skill is taken
	// to have cost Tokens in each request after Installed. Tokens is 0 if agents
	// do not list it.
	Installed time.Time
	Tokens    int
}

// A Use is what the logs say of one skill.
type Use struct {
	Loads    int       `json:"loads"`
	LastUsed time.Time `json:"lastUsed,omitzero"`
	Requests int       `json:"requests"` // to the model, that listed the skill
	Tokens   int       `json:"tokens"`   // that the listing cost in those requests
	Doubt    Doubt     `json:"-"`
}

// A Doubt is a reason that a skill may have had more loads than were counted.
type Doubt string

// The doubts.
const (
	Unreadable  Doubt = "unreadable-log" // see the report's problems
	OtherFolder Doubt = "other-folder"   // a skill of that name was loaded above a root, or in a folder that is gone
)

// A Problem is a log, or part of one, that was not understood.
type Problem struct {
	File   string `json:"file"`
	Line   int    `json:"line,omitempty"`
	Reason string `json:"reason"`
}

// A Report is what the logs say.
type Report struct {
	Uses     map[string]Use         // by name
	Sessions map[manifest.Agent]int // in which the model answered
	First    time.Time              // of the earliest answer
	Problems []Problem              // the first of each log
}

// Read reads the logs in parallel. A log that cannot be read is one of the
// report's problems, so the only error is that of ctx.
func Read(ctx context.Context, q Query) (*Report, error) {
	s := newSearch(q)
	logs := s.findLogs()
	parallel.For(ctx, len(logs), func(i int) { logs[i].read(ctx) })
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	t := tally{
		Report: Report{Uses: map[string]Use{}, Sessions: map[manifest.Agent]int{}},
		seen:   map[event]bool{}, costs: map[string]int{},
	}
	for _, l := range logs {
		t.add(l)
	}
	t.addUnlisted(q.Skills)
	if slices.ContainsFunc(logs, func(l *log) bool { return l.lost }) {
		for _, sk := range q.Skills {
			t.update(sk.Name, func(u *Use) { u.Doubt = Unreadable })
		}
	}
	return &t.Report, nil
}

// An event names something that counts once, although a resumed or forked
// session repeats it: a session, a request, or the load of a skill.
type event struct {
	kind      eventKind
	id, skill string
}

type eventKind int

const (
	sessionEvent eventKind = iota
	requestEvent
	loadEvent
)

type tally struct {
	Report
	seen     map[event]bool
	costs    map[string]int // of each line of a listing
	unlisted []time.Time    // of the requests with no listing on record
}

func (t *tally) isNew(e event) bool {
	seen := t.seen[e]
	t.seen[e] = true
	return !seen
}

func (t *tally) update(name string, change func(*Use)) {
	u := t.Uses[name]
	change(&u)
	t.Uses[name] = u
}

func (t *tally) add(l *log) {
	if l.problem != nil {
		t.Problems = append(t.Problems, *l.problem)
	}
	for name, doubt := range l.doubts {
		t.update(name, func(u *Use) { u.Doubt = doubt })
	}
	for id, load := range l.loads {
		for name := range load.skills {
			if !t.isNew(event{loadEvent, id, name}) {
				continue
			}
			t.update(name, func(u *Use) {
				u.Loads++
				if load.time.After(u.LastUsed) {
					u.LastUsed = load.time
				}
			})
		}
	}
	for _, s := range l.spans {
		t.addSpan(l, s)
	}
}

func (t *tally) addSpan(l *log, s span) {
	requests := 0
	for _, r := range s.requests {
		if t.isNew(event{kind: sessionEvent, id: l.session}) {
			t.Sessions[l.agent]++
		}
		if !t.isNew(event{kind: requestEvent, id: r.id}) {
			continue
		}
		requests++
		if t.First.IsZero() || r.time.Before(t.First) {
			t.First = r.time
		}
		if s.listing == nil {
			t.unlisted = append(t.unlisted, r.time)
		}
	}
	if requests == 0 {
		return
	}
	for name, line := range s.listing {
		if t.costs[line] == 0 {
			t.costs[line] = tokens.Count(line)
		}
		t.update(name, func(u *Use) { u.Requests, u.Tokens = u.Requests+requests, u.Tokens+requests*t.costs[line] })
	}
}

func (t *tally) addUnlisted(skills []Skill) {
	slices.SortFunc(t.unlisted, time.Time.Compare)
	for _, sk := range skills {
		before, _ := slices.BinarySearchFunc(t.unlisted, sk.Installed, time.Time.Compare)
		if n := len(t.unlisted) - before; sk.Tokens > 0 {
			t.update(sk.Name, func(u *Use) { u.Requests, u.Tokens = u.Requests+n, u.Tokens+n*sk.Tokens })
		}
	}
}
