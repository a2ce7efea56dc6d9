package manifest

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// An Address is a remote location in the form that a policy matches:
// HOST[:PORT]/PATH, in lower case, without a scheme, a user, a default port or
// ".git". The HTTPS and ssh addresses of one repository are the same Address.
type Address struct {
	Host, Port, Path string
	// IsAmbiguous is set if servers differ in where the path leads, as they do for "..".
	IsAmbiguous bool
}

var (
	defaultPorts = map[string]string{"https": "443", "http": "80", "ssh": "22", "git": "9418"}
	hostAliases  = map[string]string{
		"www.github.com": "github.com", "ssh.github.com": "github.com", "ssh.github.com:443": "github.com",
		"www.gitlab.com": "gitlab.com", "altssh.gitlab.com:443": "gitlab.com",
	}
)

// Address returns the canonical form of a location that is not on this machine.
func (l Location) Address() (a Address) {
	text := strings.ToLower(string(l.Full()))
	scheme, rest, isURL := strings.Cut(text, "://")
	if isURL {
		a.Host, a.Path, _ = strings.Cut(rest, "/")
	} else {
		a.Host, a.Path, _ = strings.Cut(text, ":")
	}
	a.IsAmbiguous = strings.ContainsAny(a.Host, `\?#`)
	a.Host = a.Host[strings.LastIndex(a.Host, "@")+1:]
	if colon := strings.LastIndex(a.Host, ":"); colon > strings.LastIndex(a.Host, "]") {
		a.Host, a.Port = a.Host[:colon], strings.TrimLeft(a.Host[colon+1:], "0")
	}
	a.Host = strings.TrimSuffix(a.Host, ".")
	if a.Port == defaultPorts[scheme] {
		a.Port = ""
	}
	if host, ok := hostAliases[a.authority()]; ok {
		a.Host, a.Port = host, ""
	}
	if decoded, err := url.PathUnescape(a.Path); err == nil {
		a.Path = strings.ToLower(decoded)
	}
	parts := strings.FieldsFunc(a.Path, func(r rune) bool { return r == '/' || r == '\\' })
	a.IsAmbiguous = a.IsAmbiguous || slices.ContainsFunc(parts, func(part string) bool {
		return part == ".." || strings.HasPrefix(part, "..;") || strings.Contains(part, "%2e")
	})
	a.Path = strings.TrimSuffix(strings.TrimSuffix(path.Clean("/"+strings.Join(parts, "/")), ".git"), "/")
	return a
}

func (a Address) authority() string { return strings.TrimSuffix(a.Host+":"+a.Port, ":") }

func (a Address) String() string { return a.authority() + a.Path }

// A Pattern is a glob for sources, such as github.com/acme/**. It may be written
// in any form that a [Location] may. One that matches a folder matches all in it.
type Pattern string

// IsEverything reports whether p matches every source, local or remote.
func (p Pattern) IsEverything() bool { return p == "*" || p == "**" }

// IsLocal reports whether p is for paths on this machine.
func (p Pattern) IsLocal() bool { return Location(p).OnThisMachine() }

// Address returns the canonical form of a pattern that is not local.
func (p Pattern) Address() Address {
	first, _, hasPath := strings.Cut(string(p), "/")
	_, port, hasColon := strings.Cut(first, ":")
	hasPort := port != "" && strings.Trim(port, "0123456789*") == "" && !strings.Contains(first, "@")
	if hasPort || !hasColon && (!hasPath || strings.Contains(first, ".") || first == "**" || first == "localhost") {
		p = "https://" + p
	}
	return Location(strings.Replace(string(p), ".git//", "//", 1)).Address()
}

// Covers reports whether a, taken as a glob, matches other or a folder above it.
func (a Address) Covers(other Address) bool {
	glob, name := a.String(), other.String()
	return doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob+"/**", name)
}

func (p Pattern) check() error {
	switch a := p.Address(); {
	case p == "" || p[0] == '!' || strings.TrimSpace(string(p)) != string(p) || !doublestar.ValidatePattern(string(p)):
		return fmt.Errorf("%q is not a valid glob", p)
	case p.IsLocal() || p.IsEverything():
	case a.Host == "" || a.IsAmbiguous || !doublestar.ValidatePattern(a.String()),
		!strings.ContainsAny(string(p), "/.:") && p != "localhost":
		return fmt.Errorf("%q is not a glob for sources, such as github.com/acme/**", p)
	case strings.Contains(a.Path, "#") || strings.Contains(strings.ReplaceAll(a.Path, "/@", "/"), "@"):
		return fmt.Errorf("%q has a skill, a range or a ref, which a glob for sources cannot", p)
	case p.isPage():
		return fmt.Errorf("%q is a web page, which no source would match; write it as REPOSITORY or REPOSITORY//FOLDER", p)
	}
	return nil
}

// isPage reports whether p is the address of a folder's page on a git host.
func (p Pattern) isPage() bool {
	s, _ := ParseSource("https://" + p.Address().String())
	return s.Page != "" && !strings.Contains(string(p), "*") && !strings.Contains(strings.Replace(string(p), "://", "", 1), "//")
}
