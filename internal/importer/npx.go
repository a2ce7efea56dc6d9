package importer

import (
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/internal/text/lazy"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// `npx skills` lists a project's skills in the file that is also skillpm's lock.
// It lists personal skills in a file of its own, to which `gh skill` adds every
// skill that it installs anywhere.

func npxFormat(home string) format {
	dir := filepath.Join(home, ".agents")
	if state := os.Getenv("XDG_STATE_HOME"); state != "" {
		dir = filepath.Join(state, "skills")
	}
	return format{tool: Npx, personal: []string{filepath.Join(dir, ".skill-lock.json")}, read: readNpx, forget: forgetNpx}
}

type jsonObject map[string]json.RawMessage

func decodeNpx(lock File) (top, skills jsonObject, err error) {
	if err = json.Unmarshal(lock.text(), &top); err == nil && top["skills"] != nil {
		err = json.Unmarshal(top["skills"], &skills)
	}
	return top, skills, inFile(lock, err)
}

func readNpx(files []File) ([]Record, error) {
	_, skills, err := decodeNpx(files[0])
	records := NpxRecords(skills)
	for i := range records {
		records[i].MayBeElsewhere = true
	}
	return records, err
}

func forgetNpx(files []File, names map[string]bool) (Rewrite, error) {
	top, skills, err := decodeNpx(files[0])
	if err != nil {
		return Rewrite{}, err
	}
	maps.DeleteFunc(skills, func(name string, _ json.RawMessage) bool { return names[name] })
	if top["skills"], err = json.Marshal(skills); err != nil {
		return Rewrite{}, err
	}
	text, err := json.MarshalIndent(top, "", "  ")
	return Rewrite{Texts: [][]byte{append(text, '\n')}}, err
}

// NpxRecords reads the entries of a lock of `npx skills`, in order of name.
func NpxRecords(entries map[string]json.RawMessage) (records []Record) {
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		r, e := Record{Tool: Npx, Name: name, Folder: npxFolder(name)}, npxEntry{}
		if err := json.Unmarshal(entries[name], &e); err != nil {
			r.Err = fmt.Errorf("its entry is unreadable: %w", err)
		} else {
			r.Source, r.Err = e.source()
		}
		if r.Hash = cmp.Or(e.ComputedHash, e.SkillFolderHash); len(r.Hash) == hex.EncodedLen(sha1.Size) {
			r.Hash, r.Tree = "", source.ID(r.Hash)
		}
		records = append(records, r)
	}
	return records
}

type npxEntry struct {
	Source, SourceURL, SourceBaseURL, SourceType string
	Ref, PinnedRef, SkillPath                    string
	ComputedHash, SkillFolderHash                string
}

func (e npxEntry) source() (manifest.Source, error) {
	address := cmp.Or(e.SourceBaseURL, e.SourceURL, e.Source)
	isShorthand := !strings.Contains(address, ":")
	switch e.SourceType {
	case "local":
		src, err := localSource(address)
		if err == nil && e.SkillPath != "" {
			src.Path, err = manifest.CleanPath(e.SkillPath)
		}
		return src, err
	case "well-known":
		if isShorthand {
			return manifest.Source{}, fmt.Errorf("%w: its entry has no address for the site %q", ErrUnsupported, address)
		}
		return siteSource(address)
	case "git", "gitlab":
		if isShorthand {
			return manifest.Source{}, fmt.Errorf("its entry does not say which host has %q", address)
		}
		fallthrough
	case "github":
		return gitSource(address, cmp.Or(e.Ref, e.PinnedRef), e.SkillPath)
	}
	return manifest.Source{}, fmt.Errorf("%w, but of the type %q", ErrUnsupported, e.SourceType)
}

var notInFolderNames = lazy.Regexp(`[^a-z0-9._]+`)

// npxFolder returns the name of the folder that `npx skills` installs a skill in.
func npxFolder(name string) string {
	return cmp.Or(strings.Trim(notInFolderNames().ReplaceAllString(strings.ToLower(name), "-"), ".-"), "unnamed-skill")
}

// npxHash returns the hash that `npx skills` records. It is the SHA-256 of each
// regular file's path followed by its bytes, outside .git and node_modules
// folders, in the order of an English locale.
func npxHash(files skill.Files) (string, error) {
	files = files.Filter(func(f skill.File) bool {
		folders := strings.Split(path.Dir(f.Path), "/")
		return !slices.Contains(folders, ".git") && !slices.Contains(folders, "node_modules")
	})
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
