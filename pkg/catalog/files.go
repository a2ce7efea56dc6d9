package catalog

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/skillpm/skillpm/pkg/skill"
)

// cleanPath turns a path that was typed into one of a skill's paths, or ".".
func cleanPath(typed string) (string, error) {
	name := path.Clean(filepath.ToSlash(typed))
	if err := skill.CheckPath(name); err != nil && name != "." {
		return "", fmt.Errorf("%q is %w: %w", typed, ErrUnsafePath, err)
	}
	return name, nil
}

// resources returns the files in and below dir, except SKILL.md and hidden
// files. The shallowest come first, so that they survive if the list is cut.
func resources(files skill.Files, dir string) []skill.File {
	prefix := strings.TrimPrefix(dir+"/", "./")
	offered := files.Filter(func(f skill.File) bool {
		rest, within := strings.CutPrefix(f.Path, prefix)
		return within && f.Path != skill.FileName && !strings.Contains("/"+rest, "/.")
	})
	slices.SortStableFunc(offered, func(a, b skill.File) int {
		return cmp.Compare(strings.Count(a.Path, "/"), strings.Count(b.Path, "/"))
	})
	return offered
}

// listing returns p with a list of at most the first most files.
func (p page) listing(files []skill.File, most int) page {
	listed := files[:min(most, len(files))]
	for _, f := range listed {
		if f.IsScript() {
			p.Scripts = append(p.Scripts, f.Path)
		} else {
			p.Files = append(p.Files, f.Path)
		}
	}
	slices.Sort(p.Scripts)
	slices.Sort(p.Files)
	p.MoreFiles = len(files) - len(listed)
	return p
}

// filePage holds the text of f, or describes a file that is not text to read.
func (s *Skill) filePage(f skill.File) (page, error) {
	p := page{Name: s.Name, File: f.Path}
	location, advice := path.Join(s.folder(), f.Path), " Use it by its path."
	if s.source != "" {
		advice = ""
	}
	if f.Size > skill.MaxDocumentSize {
		p.Note = fmt.Sprintf("%s has %d bytes, too many to show.%s", location, f.Size, advice)
		return p, nil
	}
	data, err := f.Bytes()
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return page{}, err
	}
	if bytes.IndexByte(data, 0) >= 0 {
		p.Note = fmt.Sprintf("%s is a binary file of %d bytes.%s", location, f.Size, advice)
	} else {
		p.Body = strings.ReplaceAll(string(data), "\r\n", "\n")
	}
	return p, nil
}

// withoutFrontmatter keeps a closing "---" from being read as an underline
// that makes a heading of the line above it.
func withoutFrontmatter(markdown string) string {
	if doc, err := skill.Parse([]byte(markdown)); err == nil {
		return doc.Body
	}
	return markdown
}
