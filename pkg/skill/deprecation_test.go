package skill_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/pkg/skill"
)

func TestDeprecation(t *testing.T) {
	for metadata, want := range map[string]*skill.Deprecation{
		`{}`:                                             nil,
		`{deprecated: false, replaced_by: null}`:         nil,
		`{deprecated: "No"}`:                             nil,
		`{replaced-by: new}`:                             nil,
		`{deprecated: true}`:                             {},
		`{status: deprecated}`:                           {},
		`{deprecated: "true", replacement: new}`:         {Successor: "new"},
		`{deprecated: true, replaced_by: [a, b]}`:        {Successor: "a, b"},
		`{deprecated: "Two\nlines"}`:                     {Message: "Two lines"},
		`{deprecated: {message: Gone, successor: new}}`:  {Message: "Gone", Successor: "new"},
		`{deprecated: ` + strings.Repeat("长", 400) + `}`: {Message: strings.Repeat("长", 299) + "…"},
	} {
		doc, err := skill.Parse([]byte("\ufeff---\r\nname: a\r\nmetadata: " + metadata + "\r\n---\r\n"))
		if err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(doc.Deprecated, want) {
			t.Errorf("%.60s: got %#v, want %#v", metadata, doc.Deprecated, want)
		}
	}
}
