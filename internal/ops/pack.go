package ops

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/internal/pack"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/project"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/internal/worktree"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// PackOptions say what to publish, and where.
type PackOptions struct {
	Target    pack.Target
	Out       string   // absolute
	Skills    []string // names or paths; none is all of the author's own
	Publisher pack.Publisher
	DryRun    bool
}

// A PackResult says what Pack published. Its paths are relative to the output folder.
type PackResult struct {
	Skills           []PackedSkill
	Marketplace      string // its name, for that target
	Written, Removed []string
}

// A PackedSkill is one skill in the output.
type PackedSkill struct {
	Name   string `json:"name"`
	Path   string `json:"path"` // its folder in the project
	Output string `json:"output"`
	Files  int    `json:"files"`
	Hash   string `json:"hash"`
}

// Pack publishes the project's skills in a folder. If any breaks the target's
// rules, it changes nothing.
func Pack(ctx context.Context, w *Workspace, opts PackOptions) (PackResult, error) {
	out, err := paths.Resolve(opts.Out)
	if info, _ := os.Stat(out); err != nil || info != nil && !info.IsDir() {
		return PackResult{}, diag.New(diag.Occupied, "%s is not a folder", opts.Out).WithHint("choose another with --out")
	}
	author, err := w.newAuthor(ctx)
	if err != nil {
		return PackResult{}, err
	}
	chosen, reasons, err := author.choose(ctx, opts.Skills)
	if err != nil {
		return PackResult{}, err
	}
	// With earlier output there, an empty run withdraws the last skill.
	if len(chosen)+len(reasons) == 0 && !opts.Target.HasOutput(out) {
		return PackResult{}, diag.New(diag.SkillNotFound, "there are no skills of your own in %s", w.Root).
			WithHint("start one with `skillpm new NAME`; a skill that was installed is packed only if you name it, and one that git ignores never is")
	}

	var result PackResult
	var skills []pack.Skill
	for _, found := range chosen {
		if err := ctx.Err(); err != nil {
			return PackResult{}, err
		}
		s, problems, err := author.prepare(found, opts.Target, out)
		if err != nil {
			return PackResult{}, diag.About(found.Label(), err)
		}
		for _, problem := range problems {
			reasons = append(reasons, found.Path+": "+problem)
		}
		hash, err := s.Files.Hash()
		if err != nil {
			return PackResult{}, err
		}
		skills, result.Skills = append(skills, s), append(result.Skills, PackedSkill{s.Name, found.Path, opts.Target.PathOf(s), len(s.Files), hash})
	}
	if opts.Target == pack.Marketplace {
		opts.Publisher = w.publisher(ctx, opts.Publisher)
		result.Marketplace = opts.Publisher.Name
		if _, err := os.Lstat(filepath.Join(out, ".claude-plugin", "plugin.json")); err == nil {
			reasons = append(reasons, "the output folder has a .claude-plugin/plugin.json, which would apply to every plugin: choose another folder")
		}
	}
	if len(reasons) > 0 {
		return PackResult{}, diag.New(diag.CheckFailed, "cannot pack for %s", opts.Target).WithDetails(reasons...).
			WithHint("nothing was written; fix these, or name the skills to pack")
	}
	files, err := opts.Target.Build(skills, opts.Publisher)
	if err != nil {
		return PackResult{}, err
	}
	err = w.changeFolder(ctx, out, opts.DryRun, func(root *fstxn.Root, dir fstxn.Path) ([]fstxn.Op, error) {
		changes, err := opts.Target.Plan(root, dir, files)
		result.Written, result.Removed = changes.Written, changes.Removed
		return changes.Ops, err
	})
	return result, err
}

// prepare reads a skill, and returns the reasons that it cannot go to the target.
func (a *author) prepare(found source.Skill, target pack.Target, out string) (s pack.Skill, reasons []string, err error) {
	s = pack.Skill{Name: found.Label(), Description: found.Doc.Description}
	if rel, ok := paths.Below(out, filepath.Join(a.Root, found.Path)); ok && target == pack.Marketplace {
		s.Inside = rel
	}
	var secrets []string
	if s.Files, secrets, err = a.read(found.Path); err != nil {
		if all := diag.Split(err); len(all) > 0 {
			for _, e := range all {
				reasons = append(reasons, e.Error())
			}
			return s, reasons, nil
		}
		if diag.CodeOf(err) == diag.Limit {
			return s, []string{err.Error()}, nil
		}
		return s, nil, err
	}
	reasons, err = target.Check(s, project.LintConfig(a.Manifest, s.Name))
	for _, file := range secrets {
		if s.Inside != "" {
			reasons = append(reasons, file+" may hold secrets, and the marketplace would publish the folder as it is: add the file to .gitignore")
		} else {
			a.ui.Warn(diag.New(diag.IgnoredFiles, "%s is left out, since it may hold secrets", path.Join(found.Path, file)).For(s.Name).WithHint("add it to .gitignore"))
		}
	}
	const longestOnClaudeAI = 200
	if n := utf8.RuneCountInString(s.Description); target == pack.Zip && len(reasons) == 0 && n > longestOnClaudeAI {
		a.ui.Warn(diag.New(diag.Lint, "%s has a description of %d characters; the APIs accept that, but claude.ai may refuse more than %d", s.Name, n, longestOnClaudeAI).For(s.Name))
	}
	return s, reasons, err
}

// publisher fills in what the user did not name. It prefers the repository's
// address to the folder's name, which differs between clones.
func (w *Workspace) publisher(ctx context.Context, named pack.Publisher) pack.Publisher {
	found := pack.Publisher{Name: pack.Slug(filepath.Base(w.Root))}
	if origin, err := manifest.ParseSource(worktree.Open(w.Root).Origin(ctx)); err == nil && !origin.Location.OnThisMachine() {
		parts := strings.FieldsFunc(string(origin.Location), func(r rune) bool { return r == '/' || r == ':' })
		if slices.Reverse(parts); len(parts) > 1 && !strings.Contains(parts[1], "@") {
			found.Owner = parts[1]
		}
		found.Name = pack.Slug(found.Owner + " " + origin.Location.Name())
	}
	name := cmp.Or(named.Name, found.Name)
	return pack.Publisher{Name: name, Owner: cmp.Or(named.Owner, found.Owner, name)}
}
