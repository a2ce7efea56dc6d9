package git

import (
	"context"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
)

// This file hands HTTP logins to the system's git.

// loginHelper keeps a login out of argument lists. Git asks a helper anew for
// each host, whereas it would send an extra header after a redirect.
const loginHelper = `!f() { printf 'username=%s\npassword=%s\n' "$SKILLPM_GIT_USER" "$SKILLPM_GIT_PASSWORD"; }; f`

// quitHelper makes git stop when it wants a login, so that the authenticator
// asks for it once, and not each git process anew.
const quitHelper = `!f() { echo quit=1; }; f`

// gitQuit is what git says when quitHelper has stopped it.
const gitQuit = "told us to quit"

// nextLogin moves on to another login, if that may get past git's failure err.
// It returns nil if there is one, and otherwise the error to report.
func (s *systemBackend) nextLogin(ctx context.Context, exit *ExitError, err error) error {
	status := &statusError{words: exit.lines(), challenges: s.auth.challenges}
	wantsLogin := slices.ContainsFunc(exit.lines(), func(line string) bool {
		// A proxy or a client certificate may want a password too.
		return strings.Contains(line, s.auth.url.Host) && saysAny(line, "authentication failed", "could not read username", "could not read password")
	})
	switch code := diag.CodeOf(err); {
	case saysAny(exit.Stderr, gitQuit):
		status.words = nil
		if !s.auth.refused(ctx, status) {
			return s.auth.failure
		}
	case !wantsLogin && (!s.auth.mayLackAccess() || code != diag.AccessDenied && code != diag.RepoNotFound), !s.auth.refused(ctx, status):
		return err
	}
	s.upFront = s.upFront && s.auth.current.header != ""
	return nil
}

// withLogin gives git the login that is in use, unless git finds it by itself.
func (s *systemBackend) withLogin(cmd Command) Command {
	if s.auth == nil {
		return cmd
	}
	l, u, helper := s.auth.current, s.auth.url, quitHelper
	s.client.secrets.addLogin(l.header)
	s.client.secrets.addHeaders(s.http.home.options.header)
	section := "credential." + u.Scheme + "://" + u.Host
	if s.auth.account != "" {
		cmd = cmd.withSetting(section+".username", s.auth.account) // in case git asks the user's helpers itself
	}
	switch {
	case l.source == fromHeader:
		return cmd
	case s.upFront && l.header != "":
		cmd = cmd.withSetting(s.httpSection()+".extraHeader", "Authorization: "+l.header)
	case l.source != fromURL && l.user+l.password != "":
		helper = loginHelper
		cmd.Env = append(slices.Clip(cmd.Env), "SKILLPM_GIT_USER="+l.user, "SKILLPM_GIT_PASSWORD="+l.password)
	case l.source != anonymous || cmd.Interactive:
		return cmd
	}
	// The empty value drops the user's helpers, which would save a token.
	key := section + ".helper="
	cmd.Args = append([]string{"-c", key, "-c", key + helper}, cmd.Args...)
	return cmd
}
