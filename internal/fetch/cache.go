package fetch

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

func keyOf(e lockfile.Entry) cache.Key { return cache.Key{Hash: e.Hash, Executables: e.Executables} }

// baseKey names an entry's files without its patch. The lock does not list the
// base's executables, but the patch and the final ones determine them.
func baseKey(e lockfile.Entry) cache.Key {
	if e.Patch == nil {
		return keyOf(e)
	}
	return cache.Key{Hash: e.Patch.Base, Executables: append([]string{e.Patch.Hash}, e.Executables...)}
}

// Cached is Load without the sources.
func (f *Fetcher) Cached(ctx context.Context, pins []lockfile.Pin) ([]skill.Files, []error) {
	contents, errs := make([]skill.Files, len(pins)), make([]error, len(pins))
	parallel.For(ctx, len(pins), func(i int) {
		if files, ok := f.lookup(keyOf(pins[i].Entry)); ok && slices.Equal(files.Executables(), pins[i].Executables) {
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

// CachedBase is Base without the sources.
func (f *Fetcher) CachedBase(e lockfile.Entry) (skill.Files, bool) { return f.lookup(baseKey(e)) }

// Store caches an entry's base and its final files. If the cache cannot be
// written, it warns once and the command goes on.
func (f *Fetcher) Store(e lockfile.Entry, base, files skill.Files) {
	f.put(baseKey(e), base)
	f.put(keyOf(e), files)
}

func (f *Fetcher) put(k cache.Key, files skill.Files) {
	if !f.remember(k, files) {
		return // it came from the cache, or has been stored already
	}
	if err := f.Cache.Put(k, files); err != nil {
		f.cacheOnce.Do(func() { f.Warn(fmt.Errorf("cannot write to the cache, so downloads are not saved: %w", err)) })
	}
}

func (f *Fetcher) lookup(k cache.Key) (skill.Files, bool) {
	f.mu.Lock()
	files, ok := f.verified[k.String()]
	f.mu.Unlock()
	if !ok {
		if files, ok = f.Cache.Get(k); ok {
			f.remember(k, files)
		}
	}
	return files, ok
}

// remember keeps files for the rest of the command, and reports whether they are new.
func (f *Fetcher) remember(k cache.Key, files skill.Files) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.verified == nil {
		f.verified = map[string]skill.Files{}
	}
	_, had := f.verified[k.String()]
	f.verified[k.String()] = files
	return !had
}
