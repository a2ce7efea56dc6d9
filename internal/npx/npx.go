// Package npx reads the lock entries that `npx skills` writes, and finds the
// content that they stand for.
//
// Such an entry names a source and perhaps a ref and a path, but no commit.
// Its computedHash is the SHA-256, in hexadecimal, of each regular file's
// relative path followed by its bytes, outside .git and node_modules folders,
// in the order of an English locale.
package npx

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// InstallDir is where `npx skills` keeps the folders of a project's skills.
const InstallDir = ".agents/skills"

// An Entry is one skill of the lock.
type Entry struct {
	Name   string
	Source manifest.Source // with no Path if the lock is too old to have one
	Hash   string
}

type sourceType string

const (
	github    sourceType = "github"
	gitURL    sourceType = "git"
	gitlab    sourceType = "gitlab"
	local     sourceType = "local"
	wellKnown sourceType = "well-known"
)

// ErrNotGit is in the error for an entry whose source skillpm cannot read.
var ErrNotGit = errors.New("it is not from a source that skillpm can read")

// Parse reads the named entry.
func Parse(name string, raw json.RawMessage) (Entry, error) {
	var j struct {
		Source, SourceURL, Ref, SkillPath, ComputedHash string
		SourceType                                      sourceType
	}
	if err := json.Unmarshal(raw, &j); err != nil {
		return Entry{}, fmt.Errorf("its entry is unreadable: %w", err)
	}
	typed := cmp.Or(j.SourceURL, j.Source)
	isShorthand := !strings.Contains(typed, ":")
	switch {
	case j.SourceType == local && !manifest.Location(typed).IsLocal():
		typed = "./" + typed
	case j.SourceType == gitURL && isShorthand, j.SourceType == gitlab && isShorthand:
		return Entry{}, fmt.Errorf("its entry does not say which host has %q", typed)
	case j.SourceType == wellKnown && isShorthand:
		return Entry{}, fmt.Errorf("%w: its entry has no address for the site %q", ErrNotGit, typed)
	case !slices.Contains([]sourceType{github, gitURL, gitlab, local, wellKnown}, j.SourceType):
		return Entry{}, fmt.Errorf("%w, but of the type %q", ErrNotGit, j.SourceType)
	}
	if j.Ref != "" && j.SourceType != local {
		typed += "#" + j.Ref
	}
	src, err := manifest.ParseSource(typed)
	if err == nil && j.SourceType == wellKnown {
		src = manifest.Source{Location: src.Location, Type: manifest.Site}
		err = src.Type.Check(src.Location)
	} else if err == nil && j.SkillPath != "" {
		src.Path, err = manifest.CleanPath(j.SkillPath)
	}
	return Entry{name, src, j.ComputedHash}, err
}

// Folder returns the name of the folder that `npx skills` installed e in.
func (e Entry) Folder() string {
	name := regexp.MustCompile(`[^a-z0-9._]+`).ReplaceAllString(strings.ToLower(e.Name), "-")
	return cmp.Or(strings.Trim(name, ".-"), "unnamed-skill")
}

func isHashed(name string) bool {
	folders := strings.Split(path.Dir(name), "/")
	return !slices.Contains(folders, ".git") && !slices.Contains(folders, "node_modules")
}

func hash(files skill.Files) (string, error) {
	files = files.Filter(func(f skill.File) bool { return isHashed(f.Path) })
	english := collate.New(language.English)
	slices.SortStableFunc(files, func(a, b skill.File) int { return english.CompareString(a.Path, b.Path) })
	sum := sha256.New()
	for _, f := range files {
		sum.Write([]byte(f.Path))
		if _, err := f.WriteTo(sum); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

// isIn reports whether the local folder dir has e's content.
func (e Entry) isIn(dir string) (bool, error) {
	var files skill.Files
	fsys := os.DirFS(dir)
	err := fs.WalkDir(fsys, ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err == nil && d.IsDir() && !isHashed(name+"/file"):
			return fs.SkipDir
		case err == nil && d.Type().IsRegular():
			files = append(files, skill.File{Path: name, Open: func() (io.ReadCloser, error) { return fsys.Open(name) }})
		}
		return err
	})
	if err != nil {
		return false, err
	}
	got, err := hash(files)
	return got == e.Hash, err
}
