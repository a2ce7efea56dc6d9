package git

import (
	"cmp"
	"errors"
	"net/url"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
)

// Git sends its extra headers wherever a redirect leads. When there are any, or
// the Client limits addresses, git is told to follow no redirect, and is run again
// for one that stays on the site.

// guardsRedirects reports whether git must be kept from following redirects.
func (s *systemBackend) guardsRedirects() bool {
	return s.http != nil && (s.upFront || s.client.Allow != nil || len(s.http.home.options.header) > 0)
}

// address returns the URL that git is to fetch from.
func (s *systemBackend) address() *url.URL { return cmp.Or(s.movedTo, s.auth.url) }

// withRedirectGuard keeps git from following redirects. Git names the target of
// a redirect only in its trace, of which stderrTail keeps nothing else.
func (s *systemBackend) withRedirectGuard(cmd Command) Command {
	if !s.guardsRedirects() {
		return cmd
	}
	cmd = cmd.withSetting(s.httpSection()+".followRedirects", "false")
	if s.movedTo != nil {
		cmd = cmd.withSetting("url."+s.movedTo.String()+".insteadOf", s.remote)
	}
	cmd.Env = append(cmd.Env, "GIT_TRACE_CURL=2", "GIT_TRACE_CURL_NO_DATA=1", "GIT_TRACE_BARE=0")
	return cmd
}

// httpSection returns the section of settings that matches the address most
// closely, so that none of the user's outranks it.
func (s *systemBackend) httpSection() string {
	u := *s.address()
	if u.RawQuery = ""; u.User != nil {
		u.User = url.User(u.User.Username())
	}
	return "http." + u.String()
}

// followRedirect makes location, which the server gave git, the next address.
func (s *systemBackend) followRedirect(location string) error {
	from := s.address()
	to, err := from.JoinPath(refsPath).Parse(location)
	if s.redirects++; err != nil {
		return errors.New("the server redirects to an invalid address")
	}
	if err := s.client.allowRedirect(s.auth.url, to); err != nil {
		return err
	}
	base, isRepository := strings.CutSuffix(baseURL(to), refsPath)
	switch {
	case origin(to) != origin(from):
		return diag.New(diag.Unreachable, "%s redirects to %s, and git would send any login or http.extraHeader there", s.remote, origin(to)).
			WithHint("if you trust that site, use its address as the source")
	case !isRepository:
		return errors.New("the server redirects to an address that is not a repository's")
	case s.redirects > maxRedirects:
		return errRedirectLoop
	}
	s.movedTo, _ = parseHTTP(base)
	s.movedTo.User = from.User
	return nil
}

func (s *systemBackend) noteRedirect(stderr string) {
	if s.movedTo != nil {
		s.redirected(s.auth.url, s.movedTo)
	}
	for line := range strings.Lines(stderr) {
		if address, ok := strings.CutPrefix(strings.TrimSpace(line), "warning: redirecting to "); ok {
			if to, ok := parseHTTP(address); ok {
				_ = s.client.allowRedirect(s.auth.url, to) // only to record it: git follows one by itself only without Allow
				s.redirected(s.auth.url, to)
			}
		}
	}
}
