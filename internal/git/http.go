package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/skillpm/skillpm/internal/diag"
)

const maxRedirects = 10

var (
	errWebPage      = errors.New("the server answered with a web page, not with git data")
	errDowngrade    = errors.New("the server redirects from HTTPS to plain HTTP")
	errRedirectLoop = errors.New("the server redirects in a loop")
)

// An httpClient sends git's requests, and retries those that may yet succeed.
type httpClient struct {
	client   *http.Client
	idle     time.Duration
	received func(bytes int)
}

func newHTTPClient(idle time.Duration, received func(int)) *httpClient {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 16
	jar, _ := cookiejar.New(nil)
	client := &http.Client{Transport: authorizer{transport}, Jar: jar, CheckRedirect: checkRedirect}
	return &httpClient{client, idle, received}
}

// authorizer decides on the token anew for each hop, so that no redirect can
// carry it to another host.
type authorizer struct{ next http.RoundTripper }

func (a authorizer) RoundTrip(req *http.Request) (*http.Response, error) {
	if token := tokenFor(req.URL.String()); token != "" {
		req = req.Clone(req.Context())
		req.SetBasicAuth("x-access-token", token)
	}
	return a.next.RoundTrip(req)
}

// checkRedirect follows only the handshake, as git does, and never down from
// HTTPS.
func checkRedirect(req *http.Request, via []*http.Request) error {
	switch {
	case via[0].Method != http.MethodGet:
		return http.ErrUseLastResponse
	case via[len(via)-1].URL.Scheme == "https" && req.URL.Scheme != "https":
		return errDowngrade
	case len(via) >= maxRedirects:
		return errRedirectLoop
	}
	return nil
}

// do sends a request, and hands a good answer to read.
func (c *httpClient) do(ctx context.Context, method, target string, body []byte, read func(*http.Response) error) error {
	return retry(ctx, func() error { return c.attempt(ctx, method, target, body, read) })
}

func (c *httpClient) attempt(ctx context.Context, method, target string, body []byte, read func(*http.Response) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(c.idle, func() { cancel(stalled(c.idle)) })
	defer watchdog.Stop()

	req, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Git-Protocol", "version=2")
	req.Header.Set("User-Agent", "git/2.0 (skillpm)") // some hosts serve git only to what calls itself git
	if method == http.MethodPost {
		req.Header.Set("Content-Type", "application/x-git-upload-pack-request")
		req.Header.Set("Accept", "application/x-git-upload-pack-result")
	}
	resp, err := c.client.Do(req)
	if err != nil {
		return cmp.Or(context.Cause(ctx), explainSend(err))
	}
	defer resp.Body.Close()
	if err := checkStatus(resp); err != nil {
		return err
	}
	resp.Body = &watchedBody{resp.Body, func(n int) {
		watchdog.Reset(c.idle)
		c.received(n)
	}}
	if err := read(resp); err != nil {
		return cmp.Or(context.Cause(ctx), explainRead(err))
	}
	_, _ = io.CopyN(io.Discard, resp.Body, 1<<10) // reaching the end frees the connection for the next request
	return nil
}

func checkStatus(resp *http.Response) error {
	kind := resp.Header.Get("Content-Type")
	switch code := resp.StatusCode; {
	case code == http.StatusTooManyRequests, code == http.StatusRequestTimeout, code >= http.StatusBadGateway:
		return transientError{errors.New("the server answered " + resp.Status), retryAfter(resp.Header.Get("Retry-After"))}
	case code == http.StatusUnauthorized:
		return fmt.Errorf("%w: the server asks for a login", errUnsupported)
	case code == http.StatusOK && strings.HasPrefix(kind, "text/html"):
		return errWebPage
	case code != http.StatusOK, !strings.HasPrefix(kind, "application/x-git-upload-pack-"):
		return fmt.Errorf("%w: it answered %s", errRefused, resp.Status)
	}
	return nil
}

func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseInt(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if when, err := http.ParseTime(header); err == nil {
		return time.Until(when)
	}
	return 0
}

// explainSend classifies a failure that happened before any response.
func explainSend(err error) error {
	if u, ok := errors.AsType[*url.Error](err); ok {
		err = u.Err
	}
	op, isNet := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, errDowngrade), errors.Is(err, errRedirectLoop), isNet && op.Op == "dial":
		return err
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), isNet && (op.Op == "read" || op.Op == "write"):
		return transientError{error: fmt.Errorf("the connection dropped: %w", err)}
	}
	// Git may trust other authorities, or know how to log in to the proxy.
	return fmt.Errorf("%w: %w", errUnsupported, err)
}

// explainRead classifies a failure to read a response. One with no known cause
// is treated as damage in transit, and is retried.
func explainRead(err error) error {
	_, onDisk := errors.AsType[diskError](err)
	if onDisk || diag.CodeOf(err) != diag.Failed || errors.Is(err, errRefused) || errors.Is(err, errUnsupported) {
		return err
	}
	return transientError{error: fmt.Errorf("the answer was cut short or damaged: %w", err)}
}

type watchedBody struct {
	io.ReadCloser
	saw func(bytes int)
}

func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.saw(n)
	return n, err
}
