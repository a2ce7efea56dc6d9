package search

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/internal/text/lazy"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A GitHubAPI sends a GET request to GitHub's REST API.
type GitHubAPI func(ctx context.Context, path string, query url.Values, read func(*http.Response) error) error

const (
	maxGitHubSkills = 20 // each may cost a fetch from another repository
	maxGitHubAnswer = 8 << 20
)

// A codeSearch is GitHub's answer to /search/code.
type codeSearch struct {
	Incomplete bool `json:"incomplete_results"`
	Items      []struct {
		Path       string `json:"path"`
		SHA        string `json:"sha"`
		Repository struct {
			FullName string `json:"full_name"`
		} `json:"repository"`
	} `json:"items"`
}

// FindOnGitHub sends the query to GitHub's code search, reads the skills that it
// names from their repositories, and ranks them. Those without a score follow
// in GitHub's order. Nothing is cached.
func (s *Searcher) FindOnGitHub(ctx context.Context, get GitHubAPI, query string) (Results, error) {
	var answer codeSearch
	err := get(ctx, "/search/code", url.Values{"q": {"filename:" + skill.FileName + " " + query}, "per_page": {"100"}}, func(resp *http.Response) error {
		if err := json.NewDecoder(io.LimitReader(resp.Body, maxGitHubAnswer)).Decode(&answer); err != nil {
			return fmt.Errorf("the answer is not a list of results in JSON, of at most 8 MiB: %w", err)
		}
		return nil
	})
	if err != nil {
		return Results{}, err
	}
	if answer.Incomplete {
		s.Warn(diag.New(diag.Warning, "GitHub's search ran out of time, so it may have missed some skills"))
	}
	uncached := *s
	uncached.Dir = ""
	results, err := uncached.rank(ctx, answer.sources(), query, Always)
	results.Fits = len(results.Hits) > 0 // each has every word of the query
	return results, err
}

var repositoryName = lazy.Regexp(`^[A-Za-z0-9][\w-]*/[\w.-]+$`)

// sources returns a source for each different SKILL.md that is offered to users.
// The answer is not trusted to name only repositories on GitHub.
func (c codeSearch) sources() (sources []manifest.Source) {
	seen := map[string]bool{}
	for _, item := range c.Items {
		spec := manifest.Source{Location: manifest.Location(item.Repository.FullName), Path: path.Dir(item.Path)}
		parsed, err := manifest.ParseSource(spec.String())
		if err != nil || parsed != spec || !repositoryName().MatchString(item.Repository.FullName) || path.Base(item.Path) != skill.FileName {
			continue
		}
		if !seen[item.SHA] && (source.Listing{}).WithheldByPath(spec.Path) == "" && !slices.Contains(sources, spec) && len(sources) < maxGitHubSkills {
			sources, seen[item.SHA] = append(sources, spec), item.SHA != ""
		}
	}
	return sources
}
