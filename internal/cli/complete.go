package cli

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/internal/pack"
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
	for _, word := range s.completions(ctx, app, words[:len(words)-1], typed) {
		if strings.HasPrefix(word, typed) {
			s.out.Linef("%s", word)
		}
	}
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
		return s.fromProject(ctx, func(w *ops.Workspace) []string {
			return installedNames(ctx, w, slices.Contains([]string{"show", "info", "split", "pack"}, cmd.Name))
		})
	case strings.HasPrefix(cmd.ArgsUsage, "NAME [FILE"):
		return s.fromProject(ctx, func(w *ops.Workspace) []string { return filesOf(w, operands[0]) })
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
		values = map[string][]string{"index": plainly(indexFormats), "lint": plainly(lintFormats), "list": plainly(listFormats), "update": plainly(updateFormats)}[cmd.Name]
	}
	return values
}

func (s *session) fromProject(ctx context.Context, list func(*ops.Workspace) []string) []string {
	w, err := ops.Open(ctx, ops.Config{Dir: s.dir, Personal: s.global, UI: s.ui()}, ops.Peek)
	if err != nil {
		return nil
	}
	defer w.Close()
	return list(w)
}

func filesOf(w *ops.Workspace, name string) []string {
	if skill.CheckFolderName(name) != nil {
		return nil
	}
	files, _ := skill.ReadFolder(os.DirFS(filepath.Join(w.SkillsDir(), name)))
	return files.Paths()
}

// installedNames lists the locked skills and, if asked, the user's own skills.
func installedNames(ctx context.Context, w *ops.Workspace, withOwn bool) []string {
	names := w.Manifest.Names()
	if lock, err := w.Lock(ctx); err == nil {
		names = append(names, lock.Names()...)
	}
	if withOwn {
		files, _ := fs.Glob(os.DirFS(w.SkillsDir()), "*/"+skill.FileName)
		for _, file := range files {
			names = append(names, filepath.Dir(file))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
