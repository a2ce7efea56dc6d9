package scripttest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

func status(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, len(args) >= 2, "status CODE PROGRAM [ARG...]")
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	expect(ts, neg, code == parseCount(ts, args[0]), fmt.Sprintf("the exit status is %d", code))
}

func link(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, len(args) == 1 || len(args) == 2, "link PATH [TARGET]")
	target, err := os.Readlink(ts.MkAbs(args[0]))
	if err != nil {
		expect(ts, neg, false, err.Error())
		return
	}
	expect(ts, neg, len(args) == 1 || filepath.ToSlash(target) == args[1], args[0]+" links to "+target)
}

func executable(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, len(args) == 1, "executable FILE")
	info, err := os.Stat(ts.MkAbs(args[0]))
	ts.Check(err)
	if runtime.GOOS != "windows" {
		expect(ts, neg, info.Mode()&0o100 != 0, fmt.Sprintf("%s has the mode %v", args[0], info.Mode()))
	}
}

func jsonValue(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, len(args) == 2 || len(args) == 3, "json FILE PATH [VALUE]")
	var value json.RawMessage
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &value))
	for key := range strings.SplitSeq(args[1], ".") {
		inner := member(value, key)
		if inner == nil {
			// Only "! json FILE PATH" passes here, so that a mistyped path
			// cannot pass for a value that differs.
			expect(ts, neg && len(args) == 2, false, fmt.Sprintf("there is no %q in %s", key, value))
			return
		}
		value = inner
	}
	got := jsonText(value)
	ts.Setenv("OUT", got)
	expect(ts, neg, len(args) == 2 || got == args[2], args[1]+" is "+got)
}

// member returns what one element of a path selects from value, or nil.
func member(value json.RawMessage, key string) json.RawMessage {
	var object map[string]json.RawMessage
	if json.Unmarshal(value, &object) == nil {
		if key == "length" && object != nil && object[key] == nil {
			return json.RawMessage(strconv.Itoa(len(object)))
		}
		return object[key]
	}
	var array []json.RawMessage
	if json.Unmarshal(value, &array) != nil {
		return nil
	}
	if key == "length" {
		return json.RawMessage(strconv.Itoa(len(array)))
	}
	field, want, ok := strings.Cut(key, "=")
	if !ok {
		field, want = "name", key
	}
	for i, item := range array {
		if got := member(item, field); key == strconv.Itoa(i) || got != nil && jsonText(got) == want {
			return item
		}
	}
	return nil
}

// jsonText returns a string's content, and any other value as compact JSON.
func jsonText(value json.RawMessage) string {
	var text string
	if value[0] == '"' && json.Unmarshal(value, &text) == nil {
		return text
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, value) // the whole document has been parsed
	return compact.String()
}
