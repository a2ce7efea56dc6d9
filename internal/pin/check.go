package pin

import (
	"context"
	"fmt"
	"slices"

	"github.com/skillpm/skillpm/internal/patch"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// Stale lists every reason that lock does not fit m, the patches and the
// local folders. It uses neither the network nor the cache.
func (l *Library) Stale(ctx context.Context, m *manifest.Manifest, lock *lockfile.Lock) []lockfile.Reason {
	reasons := lock.Stale(m)
	for _, name := range lock.Names() {
		pin := lockfile.Pin{Name: name, Entry: lock.Skills[name]}
		if slices.ContainsFunc(reasons, func(r lockfile.Reason) bool { return r.Name == name }) {
			continue
		}
		add := func(cause lockfile.Cause, format string, args ...any) {
			reasons = append(reasons, lockfile.Reason{Name: name, Cause: cause, Message: fmt.Sprintf(format, args...)})
		}
		var text []byte
		if pin.Patch != nil {
			var hash string
			var err error
			if text, hash, err = l.patchFile(pin.Patch.File); err != nil {
				add(lockfile.PatchChanged, "%v", err)
				continue
			} else if hash != pin.Patch.Hash {
				add(lockfile.PatchChanged, "its patch %s has changed", pin.Patch.File)
				continue
			}
		}
		if !pin.IsFolder() {
			continue
		}
		files, err := l.readFolder(ctx, pin)
		if err != nil {
			add(lockfile.FolderChanged, "%v", err)
			continue
		}
		if files, err = l.confirmBase(pin, source.Content{Files: files}); err == nil && pin.Patch != nil {
			files, err = patch.Apply(files, text)
		}
		if err != nil || !slices.Equal(files.Executables(), pin.Executables) {
			add(lockfile.FolderChanged, "the folder %s has changed", pin.Source.Join(pin.Path))
		}
	}
	return reasons
}

// readFolder returns a local skill's files. If they differ from those that
// pin has locked in line ends alone, it returns the locked bytes.
func (l *Library) readFolder(ctx context.Context, pin lockfile.Pin) (skill.Files, error) {
	folder, err := l.Folder(pin.Source)
	if err != nil {
		return nil, err
	}
	files, err := folder.Files(ctx, pin.Path, pin.Exclude)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(files.Executables(), pin.Executables) && !l.HasModes() {
		for i := range files {
			files[i].Executable = slices.Contains(pin.Executables, files[i].Path)
		}
	}
	if pin.Hash == "" {
		return files, nil
	}
	restored, err := source.RestoreLineEnds(files, pin.CRLF)
	if _, differs := l.confirmBase(pin, source.Content{Files: restored, Err: err}); differs == nil {
		return restored, nil
	}
	return files, err
}
