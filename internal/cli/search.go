package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/license"
	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

func (s *session) searchCommand() *cli.Command {
	return &cli.Command{
		Name:      "search",
		Aliases:   []string{"find"},
		Usage:     "find skills to install, by what you need",
		ArgsUsage: "QUERY",
		Description: `Say what you need, in English or Chinese. The sources' SKILL.md files are cached
and checked once a day. Only --github sends the query anywhere. On a terminal,
the results open in a picker where you can read and install them.

   skillpm search fill in a PDF form
   skillpm search 代码审查
   skillpm search deploy --from acme/skills --from https://docs.example.com

To change the sources, set "search": {"sources": [...], "defaults": false} in
skills.json, or in the file that SKILLPM_CONFIG names.`,
		Flags: []cli.Flag{
			&cli.StringSliceFlag{Name: "from", Usage: "search only `SOURCE`; may be repeated"},
			switchFlag("github", "send the query to GitHub's code search; needs GH_TOKEN"),
			&cli.IntFlag{Name: "limit", Usage: "at most `N` skills", Value: 10, Action: positive("limit")},
			switchFlag("list", "print the results, and open no picker", "l"),
			switchFlag("refresh", "check every source for changes now"),
			offlineFlag(),
			agentFlag(),
		},
		Action: s.search,
	}
}

type foundItem struct {
	Name        string             `json:"name"`
	Source      manifest.Location  `json:"source"`
	Path        string             `json:"path"`
	Description string             `json:"description"`
	Tokens      skill.Tokens       `json:"tokens"`
	License     license.Expression `json:"license"`
	Score       float64            `json:"score"`
	Add         string             `json:"add"`
	Copies      []string           `json:"copies,omitempty"`
	Installed   bool               `json:"installed,omitempty"`
}

type searchedItem struct {
	Source  string     `json:"source"`
	Skills  int        `json:"skills"`
	Checked time.Time  `json:"checked,omitzero"`
	Error   *jsonError `json:"error,omitempty"`
}

func (s *session) search(c *cli.Context) error {
	opts := ops.SearchOptions{
		Query: strings.Join(c.Args().Slice(), " "), From: c.StringSlice("from"),
		GitHub: c.Bool("github"), Refresh: c.Bool("refresh"), Limit: c.Int("limit"),
	}
	if strings.TrimSpace(opts.Query) == "" {
		return usagef(c, "search needs QUERY")
	}
	agents, err := agentsOf(c)
	if err = cmp.Or(err, exclusive(c, "github", "from"), exclusive(c, "github", "offline"), exclusive(c, "refresh", "offline")); err != nil {
		return err
	}
	var chosen []string
	err = s.withWorkspace(c, ops.Peek, func(w *ops.Workspace) error {
		found, err := ops.Search(c.Context, w, opts)
		s.setSearched(found)
		if err != nil {
			return err
		}
		s.sayIfNothingFits(found, opts)
		if !found.Fits || c.Bool("list") || s.out.stdout.width == 0 || s.ui().Prompter() == nil {
			s.printFound(found.Skills)
			return nil
		}
		if chosen, err = s.pickFound(c, w, found.Skills); diag.CodeOf(err) == diag.Interrupted && c.Err() == nil {
			s.printFound(found.Skills) // the picker has cleared them from the screen
			return nil
		}
		return err
	})
	if err != nil || len(chosen) == 0 {
		return err
	}
	return s.change(c, func(w *ops.Workspace) (*ops.Result, error) {
		return ops.Add(c.Context, w, ops.AddOptions{Sources: chosen, Agents: agents})
	})
}

// pickFound returns the arguments of add for the skills that the user picks.
func (s *session) pickFound(c *cli.Context, w *ops.Workspace, skills []ops.Found) (chosen []string, _ error) {
	items := make([]pickerItem, len(skills))
	for i, f := range skills {
		items[i] = pickerItem{f.Name, f.Description, f.Tokens, []string{string(f.Location), f.License.Label()}}
	}
	picked, err := s.ui().pick(c.Context, items, ops.DescribeFound(w, skills))
	for _, i := range picked {
		chosen = append(chosen, skills[i].Add)
	}
	return chosen, err
}

func (s *session) setSearched(found ops.SearchResult) {
	var items []searchedItem
	for _, status := range found.Sources {
		item := searchedItem{Source: status.Source.String(), Skills: status.Skills, Checked: status.Checked.UTC().Truncate(time.Second)}
		if status.Err != nil {
			item.Error = s.out.jsonError(status.Err)
		}
		items = append(items, item)
	}
	setJSON(s.out, "sources", items)
	setJSON(s.out, "fits", found.Fits)
	if found.Corrected != "" {
		setJSON(s.out, "corrected", found.Corrected)
		s.out.Notef("Searching for %q instead.", found.Corrected)
	}
}

func (s *session) sayIfNothingFits(found ops.SearchResult, opts ops.SearchOptions) {
	switch {
	case found.Fits:
	case opts.GitHub:
		s.out.Notef("GitHub found no skill that has all of those words.")
	case len(found.Skills) > 0:
		s.out.Notef("No skill clearly fits, of %s searched. These share some words with the query.", number(found.Searched))
	default:
		s.out.Notef("No skill fits, of %s searched.", number(found.Searched))
		s.out.Hintf("try other words, another source with --from SOURCE, or all of GitHub with --github")
	}
}

// longestDescription is the specification's limit. It keeps one skill from burying the other results.
const longestDescription = 1024

func (s *session) printFound(skills []ops.Found) {
	var items []foundItem
	for i, f := range skills {
		items = append(items, foundItem{f.Name, f.Location.Full(), f.Path, f.Description, f.Tokens, f.License, f.Score, f.Add, f.Copies, f.Installed})
		if i > 0 {
			s.out.Line()
		}
		facts := fmt.Sprintf("  %s + %s tokens, licence: %s", number(f.Tokens.Metadata), number(f.Tokens.Body), f.License.Label())
		if f.Installed {
			facts += ", installed"
		}
		name, add := span{bold, f.Name}, span{cyan, "  " + diag.Quote(f.Add)}
		if width := s.out.stdout.width; width > 0 && ansi.StringWidth(name.text+add.text+facts) > width {
			s.out.Line(name, span{dim, facts})
			s.out.Line(add)
		} else {
			s.out.Line(name, add, span{dim, facts})
		}
		lines := []string{ansi.Truncate(oneLine(f.Description), longestDescription, "…")}
		if width := s.out.stdout.width - len("  …"); width > 0 {
			if lines = wrapped(lines[0], width); len(lines) > 2 {
				lines = []string{lines[0], lines[1] + "…"}
			}
		}
		for _, line := range lines {
			s.out.Linef("  %s", line)
		}
	}
	setJSON(s.out, "skills", items)
	if len(skills) > 0 && !s.out.json {
		first := diag.Quote(skills[0].Add)
		s.out.Hintf("judge a skill with `skillpm info %s`", first)
		s.out.Hintf("read it with `skillpm show %s`", first)
		s.out.Hintf("install it with `skillpm add %s`", first)
	}
}
