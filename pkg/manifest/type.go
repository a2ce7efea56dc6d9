package manifest

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// A Type says how a location is read, where the location does not show that.
// A git repository and a local folder have the empty Type. In a manifest, the
// empty Type also stands for one that the lock records, or that is not known yet.
type Type string

// The types.
const (
	Site Type = "site" // a web site with an index below /.well-known
	File Type = "file" // an archive or a lone SKILL.md, at a URL or a path
)

// Check reports why location cannot be read as the type t.
func (t Type) Check(location Location) error {
	switch {
	case t != "" && t != Site && t != File:
		return fmt.Errorf(`the type %q is not %q or %q; correct it, or upgrade skillpm`, t, Site, File)
	case t == Site && !location.IsHTTP():
		return errors.New("a site needs an HTTP or HTTPS address")
	case t == File && !location.IsHTTP() && !location.IsLocal():
		return errors.New("a file needs a path, or an HTTP or HTTPS address")
	}
	return nil
}

// IsHTTP reports whether l is written as an HTTP or HTTPS address.
func (l Location) IsHTTP() bool {
	return strings.HasPrefix(string(l), "https://") || strings.HasPrefix(string(l), "http://")
}

// IsHost reports whether l is an HTTP or HTTPS address without a path.
func (l Location) IsHost() bool { return l.IsHTTP() && strings.Count(string(l), "/") == 2 }

// HasFileName reports whether l ends as the name of an archive or a SKILL.md does.
func (l Location) HasFileName() bool {
	return slices.ContainsFunc([]string{".zip", ".skill", ".tar.gz", ".tgz", ".tar", ".md"}, func(extension string) bool {
		return strings.HasSuffix(strings.ToLower(string(l)), extension)
	})
}

// EvidentType returns the type of a remote location, if its address shows it.
func (l Location) EvidentType() (_ Type, ok bool) {
	parts := strings.Split(string(l), "/")
	if !l.IsHTTP() || strings.HasSuffix(string(l), ".git") {
		return "", !l.IsLocal()
	}
	switch host, path := strings.ToLower(parts[2]), parts[3:]; host {
	case "raw.githubusercontent.com", "gist.githubusercontent.com", "codeload.github.com":
		return File, true
	case "github.com":
		view := strings.Join(path[min(2, len(path)):], "/")
		isDownload := func(prefix string) bool { return strings.HasPrefix(view, prefix) }
		if slices.ContainsFunc([]string{"archive/", "raw/", "releases/download/", "releases/latest/download/"}, isDownload) {
			return File, true
		}
		return "", !strings.HasPrefix(string(l), github+"/user-attachments/")
	case "gitlab.com":
		return "", !l.HasFileName()
	}
	return "", false
}

// MayLockURL reports whether a lock may say that a skill of the site l is
// downloaded from address. That must be on the site's own host, or an edited
// lock could install a stranger's files under the site's name. It must also
// have no part that may hold a secret.
func (l Location) MayLockURL(address string) bool {
	u, err := url.Parse(address)
	site, siteErr := url.Parse(string(l))
	isOwn := err == nil && siteErr == nil && u.Scheme == site.Scheme && u.Host == site.Host
	return isOwn && !strings.ContainsAny(address, "?#") && (u.User == nil || strings.HasPrefix(address, string(l)+"/"))
}
