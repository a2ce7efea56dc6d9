package cli

import (
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/pkg/skill"
)

func (s *session) newCommand() *cli.Command {
	return &cli.Command{
		Name:      "new",
		Usage:     "start a skill of your own",
		ArgsUsage: "NAME",
		Description: `Writes skills/NAME/SKILL.md. In a project, it also links the skill for agents
and adds it to the index.

   skillpm new release-notes
   skillpm new deploy --description "Ships a release. Use when asked to deploy."`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "description", Aliases: []string{"d"}, Usage: "the `TEXT` that says what it does, and when to use it"},
			dryRunFlag(),
		},
		Action: s.newSkill,
	}
}

type createdItem struct {
	Name string `json:"name"`
	Path string `json:"path"`
}

func (s *session) newSkill(c *cli.Context) error {
	if err := wantArgs(c, 1, 1); err != nil {
		return err
	}
	name := c.Args().First()
	document, err := ops.SkillTemplate(name, c.String("description"))
	if err != nil {
		return err
	}
	s.muteIfQuiet(c)
	// Taking the lock would leave a .skillpm folder where there is no project.
	access := ops.Peek
	err = s.withWorkspace(c, ops.Peek, func(w *ops.Workspace) error {
		if w.HasManifest() || s.global {
			access = ops.Write
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.withWorkspace(c, access, func(w *ops.Workspace) error {
		dryRun := c.Bool("dry-run")
		if err := ops.NewSkill(c.Context, w, name, document, dryRun); err != nil {
			return err
		}
		dir := filepath.Join(w.SkillsDir(), name)
		if rel, err := filepath.Rel(s.dir, dir); err == nil && !s.global {
			dir = rel
		}
		setJSON(s.out, "skills", []createdItem{{name, filepath.ToSlash(dir)}})
		if dryRun {
			s.out.Linef("Would create %s", filepath.Join(dir, skill.FileName))
			return nil
		}
		s.out.Linef("Created %s", filepath.Join(dir, skill.FileName))
		if !w.HasManifest() {
			s.out.Hintf("`skillpm init` links it for agents and adds it to the index")
			return nil
		}
		result, err := ops.LinkNewSkill(c.Context, w)
		if err == nil {
			s.printChanges(result)
			s.printRestored(result)
		}
		return err
	})
}
