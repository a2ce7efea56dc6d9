package project

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/license"
	"github.com/skillpm/skillpm/internal/preset"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// Inherit sets Manifest to own on top of its presets, and sets Presets.
func (p *Project) Inherit(own *manifest.Manifest, get preset.Getter) error {
	m, presets, err := preset.Inherit(p.Root, own, get)
	if err != nil {
		return err
	}
	if m != own {
		if err := p.check(m); err != nil {
			return diag.New(diag.InvalidManifest, "in a preset of %s: %w", p.FS.Show(manifest.FileName), err).WithHint("fix the preset, or upgrade skillpm")
		}
	}
	p.Manifest, p.Presets, p.provisional = m, presets, nil
	return nil
}

// inheritAsLocked is Inherit with the lock's presets. It reads the lock only if it
// needs one. An unreadable lock has none; ReadLock says why.
//
// After an edit to "extends", the lock lacks a preset, and the skills on disk are
// still those of the presets that it has. p.provisional inherits from those, so
// that a disabled skill stays hidden until the next install.
func (p *Project) inheritAsLocked() error {
	sides := sync.OnceValue(func() []*lockfile.Lock {
		file, _ := p.FS.ReadFile(lockfile.FileName)
		sides, _ := lockfile.ParsePresets(file.Data)
		return sides
	})
	get := func(wanted manifest.Preset, known []manifest.Layer) (*lockfile.Preset, error) {
		return preset.FromLock(sides()...)(wanted, known)
	}
	if err := p.Inherit(p.Own, get); err != nil || len(p.Manifest.Inheritance.Missing) == 0 {
		return err
	}
	before := p.Own.Clone()
	for _, side := range sides() {
		for _, key := range slices.Sorted(maps.Keys(side.Presets)) {
			if _, isUsed := p.Presets[key]; !isUsed {
				former, _ := manifest.ParsePreset(key) // the lock has only valid ones
				before.Extends = slices.Insert(before.Extends, 0, former)
			}
		}
	}
	// A former preset that cannot be read must not block the install that drops it.
	p.provisional, _, _ = preset.Inherit(p.Root, before, get)
	return nil
}

// check refuses what package manifest cannot know to be wrong.
func (p *Project) check(m *manifest.Manifest) error {
	for _, agent := range m.AllAgents() {
		if err := p.CheckAgent(agent); err != nil {
			return err
		}
	}
	for _, layer := range m.Policies {
		if err := license.CheckAllowed(layer.Licenses); err != nil {
			return fmt.Errorf(`%s"licenses": %w`, strings.TrimPrefix(layer.Name+": ", manifest.FileName+": "), err)
		}
	}
	return checkLintRules(m)
}
