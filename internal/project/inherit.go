package project

import (
	"fmt"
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
	p.Manifest, p.Presets = m, presets
	return nil
}

// lockedPresets returns a Getter that reads the lock when it is first asked.
// If the lock is unreadable it has no presets; ReadLock says why.
func (p *Project) lockedPresets() preset.Getter {
	get := sync.OnceValue(func() preset.Getter {
		file, _ := p.FS.ReadFile(lockfile.FileName)
		sides, _ := lockfile.ParsePresets(file.Data)
		return preset.FromLock(sides...)
	})
	return func(wanted manifest.Preset, known []manifest.Layer) (*lockfile.Preset, error) {
		return get()(wanted, known)
	}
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
			return fmt.Errorf(`"licenses": %w`, err)
		}
	}
	return checkLintRules(m)
}
