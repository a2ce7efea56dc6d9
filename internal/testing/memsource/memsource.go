// Package memsource is a [source.Source] that lives in memory, for tests of the
// code that must work with any kind of source. It has none of the optional interfaces.
package memsource

import (
	"context"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/Masterminds/semver/v3"
	"golang.org/x/mod/module"

	"github.com/skillpm/skillpm/internal/cache"
	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fetch"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Source is a list of revisions. The last one is the default.
type Source struct {
	Fetches atomic.Int32 // how many skills' files have been asked for

	location  manifest.Location
	snapshots []*snapshot
}

// Sources holds every source of a test, by its full location.
type Sources map[manifest.Location]*Source

// At returns the source at location, which starts with no revisions.
func (all Sources) At(location manifest.Location) *Source {
	if location = location.Full(); all[location] == nil {
		all[location] = &Source{location: location}
	}
	return all[location]
}

// Fetcher returns a Fetcher for these sources, with an empty cache.
func (all Sources) Fetcher(t *testing.T) *fetch.Fetcher {
	store := &cache.Cache{Dir: t.TempDir()}
	t.Cleanup(func() { _ = store.Close() })
	return &fetch.Fetcher{
		Sources:   func(spec manifest.Source) source.Source { return all[spec.Location.Full()] },
		Cache:     store,
		SkillsDir: t.TempDir(),
		Warn:      func(err error) { t.Error("unexpected warning:", err) },
	}
}

// Document returns a SKILL.md that requires the given skills.
func Document(name, body string, requires ...string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: For tests.\nmetadata: {skillpm-requires: %q}\n---\n%s\n", name, strings.Join(requires, ", "), body)
}

// Publish adds a revision that holds exactly files. If version is not empty, it is a release.
func (s *Source) Publish(version string, files map[string]string) {
	n := len(s.snapshots) + 1
	added := &snapshot{source: s, time: time.Unix(int64(n), 0).UTC(), files: files}
	if added.revision.ID = source.ID(fmt.Sprintf("%012d%028d", n, 0)); version != "" {
		added.revision.Label, added.revision.Version = "v"+version, semver.MustParse(version)
	}
	s.snapshots = append(s.snapshots, added)
}

// Location implements [source.Source].
func (s *Source) Location() manifest.Location { return s.location }

// Name implements [source.Source].
func (s *Source) Name() string { return s.location.Name() }

// Versioned implements [source.Source].
func (s *Source) Versioned() bool { return true }

// Releases implements [source.Source].
func (s *Source) Releases(context.Context) (source.Releases, error) {
	var releases []source.Revision
	for _, snap := range s.snapshots {
		if snap.revision.Version != nil {
			releases = append(releases, snap.revision)
		}
	}
	return source.NewReleases(releases), nil
}

// Stat implements [source.Source].
func (s *Source) Stat(_ context.Context, ref string) (source.Revision, error) {
	for _, snap := range slices.Backward(s.snapshots) {
		if ref == "" || ref == string(snap.ID()) {
			return source.Revision{ID: snap.ID()}, nil
		} else if ref == snap.revision.Label {
			return snap.revision, nil
		}
	}
	return source.Revision{}, diag.New(diag.RefNotFound, "%s has no revision %q", s.location, ref)
}

// Open implements [source.Source].
func (s *Source) Open(_ context.Context, id source.ID) (source.Snapshot, error) {
	if i := slices.IndexFunc(s.snapshots, func(snap *snapshot) bool { return snap.ID() == id }); i >= 0 {
		return s.snapshots[i], nil
	}
	return nil, diag.New(diag.ContentGone, "%s has no revision %s", s.location, id)
}

// Fetch implements [source.Source].
func (s *Source) Fetch(ctx context.Context, requests []source.Request) []source.Content {
	contents := make([]source.Content, len(requests))
	for i, req := range requests {
		s.Fetches.Add(1)
		snap, err := s.Open(ctx, req.Revision)
		if contents[i].Err = err; err == nil {
			contents[i] = snap.(*snapshot).content(req.Path, req.Exclude)
		}
	}
	return contents
}

type snapshot struct {
	source   *Source
	revision source.Revision
	time     time.Time
	files    map[string]string
}

func (s *snapshot) ID() source.ID   { return s.revision.ID }
func (s *snapshot) Time() time.Time { return s.time }

func (s *snapshot) PseudoVersion() string {
	return module.PseudoVersion("", "", s.time, s.ID().Short())
}

func (s *snapshot) Has(dir string) bool { return s.files[path.Join(dir, skill.FileName)] != "" }

func (s *snapshot) Skill(_ context.Context, dir string) (source.Skill, error) {
	if !s.Has(dir) {
		return source.Skill{}, diag.New(diag.SkillNotFound, "%s has no skill at %s", s.source.location, dir)
	}
	text := s.files[path.Join(dir, skill.FileName)]
	return source.NewSkill(dir, s.source.Name(), skill.NewFile(skill.FileName, []byte(text), false)), nil
}

func (s *snapshot) List(ctx context.Context) (source.Listing, error) {
	listing := source.Listing{Where: string(s.source.location)}
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		if found, err := s.Skill(ctx, path.Dir(name)); err == nil && path.Base(name) == skill.FileName {
			listing.Skills = append(listing.Skills, found)
		}
	}
	return listing, nil
}

func (s *snapshot) ContentID(_ context.Context, dir string) (source.ID, error) {
	return s.content(dir, nil).ContentID, nil
}

func (s *snapshot) Same(_ context.Context, dir string, other source.Snapshot, exclude manifest.Globs) bool {
	ours, _ := s.content(dir, exclude).Files.Hash()
	theirs, _ := other.(*snapshot).content(dir, exclude).Files.Hash()
	return ours == theirs
}

func (s *snapshot) content(dir string, exclude manifest.Globs) (c source.Content) {
	sum := sha1.New()
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		if !paths.Within(dir, name) {
			continue
		}
		file := skill.NewFile(strings.TrimPrefix(name, dir+"/"), []byte(s.files[name]), false)
		if fmt.Fprintf(sum, "%q %q", file.Path, s.files[name]); exclude.Match(file.Path) {
			c.Excluded = append(c.Excluded, file.Path)
		} else {
			c.Files = append(c.Files, file)
		}
	}
	c.ContentID = source.ID(hex.EncodeToString(sum.Sum(nil)))
	return c
}
