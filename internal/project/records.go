package project

import (
	"bytes"
	"maps"
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/pin"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// A fileEdit is a change to a file that is not on the disk yet.
type fileEdit struct {
	old, text []byte // nil for no file
	backup    bool
}

func (p *Project) readPatch(file string) ([]byte, error) {
	if edit, ok := p.patches[file]; ok {
		return edit.text, nil
	}
	return p.disk.ReadFile(file)
}

// editOf returns the edit that gives a file new text, or removes it if that is empty.
func (p *Project) editOf(file string, text []byte, backup bool) (fileEdit, error) {
	old, err := p.readOptional(file)
	if len(text) == 0 {
		text = nil
	}
	return fileEdit{old, text, backup}, err
}

// planRecords plans the manifest, the lock and the patches, and lists those
// that change.
func (p *Project) planRecords(plan *install.Plan, c change) ([]string, error) {
	lock, err := p.nextLock(c)
	if err != nil {
		return nil, err
	}
	files := maps.Clone(p.patches)
	if err := p.followMoves(c.resolved, files); err != nil {
		return nil, err
	}
	if text := p.Manifest.Bytes(); !p.HasManifest() || !bytes.Equal(text, p.manifestText) {
		files[manifest.FileName] = fileEdit{p.manifestFile, text, false}
	}
	// Entries are compared, not files, so a lock in an older layout stays as it is until one changes.
	if text := lock.Bytes(); p.lockFile == nil || len(p.locks) > 1 || !bytes.Equal(text, p.locks[0].Bytes()) {
		files[lockfile.FileName] = fileEdit{p.lockFile, text, len(c.imported) > 0}
	}
	var written []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		edit := files[name]
		if err := plan.WriteFile(name, edit.old, edit.text, edit.backup); err != nil {
			return nil, err
		}
		if !bytes.Equal(edit.old, edit.text) {
			written = append(written, p.disk.Show(name))
		}
	}
	return written, nil
}

// nextLock joins the resolved entries with the foreign ones, of both sides if
// there was a merge conflict.
func (p *Project) nextLock(c change) (*lockfile.Lock, error) {
	lock := lockfile.New()
	for _, side := range slices.Backward(p.locks) {
		maps.Copy(lock.Foreign, side.Foreign)
	}
	for _, name := range c.imported {
		delete(lock.Foreign, name)
	}
	lock.Skills = c.resolved.Skills
	for _, name := range lock.Names() {
		if _, taken := lock.Foreign[name]; taken && len(p.before(name)) == 0 {
			return nil, p.errForeignName(name)
		}
		delete(lock.Foreign, name)
	}
	return lock, nil
}

// errForeignName returns the error for a skill whose name a foreign entry has.
func (p *Project) errForeignName(name string) error {
	if saved, err := manifest.Parse(p.manifestText); err == nil && slices.Contains(saved.Names(), name) {
		return p.checkOverwritten(saved)
	}
	return diag.About(name, diag.New(diag.Occupied, "the lock has an entry of that name from `npx skills`").
		WithHint("move it over with `skillpm import`, or install this one under another name"))
}

// followMoves keeps the manifest and the patches in step with skills that
// moved or took another name upstream, or whose patch was carried to another version.
func (p *Project) followMoves(resolved *pin.Result, files map[string]fileEdit) error {
	for _, name := range p.Manifest.Names() {
		want, built := p.Manifest.Skills[name], resolved.Built[name]
		if built == nil {
			continue
		}
		renamed := built.Entry.UpstreamName != "" && path.Base(built.Entry.Path) != name && want.Source.Page == "" && !built.Entry.IsFolder()
		if renamed || !built.Entry.IsAt(want.Source.Location, want.Source.Path) {
			want.Source.Path = built.Entry.Path
		}
		if built.PatchMoved {
			edit, err := p.editOf(want.Patch, built.Patch, built.PatchLost)
			if err != nil {
				return err
			}
			files[want.Patch] = edit
			if edit.text == nil {
				want.Patch = ""
			}
		}
		p.Manifest.Set(name, want)
	}
	return nil
}
