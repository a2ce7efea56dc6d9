package preset

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// inherit writes files, and reads the project packages/web among them.
func inherit(t *testing.T, own string, files map[string]string) (*manifest.Manifest, error) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	m, err := manifest.Parse([]byte(own))
	if err != nil {
		t.Fatal(err)
	}
	m, _, err = Inherit(filepath.Join(dir, "packages", "web"), m, FromLock())
	return m, err
}

func TestMergeOrder(t *testing.T) {
	m, err := inherit(t, `{"extends": ["../../a.json", "../../b.json"], "skills": {"own": "o/r@^9", "ref": {"ref": "main"}}, "lint": {"rules": {"y": "off"}}}`, map[string]string{
		"base.json": `{"skills": {"diamond": "o/r@^1", "dropped": "o/r@^1", "own": "o/r@^1", "ref": "o/r@^1"}, "policy": {},
			"lint": {"maxBodyTokens": 7, "rules": {"x": "off", "y": "error"}, "ignore": ["*.tmp", "packages/*/gen", "packages/**", "docs/x", "**/old/*"]}}`,
		"a.json": `{"extends": ["./base.json"], "skills": {"diamond": {"version": "^2"}, "dropped": false, "both": "o/r@^1"}}`,
		"b.json": `{"extends": ["./base.json"], "skills": {"both": "o/r@^3"}, "load": "on-demand"}`,
	})
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	for name, e := range m.Skills {
		got[name] = fmt.Sprintf("%s,%s,%s", e.Source, e.Load, m.InheritedFrom(name))
	}
	want := map[string]string{"diamond": "o/r@^2,,../../base.json", "both": "o/r@^3,on-demand,../../b.json", "own": "o/r@^9,,", "ref": "o/r#main,,../../base.json"}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got the skills %v, want %v", got, want)
	}
	lint := manifest.Lint{MaxBodyTokens: 7, Rules: map[string]string{"x": "off", "y": "off"}, Ignore: manifest.Globs{"*.tmp", "/gen", "/**/old/*"}}
	if !reflect.DeepEqual(m.Lint, lint) || len(m.Policies) != 1 || m.Load != manifest.Always {
		t.Errorf("got %v, %d policies and %s; want %v, 1 and always", m.Lint, len(m.Policies), m.Load, lint)
	}
}

func TestEditsWriteOverrides(t *testing.T) {
	for _, c := range []struct {
		own  string
		edit func(*manifest.Entry)
		want string
	}{
		{`{"version": "^1"}`, func(e *manifest.Entry) { e.Disabled = true }, `{"disabled": true, "version": "^1"}`},
		{`{"disabled": true}`, func(e *manifest.Entry) { e.Disabled, e.Load = false, "" }, `{"load": "always"}`},
		{`{"version": "^2"}`, func(e *manifest.Entry) { e.Source.Version, e.Source.Ref = "", "main" }, `{"ref": "main"}`},
		{`{"version": "^2"}`, func(e *manifest.Entry) { e.Source.Version, e.Exclude = "^1", nil }, `{"exclude": []}`},
		{`{"version": "^2"}`, func(e *manifest.Entry) { *e = manifest.Entry{Source: manifest.Source{Location: "x/y"}} }, `{"source": "x/y"}`},
		{`"o/r@^1"`, func(e *manifest.Entry) { e.Disabled = true }, `{"source": "o/r", "version": "^1", "disabled": true}`},
	} {
		const layout = `{"extends": ["../../a.json"], "skills": {"pdf": %s}}`
		m, err := inherit(t, fmt.Sprintf(layout, c.own), map[string]string{"a.json": `{"skills": {"pdf": {"source": "o/r@^1", "exclude": ["x"], "load": "on-demand"}}}`})
		if err != nil {
			t.Fatal(err)
		}
		e := m.Skills["pdf"]
		c.edit(&e)
		if m.Set("pdf", e); string(m.Bytes()) != fmt.Sprintf(layout, c.want) {
			t.Errorf("from %s, got %s, want %s", c.own, m.Bytes(), c.want)
		}
	}
}

func TestDepthLimit(t *testing.T) {
	for _, depth := range []int{maxDepth, maxDepth + 1} {
		files := map[string]string{fmt.Sprintf("%d.json", depth): "{}"}
		for i := 1; i < depth; i++ {
			files[fmt.Sprintf("%d.json", i)] = fmt.Sprintf(`{"extends": ["./%d.json", "./%[1]d.json"]}`, i+1)
		}
		if _, err := inherit(t, `{"extends": ["../../1.json"]}`, files); depth == maxDepth && err != nil || depth > maxDepth && diag.CodeOf(err) != diag.Limit {
			t.Errorf("at a depth of %d, got %v", depth, err)
		}
	}
}
