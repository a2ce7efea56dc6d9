package main

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
)

// An npxLock is the lock of `npx skills`.
type npxLock struct {
	Version int                  `json:"version"`
	Skills  map[string]*npxEntry `json:"skills"`
}

type npxEntry struct {
	Source       string `json:"source"`
	SourceURL    string `json:"sourceUrl"`
	SourceType   string `json:"sourceType"`
	SkillPath    string `json:"skillPath"`
	ComputedHash string `json:"computedHash,omitempty"`
}

func newNpxLock(w workload) npxLock {
	lock := npxLock{1, map[string]*npxEntry{}}
	for name, e := range w {
		lock.Skills[name] = &npxEntry{Source: e.Source, SourceURL: e.Source, SourceType: "git", SkillPath: path.Join(e.Path, "SKILL.md")}
	}
	return lock
}

// A peer is another tool, set up to install a project's skills.
type peer struct {
	name       string
	record     string // the file in its folder that lists the skills
	text       []byte // of record
	commands   [][]string
	installsTo string
}

const npxName = "`npx skills experimental_install`"

// peers returns those that the flags name. npx skills is the first.
func (p *project) peers() (peers []peer) {
	if program := p.b.npx; program != "" {
		peers = append(peers, peer{
			npxName, lockFile, jsonFile("", newNpxLock(p.locked)).Data,
			[][]string{{program, "experimental_install"}}, ".agents/skills",
		})
	}
	if program := p.b.skillshare; program != "" {
		config := []byte("targets: [claude, universal]\nskills:\n")
		for name, e := range p.locked {
			config = fmt.Appendf(config, "  - {name: %q, source: %q}\n", name, e.Source+"/"+e.Path)
		}
		peers = append(peers, peer{
			"`skillshare install -p --skip-audit`, then `sync -p`", ".skillshare/config.yaml", config,
			[][]string{{program, "install", "-p", "--skip-audit"}, {program, "sync", "-p"}}, ".claude/skills",
		})
	}
	return peers
}

// peerTrials has each peer install the project's skills. Unless fresh is set,
// they are there already.
func (p *project) peerTrials(fresh bool) (trials []trial) {
	for i, peer := range p.peers() {
		dir := p.b.path(fmt.Sprint("peer-", i))
		t := trial{name: peer.name, job: job{Dir: dir, Commands: peer.commands}}
		t.check = func(outcome) error {
			for name := range p.locked {
				if _, err := os.Stat(filepath.Join(dir, peer.installsTo, name, "SKILL.md")); err != nil {
					return err
				}
			}
			return nil
		}
		t.prepare = func() error {
			if !fresh && t.check(outcome{}) == nil {
				return nil
			}
			err := errors.Join(emptyDir(dir), writeFile(filepath.Join(dir, peer.record), peer.text))
			if err == nil && !fresh {
				_, err = p.b.launch(t.job)
			}
			return err
		}
		trials = append(trials, t)
	}
	return trials
}
