package cli

import (
	"cmp"
	"errors"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/ops"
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
It may also be a web site, or an archive or SKILL.md by URL or path.
Follow it with //PATH for one folder, @RANGE for releases, or #REF for a branch,
tag or commit. With none, you get what the default branch has.
If you name no skill, a terminal lets you pick some, and --yes takes them all.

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
		&cli.StringSliceFlag{Name: "plugin", Usage: "add the skills of the plugin `NAME`; may be repeated"},
		switchFlag("all", "add every skill that the source offers"),
		&cli.StringFlag{Name: "as", Usage: "install the one skill under another `NAME`"},
		switchFlag("list", "show the source's skills, and add nothing", "l"),
		switchFlag("strict", "refuse a skill that has a lint error"),
		switchFlag("with-linked", "also add the skills that these ones link to"),
		&cli.StringSliceFlag{Name: "exclude", Usage: "leave out the files that match `GLOB`; may be repeated"},
		onDemandFlag(),
		switchFlag("no-vendor", "keep the skills' files out of git; each clone installs them"),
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
	req := ops.AddOptions{
		Options: changeOptions(c), Sources: c.Args().Slice(), Skills: names, All: all, AllByDefault: c.Bool("yes"), Exclude: exclude,
		As: c.String("as"), OnDemand: c.Bool("on-demand"), NoVendor: c.Bool("no-vendor"), Strict: c.Bool("strict"), WithLinked: c.Bool("with-linked"), Agents: agents, Plugins: c.StringSlice("plugin"),
	}
	if c.Bool("list") {
		return s.withWorkspace(c, ops.Peek, func(w *ops.Workspace) error {
			offering, err := ops.Offered(c.Context, w, req)
			s.printOffered(c, offering)
			return err
		})
	}
	if c.Bool("copy") {
		req.Link = manifest.Copy
	}
	return s.change(c, func(w *ops.Workspace) (*ops.Result, error) {
		result, err := ops.Add(c.Context, w, req)
		if choice, ok := errors.AsType[*ops.ChoiceError](err); ok {
			s.printChoices(c, choice.Offering)
		}
		return result, err
	})
}
