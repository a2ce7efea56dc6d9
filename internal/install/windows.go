package install

import (
	"fmt"
	"runtime"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/pkg/skill"
)

// unwritableFiles lists, with the reasons, the files that the plan would put in
// f and that Windows cannot write.
func (f *folder) unwritableFiles() (lines []string) {
	if f.role != installed || f.want == nil || !f.writes() || f.isIntact() {
		return nil
	}
	for _, name := range f.want.paths() {
		if err := skill.CheckWindowsPath(name); err != nil {
			lines = append(lines, fmt.Sprintf("%q: %v", name, err))
		}
	}
	return lines
}

const excludeHint = `ask its author to rename them, or leave them out with "exclude" in the skill's entry in skills.json`

// errUnwritable refuses, on Windows, a skill with files that cannot be written.
// Trying would fail obscurely, or write to a device or to another name.
func (f *folder) errUnwritable() error {
	if runtime.GOOS != "windows" {
		return nil
	}
	if lines := f.unwritableFiles(); len(lines) > 0 {
		return diag.About(f.skill, diag.New(diag.UnsafePath, "it has files that Windows cannot write").WithDetails(lines...).WithHint(excludeHint))
	}
	return nil
}

// warnOfUnwritable warns of a skill that installs here, but would not on Windows.
func (p *Plan) warnOfUnwritable(f *folder) {
	if lines := f.unwritableFiles(); len(lines) > 0 {
		p.Warnings = append(p.Warnings, diag.About(f.skill, diag.New(diag.UnsafePath, "it has files that Windows cannot write, so it will not install there").
			WithDetails(lines...).WithHint(excludeHint)))
	}
}
