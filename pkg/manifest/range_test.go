package manifest

import (
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
)

func TestRange(t *testing.T) {
	const versions = "0.0.0 0.0.4 0.1.0 1.0.0-beta.2 1.0.0 1.2.0-rc.1 1.2.5 1.3.0-alpha.1 1.3.0 2.0.0-rc.1 2.0.0"
	for text, want := range map[string]string{
		// As in npm.
		"^1.0.0-beta.1":         "1.0.0-beta.2 1.0.0 1.2.5 1.3.0",
		"^1.0.0-beta.3":         "1.0.0 1.2.5 1.3.0",
		">=1.0.0-0 <2":          "1.0.0-beta.2 1.0.0 1.2.5 1.3.0",
		">=2.0.0-0 <2":          "",
		">=2.0.0-0 <2.0.0":      "2.0.0-rc.1",
		"~0.0.0":                "0.0.0 0.0.4",
		"~1.2.0-rc.1":           "1.2.0-rc.1 1.2.5",
		"~1":                    "1.0.0 1.2.5 1.3.0",
		"^0":                    "0.0.0 0.0.4 0.1.0",
		"^0.0":                  "0.0.0 0.0.4",
		"^0.0.0":                "0.0.0",
		"^*":                    "0.0.0 0.0.4 0.1.0 1.0.0 1.2.5 1.3.0 2.0.0",
		"<=*":                   "0.0.0 0.0.4 0.1.0 1.0.0 1.2.5 1.3.0 2.0.0",
		">*":                    "",
		"1.2":                   "1.2.5",
		"v1.2.5+build":          "1.2.5",
		"1.2.x-0":               "1.2.5",
		"1.2 >=1.2.0-0":         "1.2.5",
		">1.2 <=1.3.0-beta":     "",
		"1.2.0-0 - 1.3":         "1.2.0-rc.1 1.2.5 1.3.0",
		"1.3.0-alpha.1 || >1.2": "1.3.0-alpha.1 1.3.0 2.0.0",
		"1.3.0-beta || ^1":      "1.0.0 1.2.5 1.3.0",

		// Spellings that npm lacks.
		"latest":            "0.0.0 0.0.4 0.1.0 1.0.0 1.2.5 1.3.0 2.0.0",
		">= 1.2, < 2":       "1.2.5 1.3.0",
		"=>1.2 =<1.2":       "1.2.5",
		"^1 !=1.2.5":        "1.0.0 1.3.0",
		"^1, !=1.2":         "1.0.0 1.3.0",
		"^1 !=1.3.0-beta.1": "1.0.0 1.2.5 1.3.0",
		"^1.2-rc":           "1.2.0-rc.1 1.2.5 1.3.0",
		"01.02":             "1.2.5",
	} {
		r, err := ParseRange(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
			continue
		}
		var matching []string
		for v := range strings.FieldsSeq(versions) {
			if r.Check(semver.MustParse(v)) {
				matching = append(matching, v)
			}
		}
		if got := strings.Join(matching, " "); got != want {
			t.Errorf("%s matches %q, want %q", text, got, want)
		}
	}
}
