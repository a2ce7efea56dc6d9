package ops

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/project"
	"github.com/skillpm/skillpm/internal/search"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// searchCache returns what earlier searches of the search list have cached. It
// never uses the network.
func (w *Workspace) searchCache() (search.Cached, error) {
	sources, err := w.searchList()
	return w.searcher().Cached(sources), err
}

func (w *Workspace) searcher() *search.Searcher {
	return &search.Searcher{Dir: w.fetcher.Cache.SearchDir(), Sources: w.fetcher.Sources, Identify: w.fetcher.Identify, Warn: w.ui.Warn}
}

// searchList returns the sources to search: those that the project and the user
// list, those of the project's skills, and then the well-known publishers.
func (w *Workspace) searchList() ([]manifest.Source, error) {
	config, configDir, err := project.ReadConfig()
	if err != nil {
		return nil, err
	}
	list := newSourceList()
	list.addAll(w.Manifest.Search.Sources, w.Root)
	list.addAll(config.Search.Sources, configDir)
	for _, name := range w.Manifest.Names() {
		e := w.Manifest.Skills[name].Source
		list.add(manifest.Source{Location: e.Location, Type: e.Type, Plugin: e.Plugin}, w.Root)
	}
	if config.Search.Defaults && w.Manifest.Search.Defaults {
		list.addAll(search.Publishers, "")
	}
	// The skills of a source that a policy forbids could not be installed.
	return w.allowedSources(list.specs)
}

// A sourceList holds each source once, with local ones by their absolute paths.
type sourceList struct {
	specs  []manifest.Source
	byName map[string][]manifest.Source
}

// add appends spec. If that is local, it is relative to dir.
func (l *sourceList) add(spec manifest.Source, dir string) {
	if spec.Location = spec.Location.Short(); spec.Location.IsLocal() {
		spec.Location = manifest.Location(filepath.ToSlash(spec.Location.Abs(dir)))
	}
	isSame := func(other manifest.Source) bool {
		isSamePlace := other.Location.Same(spec.Location)
		other.Location, other.Type = spec.Location, spec.Type
		return isSamePlace && other == spec
	}
	if name := strings.ToLower(spec.Location.Name()); !slices.ContainsFunc(l.byName[name], isSame) {
		l.specs, l.byName[name] = append(l.specs, spec), append(l.byName[name], spec)
	}
}

func newSourceList() *sourceList { return &sourceList{byName: map[string][]manifest.Source{}} }

// addAll appends sources whose grammar has been checked.
func (l *sourceList) addAll(sources []string, dir string) {
	for _, text := range sources {
		spec, _ := manifest.ParseSource(text)
		l.add(spec, dir)
	}
}
