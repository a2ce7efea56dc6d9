package scripttest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillpm/skillpm/pkg/lockfile"
)

// unescape reads Go's backslash escapes in text.
func unescape(ts *testscript.TestScript, text string) string {
	plain, err := strconv.Unquote(`"` + strings.ReplaceAll(text, `"`, `\"`) + `"`)
	if err != nil {
		ts.Fatalf("bad backslash escape in %s", text)
	}
	return plain
}

func save(ts *testscript.TestScript, name, text string) {
	path := ts.MkAbs(name)
	ts.Check(os.MkdirAll(filepath.Dir(path), 0o777))
	ts.Check(os.WriteFile(path, []byte(text), 0o666))
}

// filler returns text of exactly n tokens.
func filler(n int) string { return strings.TrimSpace(strings.Repeat(" word", n)) }

func writeSkill(ts *testscript.TestScript, neg bool, args []string) {
	const usage = "skill DIR [KEY=VALUE...]"
	need(ts, !neg && len(args) >= 1, usage)
	folder := filepath.Base(ts.MkAbs(args[0]))
	name, description := folder, "Does the work of "+folder+". Use when a task calls for it."
	body, extra := "Follow the steps of "+folder+".", ""
	for _, arg := range args[1:] {
		key, value, ok := strings.Cut(unescape(ts, arg), "=")
		need(ts, ok, usage)
		switch key {
		case "name":
			name = value
		case "description":
			description = value
		case "body":
			body = value
		case "tokens":
			body = filler(parseCount(ts, value))
		case "requires":
			extra += fmt.Sprintf("metadata:\n  skillpm-requires: %q\n", value)
		default:
			extra += key + ": " + value + "\n"
		}
	}
	save(ts, filepath.Join(args[0], "SKILL.md"), fmt.Sprintf("---\nname: %s\ndescription: %s\n%s---\n\n%s\n", name, description, extra, body))
}

func write(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) == 2, "write FILE TEXT")
	save(ts, args[0], unescape(ts, args[1]))
}

func appendText(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) == 2, "append FILE TEXT")
	save(ts, args[0], ts.ReadFile(args[0])+unescape(ts, args[1]))
}

func replace(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) == 3, "replace FILE OLD NEW")
	text, old := ts.ReadFile(args[0]), unescape(ts, args[1])
	if !strings.Contains(text, old) {
		ts.Fatalf("%s does not hold %q:\n%s", args[0], old, text)
	}
	save(ts, args[0], strings.ReplaceAll(text, old, unescape(ts, args[2])))
}

func crlf(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) >= 1, "crlf FILE...")
	for _, name := range args {
		save(ts, name, strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace(ts.ReadFile(name)))
	}
}

func bom(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) >= 1, "bom FILE...")
	for _, name := range args {
		save(ts, name, "\uFEFF"+ts.ReadFile(name))
	}
}

func noise(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) == 2, "noise FILE SIZE")
	data := make([]byte, parseCount(ts, args[1]))
	_, _ = rand.NewChaCha8(sha256.Sum256([]byte(args[0] + args[1]))).Read(data)
	save(ts, args[0], string(data))
}

func words(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) == 2, "words FILE TOKENS")
	save(ts, args[0], filler(parseCount(ts, args[1])))
}

// forge sets or deletes one value in the lock, whatever the lock's layout.
func forge(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && (len(args) == 1 || len(args) == 2), "forge PATH [JSON]")
	var value json.RawMessage
	if len(args) == 2 {
		value = json.RawMessage(args[1])
	}
	lock := json.RawMessage(ts.ReadFile(lockfile.FileName))
	save(ts, lockfile.FileName, string(withMember(ts, lock, strings.Split(args[0], "."), value)))
}

// withMember returns object with value at path or, if value is nil, with nothing there.
func withMember(ts *testscript.TestScript, object json.RawMessage, path []string, value json.RawMessage) json.RawMessage {
	var members map[string]json.RawMessage
	ts.Check(json.Unmarshal(object, &members))
	switch key := path[0]; {
	case len(path) > 1:
		members[key] = withMember(ts, members[key], path[1:], value)
	case value != nil:
		members[key] = value
	default:
		expect(ts, false, members[key] != nil, "there is no "+key+" to delete")
		delete(members, key)
	}
	text, err := json.MarshalIndent(members, "", "  ")
	ts.Check(err)
	return text
}
