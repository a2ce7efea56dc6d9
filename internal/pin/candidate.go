package pin

import (
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// A requirement is a manifest's entry, or what one skill asks of another.
type requirement struct {
	name   string
	kind   requirementKind
	source manifest.Source
	locked bool // it is read from the lock

	// A sibling is wanted as it is beside the folder from in commit.
	from         string
	commit, tree git.ID
}

type requirementKind int

const (
	direct   requirementKind = iota // with no range or ref, the default branch
	declared                        // with no range or ref, any version
	sibling
)

type need = resolve.Need[requirement]

// A candidate is one version of one skill.
type candidate struct {
	lockfile.Pin       // whole if locked; otherwise just the place and version
	locked       bool  // it is in the lock
	disputed     bool  // and the two sides of a merge conflict differ on it
	fault        Fault // what an audit found wrong with it
	upstream     source.Skill

	needs      []need
	needsErr   error
	needsKnown bool
	built      *Built
}

// isSound reports whether c may stay as it is: no audit has found fault with it.
func (c *candidate) isSound() bool { return c.fault.Err == nil || c.fault.Kind == Unchecked }

// requirement returns what c asks of the named skill.
func (c *candidate) requirement(name string) requirement {
	wanted := c.Requires[name]
	req := requirement{name: name, kind: declared, locked: c.locked}
	req.source = manifest.Source{Location: wanted.Source, Path: wanted.Path, Version: wanted.Version, Ref: wanted.Ref}
	if wanted.Source == "" {
		req.kind, req.source.Location, req.from, req.commit, req.tree = sibling, c.Source, c.Path, git.ID(c.Commit), git.ID(wanted.Tree)
	}
	return req
}

type candidateKey struct {
	name, path, commit, tag string
	source                  manifest.Location
}

func keyOf(pin lockfile.Pin) candidateKey {
	return candidateKey{pin.Name, pin.Path, pin.Commit, pin.Tag, pin.Source}
}
