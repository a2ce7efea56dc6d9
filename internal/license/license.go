// Package license finds out under which licence a skill is published.
//
// The first of these that exists decides:
//
//  1. the "license" key of the frontmatter, unless it only points to a file;
//  2. the licence files in the skill's folder;
//  3. the licence files in the nearest folder above it that has any.
//
// Terms that cannot be identified are [Unidentified]. They never give way to
// the next step, which might be more generous than the skill's own terms.
//
// Locks record the answer, and `verify --remote` works it out again. A change to
// the answer for the same files therefore fails the locks that have the old one.
package license

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/text/lazy"
	"github.com/skillpm/skillpm/pkg/skill"
)

// An Expression is an SPDX licence expression, such as "MIT" or "MIT OR
// Apache-2.0". It is empty if no licence is declared.
type Expression string

// The expressions for terms that SPDX has no id for.
const (
	Proprietary  Expression = "LicenseRef-Proprietary"
	Unidentified Expression = "LicenseRef-Unidentified"
)

// Label returns e as it is shown to people.
func (e Expression) Label() string {
	switch e {
	case "":
		return "none"
	case Proprietary:
		return "proprietary"
	case Unidentified:
		return "unidentified"
	}
	return string(e)
}

var fileName = lazy.Regexp(`^(?:(?i:(?:(?:mit-|un)?licen[cs]e|copying)(?:\.(?:md|markdown|txt|rst))?)|(?:LICEN[CS]E|COPYING)[-._][\w.-]+)$`)

// IsFile reports whether a file of that name holds a licence, as LICENSE,
// license.md, COPYING and LICENSE-MIT do.
func IsFile(name string) bool {
	// A listing asks this of every file, and few names get past the first letter.
	return name != "" && strings.IndexByte("LlCcUuMm", name[0]) >= 0 && fileName().MatchString(name)
}

// FilesIn returns the licence files at the top of a folder.
func FilesIn(folder skill.Files) skill.Files {
	return folder.Filter(func(f skill.File) bool { return IsFile(f.Path) })
}

// ReadDir returns the licence files in a folder on disk. It follows no symlink.
func ReadDir(dir string) (files skill.Files, _ error) {
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		if !e.Type().IsRegular() || !IsFile(e.Name()) {
			continue
		}
		info, err := e.Info()
		if err != nil {
			return nil, err
		}
		files = append(files, skill.DiskFile(e.Name(), filepath.Join(dir, e.Name()), info))
	}
	return files, err
}

// Of returns the licence of a skill whose frontmatter has the given "license".
// If that does not settle it, Of calls nearest for the licence files of the
// skill's folder or, if it has none, of the nearest folder above it.
func Of(declared string, nearest func() (skill.Files, error)) (Expression, error) {
	e, named := parseDeclared(declared)
	if e != "" {
		return e, nil
	}
	files, err := nearest()
	if err != nil {
		return "", err
	}
	for _, name := range named {
		if !slices.ContainsFunc(files, func(f skill.File) bool { return isNamed(f.Path, name) }) {
			return Unidentified, nil // the skill's terms are in a file that is missing
		}
	}
	var all []Expression
	for _, f := range files {
		found, err := identifyFile(f)
		if err != nil {
			return "", err
		}
		all = append(all, found...)
	}
	return allOf(all), nil
}

// isNamed reports whether name means the file. "LICENSE" also means LICENSE.md.
func isNamed(file, name string) bool {
	stem, _, _ := strings.Cut(file, ".")
	return strings.EqualFold(file, name) || strings.EqualFold(stem, name)
}

// allOf combines licences that stand side by side. Their files do not say
// whether a user may choose among them, so all are taken to apply.
func allOf(all []Expression) Expression {
	for _, e := range []Expression{Proprietary, Unidentified} {
		if slices.Contains(all, e) {
			return e
		}
	}
	all = slices.Compact(slices.Sorted(slices.Values(all)))
	parts := make([]string, len(all))
	for i, e := range all {
		if parts[i] = string(e); len(all) > 1 && strings.Contains(parts[i], " OR ") {
			parts[i] = "(" + parts[i] + ")"
		}
	}
	return Expression(strings.Join(parts, " AND "))
}
