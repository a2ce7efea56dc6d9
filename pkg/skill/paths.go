package skill

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// ToolArtifactOf returns the start of path, up to its first element that tools
// create as they run: a cache, or a folder of dependencies. It returns "" if
// there is none. Such files are no part of a skill unless its source has them.
func ToolArtifactOf(path string) string {
	end := 0
	for elem := range strings.SplitSeq(path, "/") {
		end += len(elem) + 1
		if isCacheName(elem) || elem == "node_modules" || elem == ".venv" {
			return path[:end-1]
		}
	}
	return ""
}

// IsToolArtifact reports whether path is, or lies inside, a cache or a folder
// of dependencies.
func IsToolArtifact(path string) bool { return ToolArtifactOf(path) != "" }

// IsToolCache reports whether path is, or lies inside, a cache. Unlike a folder
// of dependencies, a cache never holds a person's work.
func IsToolCache(path string) bool {
	return slices.ContainsFunc(strings.Split(path, "/"), isCacheName)
}

func isCacheName(name string) bool { return name == "__pycache__" || name == ".DS_Store" }

// Fold returns the same string for paths that some filesystem treats as one,
// because they differ only by letter case or Unicode normalization.
func Fold(path string) string {
	return strings.ToLower(strings.ToUpper(norm.NFC.String(path)))
}

// CheckFolderName reports why name is not one safe path element on every OS.
// It is the test for an installed name, and is looser than the spec's rule.
func CheckFolderName(name string) error {
	if err := checkElement(name); err != nil {
		return err
	}
	switch {
	case strings.Contains(name, "/"):
		return errors.New("it holds a slash")
	case strings.ContainsFunc(name, func(r rune) bool { return unicode.Is(unicode.Cf, r) }):
		return errors.New("it holds an invisible character")
	case strings.ContainsAny(name[:1], ".- "):
		return errors.New("it starts with a dot, hyphen or space")
	case strings.EqualFold(name, "INDEX.md"):
		return errors.New("it is the name of the index")
	}
	return CheckWindowsPath(name)
}

// CheckPath reports why the slash-separated path may not be written below a
// folder: it could leave the folder, or reach into a git directory.
func CheckPath(path string) error {
	if strings.HasPrefix(path, "/") || len(path) > 2 && path[1:3] == ":/" {
		return errors.New("it is absolute")
	}
	for elem := range strings.SplitSeq(path, "/") {
		if err := checkElement(elem); err != nil {
			return err
		}
	}
	return nil
}

func checkElement(elem string) error {
	switch {
	case elem == "":
		return errors.New("it has an empty part")
	case elem == "." || elem == "..":
		return fmt.Errorf("it holds %q", elem)
	case len(elem) > 255:
		return errors.New("it has a part of over 255 bytes")
	case !utf8.ValidString(elem) || strings.ContainsFunc(elem, unicode.IsControl):
		return errors.New("it holds a control character or invalid UTF-8")
	case strings.Contains(elem, `\`):
		return errors.New("it holds a backslash")
	case isGitDir(elem):
		return errors.New(`it holds ".git"`)
	}
	return nil
}

// isGitDir knows the spellings that HFS+ and NTFS also open as ".git".
func isGitDir(elem string) bool {
	elem, _, _ = strings.Cut(elem, ":")
	elem = strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, strings.TrimRight(elem, ". "))
	return strings.EqualFold(elem, ".git") || strings.EqualFold(elem, "git~1")
}

// CheckPaths reports the first path that is unsafe, or that would collide
// with another file or folder on some filesystem.
func (fs Files) CheckPaths() error {
	type node struct {
		path string
		file bool
	}
	seen := make(map[string]node, len(fs))
	for _, f := range fs {
		if err := CheckPath(f.Path); err != nil {
			return fmt.Errorf("the path %q is not safe: %w", f.Path, err)
		}
		for p := f.Path; p != "."; p = path.Dir(p) {
			key := Fold(p)
			other, taken := seen[key]
			if !taken {
				seen[key] = node{p, p == f.Path}
				continue
			}
			if other.path != p || other.file || p == f.Path {
				return fmt.Errorf("the paths %q and %q collide where letter case is ignored", other.path, p)
			}
			break
		}
	}
	return nil
}
