package project

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skillpm/skillpm/internal/filestamp"
)

func TestRememberReadsOnlyAfterAChange(t *testing.T) {
	root := t.TempDir()
	t.Setenv("SKILLPM_CACHE_DIR", t.TempDir())
	write := func(name, text string) {
		file := filepath.Join(root, name)
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		for filestamp.Fingerprint(file) == "" {
			time.Sleep(10 * time.Millisecond)
		}
	}
	preset := func(skills int) string {
		var entries []string
		for i := range skills {
			entries = append(entries, fmt.Sprintf(`"s%d": "acme/skills"`, i))
		}
		return `{"skills": {` + strings.Join(entries, ",") + `}}`
	}
	count := func() (skills int, wasRead bool, err error) {
		p, err := At(root)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = p.FS.Close() }()
		skills, err = Remember(p, "count", func() (int, error) { return len(p.Manifest.Skills), nil })
		return skills, p.Manifest != nil, err
	}
	expect := func(when string, want int, wantRead bool) {
		t.Helper()
		if got, wasRead, err := count(); got != want || wasRead != wantRead || err != nil {
			t.Errorf("%s: %d skills, read: %v, error: %v", when, got, wasRead, err)
		}
	}

	write("base.json", preset(60))
	write("skills.json", `{"extends": ["./base.json"]}`)
	expect("at first", 60, true)
	expect("once the preset is known", 60, true)
	expect("with no change", 60, false)
	write("base.json", preset(61))
	expect("after the preset changed", 61, true)
	write("skills.json", `{"extends": ["./base.json"], "skills": {"s0": false}}`)
	expect("after the manifest changed", 60, true)
	write("skills-lock.json", `{"version": 3, "skills": {}}`)
	expect("after the lock changed", 60, true)
	expect("with no change", 60, false)
	write("skills.json", `{`)
	if _, _, err := count(); err == nil {
		t.Error("a broken manifest gave no error")
	}
}
