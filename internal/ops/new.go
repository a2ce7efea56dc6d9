package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/skillpm/skillpm/internal/atomicfile"
	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/text/textpos"
	"github.com/skillpm/skillpm/internal/text/yamlnode"
	"github.com/skillpm/skillpm/pkg/lint"
	"github.com/skillpm/skillpm/pkg/skill"
)

const template = "---\nname: %s\ndescription: %s\n---\n\n# %s\n\n" + lint.PlaceholderBody + "\n"

// SkillTemplate returns the SKILL.md of a new skill. It refuses a name or a
// description that is invalid, or that an agent would drop.
func SkillTemplate(name, description string) ([]byte, error) {
	if err := cmp.Or(skill.CheckName(name), skill.CheckFolderName(name)); err != nil {
		return nil, diag.New(diag.Usage, "%q cannot name a skill: %w", name, err).WithHint("use lower-case words joined by hyphens, such as release-notes")
	}
	title := strings.ToUpper(name[:textpos.Offset(name, 1, 2)]) + strings.ReplaceAll(name[textpos.Offset(name, 1, 2):], "-", " ")
	data := fmt.Appendf(nil, template, yamlnode.Quote(name), strconv.Quote(cmp.Or(description, lint.PlaceholderDescription)), title)
	config := lint.Config{}.Only(func(r lint.Rule, s lint.Severity) bool { return s == lint.Error || r.IsAboutLoading() })
	report, err := lint.Check(name, skill.Files{skill.NewFile(skill.FileName, data, false)}, config)
	if err == nil && len(report.Findings) > 0 {
		err = diag.New(diag.Usage, "%s", report.Findings[0].Message)
	}
	return data, err
}

// checkNameIsFree fails if something in the folder dir of root has the name,
// in any letter case.
func checkNameIsFree(root *os.Root, dir, name string) error {
	entries, err := fs.ReadDir(root.FS(), dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, e := range entries {
		if skill.Fold(e.Name()) == skill.Fold(name) {
			return diag.New(diag.Occupied, "%s is already there", path.Join(dir, e.Name())).WithHint("choose another name")
		}
	}
	return err
}

// createSkill makes the folder name in dir, with document as its SKILL.md. It fails
// if that folder exists.
func createSkill(root *os.Root, dir, name string, document []byte) error {
	folder := path.Join(dir, name)
	if err := root.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if err := root.Mkdir(folder, 0o755); err != nil {
		return err
	}
	err := atomicfile.Write(root, path.Join(folder, skill.FileName), document, 0o644)
	if err != nil {
		_ = root.Remove(folder) // the first error is the one to report
	}
	return err
}

// NewSkill makes an own skill with document as its SKILL.md. It fails if
// anything in the manifest, the lock or the skills folder has that name.
func NewSkill(ctx context.Context, w *Workspace, name string, document []byte, dryRun bool) error {
	lock, err := w.Lock(ctx)
	if err != nil {
		return err
	}
	for _, taken := range slices.Concat(w.Manifest.Names(), lock.Names()) {
		if skill.Fold(taken) == skill.Fold(name) {
			return diag.New(diag.Occupied, "%s is the name of a managed skill", taken).WithHint("choose another name")
		}
	}
	root, err := os.OpenRoot(w.Root)
	if dryRun && os.IsNotExist(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer root.Close()
	if err := checkNameIsFree(root, w.Manifest.Dir, name); err != nil || dryRun {
		return err
	}
	return createSkill(root, w.Manifest.Dir, name, document)
}

// LinkNewSkill brings the links and the index up to date after NewSkill. It
// never changes the lock: if that is stale, it only gives a hint.
func LinkNewSkill(ctx context.Context, w *Workspace) (*Result, error) {
	if _, err := CheckLock(ctx, w); err != nil {
		w.ui.Hintf("run `skillpm install` to link it for agents and add it to the index")
		return &Result{}, nil //nolint:nilerr // the skill was created, and install will report this
	}
	return w.apply(ctx, newRequest(Options{}, modeEdit))
}
