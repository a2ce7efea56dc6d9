// Package project finds a project, and reads its manifest and its lock.
package project

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/internal/text/suggest"
	"github.com/skillpm/skillpm/pkg/lint"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// A Project is a folder with a manifest, or one that could have one. Its
// Manifest is as it was read: a command that changes it works on a clone.
type Project struct {
	Root     string // absolute, with no symlink in it
	FS       *fstxn.Root
	Personal bool // it holds the user's personal skills
	// Optional makes ReadManifest take another program's skills.json for none. It
	// is for commands that need no manifest, and never write one.
	Optional bool

	Manifest     *manifest.Manifest         // the defaults, if there is no file; with all that it inherits
	Own          *manifest.Manifest         // the file alone
	Presets      map[string]lockfile.Preset // the remote presets that Manifest inherits from
	ManifestFile fstxn.File

	provisional *manifest.Manifest // see inheritAsLocked; nil unless a preset is missing
	allowed     []manifest.Agent   // those whose personal folders FS may write to
}

// Find returns the project around the absolute path dir. See RootAround and At.
func Find(dir string) (*Project, error) { return At(RootAround(dir)) }

// RootAround returns the nearest folder at or above dir that has a manifest, not
// past the top of a git repository, or else dir.
func RootAround(dir string) string {
	root := dir
	for ; !exists(root, manifest.FileName); root = filepath.Dir(root) {
		if exists(root, ".git") || root == filepath.Dir(root) {
			return dir
		}
	}
	return root
}

// At returns the project at the absolute path root. The caller calls
// ReadManifest, and closes FS.
func At(root string) (*Project, error) {
	fs, err := fstxn.Open(root)
	if err != nil {
		return nil, err
	}
	return &Project{Root: fs.Dir(), FS: fs}, nil
}

// ReadManifest sets Manifest and ManifestFile, and allows the manifest's agents.
// See AllowAgents. Remote presets come from the lock, and may be missing.
func (p *Project) ReadManifest() (err error) {
	if p.ManifestFile, err = p.FS.ReadFile(manifest.FileName); err != nil {
		return err
	}
	if p.Optional && p.HasManifest() && Among(p.Root, []string{p.Root}) == nil {
		p.ManifestFile = fstxn.File{}
	}
	p.Own = manifest.New()
	if !p.HasManifest() {
		p.Manifest = p.Own
		return nil
	}
	if p.Own, err = manifest.Parse(p.ManifestFile.Data); err == nil {
		err = p.check(p.Own)
	}
	if err != nil {
		return diag.New(diag.InvalidManifest, "%s: %w", p.FS.Show(manifest.FileName), err).WithHint("fix the file, then run the command again")
	}
	if err := p.inheritAsLocked(); err != nil {
		return err
	}
	return p.AllowAgents(p.Manifest.AllAgents())
}

// HasManifest reports whether there is a skills.json.
func (p *Project) HasManifest() bool { return p.ManifestFile.Data != nil }

// SkillsDir returns the absolute path of the skills folder.
func (p *Project) SkillsDir() string { return filepath.Join(p.Root, p.Manifest.Dir) }

// Disabled lists the skills that the manifest hides from agents.
func (p *Project) Disabled() []string {
	m := cmp.Or(p.provisional, p.Manifest)
	return slices.DeleteFunc(m.Names(), func(name string) bool { return !m.Skills[name].Disabled })
}

// checkLintRules refuses a rule or a severity that the linter does not know.
func checkLintRules(m *manifest.Manifest) error {
	named := slices.Sorted(maps.Keys(m.Lint.Rules))
	for _, rule := range named {
		if _, err := lint.ParseSeverity(m.Lint.Rules[rule]); err != nil {
			return fmt.Errorf("the lint rule %q: %w", rule, err)
		}
	}
	for _, name := range m.Names() {
		named = append(named, m.Skills[name].Allow...)
	}
	var known []string
	for _, rule := range lint.Rules() {
		known = append(known, string(rule.ID))
	}
	for _, rule := range named {
		if !slices.Contains(known, rule) {
			return fmt.Errorf("unknown lint rule %q; the nearest known rule is %q", rule, suggest.Nearest(rule, known)[0])
		}
	}
	return nil
}

// LintConfig returns m's lint settings for the named skill.
func LintConfig(m *manifest.Manifest, name string) lint.Config {
	cfg := lint.Config{MaxBodyTokens: m.Lint.MaxBodyTokens, Severities: map[lint.Rule]lint.Severity{}}
	for rule, severity := range m.Lint.Rules {
		cfg.Severities[lint.Rule(rule)] = lint.Severity(severity)
	}
	for _, rule := range m.Skills[name].Allow {
		cfg.Allow = append(cfg.Allow, lint.Rule(rule))
	}
	return cfg
}
