package pin

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/skillpm/skillpm/internal/cache"
	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/skill"
)

func finalKey(e lockfile.Entry) cache.Key { return cache.Key{Hash: e.Hash, Executables: e.Executables} }

// baseKey names the content without its patch.
func baseKey(e lockfile.Entry) cache.Key {
	if e.Patch == nil {
		return finalKey(e)
	}
	return cache.Key{Hash: e.Patch.Base, Executables: append([]string{e.Patch.Hash}, e.Executables...)}
}

func (l *Library) recall(k cache.Key) (skill.Files, bool) {
	l.mu.Lock()
	files, ok := l.content[k.String()]
	l.mu.Unlock()
	if !ok {
		if files, ok = l.Cache.Get(k); ok {
			l.note(k, files)
		}
	}
	return files, ok
}

func (l *Library) note(k cache.Key, files skill.Files) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.content == nil {
		l.content = map[string]skill.Files{}
	}
	l.content[k.String()] = files
}

// keep stores verified content. The run goes on if the cache will not have it.
func (l *Library) keep(e lockfile.Entry, base, final skill.Files) {
	l.note(baseKey(e), base)
	l.note(finalKey(e), final)
	err := l.Cache.Put(finalKey(e), final)
	if err == nil && e.Patch != nil {
		err = l.Cache.Put(baseKey(e), base)
	}
	if err != nil {
		l.cacheOnce.Do(func() { l.Warn(fmt.Errorf("cannot write to the cache, so nothing is kept for next time: %w", err)) })
	}
}

// Cached is Load without the sources.
func (l *Library) Cached(ctx context.Context, pins []lockfile.Pin) ([]skill.Files, []error) {
	contents, errs := make([]skill.Files, len(pins)), make([]error, len(pins))
	parallel.For(ctx, len(pins), func(i int) {
		if files, ok := l.recall(finalKey(pins[i].Entry)); ok && slices.Equal(files.Executables(), pins[i].Executables) {
			contents[i] = files
		}
	})
	for i, pin := range pins {
		if contents[i] == nil {
			errs[i] = cmp.Or(ctx.Err(), error(diag.About(pin.Name, diag.New(diag.Offline, "it is not in the cache"))))
		}
	}
	return contents, errs
}
