package ops

import (
	"bytes"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/internal/preset"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// A record is new content for the manifest, the lock or a patch.
type record struct {
	name   string
	file   fstxn.File // as it was read
	data   []byte     // nil removes the file
	backup bool
}

// records returns the changes that next makes to those files, in order.
func (w *Workspace) records(req *request, next *resolution) ([]record, error) {
	if req.mode == modeLocked || req.mode == modeDev {
		return nil, nil
	}
	lock, err := w.nextLock(req, next)
	if err != nil {
		return nil, err
	}
	patches := maps.Clone(w.patches)
	if err := w.followUpstream(next, patches); err != nil {
		return nil, err
	}
	var records []record
	for _, name := range slices.Sorted(maps.Keys(patches)) {
		if r := patches[name]; !bytes.Equal(r.file.Data, r.data) {
			records = append(records, r)
		}
	}
	records = append(records, req.imported.records...)
	// Entries are compared, not files, so a lock in an older layout stays as it is until one changes.
	if w.lock.File.Data == nil || w.lock.IsConflicted() || !lock.Equal(w.lock.Lock) {
		records = append(records, record{lockfile.FileName, w.lock.File, lock.Bytes(), len(req.imported.lockEntries) > 0})
	}
	if text := next.manifest.Bytes(); !w.HasManifest() || !bytes.Equal(text, w.Own.Bytes()) {
		records = append(records, record{manifest.FileName, w.ManifestFile, text, false})
	}
	return records, nil
}

// nextLock joins the resolved entries with those of `npx skills`, from both
// sides if there was a merge conflict.
func (w *Workspace) nextLock(req *request, next *resolution) (*lockfile.Lock, error) {
	lock := lockfile.New()
	for _, side := range slices.Backward(w.lock.Sides) {
		maps.Copy(lock.Foreign, side.Foreign)
	}
	for _, name := range req.imported.lockEntries {
		delete(lock.Foreign, name)
	}
	lock.Skills, lock.Presets = next.Skills, w.Presets
	for _, name := range lock.Names() {
		if lock.Foreign[name] != nil && len(w.lock.Entries(name)) == 0 {
			return nil, w.errForeignName(name)
		}
		delete(lock.Foreign, name)
	}
	return lock, nil
}

// followUpstream updates the manifest for skills that upstream moved or
// renamed, and adds to patches those that were rebased.
func (w *Workspace) followUpstream(next *resolution, patches map[string]record) error {
	for name, built := range next.Built {
		want, ok := next.manifest.Skills[name]
		if !ok {
			continue
		}
		e := built.Entry
		isRenamed := e.UpstreamName != "" && path.Base(e.Path) != name && want.Source.Page == "" && !e.IsFolder()
		if isRenamed || !e.IsAt(want.Source.Location, want.Source.Path) {
			want.Source.Path = e.Path
		}
		if built.Patch != nil && isOutside(want.Patch) {
			return diag.New(diag.PatchConflict, "%s: its patch %s must change for the new version, and is outside this project", name, want.Patch).
				WithHint("first update it in the project of %s", next.manifest.InheritedFrom(name)).For(name)
		} else if built.Patch != nil {
			r, err := w.patchRecord(want.Patch, built.Patch.Text)
			if err != nil {
				return err
			}
			r.backup = r.backup || built.Patch.Incomplete
			if patches[r.name] = r; r.data == nil {
				want.Patch = ""
			}
		}
		next.manifest.Set(name, want)
	}
	return nil
}

// patchRecord gives a patch file new text. Empty text removes the file, which
// then goes to a backup.
func (w *Workspace) patchRecord(name string, text []byte) (record, error) {
	file, err := w.FS.ReadFile(name)
	if len(text) == 0 {
		return record{name, file, nil, true}, err
	}
	return record{name, file, text, false}, err
}

// readPatch reads a patch file as the command will leave it.
func (w *Workspace) readPatch(name string) ([]byte, error) {
	if r, ok := w.patches[name]; ok {
		return r.data, nil
	}
	if !isOutside(name) {
		file, err := w.FS.ReadFile(name)
		return file.Data, err
	}
	// Only a local preset can name such a patch. The lock's word is not enough.
	for _, e := range w.Manifest.Skills {
		if e.Patch == name {
			return preset.ReadFile(filepath.Join(w.Root, name))
		}
	}
	return nil, nil
}

// isOutside reports whether a patch is one that a local preset keeps outside the project.
func isOutside(patch string) bool { return strings.HasPrefix(patch, "../") }
