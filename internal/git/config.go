package git

import (
	"context"
	"errors"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
)

// settings is the user's git configuration, outside any repository.
type settings []setting

type setting struct{ section, subsection, key, value string }

// loadSettings asks git. Without git, there are no settings.
func loadSettings(ctx context.Context) (settings, error) {
	out, err := Command{Args: []string{"config", "--list", "-z"}, Env: []string{noRepository}}.Run(ctx)
	if err != nil && !errors.Is(err, ErrNotInstalled) {
		return nil, diag.New(diag.GitFailed, "cannot read your git settings: %w", err).
			WithHint("fix them so that `git config --list` works; they may name a mirror or a proxy, so nothing is fetched without them")
	}
	var all settings
	for entry := range strings.SplitSeq(string(out), "\x00") {
		name, value, hasValue := strings.Cut(entry, "\n")
		if !hasValue {
			value = "true"
		}
		section, rest, _ := strings.Cut(name, ".")
		dot := strings.LastIndex(rest, ".")
		all = append(all, setting{section, rest[:max(dot, 0)], rest[dot+1:], value})
	}
	return all, nil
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

// get returns the last value of a key that has no subsection, or "".
func (s settings) get(section, key string) string { return s.getIn(section, "", key) }

// getIn returns the last value of a key in a subsection, or "".
func (s settings) getIn(section, subsection, key string) string {
	for _, c := range slices.Backward(s) {
		if c.section == section && c.subsection == subsection && c.key == key {
			return c.value
		}
	}
	return ""
}

// allows reports whether no setting restricts a protocol. If one does, git decides.
func (s settings) allows(protocol string) bool {
	if list, ok := os.LookupEnv("GIT_ALLOW_PROTOCOL"); ok {
		return slices.Contains(strings.Split(list, ":"), protocol)
	}
	policy := s.get("protocol", "allow")
	for _, c := range s {
		if c.section == "protocol" && c.subsection == protocol && c.key == "allow" {
			policy = c.value
		}
	}
	return policy == "" || policy == "always"
}

// httpFor returns the http.* settings that apply to u, in order. As in git, a
// setting is passed over if an earlier one for the same key matches u more
// closely. See http.<url>.* in git-config(1).
func (s settings) httpFor(u *url.URL) settings {
	var found settings
	best := map[string][]int{}
	for _, c := range s {
		if c.section != "http" {
			continue
		}
		if rank, ok := matchURL(c.subsection, u); ok && slices.Compare(rank, best[c.key]) >= 0 {
			best[c.key] = rank
			found = append(found, c)
		}
	}
	return found
}

// matchURL reports whether a setting's URL pattern covers u. A closer match
// has a greater rank. The empty pattern covers every URL.
func matchURL(pattern string, u *url.URL) (rank []int, ok bool) {
	if pattern == "" {
		return nil, true
	}
	p, err := url.Parse(pattern)
	if err != nil || p.Scheme != u.Scheme || portOf(p) != portOf(u) || p.User != nil && p.User.Username() != u.User.Username() {
		return nil, false
	}
	labels := func(u *url.URL) []string { return strings.Split(strings.ToLower(u.Hostname()), ".") }
	sameHost := slices.EqualFunc(labels(p), labels(u), func(want, got string) bool { return want == "*" || want == got })
	prefix := strings.TrimSuffix(p.Path, "/") + "/"
	return []int{len(p.Hostname()), len(prefix), len(p.User.Username())}, sameHost && strings.HasPrefix(u.Path+"/", prefix)
}

// isTrue reads a boolean as git does.
func isTrue(value string) bool {
	return !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(value))
}
