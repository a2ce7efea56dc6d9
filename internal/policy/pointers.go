package policy

import (
	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/project"
	"github.com/skillpm/skillpm/pkg/lint"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// PointerWarning returns a warning if a skill's locked files hold Git LFS
// pointers, or else nil. The first release locked pointers in place of the
// files. A skill that ships a pointer on purpose can waive the lint rule.
func PointerWarning(m *manifest.Manifest, pin lockfile.Pin, pointers []string) error {
	if len(pointers) == 0 || project.LintConfig(m, pin.Name).IsOff(lint.LFSPointer) {
		return nil
	}
	warning := diag.New(diag.MissingFiles, "%s: the lock pins Git LFS pointers, not the files that they stand for: %s", pin.Name, diag.Abridge(pointers, 10)).For(pin.Name)
	if pin.IsFolder() {
		return warning.WithHint("run `git lfs pull` in %s, then `skillpm update %s`", pin.Source, diag.Quote(pin.Name))
	}
	return warning.WithHint("fetch the files and lock them with `skillpm update %s`", diag.Quote(pin.Name))
}
