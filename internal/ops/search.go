package ops

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/paths"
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
	Skills    []Found // best first
	Fits      bool    // whether the first is likely to be what was asked for
	Corrected string  // the query as it was searched for, if it had a typo
	Searched  int     // how many different skills
	Sources   []search.Status
}

// A Found is a skill that a search found. Its paths are relative to where the user is.
type Found struct {
	search.Entry
	Location  manifest.Location
	Score     float64
	Add       string   // the argument of add that installs it
	Copies    []string // the same for each identical copy
	Installed bool

	cached search.Skill
}

// maxUnsure is how many skills are returned when none clearly fits.
const maxUnsure = 5

// Search ranks the skills of some sources. It needs no project. A source that
// fails is a warning, unless that leaves nothing to search.
func Search(ctx context.Context, w *Workspace, opts SearchOptions) (SearchResult, error) {
	// A large lock takes longer to read than the search does, and only marks what is installed.
	var reading sync.WaitGroup
	reading.Go(func() { _, _ = w.Lock(ctx) })
	results, err := w.find(ctx, opts)
	reading.Wait()
	found := SearchResult{Fits: results.Fits, Corrected: results.Corrected, Searched: results.Skills, Sources: results.Sources}
	if err = cmp.Or(err, w.reportFailed(results)); err != nil {
		return found, err
	}
	lock, lockErr := w.Lock(ctx)
	for _, h := range results.Hits[:min(len(results.Hits), opts.Limit)] {
		if !results.Fits && len(found.Skills) == maxUnsure {
			break
		}
		spec := w.fromHere(h.Spec())
		f := Found{Entry: h.Entry, Location: spec.Location, Score: h.Score, Add: spec.String(), cached: h.Skill}
		f.Installed = lockErr == nil && lock.Skills[h.Name].IsAt(h.Source.Location, h.Path)
		for _, other := range h.Copies {
			f.Copies = append(f.Copies, w.fromHere(other.Spec()).String())
		}
		found.Skills = append(found.Skills, f)
	}
	return found, nil
}

// DescribeFound returns the Describer for the results of a search.
func DescribeFound(w *Workspace, found []Found) Describer {
	w.git.Interactive = false // the picker has the terminal
	return func(ctx context.Context, i int) (facts Facts, _ error) {
		b, s, err := w.findRemote(ctx, found[i].Add)
		if err == nil {
			facts, err = Preview(ctx, w, b, s)
		}
		if err != nil {
			facts = Facts{Description: found[i].Description, Body: w.searcher().Body(found[i].cached)}
		}
		return facts, err
	}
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
	sources, err := w.sourcesToSearch(opts.From)
	if err != nil {
		return search.Results{}, err
	}
	return searcher.Find(ctx, sources, opts.Query, freshness)
}

func (w *Workspace) sourcesToSearch(from []string) ([]manifest.Source, error) {
	if len(from) == 0 {
		list, err := w.searchList()
		if err == nil && len(list) == 0 {
			err = diag.New(diag.InvalidConfig, `there is nothing to search: "defaults" is false, and no source is listed`).
				WithHint(`add one to "sources" under "search", or pass --from SOURCE`)
		}
		return list, err
	}
	specs, err := w.parseSources(slices.Clone(from))
	list := newSourceList()
	for _, spec := range specs {
		list.add(spec, w.Root)
		err = cmp.Or(err, w.rules.CheckSource(spec.Location))
	}
	return list.specs, cmp.Or(err, w.checkPolicyKnown())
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
