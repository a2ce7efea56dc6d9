package ops

import (
	"context"
	"sync"

	"github.com/skillpm/skillpm/internal/fetch"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/internal/source/dirsource"
	"github.com/skillpm/skillpm/internal/source/gitsource"
	"github.com/skillpm/skillpm/internal/source/pluginsource"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// newOpener returns the function that picks the implementation for each source.
// A new kind of source gets a case here.
func newOpener(client *git.Client, root, skillsDir string) source.Opener {
	var mu sync.Mutex
	repos := map[manifest.Location]*gitsource.Repo{}
	plugins := map[manifest.Source]*pluginsource.Source{}
	var open source.Opener
	open = func(spec manifest.Source) source.Source {
		location := spec.Location.Full()
		// A path with a range or a ref means the repository there, not its files.
		if location.IsLocal() && spec.Version+spec.Ref == "" && !gitsource.IsRepository(location.Abs(root)) {
			return dirsource.New(location, root, skillsDir)
		}
		mu.Lock()
		defer mu.Unlock()
		if repos[location] == nil {
			repos[location] = gitsource.New(client, location, root)
		}
		if spec.Plugin.Name == "" {
			return repos[location]
		}
		key := manifest.Source{Location: location, Plugin: spec.Plugin}
		if plugins[key] == nil {
			plugins[key] = pluginsource.New(repos[location], spec.Plugin, open)
		}
		return plugins[key]
	}
	return open
}

// content is the [install.Content] of a workspace.
type content struct{ *fetch.Fetcher }

func (c content) Own(ctx context.Context, name string) (skill.Files, error) {
	got := dirsource.Read(ctx, c.SkillsDir, name, nil)
	return got.Files, got.Err
}
