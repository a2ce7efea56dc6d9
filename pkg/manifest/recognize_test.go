package manifest_test

import (
	"testing"

	"github.com/skillpm/skillpm/pkg/manifest"
)

func TestRecognize(t *testing.T) {
	for text, want := range map[string]bool{
		`{"extends": ["../skills.json"], "skills": {"pdf": {"disabled": true}}}`: true,
		`{}`:                                 true,
		"\ufeff{\"skills\": {}}\r\n":         true,
		`{"skills": {"pdf": "acme/skills"}}`: true,
		`{"skills": {"pdf": "not a source"}, "vendr": false}`:        true,
		`{"skills": {"pdf": {"source": "acme/skills", "typo": 1}},}`: true,
		`{"skills": {"pdf": `:      true,
		"<<<<<<< HEAD\n{}\n======": true,
		``:                         true,

		`["Go", "SQL"]`:                  false,
		`["Go", `:                        false,
		"\ufeff{\"skills\": [\"Go\"]}":   false,
		`{"title": "Skills"}`:            false,
		`{"skills": {"web": ["CSS"]}}`:   false,
		`{"skills": {"fire": {"x": 3}}}`: false,
		`{"$schema": "s", "installDir": "d", "linkTargets": [], "skills": {"pdf": "github:acme/skills"}}`: false,
	} {
		if got := manifest.Recognize([]byte(text)); got != want {
			t.Errorf("Recognize(%q) = %v, want %v", text, got, want)
		}
	}
}
