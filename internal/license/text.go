package license

import (
	"crypto/sha256"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/google/licensecheck"

	"github.com/skillpm/skillpm/internal/once"
	"github.com/skillpm/skillpm/internal/text/lazy"
	"github.com/skillpm/skillpm/pkg/skill"
)

// maxFileSize is several times the size of the longest licence. A larger file is [Unidentified].
const maxFileSize = 256 << 10

// A family is some licences whose texts all have one phrase. Compiling all that
// licensecheck knows takes a second, and compiling one family takes milliseconds.
type family struct {
	phrase  string
	ids     []string
	scanner func() (*licensecheck.Scanner, error)
}

func newFamily(phrase, ids string) family {
	wanted := strings.Fields(ids)
	return family{phrase, wanted, sync.OnceValues(func() (*licensecheck.Scanner, error) {
		return licensecheck.NewScanner(slices.DeleteFunc(licensecheck.BuiltinLicenses(), func(l licensecheck.License) bool {
			return l.LRE == "" || !slices.Contains(wanted, l.ID)
		}))
	})}
}

var families = []family{
	newFamily("permission is hereby granted", "MIT MIT-0 BSL-1.0 OFL-1.1 UPL-1.0 NCSA"),
	newFamily("apache license", "Apache-2.0"),
	newFamily("redistribution and use", "BSD-2-Clause BSD-3-Clause BSD-3-Clause-Clear BSD-4-Clause BSD-2-Clause-Patent"),
	newFamily("permission to use", "ISC 0BSD PostgreSQL"),
	newFamily("mozilla public license", "MPL-2.0"),
	newFamily("eclipse public license", "EPL-1.0 EPL-2.0"),
	newFamily("european union public licence", "EUPL-1.1 EUPL-1.2"),
	newFamily("general public license", `GPL-2.0 GPL-3.0 LGPL-2.1 LGPL-3.0 AGPL-3.0 GPL-2.0-only GPL-3.0-only AGPL-3.0-only
		GPL-2.0-or-later GPL-3.0-or-later LGPL-2.1-or-later LGPL-3.0-or-later AGPL-3.0-or-later`),
	newFamily("creative commons", "CC0-1.0 CC-BY-3.0 CC-BY-4.0 CC-BY-SA-3.0 CC-BY-SA-4.0 CC-BY-ND-4.0 CC-BY-NC-4.0 CC-BY-NC-SA-4.0 CC-BY-NC-ND-4.0"),
	newFamily("free and unencumbered", "Unlicense"),
	newFamily("permission is granted to anyone", "Zlib"),
	newFamily("do what the", "WTFPL"),
	newFamily("artistic license", "Artistic-2.0"),
	newFamily("blue oak", "BlueOak-1.0.0"),
	newFamily("mulan", "MulanPSL-2.0"),
	newFamily("polyform", "PolyForm-Noncommercial-1.0.0 PolyForm-Small-Business-1.0.0"),
	newFamily("server side public license", "SSPL-1.0"),
}

// identified holds the answer for each text by its hash, because the skills of
// a repository mostly share one.
var identified once.Map[[sha256.Size]byte, []Expression]

func identifyFile(f skill.File) ([]Expression, error) {
	if f.Size > maxFileSize {
		return []Expression{Unidentified}, nil
	}
	data, err := f.Bytes()
	if err != nil {
		return nil, err
	}
	return identified.Do(sha256.Sum256(data), func() ([]Expression, error) { return identifyText(string(data)), nil })
}

var (
	noticeLine  = lazy.Regexp(`(?im)^[\s#*>-]*(?:(?:copyright\b|©|\(c\)).{0,100}|all rights reserved\.?|spdx-license-identifier:.*)$`)
	restricts   = lazy.Regexp(`(?i)non-?commercial|commercial (?:use|purpose)|personal use|proprietary|prohibit|\bonly\b|\bexcept\b|禁止|不得|仅`)
	beforeGrant = lazy.Regexp(`(?is)^.{0,600}?(?:permission (?:is|to)|redistribution and use|licensed under)`)
	grants      = lazy.Regexp(`(?i)permission is hereby granted, free of charge|permission to use|redistribution and use|apache license|public license|creative commons`)
)

// titleWords are all that may stand around a licence's text, besides notices of copyright.
var titleWords = strings.Fields(`the license licence licensed under released version new simplified revised clause public
	mit expat no attribution bsd isc zero apache gnu general lesser affero mozilla unlicense zlib boost software
	creative commons cc legal code universal international sharealike noncommercial noderivatives and 许可证`)

// variants are the ways in which many copies of a licence differ from the text
// that licensecheck knows, without a change to the terms.
var variants = []struct {
	pattern  func() *regexp.Regexp
	standard string
}{
	{lazy.Regexp(`submitted\s+to\s+the\s+Licensor\s+for`), "submitted to Licensor for"},
	{lazy.Regexp(`Warranty\s+or\s+Additional\s+Support`), "Warranty or Additional Liability"},
	{lazy.Regexp(`excluding\s+any\s+notices\s+that`), "excluding those notices that"},
	// Creative Commons puts a page about itself around each of its licences.
	{lazy.Regexp(`(?s)Creative Commons Corporation.{0,30}is not a law firm.*?Considerations_for_licensees`), ""},
	{lazy.Regexp(`(?s)Creative Commons is not a party.*?contacted at creativecommons\.org`), ""},
}

func standardize(text string) string {
	for _, v := range variants {
		text = v.pattern().ReplaceAllString(text, v.standard)
	}
	return text
}

// identifyText returns the licences that text consists of. A known licence with
// other terms added is not that licence.
func identifyText(text string) []Expression {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
	if name := strings.TrimPrefix(strings.Trim(text, "#. \t\n"), "SPDX-License-Identifier:"); len(name) <= maxDeclared {
		if e := parseName(name); e != "" {
			return []Expression{e}
		}
	}
	words := strings.ToLower(strings.Join(strings.Fields(text), " "))
	var found []Expression
	rest := standardize(text)
	for _, f := range families {
		if !strings.Contains(words, f.phrase) {
			continue
		}
		scanner, err := f.scanner()
		if err != nil {
			return []Expression{Unidentified}
		}
		for _, m := range slices.Backward(scanner.Scan([]byte(rest)).Match) {
			// licensecheck takes whatever follows "copyright" for part of the notice.
			if notice := beforeGrant().FindString(rest[m.Start:m.End]); restricts().MatchString(notice) {
				return []Expression{Unidentified}
			}
			found, rest = append(found, Expression(m.ID)), rest[:m.Start]+"\x00"+rest[m.End:]
		}
		if len(found) > 0 && addsNothing(rest) {
			return found
		}
	}
	if len(found) == 0 && saysClosed().MatchString(words) && !grants().MatchString(words) {
		return []Expression{Proprietary}
	}
	return []Expression{Unidentified}
}

// addsNothing reports whether what is left of a text, with NUL in place of each
// licence, has no terms of its own.
func addsNothing(rest string) bool {
	for part := range strings.SplitSeq(rest, "\x00") {
		part = noticeLine().ReplaceAllStringFunc(part, keepIfRestricts)
		for word := range strings.FieldsFuncSeq(strings.ToLower(part), func(r rune) bool { return !unicode.IsLetter(r) }) {
			if !slices.Contains(titleWords, word) {
				return false
			}
		}
	}
	return true
}

func keepIfRestricts(line string) string {
	if restricts().MatchString(line) {
		return line
	}
	return ""
}
