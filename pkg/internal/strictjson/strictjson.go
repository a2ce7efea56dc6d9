// Package strictjson reads the JSON files that people edit and merge. Where
// encoding/json would pass over an unknown, repeated or wrongly cased key, it
// fails, and every error names its line.
package strictjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/skillpm/skillpm/internal/text/suggest"
)

// An Error is a fault on one line of a file.
type Error struct {
	Line int
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// Text returns a file's bytes as UTF-8, without a byte order mark.
func Text(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data)
	if err != nil {
		return nil, &Error{lineAt(text, len(text)), errors.New("the text is not UTF-8; save the file as UTF-8")}
	}
	return text, nil
}

// A Document is a JSON object, with its layout.
type Document struct {
	Root hujson.Value
	text []byte
}

// Parse reads text, which must be one JSON object.
func Parse(text []byte) (*Document, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, &Error{1, errors.New("the file is empty")}
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		return nil, explain(text, syntax)
	}
	root, err := hujson.Parse(text)
	if err != nil {
		return nil, err
	}
	d := &Document{root, text}
	if root.Value.Kind() != '{' {
		return nil, d.Errorf(&root, "the file must hold a JSON object")
	}
	return d, nil
}

// Read is [Parse] for the [Text] of a file.
func Read(data []byte) (*Document, error) {
	text, err := Text(data)
	if err != nil {
		return nil, err
	}
	return Parse(text)
}

func explain(text []byte, syntax *json.SyntaxError) error {
	at := max(int(syntax.Offset)-1, 0)
	cause := error(syntax)
	switch rest := string(text[at:]); {
	case strings.HasPrefix(rest, "<<<<<<<"):
		cause = errors.New("a merge conflict is unresolved")
	case strings.HasPrefix(rest, "/"), strings.HasPrefix(rest, "#"):
		cause = errors.New("JSON has no comments")
	case strings.HasPrefix(rest, "'"), strings.HasPrefix(rest, "“"), strings.HasPrefix(rest, "”"):
		cause = errors.New(`JSON strings take straight double quotes (")`)
	case strings.ContainsAny(rest[:1], "]}") && bytes.HasSuffix(bytes.TrimSpace(text[:at]), []byte(",")):
		at, cause = bytes.LastIndexByte(text[:at], ','), errors.New("JSON allows no comma after the last item")
	case rest[0] >= 0x80:
		cause = fmt.Errorf("unexpected character %+q", []rune(rest)[0])
	}
	return &Error{lineAt(text, at), cause}
}

func lineAt(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }

// Errorf returns an *Error on the line of v.
func (d *Document) Errorf(v *hujson.Value, format string, args ...any) error {
	return &Error{lineAt(d.text, v.StartOffset), fmt.Errorf(format, args...)}
}

// Member returns the value of key in the object v, or nil.
func Member(v *hujson.Value, key string) *hujson.Value {
	if object, ok := v.Value.(*hujson.Object); ok {
		for i := range object.Members {
			if Key(object.Members[i]) == key {
				return &object.Members[i].Value
			}
		}
	}
	return nil
}

// Members returns the members of v, if it is an object.
func Members(v *hujson.Value) []hujson.ObjectMember {
	if v != nil {
		if object, ok := v.Value.(*hujson.Object); ok {
			return object.Members
		}
	}
	return nil
}

// Key returns a member's name.
func Key(m hujson.ObjectMember) string { return unquote(m.Name) }

func unquote(v hujson.Value) string {
	quoted := v.Value.(hujson.Literal)
	if bytes.IndexByte(quoted, '\\') < 0 {
		return string(quoted[1 : len(quoted)-1]) // String would start a JSON decoder
	}
	return quoted.String()
}

// Decode checks v against the shape of T, and stores it in into. A key that v
// lacks leaves its field as it is. A json.RawMessage takes any value. A field's
// "mistaken" tag lists the keys that people write when they mean it.
func Decode[T any](d *Document, v *hujson.Value, name string, into *T) error {
	return d.decode(v, name, reflect.ValueOf(into).Elem())
}

func (d *Document) decode(v *hujson.Value, name string, into reflect.Value) error {
	t := into.Type()
	if t.Kind() == reflect.Pointer {
		into.Set(reflect.New(t.Elem()))
		return d.decode(v, name, into.Elem())
	}
	text := slices.Clip(d.text[v.StartOffset:v.EndOffset])
	if t == reflect.TypeFor[json.RawMessage]() {
		into.SetBytes(text)
		return nil
	}
	if want, ok := fits(v, t); !ok {
		return d.Errorf(v, "%q must be %s", name, want)
	}
	switch t.Kind() {
	case reflect.String:
		into.SetString(unquote(*v))
	case reflect.Bool:
		into.SetBool(v.Value.Kind() == 't')
	case reflect.Int:
		n, err := strconv.ParseInt(string(text), 10, strconv.IntSize)
		if err != nil {
			return d.Errorf(v, "%q is out of range", name)
		}
		into.SetInt(n)
	case reflect.Slice:
		items := v.Value.(*hujson.Array).Elements
		into.Set(reflect.MakeSlice(t, len(items), len(items)))
		for i := range items {
			if err := d.decode(&items[i], fmt.Sprintf("%s[%d]", name, i), into.Index(i)); err != nil {
				return err
			}
		}
	default:
		return d.decodeMembers(Members(v), into)
	}
	return nil
}

// decodeMembers fills a map or a struct.
func (d *Document) decodeMembers(members []hujson.ObjectMember, into reflect.Value) error {
	t, seen := into.Type(), map[string]bool{}
	if t.Kind() == reflect.Map {
		into.Set(reflect.MakeMapWithSize(t, len(members)))
	}
	for i := range members {
		m := &members[i]
		key := Key(*m)
		if seen[key] {
			return d.Errorf(&m.Name, "the key %q is repeated", key)
		}
		seen[key] = true
		var value reflect.Value
		if t.Kind() == reflect.Map {
			value = reflect.New(t.Elem()).Elem()
		} else if at := slices.Index(keysOf(t), key); at >= 0 && key != "" {
			value = into.Field(at)
		} else {
			return d.Errorf(&m.Name, "unknown key %q; the nearest known key is %q", key, nearestKey(t, key))
		}
		if err := d.decode(&m.Value, key, value); err != nil {
			return err
		}
		if t.Kind() == reflect.Map {
			into.SetMapIndex(reflect.ValueOf(key).Convert(t.Key()), value)
		}
	}
	return nil
}

func fits(v *hujson.Value, t reflect.Type) (want string, ok bool) {
	switch kind := v.Value.Kind(); t.Kind() {
	case reflect.String:
		return "a string", kind == '"'
	case reflect.Bool:
		return "true or false", kind == 't' || kind == 'f'
	case reflect.Int:
		return "a whole number", kind == '0' && !bytes.ContainsAny(v.Value.(hujson.Literal), ".eE")
	case reflect.Slice:
		return "a list", kind == '['
	default:
		return "an object", kind == '{'
	}
}

var structKeys sync.Map // the result of keysOf, by type

// keysOf returns the JSON key of each field of a struct.
func keysOf(t reflect.Type) []string {
	if keys, ok := structKeys.Load(t); ok {
		return keys.([]string)
	}
	var keys []string
	for field := range t.Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		keys = append(keys, key)
	}
	structKeys.Store(t, keys)
	return keys
}

func nearestKey(t reflect.Type, typed string) string {
	for i, key := range keysOf(t) {
		if slices.Contains(strings.Fields(t.Field(i).Tag.Get("mistaken")), typed) {
			return key
		}
	}
	return suggest.Nearest(typed, keysOf(t))[0]
}

// OneLine returns v as one line of JSON, with a space after each colon and comma.
func OneLine[T any](v T) []byte {
	var compact, spread bytes.Buffer
	enc := json.NewEncoder(&compact)
	enc.SetEscapeHTML(false) // ranges hold < and >
	err := enc.Encode(v)
	if err == nil {
		err = json.Indent(&spread, compact.Bytes(), "", "")
	}
	if err != nil {
		panic(err) // only a RawMessage that is not JSON can fail
	}
	// A JSON string cannot hold a raw newline, so these are all between tokens.
	line := bytes.ReplaceAll(spread.Bytes(), []byte(",\n"), []byte(", "))
	return bytes.ReplaceAll(line, []byte("\n"), nil)
}
