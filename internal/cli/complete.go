package cli

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/cache"
	"github.com/skillpm/skillpm/internal/pack"
	"github.com/skillpm/skillpm/internal/project"
	"github.com/skillpm/skillpm/internal/text/printable"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// completeWord is the first argument of a shell's request for completions. The
// rest are the words typed so far, of which the last may be empty. It is not a
// command, so no half-typed line can ever run one.
const completeWord = "__complete"

// complete prints what the last of words could become.
func (s *session) complete(ctx context.Context, app *cli.App, words []string) {
	if len(words) == 0 {
		words = []string{""}
	}
	typed := words[len(words)-1]
	var lines strings.Builder // one write, since there may be thousands
	for _, word := range s.completions(ctx, app, words[:len(words)-1], typed) {
		if strings.HasPrefix(word, typed) {
			lines.WriteString(printable.Line(word) + "\n")
		}
	}
	s.out.Text(lines.String())
}

func (s *session) completions(ctx context.Context, app *cli.App, before []string, typed string) []string {
	cmd := &cli.Command{Subcommands: app.Commands, Flags: append(commonFlags(), cli.VersionFlag)}
	s.dir, _ = os.Getwd()
	var awaiting cli.Flag // a flag whose value comes next
	var operands []string
	for _, word := range before {
		switch flag := findFlag(cmd.Flags, strings.TrimLeft(word, "-")); {
		case awaiting != nil:
			if awaiting.Names()[0] == "directory" {
				s.dir = manifest.Location(word).Abs(s.dir) // shells leave a leading ~ as typed
			}
			awaiting = nil
		case strings.HasPrefix(word, "-"):
			s.global = s.global || flag != nil && flag.Names()[0] == "global"
			if takesValue(flag) {
				awaiting = flag
			}
		case cmd.Command(word) != nil:
			cmd = cmd.Command(word)
		default:
			operands = append(operands, word)
		}
	}
	switch {
	case awaiting != nil:
		return flagValues(cmd, awaiting)
	case strings.HasPrefix(typed, "-"):
		return append(flagNames(cmd.Flags), "--help")
	case len(cmd.Subcommands) > 0:
		return commandNames(cmd.Subcommands)
	case cmd.Name == "completion":
		return slices.Sorted(maps.Keys(completionScripts))
	case strings.Contains(cmd.ArgsUsage, "NAME..."), strings.HasPrefix(cmd.ArgsUsage, "NAME ") && len(operands) == 0:
		return s.fromProject(ctx, func(found installed) []string {
			if slices.Contains([]string{"show", "info", "split", "pack"}, cmd.Name) {
				return found.withOwn(typed)
			}
			return found.Names
		})
	case strings.HasPrefix(cmd.ArgsUsage, "NAME [FILE"):
		return s.fromProject(ctx, func(found installed) []string { return found.filesOf(operands[0]) })
	}
	return nil
}

func flagValues(cmd *cli.Command, flag cli.Flag) []string {
	var values []string
	switch flag.Names()[0] {
	case "agent":
		values = manifest.AgentNames()
	case "for":
		values = plainly(pack.Targets())
	case "format":
		values = map[string][]string{
			"ci": plainly(ciFormats), "index": plainly(indexFormats), "lint": plainly(lintFormats), "list": plainly(listFormats), "update": plainly(updateFormats),
		}[cmd.Name]
	}
	return values
}

// installed is what completion needs of a manifest and a lock.
type installed struct {
	Dir   string   // the skills folder
	Names []string // of the skills in either, in order
}

func (s *session) fromProject(ctx context.Context, list func(installed) []string) []string {
	find := func() (*project.Project, error) { return project.Find(s.dir) }
	if s.global {
		find = project.FindPersonal
	}
	p, err := find()
	if err != nil {
		return nil
	}
	defer func() { _ = p.FS.Close() }() // ReadManifest may replace FS
	found, err := project.Remember(p, "names", func() (installed, error) {
		names := p.Manifest.Names()
		if lock, err := p.ReadLock(ctx, cache.New()); err == nil {
			names = append(names, lock.Names()...)
		}
		slices.Sort(names)
		return installed{p.SkillsDir(), slices.Compact(names)}, nil
	})
	if err != nil {
		return nil
	}
	return list(found)
}

func (in installed) filesOf(name string) []string {
	if skill.CheckFolderName(name) != nil {
		return nil
	}
	files, _ := skill.ReadFolder(os.DirFS(filepath.Join(in.Dir, name)))
	return files.Paths()
}

// withOwn returns Names, and those of the user's own skills that start with prefix.
func (in installed) withOwn(prefix string) []string {
	dir, err := os.Open(in.Dir)
	if err != nil {
		return in.Names
	}
	defer dir.Close()
	names := slices.Clone(in.Names)
	folders, _ := dir.Readdirnames(0)
	for _, name := range folders {
		if !strings.HasPrefix(name, prefix) {
			continue
		}
		if _, isKnown := slices.BinarySearch(in.Names, name); !isKnown {
			if _, err := os.Lstat(filepath.Join(in.Dir, name, skill.FileName)); err == nil {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return names
}
