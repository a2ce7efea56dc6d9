package license

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/licensecheck"

	"github.com/skillpm/skillpm/pkg/skill"
)

const (
	isc = `ISC License

Copyright (c) 2026 Acme

Permission to use, copy, modify, and/or distribute this software for any
purpose with or without fee is hereby granted, provided that the above
copyright notice and this permission notice appear in all copies.

THE SOFTWARE IS PROVIDED "AS IS" AND THE AUTHOR DISCLAIMS ALL WARRANTIES
WITH REGARD TO THIS SOFTWARE INCLUDING ALL IMPLIED WARRANTIES OF
MERCHANTABILITY AND FITNESS. IN NO EVENT SHALL THE AUTHOR BE LIABLE FOR
ANY SPECIAL, DIRECT, INDIRECT, OR CONSEQUENTIAL DAMAGES OR ANY DAMAGES
WHATSOEVER RESULTING FROM LOSS OF USE, DATA OR PROFITS, WHETHER IN AN
ACTION OF CONTRACT, NEGLIGENCE OR OTHER TORTIOUS ACTION, ARISING OUT OF
OR IN CONNECTION WITH THE USE OR PERFORMANCE OF THIS SOFTWARE.
`
	closed = "© 2026 Acme. All rights reserved.\n\nYou may not copy these files.\n"
)

func TestDeclared(t *testing.T) {
	for declared, want := range map[string]Expression{
		"MIT": "MIT", "mit": "MIT", "MIT License": "MIT", "The MIT License": "MIT", "MIT (see LICENSE)": "MIT", "MIT-0": "MIT-0",
		"Apache 2.0": "Apache-2.0", "Apache License, Version 2.0": "Apache-2.0", "apache2": "Apache-2.0",
		"Apache-2.0. Complete terms in LICENSE.txt": "Apache-2.0",
		"GPLv3": "GPL-3.0", "GNU General Public License v3.0": "GPL-3.0", "BSD 3-Clause License": "BSD-3-Clause",
		"CC BY-NC-SA 4.0": "CC-BY-NC-SA-4.0", "CC0": "CC0-1.0", "Unlicense": "Unlicense", "The Unlicense": "Unlicense",
		"3-clause BSD license": "BSD-3-Clause", "2 clause BSD": "BSD-2-Clause",
		"MIT or Apache-2.0": "MIT OR Apache-2.0", "LicenseRef-Acme": "LicenseRef-Acme",
		"(MIT AND CC-BY-SA-4.0). See LICENSE-MIT and LICENSE-CC-BY-SA-4.0": "MIT AND CC-BY-SA-4.0",
		"Proprietary. LICENSE.txt has complete terms":                      Proprietary,
		"UNLICENSED": Proprietary, "© Acme. All rights reserved.": Proprietary, "LicenseRef-Acme-Proprietary": Proprietary,
		"BSD": Unidentified, "MIT. Not for commercial use": Unidentified, "MIT with Commons Clause": Unidentified,
		"non-proprietary": Unidentified, "See TERMS.md": Unidentified, "https://acme.example/LICENSE": Unidentified,
		"(": Unidentified, "MIT AND": Unidentified, "MIT WITH": Unidentified, "(MIT": Unidentified, "DocumentRef-a": Unidentified,
		isc: "ISC",
	} {
		got, err := Of(declared, func() (skill.Files, error) { return nil, errors.New("the files were read") })
		if got != want || err != nil {
			t.Errorf("Of(%q) = %q, %v; want %q", declared, got, err, want)
		}
	}
}

func TestFiles(t *testing.T) {
	for _, test := range []struct {
		declared string
		files    []string // names and texts
		want     Expression
	}{
		{"", nil, ""},
		{"", []string{"LICENSE", isc}, "ISC"},
		{"", []string{"license.md", "\ufeff# " + strings.ReplaceAll(isc, "\n", "\r\n")}, "ISC"},
		{"", []string{"license_checker.py", isc, "license.js", isc, "docs/LICENSE", isc}, ""},
		{"", []string{"LICENSE", closed}, Proprietary},
		{"", []string{"LICENSE", ""}, Unidentified},
		{"", []string{"LICENSE", isc + "\nNot for commercial use.\n"}, Unidentified},
		{"", []string{"LICENSE", isc + "\n禁止商用\n"}, Unidentified},
		{"", []string{"LICENSE", strings.Replace(isc, "Acme", "Acme. For personal use only.", 1)}, Unidentified},
		{"", []string{"LICENSE", strings.Repeat(isc, 1000)}, Unidentified},
		{"", []string{"LICENSE-ISC", isc, "LICENSE-MIT", "MIT License\n"}, "ISC AND MIT"},
		{"", []string{"LICENSE", isc, "LICENSE.assets", closed}, Proprietary},
		{"Complete terms in LICENSE.txt", []string{"LICENSE.txt", isc}, "ISC"},
		{"See the LICENSE file for full license terms", []string{"LICENSE.md", isc}, "ISC"},
		{"Complete terms in LICENSE.txt", []string{"LICENSE", isc}, Unidentified},
		{"LICENSE", nil, Unidentified},
	} {
		var files skill.Files
		for pair := range slices.Chunk(test.files, 2) {
			files = append(files, skill.NewFile(pair[0], []byte(pair[1]), false))
		}
		got, err := Of(test.declared, func() (skill.Files, error) { return FilesIn(files), nil })
		if got != test.want || err != nil {
			t.Errorf("Of(%q, %.60q) = %q, %v; want %q", test.declared, test.files, got, err, test.want)
		}
	}
}

func TestFamiliesNameKnownLicenses(t *testing.T) {
	known := licensecheck.BuiltinLicenses()
	for _, f := range families {
		for _, id := range f.ids {
			if !slices.ContainsFunc(known, func(l licensecheck.License) bool { return l.ID == id && l.LRE != "" }) || parseSPDX(id) != Expression(id) {
				t.Errorf("%s is unknown to licensecheck or to SPDX", id)
			}
		}
	}
}

func FuzzDeclared(f *testing.F) {
	f.Add("(MIT OR GPL-2.0+ WITH Classpath-exception-2.0) AND DocumentRef-a:LicenseRef-b")
	f.Fuzz(func(t *testing.T, declared string) {
		if e, _ := parseDeclared(declared); e != "" && parseSPDX(string(e)) == "" {
			t.Errorf("%q gives %q, which is not an SPDX expression", declared, e)
		}
	})
}

func TestVariantsApply(t *testing.T) {
	for text, want := range map[string]string{
		"intentionally\n submitted to the Licensor for inclusion": "intentionally\n submitted to Licensor for inclusion",
		"excluding any\n notices that do not":                     "excluding those notices that do not",
		"Title\nCreative Commons Corporation (\"Creative Commons\") is not a law firm.\nwiki/Considerations_for_licensees\nTerms": "Title\n\nTerms",
	} {
		if got := standardize(text); got != want {
			t.Errorf("standardize(%q) = %q, want %q", text, got, want)
		}
	}
}
