package manifest

import (
	"bytes"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/skillpm/skillpm/pkg/internal/strictjson"
)

// Recognize reports whether data is meant as a manifest, even if [Parse] refuses
// it. Other programs also have files named skills.json. A file is taken for one
// of theirs only on evidence:
//
//   - It is not an object, or its "skills" is a list.
//   - Most of its keys are unknown.
//   - It extends nothing and has skills, but none of them is shaped like an entry.
func Recognize(data []byte) bool {
	text, err := strictjson.Text(data)
	if err != nil {
		return true
	}
	root, err := hujson.Parse(text) // it allows comments
	if err != nil {
		return !bytes.HasPrefix(bytes.TrimSpace(text), []byte("["))
	}
	if root.Value.Kind() != '{' {
		return false
	}
	keys, known := strictjson.Members(&root), 0
	for field := range reflect.TypeFor[settings]().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		// Any JSON file may name its schema.
		if key != "$schema" && strictjson.Member(&root, key) != nil {
			known++
		}
	}
	keys = slices.DeleteFunc(slices.Clone(keys), func(m hujson.ObjectMember) bool { return strictjson.Key(m) == "$schema" })
	skills := strictjson.Member(&root, "skills")
	if 2*known < len(keys) || skills != nil && skills.Value.Kind() == '[' {
		return false
	}
	entries := strictjson.Members(skills)
	return len(entries) == 0 || strictjson.Member(&root, "extends") != nil || slices.ContainsFunc(entries, func(m hujson.ObjectMember) bool {
		return m.Value.Value.Kind() == '"' || m.Value.Value.Kind() == 'f' || strictjson.Member(&m.Value, "source") != nil
	})
}
