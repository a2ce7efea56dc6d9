package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

func (s *session) addCommand() *cli.Command {
	return &cli.Command{
		Name:      "add",
		Usage:     "add skills to the project, lock them and install them",
		Aliases:   []string{"a"},
		ArgsUsage: "SOURCE...",
		Description: `A source is owner/repo on GitHub, any git URL, a folder's web page, or ./folder.
Follow it with //PATH for one folder, @RANGE for releases, or #REF for a branch,
tag or commit. With none, you get what the default branch has.

   skillpm add anthropics/skills --list
   skillpm add obra/superpowers@^6 -s brainstorming
   skillpm add git@git.example.com:ops/skills.git//prod/deploy#main
   skillpm add ./handbook/house-style`,
		Flags:  changeFlags(addFlags()...),
		Action: s.add,
	}
}

func addFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "skill", Aliases: []string{"s"}, Usage: "add the skill `NAME`, or several names; '*' is --all"},
		switchFlag("all", "add every skill that can be installed"),
		&cli.StringFlag{Name: "as", Usage: "install the one skill under another `NAME`"},
		switchFlag("list", "show the source's skills, and add nothing", "l"),
		switchFlag("strict", "refuse a skill that has a lint error"),
		switchFlag("with-linked", "also add the skills that these ones link to"),
		&cli.StringSliceFlag{Name: "exclude", Usage: "leave out the files that match `GLOB`; may be repeated"},
		agentFlag(),
		switchFlag("copy", "give agents copies instead of links, from now on"),
		// This flag of `npx skills` asks for the search that skillpm always does.
		&cli.BoolFlag{Name: "full-depth", Hidden: true},
	}
}

func (s *session) add(c *cli.Context) error {
	agents, err := agentsOf(c)
	names, all := c.StringSlice("skill"), c.Bool("all")
	if slices.Contains(names, "*") {
		names, all = nil, true
	} else {
		err = cmp.Or(err, exclusive(c, "skill", "all"))
	}
	if err = cmp.Or(err, wantArgs(c, 1, -1), exclusive(c, "as", "all")); err != nil {
		return err
	}
	exclude, err := manifest.ParseGlobs(c.StringSlice("exclude"))
	if err != nil {
		return usagef(c, "--exclude: %v", err)
	}
	if err := skill.CheckFolderName(c.String("as")); err != nil && c.IsSet("as") {
		return usagef(c, "%q cannot be a skill's name: %v", c.String("as"), err)
	}
	if slices.Contains(names, "") {
		return usagef(c, "--skill needs a name, and got an empty one")
	}
	if c.Bool("list") {
		return s.withWorkspace(c, ops.Peek, func(w *ops.Workspace) error {
			skills, err := ops.Offered(c.Context, w, c.Args().Slice(), names)
			s.printOffered(c, skills)
			return err
		})
	}
	req := ops.AddOptions{
		Options: changeOptions(c), Sources: c.Args().Slice(), Skills: names, All: all, AllByDefault: c.Bool("yes"), Exclude: exclude,
		As: c.String("as"), Strict: c.Bool("strict"), WithLinked: c.Bool("with-linked"), Agents: agents,
	}
	if c.Bool("copy") {
		req.Link = manifest.Copy
	}
	return s.change(c, func(w *ops.Workspace) (*ops.Result, error) {
		result, err := ops.Add(c.Context, w, req)
		if choice, ok := errors.AsType[*ops.ChoiceError](err); ok {
			s.printOffered(c, choice.Skills)
		}
		return result, err
	})
}

type offeredItem struct {
	Name        string       `json:"name"`
	Path        string       `json:"path"`
	Description string       `json:"description"`
	Tokens      skill.Tokens `json:"tokens"`
	Problem     string       `json:"problem,omitempty"`
}

func offeredItems(ctx context.Context, skills []source.Skill) []offeredItem {
	items := make([]offeredItem, len(skills))
	parallel.For(ctx, len(skills), func(i int) {
		sk := skills[i]
		items[i] = offeredItem{Name: sk.Label(), Path: sk.Path, Description: sk.Doc.Description}
		if sk.Err != nil {
			items[i].Problem = sk.Err.Error()
		} else {
			items[i].Tokens = sk.Doc.Tokens()
		}
	})
	return items
}

func (s *session) printOffered(c *cli.Context, skills []source.Skill) {
	if len(skills) == 0 {
		return
	}
	items := offeredItems(c.Context, skills)
	setJSON(s.out, "skills", items)
	var rows [][]string
	for _, item := range items {
		rows = append(rows, []string{item.Name, number(item.Tokens.Body), item.Path, oneLine(cmp.Or(item.Description, "("+item.Problem+")"))})
	}
	s.out.Table([]string{"NAME", "TOKENS", "PATH", "DESCRIPTION"}, rows)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
