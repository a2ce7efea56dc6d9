package lockfile

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/pkg/internal/strictjson"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

func hashOf(n byte) string {
	return "h1:" + base64.StdEncoding.EncodeToString(bytes.Repeat([]byte{n}, 32))
}

func idOf(n byte) string { return strings.Repeat(fmt.Sprintf("%02x", n), 20) }

func release(version string, n byte) Entry {
	return Entry{
		Source: "https://github.com/acme/skills", Path: "alpha", Requested: &Requested{Version: "^1"},
		Version: version, Tag: "v" + version, Commit: idOf(n), Tree: idOf(n + 1), Hash: hashOf(n),
	}
}

func lockOf(skills map[string]Entry) *Lock {
	return &Lock{skills, map[string]json.RawMessage{}, map[string]Preset{}}
}

func randomLock(r *rand.Rand) *Lock {
	words := []string{"a", "B", "中文", "with space", "é", "x&y", "it's", "z.1", "_c"}
	word := func() string { return words[r.IntN(len(words))] }
	l := New()
	for range r.IntN(6) {
		e := release(fmt.Sprint("1.", r.IntN(9), ".0"), byte(r.IntN(200)))
		e.Path, e.Tokens = word()+"/"+word(), skill.Tokens{Metadata: r.IntN(99), Body: r.IntN(9999)}
		e.Requested = []*Requested{nil, {}, {Version: ">=1 <2"}, {Ref: "main"}}[r.IntN(4)]
		switch r.IntN(5) {
		case 0:
			e = Entry{Source: manifest.Location("./" + word()), Hash: e.Hash, CRLF: []string{word()}}
		case 1:
			e.Exclude, e.Patch = manifest.Globs{"*.png"}, &Patch{"skill-patches/" + word(), "sha256:00", hashOf(7)}
		case 2:
			e.Requires = map[string]Requirement{word(): {Tree: idOf(3)}, "dep": {Source: "ssh://git@h.example:7/r.git", Version: "^2"}}
		case 3:
			e.Executables, e.Capabilities = []string{word()}, []skill.Capability{skill.Scripts}
		}
		l.Skills[word()] = e
	}
	for range r.IntN(3) {
		l.Foreign["Foreign "+word()] = json.RawMessage(`{"computedHash":"ab","n":[1.50,{"deep":"<&>"}]}`)
	}
	return l
}

func TestRoundTrip(t *testing.T) {
	for seed := range uint64(500) {
		want := randomLock(rand.New(rand.NewPCG(seed, 2)))
		text := want.Bytes()
		saved := append([]byte("\uFEFF"), bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))...)
		for _, data := range [][]byte{text, saved} {
			got, err := Parse(data)
			if err != nil {
				t.Fatalf("seed %d: %v in\n%s", seed, err, data)
			}
			if !reflect.DeepEqual(got.Skills, want.Skills) || !bytes.Equal(got.Bytes(), text) {
				t.Fatalf("seed %d: read back\n%s\nas\n%s", seed, text, got.Bytes())
			}
		}
	}
}

func TestParseRefuses(t *testing.T) {
	good := string(lockOf(map[string]Entry{"alpha": release("1.0.0", 1)}).Bytes())
	for _, tc := range []struct{ old, new, want string }{
		{good, "", "line 1: the file is empty"},
		{good, "{}", `needs the keys "version" and "skills"`},
		{good, good[:90], "unexpected end"},
		{`"version": 3`, `"version": 4, "extra": 1`, "format version 4"},
		{`"alpha": {`, `"../outside": {`, `line 4: "../outside" cannot be a skill's name`},
		{`"tree"`, `"tre"`, `line 4: unknown key "tre"; the nearest known key is "tree"`},
		{`"tree"`, `"commit"`, `the key "commit" is repeated`},
		{idOf(1), "--upload-pack=x", "not a whole commit id"},
		{hashOf(1), "h1:AAAA", "the hash is not"},
		{`"path": "alpha"`, `"path": "../alpha"`, "not a plain path"},
		{"https://github.com/", "", "not a full URL"},
		{"https://", "https://user:SECRET@", "password or token"},
		{"https://github.com/acme/skills", "ext::sh -c id", "remote helpers"},
		{`"tokens"`, `"requires": {"x": {"source": "./secrets"}}, "tokens"`, "a remote skill may not"},
		{`"tokens"`, `"requires": {"x": {"source": "file:///etc"}}, "tokens"`, "a remote skill may not"},
	} {
		_, err := Parse([]byte(strings.Replace(good, tc.old, tc.new, 1)))
		if err == nil || !strings.Contains(err.Error(), tc.want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("with %q: got %v, want %q", tc.new, err, tc.want)
		}
	}
}

// conflicted returns what git leaves when every differing line conflicts.
func conflicted(ours, theirs *Lock, withBase bool) string {
	a, b := strings.SplitAfter(string(ours.Bytes()), "\n"), strings.SplitAfter(string(theirs.Bytes()), "\n")
	var text strings.Builder
	for i := range a {
		switch {
		case a[i] == b[i]:
			text.WriteString(a[i])
		case withBase:
			text.WriteString("<<<<<<< HEAD\n" + a[i] + "||||||| base\nnot even JSON\n=======\n" + b[i] + ">>>>>>> other\n")
		default:
			text.WriteString("<<<<<<< HEAD\n" + a[i] + "=======\n" + b[i] + ">>>>>>> other\n")
		}
	}
	return text.String()
}

func TestConflict(t *testing.T) {
	ours, theirs := lockOf(map[string]Entry{"alpha": release("1.1.0", 1)}), lockOf(map[string]Entry{"alpha": release("1.2.0", 5)})
	for _, withBase := range []bool{false, true} {
		text := conflicted(ours, theirs, withBase)
		for _, data := range []string{text, strings.ReplaceAll(text, "\n", "\r\n")} {
			_, err := Parse([]byte(data))
			c, ok := errors.AsType[*Conflict](err)
			if !ok || c.Line != 4 || !reflect.DeepEqual(c.Ours, ours) || !reflect.DeepEqual(c.Theirs, theirs) {
				t.Errorf("got %v for\n%s", err, data)
			}
		}
	}
}

func TestRecoverLines(t *testing.T) {
	line := func(name string, minor byte) string {
		return fmt.Sprintf("    %q: %s", name, strictjson.OneLine(release(fmt.Sprintf("1.%d.0", minor), minor)))
	}
	const head, tail = "{\n\"version\": 2,\n\"skills\": {\n", "\n}\n}\n"
	expand := strings.NewReplacer("a1", line("a", 1), "a2", line("a", 2), "a3", line("a", 3), "b1", line("b", 1), " ", "\n").Replace
	describe := func(l *Lock) (s string) {
		for _, name := range l.Names() {
			s += name + l.Skills[name].Version[2:3]
		}
		return s
	}
	for lines, want := range map[string]string{
		"a1 b1":                         "a1b1 a1b1",
		"a1, b1,":                       "a1b1 a1b1",
		"a1, a2":                        "a1 a2",
		"a1 a3 a2":                      "a3 a2",
		"<<<<<<< a1 ======= b1 >>>>>>>": "a1 b1",
		"<<< a2 === a1, b1 >>>":         "a2 a1b1",
		"<<<<<<< a1 ======= a2":         "a1 a2",
		"<<<<<<< a1 ||||||| <<<<<<<<< a3 ========= b1 >>>>>>>>> ======= a2 >>>>>>>": "a1 a2",
	} {
		_, err := Parse([]byte(head + expand(lines) + tail))
		if c, ok := errors.AsType[*Conflict](err); !ok {
			t.Errorf("%s: got %v", lines, err)
		} else if got := describe(c.Ours) + " " + describe(c.Theirs); got != want {
			t.Errorf("%s: got %s, want %s", lines, got, want)
		}
	}
	// A lock that was cut short, or whose entries span lines, gives no candidates.
	for _, text := range []string{head + expand("a1, "), head + expand("a1, b1")[:400] + tail, head + strings.ReplaceAll(expand("<<<<<<< a1 ======= a2 >>>>>>>"), ", ", ",\n") + tail} {
		_, err := Parse([]byte(text))
		if _, ok := errors.AsType[*Conflict](err); ok || err == nil {
			t.Errorf("got %v for\n%s", err, text)
		}
	}
}

func TestMergeForeign(t *testing.T) {
	base, ours := New(), lockOf(map[string]Entry{"imported": release("1.0.0", 1)})
	base.Foreign["imported"], base.Foreign["removed"] = json.RawMessage(`{"computedHash":"a"}`), json.RawMessage(`{"computedHash":"b"}`)
	theirs := base.clone()
	theirs.Foreign["added"] = json.RawMessage(`{"computedHash":"c"}`)
	want := ours.clone()
	want.Foreign["added"] = theirs.Foreign["added"]
	if a, b := (Merge{base, ours, theirs}).Candidates(); !reflect.DeepEqual(a, want) || !reflect.DeepEqual(b, want) {
		t.Errorf("got\n%s%s", a.Bytes(), b.Bytes())
	}
}

func TestCheck(t *testing.T) {
	old, updated, later := release("1.0.0", 1), release("1.1.0", 3), release("1.2.0", 5)
	forked, mixed := old, updated
	forked.Source, mixed.Source = "https://github.com/fork/skills", "https://github.com/fork/skills"
	later.Source = forked.Source
	of := func(e Entry) *Lock { return lockOf(map[string]Entry{"alpha": e}) }
	m := Merge{of(old), of(forked), of(updated)}
	for _, whole := range []Entry{forked, updated, later} {
		if err := m.Check(of(whole)); err != nil {
			t.Errorf("%s: %v", strictjson.OneLine(whole), err)
		}
	}
	if c, ok := errors.AsType[*Conflict](m.Check(of(mixed))); !ok || !reflect.DeepEqual(c.Ours, m.Ours) || !reflect.DeepEqual(c.Theirs, m.Theirs) {
		t.Errorf("one side's source with the other's content: got %v", c)
	}
}

func FuzzParse(f *testing.F) {
	ours, theirs := lockOf(map[string]Entry{"a": release("1.1.0", 1)}), lockOf(map[string]Entry{"b": release("1.2.0", 5)})
	f.Add([]byte(conflicted(ours, theirs, false)))
	f.Add([]byte(conflicted(ours, theirs, true)))
	f.Add(randomLock(rand.New(rand.NewPCG(3, 2))).Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		lock, err := Parse(data)
		locks := []*Lock{lock}
		if c, ok := errors.AsType[*Conflict](err); ok {
			locks = []*Lock{c.Ours, c.Theirs}
		} else if err != nil {
			return
		}
		for _, l := range locks {
			again, err := Parse(l.Bytes())
			if err != nil || !bytes.Equal(again.Bytes(), l.Bytes()) {
				t.Fatalf("%v on reading back\n%s", err, l.Bytes())
			}
		}
	})
}

func TestStale(t *testing.T) {
	parent, sibling := release("1.2.0", 1), release("1.2.0", 5)
	parent.Requires, sibling.Path, sibling.Requested = map[string]Requirement{"beta": {Tree: sibling.Tree}}, "beta", nil
	const alpha = `"alpha": {"source": "acme/skills", "version": "^1"`
	for _, tc := range []struct {
		skills string
		change func(map[string]Entry)
		want   string
	}{
		{skills: alpha + `}`},
		{skills: `"alpha": "https://github.com/Acme/skills.git//alpha@^1"`},
		{skills: alpha + `, "allow": ["body-tokens"], "keep": ["log"], "disabled": true}`},
		{skills: ``, want: "alpha not-wanted beta not-wanted"},
		{skills: alpha + `}, "gamma": "acme/skills"`, want: "gamma not-locked"},
		{skills: alpha + `}, "beta": "acme/skills"`, want: "beta request-changed"},
		{skills: `"alpha": "acme/fork@^1"`, want: "alpha source-changed"},
		{skills: alpha + `, "path": "other"}`, want: "alpha source-changed"},
		{skills: `"alpha": "acme/skills@^1.1"`, want: "alpha request-changed"},
		{skills: `"alpha": "acme/skills"`, want: "alpha request-changed"},
		{skills: alpha + `, "exclude": ["*.png"]}`, want: "alpha exclude-changed"},
		{skills: alpha + `, "patch": "a.patch"}`, want: "alpha patch-changed"},
		{alpha + `}`, func(m map[string]Entry) { delete(m, "beta") }, "alpha requirement-unmet"},
		{alpha + `}`, func(m map[string]Entry) { e := m["beta"]; e.Tree = idOf(9); m["beta"] = e }, "alpha requirement-unmet"},
		{alpha + `}`, func(m map[string]Entry) { e := m["alpha"]; e.Version = "2.0.0"; m["alpha"] = e }, "alpha request-changed"},
	} {
		m, err := manifest.Parse([]byte(`{"skills": {` + tc.skills + `}}`))
		if err != nil {
			t.Fatal(err)
		}
		lock := lockOf(map[string]Entry{"alpha": parent, "beta": sibling})
		if tc.change != nil {
			tc.change(lock.Skills)
		}
		var got []string
		for _, r := range lock.Stale(m) {
			got = append(got, r.Name, string(r.Cause))
		}
		if strings.Join(got, " ") != tc.want {
			t.Errorf("for %s: got %q, want %q", tc.skills, got, tc.want)
		}
	}
}
