package ops

import (
	"context"
	"errors"
	"os"
	"sync"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fetch"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/internal/source/archive"
	"github.com/skillpm/skillpm/internal/source/dirsource"
	"github.com/skillpm/skillpm/internal/source/download"
	"github.com/skillpm/skillpm/internal/source/filesource"
	"github.com/skillpm/skillpm/internal/source/gitsource"
	"github.com/skillpm/skillpm/internal/source/pluginsource"
	"github.com/skillpm/skillpm/internal/source/sitesource"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// An opener picks the implementation for each source. A new kind of source
// gets a case in open and in identify.
type opener struct {
	client          *git.Client
	root, skillsDir string
	shared, own     *sourceSet
	folders         dirsource.Reader
}

// A sourceSet holds each source once, so that what it has learned is kept.
type sourceSet struct {
	mu     sync.Mutex
	opened map[manifest.Source]source.Source // by location, type and plugin
}

func newSourceSet() *sourceSet { return &sourceSet{opened: map[manifest.Source]source.Source{}} }

func (s *sourceSet) get(key manifest.Source, create func() source.Source) source.Source {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.opened[key] == nil {
		s.opened[key] = create()
	}
	return s.opened[key]
}

// limit has allow judge every request from now on. The pool keeps nothing that
// was fetched, or refused, against allow's judgement.
func (p *pool) limit(allow func(address string) error) {
	if p.git.SetAllow(allow) {
		p.sources.mu.Lock()
		defer p.sources.mu.Unlock()
		clear(p.sources.opened)
	}
}

func newOpener(shared *pool, root, skillsDir string) *opener {
	return &opener{client: shared.git, root: root, skillsDir: skillsDir, shared: shared.sources, own: newSourceSet()}
}

// open is a [source.Opener].
func (o *opener) open(spec manifest.Source) source.Source {
	location := spec.Location.Full()
	// A path with a range or a ref means the repository there, not its files.
	if location.IsLocal() && spec.Type == "" && spec.Version+spec.Ref == "" && !gitsource.IsRepository(location.Abs(o.root)) {
		return o.folders.Source(location, o.root, o.skillsDir)
	}
	set := o.shared
	if location.IsLocal() { // the same path leads elsewhere from another project
		set = o.own
	}
	src := set.get(manifest.Source{Location: location, Type: spec.Type}, func() source.Source {
		switch web := (download.Client{Get: o.client.Get, Scratch: o.client.Scratch}); spec.Type {
		case manifest.Site:
			return sitesource.New(web, location)
		case manifest.File:
			return filesource.New(web, location, o.root)
		}
		return gitsource.New(o.client, location, o.root)
	})
	if repo, ok := src.(*gitsource.Repo); ok && spec.Plugin.Name != "" {
		// A plugin opens other sources, on this project's terms.
		return o.own.get(manifest.Source{Location: location, Plugin: spec.Plugin}, func() source.Source { return pluginsource.New(repo, spec.Plugin, o.open) })
	}
	return src
}

// identify is a [source.Identifier]. Git is asked first, with the request that
// a repository needs in any case.
func (o *opener) identify(ctx context.Context, location manifest.Location) (manifest.Type, error) {
	if t, ok := location.EvidentType(); ok {
		return t, nil
	}
	if location.IsLocal() {
		path := location.Abs(o.root)
		info, err := os.Stat(path)
		if err == nil && info.Mode().IsRegular() && !gitsource.IsRepository(path) || err != nil && location.HasFileName() {
			return manifest.File, nil
		}
		return "", nil
	}
	// An insteadOf setting says that the address is one of git's.
	repo := o.client.Open(string(location))
	if o.client.IsRewritten(ctx, string(location)) && !location.HasFileName() || repo.Probe(ctx) == git.IsRepository {
		return "", nil
	}

	types := []manifest.Type{manifest.Site, manifest.File}
	if location.HasFileName() {
		types = types[1:]
	} else if location.IsHost() {
		types = types[:1]
	}
	var tried []string
	for _, t := range types {
		_, err := o.open(manifest.Source{Location: location, Type: t}).Open(ctx, source.Current)
		if !showsOtherType(err) {
			return t, nil
		}
		tried = append(tried, err.Error())
	}
	_, err := repo.Refs(ctx)
	if err == nil {
		return "", nil
	}
	return "", errNoType(location, err, tried)
}

// showsOtherType reports whether a failure to open a source leaves it open what
// the source is. Other failures, such as a damaged archive, show its type.
func showsOtherType(err error) bool {
	switch diag.CodeOf(err) {
	case diag.RepoNotFound, diag.AccessDenied, diag.Unreachable:
		return true
	}
	return errors.Is(err, archive.ErrUnknownFormat)
}

// errNoType returns the error for an address at which nothing was found.
func errNoType(location manifest.Location, gitErr error, tried []string) error {
	failure := *diag.Split(gitErr)[0]
	if location.HasFileName() {
		return diag.New(failure.Code, "%s", tried[0]).WithDetails("no git repository answers there either").
			WithHint("use the address that downloads the file itself, or download it and add it by its path")
	}
	failure.Details = append(failure.Details[:len(failure.Details):len(failure.Details)], tried...)
	if failure.Code == diag.RepoNotFound && !location.IsHost() {
		failure.Hint += "; if the site has its index at the root, leave the path out"
	}
	return &failure
}

// content is the [install.Content] of a workspace.
type content struct{ *fetch.Fetcher }

func (c content) Own(ctx context.Context, name string) (skill.Files, error) {
	got := new(dirsource.Reader).Read(ctx, c.SkillsDir, name, nil)
	return got.Files, got.Err
}
