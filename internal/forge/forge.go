// Package forge knows the addresses of repositories on git hosts. It sends no
// request, so it recognizes a host only by its name.
package forge

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/skillpm/skillpm/pkg/manifest"
)

// URL returns a location as a URL without a user. It returns nil for a location
// on this machine.
func URL(l manifest.Location) *url.URL {
	text := string(l.Full())
	if host, path, _ := strings.Cut(text, ":"); !strings.Contains(text, "://") {
		text = "ssh://" + host + "/" + strings.TrimPrefix(path, "/")
	}
	u, err := url.Parse(text)
	if err != nil || l.OnThisMachine() {
		return nil
	}
	u.User = nil
	return u
}

// Home returns the front page that a repository would have on a git host, or nil.
func Home(l manifest.Location) *url.URL {
	u := URL(l)
	if u == nil {
		return nil
	}
	address := l.Address()
	home := &url.URL{Scheme: "https", Host: strings.TrimPrefix(address.Host, "ssh."), Path: strings.TrimSuffix(u.Path, ".git")}
	if l.IsHTTP() { // any other port is not the web site's
		home.Scheme, home.Host = u.Scheme, strings.TrimSuffix(address.Host+":"+address.Port, ":")
	}
	if parts := strings.Split(home.Path, "/"); home.Host == "dev.azure.com" && len(parts) == 5 && parts[1] == "v3" {
		home.Path = "/" + parts[2] + "/" + parts[3] + "/_git/" + parts[4]
	}
	return home
}

// CompareURL returns the page that shows the changes between two commits, or ""
// if the host is unknown. It holds no character that Markdown gives a meaning.
func CompareURL(l manifest.Location, from, to string) string {
	home := Home(l)
	if home == nil {
		return ""
	}
	var page string
	host := home.Hostname()
	switch product, _, _ := strings.Cut(host, "."); {
	case product == "github", product == "gitea", product == "forgejo", host == "codeberg.org", strings.HasSuffix(host, ".ghe.com"):
		page = "/compare/" + from + "..." + to
	case product == "gitlab":
		page = "/-/compare/" + from + "..." + to
	case host == "bitbucket.org":
		page = "/branches/compare/" + to + "%0D" + from
	case host == "dev.azure.com":
		page = "/branchCompare?baseVersion=GC" + from + "&targetVersion=GC" + to
	}
	if isPlain, _ := regexp.MatchString(`^[\w.:/%~-]+$`, home.String()); page == "" || !isPlain {
		return ""
	}
	return home.String() + page
}
