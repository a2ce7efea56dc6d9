package git

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/skillpm/skillpm/internal/diag"
)

// GetGitHubAPI passes the answer of GitHub's REST API to read, if its status is
// 200. It sends the token of the environment, which follows no redirect to
// another host. It tries once, because a retry would count against the rate limit.
func (c *Client) GetGitHubAPI(ctx context.Context, path string, query url.Values, read func(*http.Response) error) error {
	const api = "https://api.github.com"
	token := os.Getenv(tokenVariable())
	if token == "" {
		return diag.New(diag.AccessDenied, "GitHub's API needs a token, and neither GH_TOKEN nor GITHUB_TOKEN is set").
			WithHint("set GH_TOKEN; if you are logged in to GitHub's own program, `gh auth token` prints one")
	}
	if err := c.checkSettings(ctx); err != nil {
		return err
	}
	defer c.Progress.Fetching(api)()
	_, err := newHomelessRemote(c, c.settings(ctx)).attempt(ctx, httpRequest{
		method: http.MethodGet, url: api + path + "?" + query.Encode(),
		header:     http.Header{"Accept": {"application/vnd.github+json"}, "X-Github-Api-Version": {"2022-11-28"}},
		siteHeader: http.Header{"Authorization": {"Bearer " + token}},
	}, read)
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	failure := diag.New(diag.Unreachable, "%s: %w", api, err).WithHint("check your connection, or try again later")
	transient, _ := errors.AsType[transientError](err)
	switch status, _ := errors.AsType[*statusError](err); {
	case isTransient(err, throttled):
		failure = diag.New(diag.Unreachable, "GitHub's rate limit is reached: %w", err).WithHint("try again in %.0f seconds", cmp.Or(transient.wait, time.Minute).Seconds())
	case status != nil && status.isDenial():
		failure = diag.New(diag.AccessDenied, "GitHub refused the token in %s: %w", tokenVariable(), err).WithHint("it may have expired; renew it")
	case status != nil && status.code == http.StatusUnprocessableEntity:
		failure = diag.New(diag.Failed, "GitHub refused the query: %w", err).WithHint("use fewer and plainer words")
	}
	return c.secrets.redact(failure)
}

// AnswerTimeout is how long to wait for the first answer of a remote that a
// command can do without.
func (c *Client) AnswerTimeout() time.Duration { return c.idleTimeout() / 2 }
