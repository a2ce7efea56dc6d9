package source

import (
	"context"

	"github.com/skillpm/skillpm/internal/license"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Licensor is a Snapshot that can read the licence files around a skill.
type Licensor interface {
	// LicenseFiles returns the licence files in the folder at path or, if it has
	// none, in the nearest folder above it that has any. It makes no request
	// after List, or after a Fetch of the skill by its revision and path.
	LicenseFiles(ctx context.Context, path string) (skill.Files, error)
}

// License returns the licence of s, a skill of snapshot, without downloading the
// skill. Unless snapshot is a [Licensor], it goes by the frontmatter alone.
func License(ctx context.Context, snapshot Snapshot, s Skill) (license.Expression, error) {
	return license.Of(s.Doc.License, func() (skill.Files, error) {
		if l, ok := snapshot.(Licensor); ok {
			return l.LicenseFiles(ctx, s.Path)
		}
		return nil, nil
	})
}
