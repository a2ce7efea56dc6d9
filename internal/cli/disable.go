package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// selectorHelp describes the arguments of the commands that take several installed skills.
const selectorHelp = "NAME may also be a glob such as 'gws-*', or a source such as acme/skills."

func (s *session) disableCommand() *cli.Command {
	return &cli.Command{
		Name:      "disable",
		Usage:     "hide skills from agents, keeping their pins and files",
		ArgsUsage: "NAME...",
		Description: `Takes each skill out of the index, the agents' folders and searches.
` + selectorHelp + `

   skillpm disable brainstorming
   skillpm disable 'gws-*'`,
		Flags: changeFlags(),
		Action: func(c *cli.Context) error {
			return s.changeSkills(c, func(w *ops.Workspace, skills []string) (*ops.Result, error) {
				return ops.Disable(c.Context, w, skills, changeOptions(c))
			})
		},
	}
}

func (s *session) enableCommand() *cli.Command {
	return &cli.Command{
		Name:      "enable",
		Usage:     "show skills to agents, always or on demand",
		ArgsUsage: "NAME...",
		Description: `Brings back each disabled skill, to load as it did before. If NAME selects no
disabled skill, puts its skills in the index and the agents' folders.
With --on-demand, a skill costs no context until an agent searches for it.
` + selectorHelp + `

   skillpm enable brainstorming
   skillpm enable --on-demand obra/superpowers`,
		Flags: changeFlags(onDemandFlag(), switchFlag("always", "list the skills in every request, however they loaded before")),
		Action: func(c *cli.Context) error {
			var load manifest.Load
			switch {
			case c.Bool("on-demand") && c.Bool("always"):
				return exclusive(c, "on-demand", "always")
			case c.Bool("on-demand"):
				load = manifest.OnDemand
			case c.Bool("always"):
				load = manifest.Always
			}
			return s.changeSkills(c, func(w *ops.Workspace, skills []string) (*ops.Result, error) {
				return ops.Enable(c.Context, w, skills, load, changeOptions(c))
			})
		},
	}
}

func onDemandFlag() cli.Flag {
	return switchFlag("on-demand", "let agents search for the skills, instead of listing them in every request")
}

// changeSkills is change for a command that takes one or more installed skills.
func (s *session) changeSkills(c *cli.Context, run func(w *ops.Workspace, skills []string) (*ops.Result, error)) error {
	if err := wantArgs(c, 1, -1); err != nil {
		return err
	}
	return s.change(c, func(w *ops.Workspace) (*ops.Result, error) { return run(w, s.skillNames(c, w)) })
}
