package git

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skillpm/skillpm/internal/testing/gittest"
)

// An inProcess transport answers without any network.
type inProcess func(*http.Request) *http.Response

func (answer inProcess) RoundTrip(req *http.Request) (*http.Response, error) {
	resp := answer(req)
	resp.Request = req
	return resp, nil
}

func (answer inProcess) get(t *testing.T, url string) error {
	t.Setenv("no_proxy", "*") // so that every site has the same transport
	c := &Client{Progress: gittest.NoProgress{}}
	c.once.Do(func() {})
	u, _ := parseHTTP(url)
	remote := newHTTPRemote(c, nil, u, false)
	remote.home.auth.untried = nil
	c.transports.all = map[transportOptions]http.RoundTripper{remote.home.options.transport: answer}
	return remote.do(t.Context(), httpRequest{method: http.MethodGet, url: url}, func(resp *http.Response) error {
		_, err := io.Copy(io.Discard, resp.Body)
		return err
	})
}

func respond(status int, header, value string) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{header: {value}}, Body: http.NoBody}
}

func gitData() *http.Response {
	return respond(http.StatusOK, "Content-Type", "application/x-git-upload-pack-result")
}

func TestTokenGoesToGitHubAlone(t *testing.T) {
	t.Setenv("GH_TOKEN", "")
	t.Setenv("GITHUB_TOKEN", "secret")
	for _, other := range []string{
		"https://git.example/r", "https://github.com.example/r", "https://gist.github.com/r", "https://github.com:8443/r",
	} {
		var passwords []string
		err := inProcess(func(req *http.Request) *http.Response {
			_, password, _ := req.BasicAuth()
			if passwords = append(passwords, password); len(passwords) == 1 {
				return respond(http.StatusFound, "Location", other)
			}
			return gitData()
		}).get(t, "https://github.com/acme/skills")
		if err != nil || !slices.Equal(passwords, []string{"secret", ""}) {
			t.Errorf("redirected to %s: passwords %q, error %v", other, passwords, err)
		}
	}
	if tokenFor(must(url.Parse("http://github.com/acme/skills"))) != "" {
		t.Error("the token would go over plain HTTP")
	}
}

func TestBadRedirects(t *testing.T) {
	for to, want := range map[string]error{"http://git.example/r": errDowngrade, "https://git.example/r": errRedirectLoop} {
		err := inProcess(func(*http.Request) *http.Response { return respond(http.StatusFound, "Location", to) }).get(t, "https://git.example/r")
		if !errors.Is(err, want) || errors.Is(err, errUnsupported) {
			t.Errorf("redirected to %s: %v, want %v", to, err, want)
		}
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		var at []time.Duration
		err := inProcess(func(*http.Request) *http.Response {
			switch at = append(at, time.Since(start)); len(at) {
			case 1:
				return respond(http.StatusTooManyRequests, "Retry-After", "30")
			case 2:
				return respond(http.StatusServiceUnavailable, "Retry-After", start.Add(45*time.Second).UTC().Format(http.TimeFormat))
			}
			return gitData()
		}).get(t, "https://git.example/r")
		if err != nil || !slices.Equal(at, []time.Duration{0, 30 * time.Second, 45 * time.Second}) {
			t.Errorf("requests came at %v, error %v", at, err)
		}
	})
}

func TestSlowAnswerIsNoStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		requests := 0
		err := inProcess(func(req *http.Request) *http.Response {
			requests++
			r, w := io.Pipe()
			go func() {
				for i := 0; i < 100 && req.Context().Err() == nil; i++ {
					time.Sleep(19 * time.Second)
					_, _ = io.Copy(w, strings.NewReader("x"))
				}
				w.CloseWithError(req.Context().Err())
			}()
			resp := gitData()
			resp.Body = r
			return resp
		}).get(t, "https://git.example/r")
		if err != nil || requests != 1 {
			t.Errorf("%d requests, error %v", requests, err)
		}
	})
}
