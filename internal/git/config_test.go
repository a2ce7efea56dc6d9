package git

import (
	"net/url"
	"os"
	"path/filepath"
	"testing"
)

func TestLongestInsteadOfWins(t *testing.T) {
	rewrites := settings{{"url", "short:", "insteadof", "https://"}, {"url", "long:", "insteadof", "https://host/"}}
	if got := rewrites.rewrite("https://host/r"); got != "long:r" {
		t.Errorf("rewritten to %s", got)
	}
}

func TestURLsMatchAsInGit(t *testing.T) {
	newClient(t)
	file := filepath.Join(t.TempDir(), "config")
	t.Setenv("GIT_CONFIG_GLOBAL", file)
	for _, pattern := range []string{
		"https://git.example/team/r", "https://git.example/team/", "https://me@git.example", "https://GIT.example:443",
		"https://*.example", "https://git.example:8443", "http://git.example",
	} {
		must(Command{Args: []string{"config", "--global", "http." + pattern + ".proxy", pattern}}.Run(t.Context()))
	}
	must(Command{Args: []string{"config", "--global", "http.proxy", "any"}}.Run(t.Context()))
	config := must(loadSettings(t.Context()))
	for _, address := range []string{
		"https://git.example/team/r", "https://git.example/team/r.git", "https://git.example/teams/r", "https://me@git.example/r",
		"https://me@git.example/team/r", "https://git.example:8443/team/r", "https://other.example/r", "https://a.b.example/r",
		"http://git.example/team/r", "https://git.example.org/r",
	} {
		want := must(Command{Args: []string{"config", "--get-urlmatch", "http.proxy", address}, Env: []string{noRepository}}.Run(t.Context()))
		u := must(url.Parse(address))
		if got := newHTTPOptions(config.httpFor(u), u).transport.proxy; got+"\n" != string(want) {
			t.Errorf("%s gets the setting for %s, but in git that for %s", address, got, want)
		}
	}
}

func TestSettingsThatNeedGit(t *testing.T) {
	client := newClient(t)
	client.once.Do(func() {})
	for c, needsGit := range map[setting]bool{
		{"http", "", "postbuffer", "1"}:                 false,
		{"http", "", "version", "HTTP/1.1"}:             false,
		{"http", "", "sslcainfo", "ca.pem"}:             false,
		{"http", "https://other/", "cookiefile", "jar"}: false,
		{"http", "https://HOST/", "cookiefile", "jar"}:  true,
		{"http", "", "pinnedpubkey", "sha256//x"}:       true,
		{"http", "", "followredirects", "false"}:        true,
		{"protocol", "https", "allow", "never"}:         true,
	} {
		client.config = settings{c}
		if _, got := client.backends(t.Context(), client.Open("https://host/r"))[0].(*systemBackend); got != needsGit {
			t.Errorf("with %v, git comes first: %v", c, got)
		}
	}
}

func TestNoProxy(t *testing.T) {
	t.Setenv("no_proxy", "git.example, .corp,10.0.0.0/8")
	for host, want := range map[string]bool{
		"git.example": true, "a.GIT.example": true, "notgit.example": false, "a.corp": true, "10.1.2.3": true, "11.1.2.3": false,
	} {
		if got := bypassesProxy(host); got != want {
			t.Errorf("bypassesProxy(%s) = %v", host, got)
		}
	}
}

func TestNetrc(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	text := "# machine a login no password no\nmacdef init\nmachine a login no password no\n\nmachine a\n login me\n password \"p w\"\nmachine b password pb login you\nmachine c login half\n"
	if err := os.WriteFile(filepath.Join(home, ".netrc"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	for address, want := range map[string]string{"https://a": "me:p w", "https://b": "you:pb", "https://c": ":", "https://d": ":", "https://you@a": ":"} {
		if l := netrcLogin(must(url.Parse(address))); l.user+":"+l.password != want {
			t.Errorf("%s gets %s:%s", address, l.user, l.password)
		}
	}
}
