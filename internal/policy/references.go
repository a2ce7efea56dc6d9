package policy

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/pkg/skill"
)

// checkReferences warns of a skill that will not work as installed, because it
// refers to files that were left behind or renamed.
func checkReferences(p *Proposal, name string, built *resolve.Built) ([]error, error) {
	if !p.hasNewFiles(name) {
		return nil, nil
	}
	references, err := built.Files.UnresolvedReferences(built.Folder)
	if err != nil {
		return nil, err
	}
	var details []string
	for _, ref := range references {
		if why := p.whyMissing(name, built, ref); why != "" {
			details = append(details, fmt.Sprintf("%s:%d: %s %s", path.Join(name, ref.File), ref.Line, ref.Target, why))
		}
	}
	const mostShown = 5
	if more := len(details) - mostShown; more > 0 {
		details = append(details[:mostShown], fmt.Sprintf("and %d more", more))
	}
	if details == nil {
		return nil, nil
	}
	return []error{diag.New(diag.MissingFiles, "%s refers to files that are not installed, so it may not work", name).WithDetails(details...).For(name)}, nil
}

// whyMissing says why a reference will lead nowhere, or returns "" if it may work.
func (p *Proposal) whyMissing(name string, built *resolve.Built, ref skill.Reference) string {
	switch ref.Kind {
	case skill.OutsideFolder:
		sibling, _ := ref.Sibling()
		_, isLocked := p.Next.Skills[sibling]
		if _, err := os.Stat(filepath.Join(p.Project.SkillsDir(), name, ref.Path)); err != nil && !isLocked {
			return "is outside the skill's folder"
		}
	case skill.UnderPluginRoot:
		return "is part of its plugin, not of the skill"
	case skill.ThroughOwnName:
		if name != built.Folder {
			return "uses the folder's old name"
		}
	case skill.Absent:
		if slices.ContainsFunc(built.Excluded, func(file string) bool { return paths.Within(ref.Path, file) }) {
			return `is left out by "exclude"`
		}
	}
	return ""
}
