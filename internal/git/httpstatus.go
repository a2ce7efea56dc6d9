package git

import (
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// errNotGit means that an HTTP server answered with something other than git's protocol.
var errNotGit = errors.New("the server sent no git data")

// A statusError is an HTTP answer other than 200.
type statusError struct {
	code       int
	words      []string // the server's own explanation
	challenges []string // from WWW-Authenticate
	location   *url.URL // where a redirect that was not followed leads
}

func (e *statusError) Error() string {
	return strings.Join(append([]string{"the server answered " + e.status()}, e.words...), ": ")
}

func (e *statusError) status() string {
	return strings.TrimSpace(strconv.Itoa(e.code) + " " + http.StatusText(e.code))
}

// needsGit reports whether the server or a proxy wants a kind of login that only git can give.
func (e *statusError) needsGit() bool {
	return e.code == http.StatusProxyAuthRequired || e.offers("negotiate", "ntlm", "digest")
}

// offers reports whether this is a 401 that offers one of the login schemes.
func (e *statusError) offers(schemes ...string) bool {
	return e.code == http.StatusUnauthorized && slices.ContainsFunc(strings.Split(strings.Join(e.challenges, ","), ","), func(part string) bool {
		scheme, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(part)), " ")
		return slices.Contains(schemes, scheme)
	})
}

// hidesRepository reports whether this is how hosts answer a valid login that lacks access.
func (e *statusError) hidesRepository() bool {
	return e.code == http.StatusForbidden || e.code == http.StatusNotFound
}

func (e *statusError) isDenial() bool {
	return e.code == http.StatusUnauthorized || e.code == http.StatusForbidden
}

func (e *statusError) isAbsence() bool {
	return e.code == http.StatusNotFound || e.code == http.StatusGone
}

// readStatus returns the error for an answer other than 200.
func readStatus(resp *http.Response) error {
	e := &statusError{code: resp.StatusCode, challenges: resp.Header.Values("WWW-Authenticate")}
	if resp.StatusCode/100 == 3 {
		e.location, _ = resp.Location()
	}
	var words stderrTail
	fmt.Fprintln(&words, resp.Header.Get("X-GitHub-Edge-Message")+"\n"+readWords(resp))
	e.words = strings.FieldsFunc(Redact(words.String()), func(r rune) bool { return r == '\n' })

	wait := retryAfter(resp.Header.Get("Retry-After"))
	switch code := resp.StatusCode; {
	case code == http.StatusTooManyRequests,
		(code == http.StatusForbidden || code == http.StatusServiceUnavailable) && (wait > 0 || saysThrottled(e.Error())),
		code == http.StatusForbidden && resp.Header.Get("X-RateLimit-Remaining") == "0":
		return transientError{e, throttled, wait}
	case code == http.StatusServiceUnavailable:
		return transientError{e, busy, wait}
	case code == http.StatusRequestTimeout, code >= http.StatusBadGateway:
		return transientError{e, garbled, wait}
	}
	return e
}

// readWords returns the message in an answer's body: plain text, the "message"
// of JSON, or the title of a web page. It is empty if it only repeats the status.
func readWords(resp *http.Response) string {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 8<<10))
	var text string
	switch kind := resp.Header.Get("Content-Type"); {
	case strings.Contains(kind, "json"):
		var answer struct{ Message string }
		_ = json.Unmarshal(body, &answer)
		text = answer.Message
	case strings.HasPrefix(kind, "text/html"):
		_, title, _ := strings.Cut(string(body), "<title>")
		title, _, _ = strings.Cut(title, "<")
		text = html.UnescapeString(title)
	case kind == "", strings.HasPrefix(kind, "text/"):
		text = string(body)
	}
	if text = strings.TrimSpace(text); strings.HasSuffix(resp.Status, text) {
		return ""
	}
	return text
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
