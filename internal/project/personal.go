package project

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/atomicfile"
	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// FindPersonal is Find for the user's personal skills. They live in the config
// folder, and are linked into agents' folders in the home folder.
func FindPersonal() (*Project, error) {
	config, configErr := os.UserConfigDir()
	_, homeErr := os.UserHomeDir()
	if err := errors.Join(configErr, homeErr); err != nil {
		return nil, fmt.Errorf("cannot find your personal skills: %w", err)
	}
	dir := filepath.Join(config, "skillpm")
	agents := recordedAgents(dir)
	fs, err := openPersonal(dir, agents)
	if err != nil {
		return nil, err
	}
	return &Project{Root: fs.Dir(), FS: fs, Personal: true, allowed: agents}, nil
}

// agentsFile lists the agents that personal skills have been linked for. Their
// folders stay writable, so that skillpm can remove the links of an agent that
// has left the manifest, and can recover a change that was adding one.
const agentsFile = fstxn.StateDir + "/agents.json"

// alwaysAllowed are the agents whose folders are writable without a record.
// Earlier releases linked into these folders, and kept none.
var alwaysAllowed = []manifest.Agent{manifest.SharedAgent, "claude", "kiro", "trae"}

// recordedAgents reads agentsFile. If that is lost, links in the folders that it
// named are reported as out of reach.
func recordedAgents(root string) []manifest.Agent {
	var agents []manifest.Agent
	if data, err := os.ReadFile(filepath.Join(root, agentsFile)); err != nil || json.Unmarshal(data, &agents) != nil {
		return alwaysAllowed
	}
	return manifest.MergeAgents(alwaysAllowed, agents)
}

// AllowAgents makes the personal folders of more agents writable. That replaces
// FS, so call it before reading the lock or any other file.
func (p *Project) AllowAgents(more []manifest.Agent) error {
	all := manifest.MergeAgents(p.allowed, more)
	if !p.Personal || len(all) == len(p.allowed) {
		return nil
	}
	fs, err := openPersonal(p.Root, all)
	if err != nil {
		return err
	}
	_ = p.FS.Close()
	p.FS, p.allowed = fs, all
	p.ManifestFile, err = fs.ReadFile(manifest.FileName)
	return err
}

// RecordAgents saves the agents that AllowAgents added. Call it before a commit.
func (p *Project) RecordAgents() error {
	if !p.Personal {
		return nil
	}
	recorded := recordedAgents(p.Root) // another command may have added some since FindPersonal
	all := manifest.MergeAgents(recorded, p.allowed)
	if len(all) == len(recorded) {
		return nil
	}
	data, err := json.Marshal(all)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(p.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(fstxn.StateDir, 0o755); err != nil {
		return err
	}
	return atomicfile.Write(root, agentsFile, data, 0o644)
}

// openPersonal opens the personal project at dir, with the agents' folders writable.
func openPersonal(dir string, agents []manifest.Agent) (*fstxn.Root, error) {
	// The manifest and the lock may be symlinks into the user's dotfiles.
	writable := []string{filepath.Join(dir, manifest.FileName), filepath.Join(dir, lockfile.FileName)}
	for _, agent := range agents {
		if t, _ := agent.Target(); t.Personal.Path != "" {
			// The default folder may hold links from before a variable moved it.
			writable = append(writable, homePath(t.Personal), homePath(manifest.HomeFolder{Path: t.Personal.Path}))
		}
	}
	return fstxn.Open(dir, slices.Compact(slices.Sorted(slices.Values(writable)))...)
}
