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

// nextLogin moves on to another login, if that may get past git's failure.
// Git has asked the credential helpers itself, but each git process would
// prompt anew, so the prompt is left to the authenticator.
func (s *systemBackend) nextLogin(ctx context.Context, exit *ExitError, code diag.Code) bool {
	source := s.auth.current.source
	if source == fromToken && (code == diag.AccessDenied || code == diag.RepoNotFound) {
		return s.auth.refused(ctx, &statusError{words: exit.lines()})
	}
	wantsLogin := slices.ContainsFunc(exit.lines(), func(line string) bool {
		// A proxy or a client certificate may want a password too.
		return strings.Contains(line, s.auth.url.Host) && saysAny(line, "authentication failed", "could not read username", "could not read password")
	})
	return wantsLogin && (source == fromGit || s.client.Interactive) && s.auth.refused(ctx, &statusError{words: exit.lines()})
}

// withLogin gives git the login that is in use, unless git finds it by itself.
func (s *systemBackend) withLogin(cmd Command) Command {
	if s.auth == nil {
		return cmd
	}
	l, u := s.auth.current, s.auth.url
	switch {
	case l.source == fromHeader:
	case s.upFront && l.header != "":
		cmd = cmd.withSetting(s.httpSection()+".extraHeader", "Authorization: "+l.header)
	case (l.source == fromToken || l.source == fromGit) && l.user+l.password != "":
		// The empty value drops the user's helpers, which would save a token.
		key := "credential." + u.Scheme + "://" + u.Host + ".helper="
		cmd.Args = append([]string{"-c", key, "-c", key + loginHelper}, cmd.Args...)
		cmd.Env = append(slices.Clip(cmd.Env), "SKILLPM_GIT_USER="+l.user, "SKILLPM_GIT_PASSWORD="+l.password)
	}
	return cmd
}
