package manifest

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const (
	github = "https://github.com"
	gitlab = "https://gitlab.com"
)

// A Location is where skills are published: owner/repo on GitHub, a URL, or a
// slash-separated path on this machine.
type Location string

// IsLocal reports whether l is a path, as opposed to a URL.
func (l Location) IsLocal() bool {
	p := strings.ReplaceAll(string(l), `\`, "/") + "/"
	hasDrive := len(p) > 3 && p[1:3] == ":/" && p[3] != '/'
	return hasDrive || slices.ContainsFunc([]string{"/", "./", "../", "~/"}, func(prefix string) bool { return strings.HasPrefix(p, prefix) }) ||
		strings.HasSuffix(string(l), ".bundle") && !strings.Contains(string(l), ":")
}

// OnThisMachine reports whether l is a path or a file URL.
func (l Location) OnThisMachine() bool { return l.IsLocal() || strings.HasPrefix(string(l), "file://") }

func (l Location) isShorthand() bool { return !l.IsLocal() && !strings.Contains(string(l), ":") }

// Full returns l with owner/repo spelled out. The lock holds only this form.
func (l Location) Full() Location {
	if l.isShorthand() {
		return github + "/" + l
	}
	return l
}

// Short returns l with a GitHub URL as owner/repo.
func (l Location) Short() Location {
	if rest, ok := strings.CutPrefix(string(l), github+"/"); ok && strings.Count(rest, "/") == 1 {
		return Location(strings.TrimSuffix(rest, ".git"))
	}
	return l
}

// Same reports whether two spellings name one place.
func (l Location) Same(other Location) bool {
	if l.IsLocal() || other.IsLocal() {
		return l == other
	}
	a, b := strings.TrimSuffix(string(l.Full()), ".git"), strings.TrimSuffix(string(other.Full()), ".git")
	return a == b || strings.HasPrefix(a, github+"/") && strings.EqualFold(a, b)
}

// Name returns the repository's or folder's own name.
func (l Location) Name() string {
	name := strings.TrimSuffix(string(l), "/.git")
	name = name[strings.LastIndexAny(name, "/:")+1:]
	return strings.TrimSuffix(strings.TrimSuffix(name, ".git"), ".bundle")
}

// Join returns the local location at rel below l.
func (l Location) Join(rel string) Location { return cleanLocal(string(l) + "/" + rel) }

// Abs returns the path of a local location whose manifest is in the folder root.
func (l Location) Abs(root string) string {
	p := filepath.FromSlash(string(l))
	if rest, ok := strings.CutPrefix(string(l)+"/", "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(p) {
		return p
	}
	return filepath.Join(root, p)
}

func cleanLocal(p string) Location {
	p = path.Clean(strings.ReplaceAll(p, `\`, "/"))
	if !Location(p + "/").IsLocal() {
		p = "./" + p
	}
	return Location(p)
}
