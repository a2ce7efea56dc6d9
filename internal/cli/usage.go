package cli

import (
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/internal/usage"
	"github.com/skillpm/skillpm/pkg/manifest"
)

func (s *session) usageCommand() *cli.Command {
	return &cli.Command{
		Name:  "usage",
		Usage: "show how often agents load each skill, and what listing it has cost",
		Description: `Reads the session logs that Claude Code and Codex keep on this machine. It
changes nothing, sends nothing, and prints no text from a conversation. COST is
the tokens of a skill's line in the agent's list, summed over all requests.

   skillpm usage
   skillpm usage --days 30
   skillpm usage -g`,
		Flags:  []cli.Flag{&cli.IntFlag{Name: "days", Usage: "read only the last `N` days", DefaultText: "all", Action: positive("days")}},
		Action: s.usage,
	}
}

func (s *session) usage(c *cli.Context) error {
	if err := wantArgs(c, 0, 0); err != nil {
		return err
	}
	var since time.Time
	if c.IsSet("days") {
		since = time.Now().AddDate(0, 0, -min(c.Int("days"), 100*365))
	}
	return s.withWorkspace(c, ops.Peek, func(w *ops.Workspace) error {
		report, err := ops.Usage(c.Context, w, since)
		if err == nil {
			s.warnOfUsage(report)
			s.printUsage(c, report)
		}
		return err
	})
}

// mostLogWarnings keeps a change of format from filling the screen.
const mostLogWarnings = 5

func (s *session) warnOfUsage(r *ops.UsageReport) {
	warn := func(format string, args ...any) { s.ui().Warn(diag.New(diag.Warning, format, args...)) }
	for _, p := range r.Problems[:min(len(r.Problems), mostLogWarnings)] {
		if p.Line > 0 {
			p.File += ", line " + number(p.Line)
		}
		warn("cannot understand %s: %s", p.File, p.Reason)
	}
	if more := len(r.Problems) - mostLogWarnings; more > 0 {
		warn("cannot understand %s; --json lists them all", count(more, "more log"))
	}
	if len(r.Sessions) == 0 {
		warn("found no sessions for these skills in %s", strings.Join(r.Homes, " or "))
	}
	if len(r.Others) > 0 {
		warn("cannot read the logs of %s, which may also load these skills", join(r.Others))
	}
}

var doubtText = map[usage.Doubt]string{
	usage.Unreadable:  "a log was not understood",
	usage.OtherFolder: "loaded in a parent or deleted folder",
	ops.NotOffered:    "no session listed it",
	ops.OtherAgents:   "other agents may use it",
}

func (s *session) printUsage(c *cli.Context, r *ops.UsageReport) {
	setJSON(s.out, "skills", r.Skills)
	setJSON(s.out, "sessions", r.Sessions)
	setJSON(s.out, "problems", r.Problems)
	setJSON(s.out, "otherAgents", r.Others)
	if len(r.Skills) == 0 {
		s.out.Notef("There are no skills here yet.")
		return
	}
	var rows [][]string
	unused, wasted := 0, 0
	for _, sk := range r.Skills {
		last, state := "-", string(sk.State)
		if !sk.LastUsed.IsZero() {
			last = sk.LastUsed.Local().Format(time.DateOnly)
		}
		switch {
		case sk.Load == manifest.OnDemand && sk.Reason == ops.NotOffered:
			state = string(sk.Load)
		case sk.Reason != "":
			state += ": " + doubtText[sk.Reason]
		case sk.Load == manifest.OnDemand:
			state += ", " + string(sk.Load)
		case sk.State == ops.Unused:
			unused, wasted = unused+1, wasted+sk.Tokens
		}
		rows = append(rows, []string{sk.Name, number(sk.Loads), last, number(sk.Tokens), state})
	}
	s.out.Table([]string{"NAME", "LOADS", "LAST USED", "COST", "STATE"}, rows)
	if len(r.Sessions) > 0 {
		s.out.Linef("")
		s.out.Linef("Read %s of Claude Code and %s of Codex, since %s.",
			count(r.Sessions[usage.Claude], "session"), number(r.Sessions[usage.Codex]), r.First.Local().Format(time.DateOnly))
	}
	if unused > 0 {
		s.out.Linef("Listing %s has cost %s.", count(unused, "unused skill"), count(wasted, "token"))
	}
	if kept := unused - len(r.Movable); kept > 0 {
		s.out.Linef("Your own skills, and those tied to a remaining skill by a dependency, stay resident (%s unused).", number(kept))
	}
	if len(r.Perhaps) > 0 {
		s.out.Linef("If %s can do without the skills that Claude Code and Codex did not load, run:", join(r.Others))
		s.out.Linef("  %s", s.onDemandCommand(c, r.Perhaps))
	}
	if len(r.Movable) > 0 {
		setJSON(s.out, "command", s.onDemandCommand(c, r.Movable))
		s.out.Linef("To load unused skills on demand instead, run:")
		s.out.Linef("  %s", s.onDemandCommand(c, r.Movable))
	}
}

// onDemandCommand returns the command that moves the named skills, in the same
// project as this run.
func (s *session) onDemandCommand(c *cli.Context, names []string) string {
	words := []string{"skillpm"}
	if s.global {
		words = append(words, "-g")
	} else if c.IsSet("directory") {
		words = append(words, "-C", c.String("directory"))
	}
	words = append(append(words, "enable", "--on-demand"), names...)
	for i, word := range words {
		words[i] = diag.Quote(word)
	}
	return strings.Join(words, " ")
}
