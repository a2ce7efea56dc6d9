package git

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
)

// This file serves the sources that are on the web but are not repositories.

// Get passes the answer for address to read, if its status is 200. It calls
// read again if it retries. Git's settings for proxies and certificates apply,
// but insteadOf does not.
//
// A server that asks for a login gets the one that the user has stored for it.
// Get never prompts, and never has a credential helper forget a login.
func (c *Client) Get(ctx context.Context, address *url.URL, read func(*http.Response) error) error {
	name := address.Scheme + "://" + address.Host + address.EscapedPath() // the rest may hold a secret
	if err := c.allowAndRecord(name); err != nil {
		return err
	}
	if c.Offline {
		return diag.New(diag.Offline, "%s is needed, but --offline forbids the network", name).WithHint("run it without --offline")
	}
	defer c.Progress.Fetching(address.Scheme + "://" + address.Host)()
	remote := newHomelessRemote(c, c.settings(ctx))
	req := httpRequest{method: http.MethodGet, url: address.String()}
	if strings.HasSuffix(address.Path, ".gz") || strings.HasSuffix(address.Path, ".tgz") {
		// Some servers label these "Content-Encoding: gzip". Undoing that would change their digest.
		req.header = http.Header{"Accept-Encoding": {"identity"}}
	}
	err := remote.do(withManner(ctx, asVisitor), req, read)
	if denied, ok := errors.AsType[*deniedError](err); ok {
		err = denied.status
	}
	switch status, _ := errors.AsType[*statusError](err); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case diag.CodeOf(err) == diag.Policy:
		return err
	case status != nil && status.isAbsence():
		return diag.New(diag.NotFound, "%s answered %s", name, status.status())
	case status != nil && status.isDenial() && !isTransient(err, throttled):
		return diag.New(diag.AccessDenied, "%s answered %s", name, status.status()).
			WithHint("check the address; if it needs a login, store one for its host in .netrc or a git credential helper")
	case status != nil:
		return diag.New(diag.Unreachable, "%s answered %s", name, status.status()).WithHint("check the address, or try again later")
	}
	text := c.secrets.redactText(Redact(err.Error()))
	return diag.New(diag.Unreachable, "cannot download %s: %s", name, text).
		WithHint("%s", cmp.Or(hintFor(text), "check the address and your connection, then try again"))
}

// IsRewritten reports whether an insteadOf setting applies to remote.
func (c *Client) IsRewritten(ctx context.Context, remote string) bool {
	return c.settings(ctx).rewrite(remote) != remote
}

// A Verdict is what [Repo.Probe] finds at an address.
type Verdict int

// The verdicts.
const (
	IsRepository Verdict = iota // or it cannot be asked; using the Repo reports that
	MayBeOther                  // no repository answered, so it may be a site or a file
)

// Probe asks for the repository's refs, which later calls then have at no cost.
// It never prompts for an HTTP login, since the address may be a public web
// site. If a login is missing, the next request starts over, and may prompt.
func (r *Repo) Probe(ctx context.Context) Verdict {
	refs, err := r.Refs(withManner(ctx, withoutPrompt))
	r.mu.Lock()
	defer r.mu.Unlock()
	switch code := diag.CodeOf(err); {
	case err == nil && (refs.Head != "" || len(refs.Names()) > 0), code == diag.Offline, code == diag.Policy, ctx.Err() != nil, r.overloaded:
		return IsRepository
	case code == diag.AccessDenied && r.client.Interactive:
		r.broken, r.backends, r.abandoned = nil, nil, nil
	}
	// Git takes some web pages for an empty repository.
	return MayBeOther
}

// A manner limits what a request may do to get a login. It travels in the
// context, because it belongs to one request, and not to a remote.
type manner int

const (
	asUsual       manner = iota
	withoutPrompt        // use only stored logins
	asVisitor            // also keep a stored login that is refused, since it may be right for git
)

type mannerKey struct{}

func withManner(ctx context.Context, m manner) context.Context {
	return context.WithValue(ctx, mannerKey{}, m)
}

func mannerOf(ctx context.Context) manner {
	m, _ := ctx.Value(mannerKey{}).(manner)
	return m
}

// mayPrompt reports whether the user may be asked for an HTTP login.
func (c *Client) mayPrompt(ctx context.Context) bool {
	return c.Interactive && mannerOf(ctx) == asUsual
}
