package git

import (
	"bytes"
	"context"
	"crypto/tls"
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

	"github.com/skillpm/skillpm/internal/fail"
)

const (
	maxAttempts   = 3
	firstBackoff  = 200 * time.Millisecond
	maxRetryAfter = time.Minute
	maxRedirects  = 10
)

var errWebPage = errors.New("the server answered with a web page, not with git data")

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
		return fail.New(fail.Unreachable, "the server redirects from HTTPS to plain HTTP")
	case len(via) >= maxRedirects:
		return fail.New(fail.Unreachable, "the server redirects in a loop")
	}
	return nil
}

// A busyError is a status that asks for another try.
type busyError struct {
	status string
	wait   time.Duration
}

func (e *busyError) Error() string { return "the server answered " + e.status }

// do sends a request, and hands a good answer to read.
func (c *httpClient) do(ctx context.Context, method, target string, body []byte, read func(*http.Response) error) error {
	for attempt := 1; ; attempt++ {
		err := c.attempt(ctx, method, target, body, read)
		if err == nil || ctx.Err() != nil || !transient(err) {
			return err
		}
		wait := firstBackoff << (attempt - 1)
		if busy, ok := errors.AsType[*busyError](err); ok {
			wait = max(wait, busy.wait)
		}
		switch {
		case wait > maxRetryAfter:
			return fmt.Errorf("%w, and asks to wait %s", err, wait.Round(time.Second))
		case attempt == maxAttempts:
			return fmt.Errorf("%w (tried %d times)", err, attempt)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func transient(err error) bool {
	op, isNet := errors.AsType[*net.OpError](err)
	_, isDisk := errors.AsType[diskError](err)
	final := isDisk || isNet && (op.Op == "dial" || op.Op == "proxyconnect") || fail.CodeOf(err) != fail.Failed ||
		errors.Is(err, errRefused) || errors.Is(err, errUnsupported) || errors.Is(err, errWebPage)
	return !final
}

func (c *httpClient) attempt(ctx context.Context, method, target string, body []byte, read func(*http.Response) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(c.idle, func() { cancel(fmt.Errorf("the server stalled: it sent nothing for %s", c.idle)) })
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
	if err == nil {
		defer resp.Body.Close()
		resp.Body = &watchedBody{resp.Body, func(n int) {
			watchdog.Reset(c.idle)
			c.received(n)
		}}
		if err = checkStatus(resp); err == nil {
			err = read(resp)
		}
	}
	switch {
	case err == nil:
		_, _ = io.CopyN(io.Discard, resp.Body, 1<<10) // reaching the end frees the connection for the next request
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return describe(err)
}

func checkStatus(resp *http.Response) error {
	kind := resp.Header.Get("Content-Type")
	switch code := resp.StatusCode; {
	case code == http.StatusTooManyRequests, code == http.StatusRequestTimeout, code >= http.StatusBadGateway:
		return &busyError{resp.Status, retryAfter(resp.Header.Get("Retry-After"))}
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

// describe puts a transport's error in a user's terms.
func describe(err error) error {
	if u, ok := errors.AsType[*url.Error](err); ok {
		err = u.Err
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%w: %w", errUnsupported, err) // git may trust other authorities
	}
	if _, busy := errors.AsType[*busyError](err); !busy && transient(err) {
		return fmt.Errorf("the connection dropped or the answer was cut short: %w", err)
	}
	return err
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
