package cli

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/internal/paths"
)

// This file runs a command on every project of a monorepo. The command itself
// knows of one project only: withWorkspace calls its work once for each.

// recursive gives a command the flag -r. The purpose says what to fetch for all the projects at once.
func (s *session) recursive(cmd *cli.Command, purpose ops.Purpose) *cli.Command {
	action := cmd.Action
	cmd.Action = func(c *cli.Context) error {
		s.isRecursive, s.purpose = c.Bool("recursive"), purpose
		return action(c)
	}
	cmd.Flags = append(cmd.Flags, switchFlag("recursive", "run on every project in or below this folder", "r"))
	cmd.Description += "\n   skillpm " + cmd.Name + " -r"
	return cmd
}

// alwaysRecursiveFlag is -r for a command that covers every project in any case.
func alwaysRecursiveFlag() cli.Flag {
	return &cli.BoolFlag{Name: "recursive", Aliases: []string{"r"}, Hidden: true}
}

// withEachWorkspace is withWorkspace under -r. The command's arguments select
// skills, and a project that has none of them is skipped.
func (s *session) withEachWorkspace(c *cli.Context, access ops.Access, work func(*ops.Workspace) error) error {
	// In these formats, the command prints one document for all the projects.
	format := c.String("format")
	isOneDocument := format == string(updateMarkdown) || format == string(listCycloneDX)
	if s.global {
		return usagef(c, "--recursive and --global cannot be used together")
	} else if !isOneDocument && !slices.Contains([]string{"", "text", "json"}, format) {
		return usagef(c, "--format %s describes one project, so it cannot be used with --recursive", format)
	}
	repo, err := ops.OpenMonorepo(c.Context, s.config(c, s.dir))
	if err != nil {
		return err
	}
	defer repo.Close()
	s.out.progress.start()
	defer s.out.progress.stop()

	args, all := c.Args().Slice(), projectResults{out: s.out}
	unmatched := slices.Clone(args)
	repo.Prefetch(c.Context, s.purpose, args)
	for _, root := range repo.Roots {
		w, err := repo.Open(c.Context, root, access)
		if err == nil && len(args) > 0 {
			matching := s.skillNames(c, w)
			if len(matching) == 0 {
				w.Close()
				continue
			}
			unmatched = slices.DeleteFunc(unmatched, func(arg string) bool { return slices.Contains(matching, s.skillName(w, arg)) })
		}
		if all.begin(s.relative(root), !isOneDocument); err == nil {
			err = work(w)
			w.Close()
		}
		if c.Err() != nil || diag.CodeOf(err) == diag.Usage {
			return cmp.Or(c.Err(), err)
		}
		all.end(err)
	}
	if err := all.finish(); err != nil || len(unmatched) == 0 {
		return err
	}
	return diag.New(diag.SkillNotFound, "no project has %s", join(unmatched)).WithHint("see what is installed with `skillpm list -r`")
}

// relative returns a path as the user would type it in the starting folder.
func (s *session) relative(file string) string {
	rel, err := filepath.Rel(paths.Real(s.dir), file)
	if err != nil {
		rel = file
	}
	return filepath.ToSlash(rel)
}

// projectResults joins what a command prints for each project. In JSON, every
// skill gets a "project" member, and each project's other members go to "projects".
type projectResults struct {
	out              *printer
	skills, projects []jsonObject
	failed           []string
	codes            []diag.Code
}

// begin starts a project's output.
func (r *projectResults) begin(path string, withHeading bool) {
	if r.out.project = path; withHeading {
		if len(r.projects) > 0 {
			r.out.Linef("")
		}
		r.out.Line(span{bold, path + ":"})
	}
	setJSON(r.out, "path", path)
}

// end prints the project's advice and its failure, and collects its JSON.
func (r *projectResults) end(err error) {
	p := r.out
	p.advise()
	if err != nil {
		p.problem(span{red, "error: "}, err)
		setJSON(p, "error", p.jsonError(err))
		r.failed, r.codes = append(r.failed, p.project), append(r.codes, diag.CodeOf(err))
	}
	var skills []jsonObject
	_ = json.Unmarshal(p.object["skills"], &skills) // there may be none
	for _, sk := range skills {
		sk["project"] = p.object["path"]
	}
	delete(p.object, "skills")
	r.skills, r.projects = append(r.skills, skills...), append(r.projects, p.object)
	p.object, p.project = nil, ""
}

// finish sets the JSON, and fails if any project did. The error has their code
// if they all have the same.
func (r *projectResults) finish() error {
	setJSON(r.out, "skills", r.skills)
	setJSON(r.out, "projects", r.projects)
	if len(r.failed) == 0 {
		return nil
	}
	code := diag.Failed
	if len(slices.Compact(r.codes)) == 1 {
		code = r.codes[0]
	}
	return diag.New(code, "%d of %s failed: %s", len(r.failed), count(len(r.projects), "project"), diag.Abridge(r.failed, 10))
}
