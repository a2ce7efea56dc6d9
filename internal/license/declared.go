package license

import (
	"path"
	"slices"
	"strings"

	"github.com/github/go-spdx/v2/spdxexp"

	"github.com/skillpm/skillpm/internal/text/lazy"
)

// maxDeclared is the length of the longest text that is read as the name of a
// licence. A longer one is the licence's own text.
const maxDeclared = 300

var (
	clauseEnd    = lazy.Regexp(`(?i)[.;,]\s+|\s[-–—]\s|\(see\s`)
	saysClosed   = lazy.Regexp(`(?i)(?:^|[^\w-])(?:proprietary|all rights reserved|closed[ -]source|confidential)\b|^(?:unlicensed|commercial|private|internal)\b|专有|保留所有权利`)
	nameNoise    = lazy.Regexp(`(?i)\b(?:licensed under|the|licen[cs]e|version|international)\b|,`)
	clausesFirst = lazy.Regexp(`(?i)^(\d)-clause-BSD$`)
	versionAtEnd = lazy.Regexp(`(?i)[ -]*v?(\d)(\.\d)?(\+?)$`)
)

// pointerWords are all that a clause such as "Complete terms in LICENSE.txt"
// may have besides the names of files.
var pointerWords = strings.Fields(`see refer to in at for the and has have contains complete full terms text details
	conditions file files license licence repository repo root project included bundled 见 详见`)

// parseDeclared reads the "license" of a frontmatter. If that is empty or only
// points to licence files, it returns "" and the names of the files.
func parseDeclared(text string) (_ Expression, files []string) {
	if len(text) > maxDeclared {
		return allOf(identifyText(text)), nil
	}
	var rest []string
	for _, clause := range clauseEnd().Split(text, -1) {
		if named := pointsTo(clause); len(named) > 0 {
			files = append(files, named...)
		} else if clause = strings.Trim(clause, ". \t\r\n"); clause != "" {
			rest = append(rest, clause)
		}
	}
	name := strings.Join(rest, ", ")
	if name == "" {
		return "", files
	}
	if e := parseName(name); e != "" {
		return e, nil
	}
	if saysClosed().MatchString(name) {
		return Proprietary, nil
	}
	return Unidentified, nil
}

// pointsTo returns the licence files that a clause names, if it says nothing else.
func pointsTo(clause string) (files []string) {
	for word := range strings.FieldsSeq(clause) {
		word = strings.TrimRight(strings.Trim(word, "()`'\""), ".:")
		switch name := path.Base(word); {
		case IsFile(name) && !strings.Contains(word, "://") && !strings.EqualFold(name, "unlicense") && !strings.EqualFold(name, "mit-license"):
			files = append(files, name)
		case !slices.Contains(pointerWords, strings.ToLower(word)):
			return nil
		}
	}
	// Beside the name of a file, "license" is only a word.
	if names := slices.DeleteFunc(slices.Clone(files), func(name string) bool { return name == "license" || name == "licence" }); len(names) > 0 {
		return names
	}
	return files
}

// parseName reads an SPDX expression, or a licence's usual name, such as
// "Apache License, Version 2.0" or "GPLv3". It returns "" for anything else.
func parseName(name string) Expression {
	name = strings.Join(strings.Fields(name), " ")
	if e := parseSPDX(strings.NewReplacer(" or ", " OR ", " and ", " AND ").Replace(name)); e != "" {
		return e
	}
	id := strings.Join(strings.Fields(nameNoise().ReplaceAllString(name, " ")), "-")
	id = strings.NewReplacer("GNU-", "", "Mozilla-Public", "MPL", "Affero-General-Public", "AGPL", "Lesser-General-Public", "LGPL", "General-Public", "GPL").Replace(id)
	id = clausesFirst().ReplaceAllString(id, "BSD-$1-Clause")
	if m := versionAtEnd().FindStringSubmatch(id); m != nil && !strings.EqualFold(id, "CC0") {
		if m[2] == "" {
			m[2] = ".0"
		}
		id = strings.TrimSuffix(id, m[0]) + "-" + m[1] + m[2] + m[3]
	} else if m != nil {
		id += "-1.0"
	}
	return parseSPDX(strings.Trim(id, "-"))
}

func parseSPDX(text string) Expression {
	if text == "" {
		return ""
	}
	valid, _ := spdxexp.ValidateAndNormalizeLicensesWithOptions([]string{text}, spdxexp.ValidateLicensesOptions{})
	switch {
	case len(valid) == 0:
		return ""
	case !strings.Contains(valid[0], " OR ") && strings.Contains(strings.ToLower(valid[0]), "proprietary"):
		return Proprietary
	}
	return Expression(valid[0])
}
