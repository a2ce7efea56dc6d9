package git

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"slices"
	"strings"
)

// settings is the user's git configuration, outside any repository.
type settings []setting

type setting struct{ section, subsection, key, value string }

// loadSettings asks git. Without git, there are no settings.
func loadSettings(ctx context.Context) settings {
	out, _ := Command{Args: []string{"config", "--list", "-z"}, Env: []string{"GIT_DIR=" + os.DevNull}}.Run(ctx)
	var all settings
	for entry := range strings.SplitSeq(string(out), "\x00") {
		name, value, _ := strings.Cut(entry, "\n")
		section, rest, _ := strings.Cut(name, ".")
		dot := strings.LastIndex(rest, ".")
		all = append(all, setting{section, rest[:max(dot, 0)], rest[dot+1:], value})
	}
	return all
}

// rewrite applies the longest matching url.<base>.insteadOf.
func (s settings) rewrite(remote string) string {
	var best setting
	for _, c := range s {
		if c.section == "url" && c.key == "insteadof" && strings.HasPrefix(remote, c.value) && len(c.value) > len(best.value) {
			best = c
		}
	}
	return best.subsection + remote[len(best.value):]
}

// plainHTTP parses remote if it is an HTTP(S) URL to which no setting applies
// that only git itself would honour.
func (s settings) plainHTTP(remote string) (*url.URL, bool) {
	u, err := url.Parse(remote)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || u.RawQuery != "" {
		return nil, false
	}
	if slices.ContainsFunc(s, func(c setting) bool { return c.governs(u) }) {
		return nil, false
	}
	special := slices.ContainsFunc(os.Environ(), func(kv string) bool {
		return u.Scheme == "https" && strings.HasPrefix(kv, "GIT_SSL_")
	})
	return u, !special && cmp.Or(os.Getenv("ALL_PROXY"), os.Getenv("all_proxy"), os.Getenv("GIT_ALLOW_PROTOCOL")) == ""
}

func (c setting) governs(u *url.URL) bool {
	switch {
	case c.section == "protocol":
		return c.key == "allow" && (c.subsection == "" || c.subsection == u.Scheme) && c.value != "always"
	case c.section != "http", slices.Contains([]string{"postbuffer", "maxrequests", "lowspeedlimit", "lowspeedtime", "sslbackend"}, c.key):
		return false
	case c.subsection == "":
		return u.Scheme == "https" || !strings.HasPrefix(c.key, "ssl")
	}
	scope, err := url.Parse(c.subsection)
	return err != nil || strings.Contains(scope.Host, "*") || strings.EqualFold(scope.Hostname(), u.Hostname())
}

// choosesSSH reports whether the user named an ssh program of their own.
func (s settings) choosesSSH() bool {
	return cmp.Or(os.Getenv("GIT_SSH_COMMAND"), os.Getenv("GIT_SSH")) != "" ||
		slices.ContainsFunc(s, func(c setting) bool { return c.section == "core" && c.key == "sshcommand" })
}

// tokenFor returns the GitHub token of the environment, if remote may have it.
func tokenFor(remote string) string {
	if !strings.HasPrefix(remote, "https://github.com/") {
		return ""
	}
	return cmp.Or(os.Getenv("GH_TOKEN"), os.Getenv("GITHUB_TOKEN"))
}
