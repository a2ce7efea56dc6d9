package ops

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/project"
	"github.com/skillpm/skillpm/internal/search"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// SearchOptions say what to look for, and where.
type SearchOptions struct {
	Query   string
	From    []string // as the user typed them; if set, they replace the search list
	GitHub  bool     // ask GitHub's code search instead
	Refresh bool
	Limit   int
}

// A SearchResult is the answer to a query.
type SearchResult struct {
	Skills   []Found // best first
	Fits     bool    // whether the first is likely to be what was asked for
	Searched int     // how many different skills
	Sources  []search.Status
}

// A Found is a skill that a search found. Its paths are relative to where the user is.
type Found struct {
	search.Entry
	Location  manifest.Location
	Score     float64
	Add       string   // the argument of add that installs it
	Copies    []string // the same for each identical copy
	Installed bool
}

// maxUnsure is how many skills are returned when none clearly fits.
const maxUnsure = 5

// Search ranks the skills of some sources. It needs no project. A source that
// fails is a warning, unless that leaves nothing to search.
func Search(ctx context.Context, w *Workspace, opts SearchOptions) (SearchResult, error) {
	results, err := w.find(ctx, opts)
	found := SearchResult{Fits: results.Fits, Searched: results.Skills, Sources: results.Sources}
	if err = cmp.Or(err, w.reportFailed(results)); err != nil {
		return found, err
	}
	lock, lockErr := w.Lock(ctx)
	for _, h := range results.Hits[:min(len(results.Hits), opts.Limit)] {
		if !results.Fits && len(found.Skills) == maxUnsure {
			break
		}
		spec := w.fromHere(h.Spec())
		f := Found{Entry: h.Entry, Location: spec.Location, Score: h.Score, Add: spec.String()}
		f.Installed = lockErr == nil && lock.Skills[h.Name].IsAt(h.Source.Location, h.Path)
		for _, other := range h.Copies {
			f.Copies = append(f.Copies, w.fromHere(other.Spec()).String())
		}
		found.Skills = append(found.Skills, f)
	}
	return found, nil
}

func (w *Workspace) find(ctx context.Context, opts SearchOptions) (search.Results, error) {
	// Only a source that the user has just named may ask for a login.
	w.git.Interactive = w.git.Interactive && len(opts.From) > 0
	searcher := w.searcher()
	if !w.git.Interactive {
		searcher.Timeout = w.git.AnswerTimeout()
	}
	if opts.GitHub {
		return searcher.FindOnGitHub(ctx, w.git.GetGitHubAPI, opts.Query)
	}
	freshness := search.Daily
	if w.git.Offline {
		freshness = search.Never
	} else if opts.Refresh {
		freshness = search.Always
	}
	sources, err := w.sourcesToSearch(ctx, opts.From)
	if err != nil {
		return search.Results{}, err
	}
	return searcher.Find(ctx, sources, opts.Query, freshness)
}

func (w *Workspace) sourcesToSearch(ctx context.Context, from []string) ([]manifest.Source, error) {
	if len(from) == 0 {
		list, err := w.searchList(ctx)
		if err == nil && len(list) == 0 {
			err = diag.New(diag.InvalidConfig, `there is nothing to search: "defaults" is false, and no source is listed`).
				WithHint(`add one to "sources" under "search", or pass --from SOURCE`)
		}
		return list, err
	}
	specs, err := w.parseSources(slices.Clone(from))
	var list sourceList
	for _, spec := range specs {
		list.add(spec, w.Root)
	}
	return list, err
}

// reportFailed names the sources that could not be read. It returns an error if
// no source has ever been.
func (w *Workspace) reportFailed(results search.Results) error {
	var details []string
	var code diag.Code
	unread := 0
	for _, s := range results.Sources {
		if s.Err == nil {
			continue
		}
		name, reason := w.fromHere(s.Source).String(), s.Err.Error()
		if !strings.HasPrefix(reason, name) {
			reason = name + ": " + reason
		}
		if s.Checked.IsZero() {
			unread++
		} else {
			reason += "; using its skills of " + s.Checked.Format(time.DateOnly)
		}
		details, code = append(details, reason), cmp.Or(code, diag.CodeOf(s.Err))
	}
	if len(details) == 0 {
		return nil
	}
	failure := diag.New(code, "cannot read %d of %d sources", len(details), len(results.Sources)).WithDetails(details...)
	if len(results.Sources) == 1 {
		failure = diag.New(code, "%s", details[0])
	}
	switch {
	case code == diag.Offline:
		failure.WithHint("search once without --offline")
	case code == diag.AccessDenied:
		failure.WithHint("to be asked for a login, search on a terminal with --from SOURCE --refresh")
	case unread < len(results.Sources):
		failure.WithHint("try again with --refresh")
	default:
		failure.WithHint("check the address and your connection, then try again")
	}
	if unread == len(results.Sources) {
		return failure
	}
	w.ui.Warn(failure)
	return nil
}

// fromHere makes the absolute path of a local source relative to where the user is.
func (w *Workspace) fromHere(spec manifest.Source) manifest.Source {
	if rel, err := filepath.Rel(paths.Real(w.dir), filepath.FromSlash(string(spec.Location))); err == nil && spec.Location.IsLocal() {
		spec.Location = manifest.Location(".").Join(filepath.ToSlash(rel))
	}
	return spec
}

// searchCache returns what earlier searches of the search list have cached. It
// never uses the network.
func (w *Workspace) searchCache(ctx context.Context) (search.Cached, error) {
	sources, err := w.searchList(ctx)
	return w.searcher().Cached(sources), err
}

func (w *Workspace) searcher() *search.Searcher {
	return &search.Searcher{Dir: w.fetcher.Cache.SearchDir(), Sources: w.fetcher.Sources, Identify: w.fetcher.Identify, Warn: w.ui.Warn}
}

// searchList returns the sources to search: those that the project and the user
// list, those of the project's skills, and then the well-known publishers.
func (w *Workspace) searchList(ctx context.Context) ([]manifest.Source, error) {
	config, configDir, err := project.ReadConfig()
	if err != nil {
		return nil, err
	}
	var list sourceList
	list.addAll(w.Manifest.Search.Sources, w.Root)
	list.addAll(config.Search.Sources, configDir)
	// The lock only saves a request for a source's type, so search works without it.
	lock, lockErr := w.Lock(ctx)
	for _, name := range w.Manifest.Names() {
		e := w.Manifest.Skills[name].Source
		spec := manifest.Source{Location: e.Location, Type: e.Type, Plugin: e.Plugin}
		if lockErr == nil && spec.Type == "" && lock.Skills[name].Source.Same(e.Location) {
			spec.Type = lock.Skills[name].Type
		}
		list.add(spec, w.Root)
	}
	if config.Search.Defaults && w.Manifest.Search.Defaults {
		list.addAll(search.Publishers, "")
	}
	return list, nil
}

// A sourceList holds each source once, with local ones by their absolute paths.
type sourceList []manifest.Source

// add appends spec. If that is local, it is relative to dir.
func (l *sourceList) add(spec manifest.Source, dir string) {
	if spec.Location = spec.Location.Short(); spec.Location.IsLocal() {
		spec.Location = manifest.Location(filepath.ToSlash(spec.Location.Abs(dir)))
	}
	if !slices.ContainsFunc(*l, func(other manifest.Source) bool {
		isSamePlace := other.Location.Same(spec.Location)
		other.Location, other.Type = spec.Location, spec.Type
		return isSamePlace && other == spec
	}) {
		*l = append(*l, spec)
	}
}

// addAll appends sources whose grammar has been checked.
func (l *sourceList) addAll(sources []string, dir string) {
	for _, text := range sources {
		spec, _ := manifest.ParseSource(text)
		l.add(spec, dir)
	}
}
