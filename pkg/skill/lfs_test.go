package skill_test

import (
	"strings"
	"testing"

	"github.com/skillpm/skillpm/pkg/skill"
)

func TestLFSPointer(t *testing.T) {
	oid := strings.Repeat("ab", 32)
	pointer := "version https://git-lfs.github.com/spec/v1\noid sha256:" + oid + "\nsize 12\n"
	with := func(old, replacement string) string { return strings.ReplaceAll(pointer, old, replacement) }
	plain := skill.LFSPointer{OID: oid, Size: 12}
	for text, want := range map[string]skill.LFSPointer{
		pointer:                    plain,
		with("\n", "\r\n"):         plain,
		strings.TrimSpace(pointer): plain,
		with("oid", "ext-0-zip sha256:"+oid+"\noid"): {OID: oid, Size: 12, Extended: true},

		"For example:\n" + pointer:           {},
		pointer + "More text.\n":             {},
		with(oid, strings.ToUpper(oid)):      {},
		with(oid, oid[1:]):                   {},
		with("12", "-1"):                     {},
		with("12", strings.Repeat("9", 20)):  {},
		with("v1", "v2"):                     {},
		pointer + strings.Repeat("\n", 1024): {},
	} {
		got, ok := skill.NewFile("f", []byte(text), false).LFSPointer()
		if ok != (want.OID != "") || ok && got != want {
			t.Errorf("%q: got %+v, %v; want %+v", text, got, ok, want)
		}
	}
}
