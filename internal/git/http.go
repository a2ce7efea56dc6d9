package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/skillpm/skillpm/internal/diag"
)

const maxRedirects = 10

var (
	errDowngrade    = errors.New("the server redirects from HTTPS to plain HTTP")
	errRedirectLoop = errors.New("the server redirects in a loop")
)

// An httpRemote sends HTTP requests on behalf of one repository, with the
// user's settings and logins. It is not safe for concurrent use.
type httpRemote struct {
	client *Client
	config settings
	http   *http.Client
	home   *site            // the repository's own; nil if that is not on HTTP
	sites  map[string]*site // by origin

	// These belong to the request being sent.
	siteHeaders map[string]http.Header // by origin
	gitCanSend  bool
}

// A site is one scheme, host and port. Its login and its extra headers are
// sent to no other.
type site struct {
	options httpOptions
	auth    *authenticator
}

type httpRequest struct {
	method, url string
	header      http.Header
	body        []byte
	// siteHeader holds headers that a server has handed out for url. They do not
	// follow a redirect to another site. A login among them replaces the user's.
	siteHeader http.Header
	// gitCanSend means that the system's git can take over, with the settings and
	// the kinds of login that the built-in client lacks.
	gitCanSend bool
}

// newHTTPRemote returns the remote for the repository at u. rewritten says
// whether an insteadOf setting produced u.
func newHTTPRemote(c *Client, config settings, u *url.URL, rewritten bool) *httpRemote {
	h := newHomelessRemote(c, config)
	options := newHTTPOptions(config.httpFor(u), u)
	h.home = &site{options, newAuthenticator(c, u, options, rewritten)}
	h.sites[origin(u)] = h.home
	return h
}

// newHomelessRemote returns a remote for addresses that the user has not given.
func newHomelessRemote(c *Client, config settings) *httpRemote {
	h := &httpRemote{client: c, config: config, sites: map[string]*site{}}
	jar, _ := cookiejar.New(nil)
	h.http = &http.Client{Transport: h, Jar: jar, CheckRedirect: h.checkRedirect}
	return h
}

// clone returns a remote with the same logins and cookies, for another goroutine.
func (h *httpRemote) clone() *httpRemote {
	other := newHomelessRemote(h.client, h.config)
	other.http.Jar = h.http.Jar
	for key, s := range h.sites {
		auth := *s.auth
		other.sites[key] = &site{s.options, &auth}
	}
	return other
}

func (h *httpRemote) siteOf(u *url.URL) *site {
	key := origin(u)
	if h.sites[key] == nil {
		repository, _, _ := strings.Cut(strings.TrimSuffix(u.Path, refsPath), lfsPath+"/")
		u := &url.URL{Scheme: u.Scheme, Host: u.Host, Path: repository}
		// A header that names no URL is meant for the addresses that the user gives.
		options := newHTTPOptions(slices.DeleteFunc(h.config.httpFor(u), func(c setting) bool {
			return c.key == "extraheader" && c.subsection == ""
		}), u)
		h.sites[key] = &site{options, newAuthenticator(h.client, u, options, false)}
	}
	return h.sites[key]
}

// RoundTrip adds the login and the extra headers to each hop separately, so
// that no redirect can carry them to another site.
func (h *httpRemote) RoundTrip(req *http.Request) (*http.Response, error) {
	s := h.siteOf(req.URL)
	if len(s.options.binding) > 0 {
		return nil, fmt.Errorf("only git supports %s, which applies to %s", strings.Join(s.options.binding, " and "), req.URL.Host)
	} else if h.gitCanSend && !s.options.supported {
		return nil, fmt.Errorf("only git supports the settings for %s", req.URL.Host)
	}
	transport, err := h.client.transports.get(s.options.transport)
	if err != nil {
		return nil, err
	}
	req = req.Clone(req.Context())
	req.Header.Set("User-Agent", s.options.userAgent)
	req.Header.Del("Referer") // a download's address may hold a token
	maps.Copy(req.Header, s.options.header)
	maps.Copy(req.Header, h.siteHeaders[origin(req.URL)])
	req.Host = cmp.Or(s.options.header.Get("Host"), req.Host)
	if login := s.auth.current.header; login != "" && req.Header.Get("Authorization") == "" {
		req.Header.Set("Authorization", login)
	}
	h.client.secrets.addHeaders(s.options.header)
	h.client.secrets.addLogin(req.Header.Get("Authorization"))
	return h.client.traceRequest(transport, req)
}

// checkRedirect follows only a GET, as git does, and never down from HTTPS.
func (h *httpRemote) checkRedirect(req *http.Request, via []*http.Request) error {
	switch {
	case via[0].Method != http.MethodGet:
		return http.ErrUseLastResponse
	case via[len(via)-1].URL.Scheme == "https" && req.URL.Scheme != "https":
		return errDowngrade
	case len(via) >= maxRedirects:
		return errRedirectLoop
	case h.gitCanSend || mannerOf(req.Context()) == asVisitor:
		return h.client.allowRedirect(via[0].URL, req.URL)
	}
	return nil
}

// do sends a request, and hands an answer with status 200 to read. It logs in
// when the server asks for that or throttles, and retries transient failures.
func (h *httpRemote) do(ctx context.Context, req httpRequest, read func(*http.Response) error) error {
	if err := h.client.checkSettings(ctx); err != nil {
		return err
	}
	return retry(ctx, func() error {
		for {
			from, err := h.attempt(ctx, req, read)
			status, _ := errors.AsType[*statusError](err)
			transient, again := errors.AsType[transientError](err)
			switch {
			case req.siteHeader.Get("Authorization") != "":
				// The user's login was not sent, so the answer says nothing about it.
			case err == nil:
				from.auth.accepted(ctx)
			case again:
				if transient.cause == throttled && from.auth.identify(ctx) && transient.wait > maxRetryAfter {
					transient.wait = 0 // that wait is for anonymous requests
					return transient
				}
			case status == nil:
			case status.needsGit() && (req.gitCanSend || !status.offers("basic")):
				from.auth.challenges = status.challenges
				return fmt.Errorf("%w: %w", errUnsupported, err)
			case status.code == http.StatusUnauthorized,
				from.auth.mayLackAccess() && req.method == http.MethodGet && status.hidesRepository():
				if from.auth.refused(ctx, status) {
					continue
				}
				return cmp.Or[error](ctx.Err(), from.auth.failure)
			case status.code == http.StatusForbidden:
				return fmt.Errorf("%w: %w", errNotGit, from.auth.forbidden(status))
			default:
				return fmt.Errorf("%w: %w", errNotGit, err)
			}
			return err
		}
	})
}

// attempt sends req once. from is the site that answered, if any did.
func (h *httpRemote) attempt(ctx context.Context, r httpRequest, read func(*http.Response) error) (from *site, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	idle := h.client.idleTimeout()
	watchdog := time.AfterFunc(idle, func() { cancel(stalled(idle)) })
	defer watchdog.Stop()

	req, err := http.NewRequestWithContext(ctx, r.method, r.url, bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	maps.Copy(req.Header, r.header)
	h.siteHeaders, h.gitCanSend = map[string]http.Header{origin(req.URL): r.siteHeader}, r.gitCanSend
	resp, err := h.http.Do(req)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), explainSend(err))
	}
	defer resp.Body.Close()
	from = h.siteOf(resp.Request.URL)
	if resp.StatusCode != http.StatusOK {
		return from, readStatus(resp)
	}
	resp.Body = &watchedReader{resp.Body, func(n int) {
		watchdog.Reset(idle)
		h.client.Progress.Received(n)
	}}
	if err := read(resp); err != nil {
		return from, cmp.Or(context.Cause(ctx), explainRead(err))
	}
	_, _ = io.CopyN(io.Discard, resp.Body, 1<<10) // reaching the end frees the connection for the next request
	return from, nil
}

// explainSend classifies a failure that happened before any response.
func explainSend(err error) error {
	if u, ok := errors.AsType[*url.Error](err); ok {
		err = u.Err
	}
	op, isNet := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, errDowngrade), errors.Is(err, errRedirectLoop), diag.CodeOf(err) == diag.Policy, isNet && op.Op == "dial":
		return err
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), isNet && (op.Op == "read" || op.Op == "write"),
		strings.HasPrefix(err.Error(), "stream error"): // how HTTP/2 hangs up; net/http does not export the type
		return transientError{error: fmt.Errorf("the connection dropped: %w", err)}
	}
	// Git may trust other authorities, or know how to log in to the proxy.
	return fmt.Errorf("%w: %w", errUnsupported, err)
}

func parseHTTP(address string) (*url.URL, bool) {
	u, err := url.Parse(address)
	return u, err == nil && (u.Scheme == "http" || u.Scheme == "https")
}

// baseURL returns u without credentials or a final slash.
func baseURL(u *url.URL) string {
	return u.Scheme + "://" + u.Host + strings.TrimSuffix(u.EscapedPath(), "/")
}

func origin(u *url.URL) string {
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), portOf(u))
}

func portOf(u *url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}
