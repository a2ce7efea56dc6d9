package ops

import (
	"context"
	"os"
	"path/filepath"

	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/pkg/skill"
)

// deprecations returns the notice of each pin that has one. It comes from the
// newest version that the resolver read, or else from the installed version.
func (u *upgrade) deprecations(ctx context.Context) map[string]*skill.Deprecation {
	upstream, found := u.req.resolver.Deprecations(), make([]*skill.Deprecation, len(u.pins))
	parallel.For(ctx, len(u.pins), func(i int) {
		var isRead bool
		if found[i], isRead = upstream[u.pins[i].Name]; isRead {
			return
		}
		file := filepath.Join(u.SkillsDir(), u.pins[i].Name, skill.FileName)
		var files skill.Files
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			files = skill.Files{skill.DiskFile(skill.FileName, file, info)}
		} else {
			files, _ = u.fetcher.CachedBase(u.pins[i].Entry)
		}
		if doc, err := files.Document(); err == nil {
			found[i] = doc.Deprecated
		}
	})
	notices := map[string]*skill.Deprecation{}
	for i, notice := range found {
		if notice != nil {
			notices[u.pins[i].Name] = notice
		}
	}
	return notices
}
