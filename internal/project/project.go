// Package project finds a project, and reads its manifest and its lock.
package project

import (
	"errors"
	"fmt"
	"maps"
	"os"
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

	Manifest     *manifest.Manifest // the defaults, if there is no file
	ManifestFile fstxn.File
}

// Find returns the project around the absolute path dir. Its root is the nearest
// folder with a manifest, not past the top of a git repository, or else dir.
// The caller calls ReadManifest, and closes FS.
func Find(dir string) (*Project, error) {
	has := func(dir, name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
	root := dir
	for ; !has(root, manifest.FileName); root = filepath.Dir(root) {
		if has(root, ".git") || root == filepath.Dir(root) {
			root = dir
			break
		}
	}
	fs, err := fstxn.Open(root)
	if err != nil {
		return nil, err
	}
	return &Project{Root: fs.Dir(), FS: fs}, nil
}

// FindPersonal is Find for the user's personal skills. They live in the config
// folder, and are linked into agents' folders in the home folder.
func FindPersonal() (*Project, error) {
	config, configErr := os.UserConfigDir()
	home, homeErr := os.UserHomeDir()
	if err := errors.Join(configErr, homeErr); err != nil {
		return nil, fmt.Errorf("cannot find your personal skills: %w", err)
	}
	dir := filepath.Join(config, "skillpm")
	// The manifest and the lock may be symlinks into the user's dotfiles.
	writable := []string{filepath.Join(dir, manifest.FileName), filepath.Join(dir, lockfile.FileName)}
	for _, t := range manifest.Targets() {
		writable = append(writable, filepath.Join(home, t.Folder), personalFolder(t.Folder))
	}
	fs, err := fstxn.Open(dir, slices.Compact(slices.Sorted(slices.Values(writable)))...)
	if err != nil {
		return nil, err
	}
	return &Project{Root: fs.Dir(), FS: fs, Personal: true}, nil
}

// personalFolder returns the absolute path of an agent's folder for personal skills.
func personalFolder(folder string) string {
	if dir := os.Getenv("CLAUDE_CONFIG_DIR"); dir != "" && folder == ".claude/skills" {
		abs, _ := filepath.Abs(dir) // it fails only if there is no current folder
		return filepath.Join(abs, "skills")
	}
	home, _ := os.UserHomeDir() // FindPersonal has checked it
	return filepath.Join(home, folder)
}

// AgentFolder returns where an agent's folder is for this project, relative to Root.
func (p *Project) AgentFolder(folder string) string {
	if !p.Personal {
		return folder
	}
	rel, _ := filepath.Rel(p.Root, personalFolder(folder))
	return filepath.ToSlash(rel)
}

// ReadManifest sets Manifest and ManifestFile.
func (p *Project) ReadManifest() (err error) {
	if p.ManifestFile, err = p.FS.ReadFile(manifest.FileName); err != nil {
		return err
	}
	if p.Manifest = manifest.New(); !p.HasManifest() {
		return nil
	}
	if p.Manifest, err = manifest.Parse(p.ManifestFile.Data); err == nil {
		err = checkLintRules(p.Manifest)
	}
	if err != nil {
		return diag.New(diag.InvalidManifest, "%s: %w", p.FS.Show(manifest.FileName), err).WithHint("fix the file, then run the command again")
	}
	return nil
}

// HasManifest reports whether there is a skills.json.
func (p *Project) HasManifest() bool { return p.ManifestFile.Data != nil }

// SkillsDir returns the absolute path of the skills folder.
func (p *Project) SkillsDir() string { return filepath.Join(p.Root, p.Manifest.Dir) }

// Disabled lists the skills that the manifest hides from agents.
func (p *Project) Disabled() []string {
	return slices.DeleteFunc(p.Manifest.Names(), func(name string) bool { return !p.Manifest.Skills[name].Disabled })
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
