package plugin

import (
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/pkg/skill"
)

const market = ".claude-plugin/marketplace.json"

func read(files map[string]string) Catalog {
	tree := Tree{
		Skills:   []string{"p/skills/a", "p/skills/deep/b", "p/more/c", "p/one", "skills/d", "skills/e", "solo"},
		Exists:   func(string) bool { return false },
		IsRemote: true,
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		open := func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(files[name])), nil }
		tree.Manifests = append(tree.Manifests, skill.File{Path: name, Size: int64(len(files[name])), Open: open})
	}
	return Read(tree)
}

func entry(keys string) string { return `{"plugins": [7, {"name": "x", ` + keys + `}]}` }

func TestSkillsOfPlugin(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"p/skills/a":                {market: `{"metadata": {"pluginRoot": "./p"}, "plugins": [{"name": "x", "source": "skills/a"}]}`},
		"p/more/c p/one p/skills/a": {market: entry(`"source": "./p"`), "p/.claude-plugin/plugin.json": `{"skills": ["./more/", "./one", "../../x"]}`},
		"skills/d":                  {market: entry(`"source": "./", "strict": false, "skills": ["./skills/d"]`)},
		"solo":                      {".agents/plugins/marketplace.json": entry(`"source": {"source": "local", "path": "./solo"}`)},
		"skills/d skills/e":         {".agents/plugins/marketplace.json": entry(`"source": {"source": "url", "url": "./"}`), "plugin.json": "not JSON"},
		"p/more/c p/skills/a":       {"p/.codex-plugin/plugin.json": `{"name": "x", "skills": "./more"}`},
		"":                          {"p/more/plugin.json": `{"$schema": "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json", "name": "x", "skills": "./c"}`},
	} {
		c := read(files)
		if p, ok := c.Find("x", ""); !ok || p.Err != nil || len(c.Problems) > 0 || strings.Join(p.Skills, " ") != want {
			t.Errorf("%v: got %v, %v, %v; want %s", files, p.Skills, p.Err, c.Problems, want)
		}
	}
}

func TestRefusedSources(t *testing.T) {
	for source, want := range map[string]string{
		`"../x"`:                                "leads out",
		`"/etc"`:                                "leads out",
		`7`:                                     "neither a path nor an object",
		`{"source": "url", "url": "/srv/r"}`:    "local path",
		`{"source": "url", "url": "../r"}`:      "local path",
		`{"source": "url", "url": "file:///r"}`: "file URL",
		`{"source": "github", "repo": "a/b", "sha": "main"}`:     "whole commit id",
		`{"source": "github", "repo": "a/b", "ref": "-x"}`:       "not the name of a branch",
		`{"source": "git-subdir", "url": "a/b", "path": "../c"}`: "leads out",
		`{"source": "archive", "url": "https://example.com/a"}`:  "does not support",
	} {
		if p, _ := read(map[string]string{market: entry(`"source": ` + source)}).Find("x", ""); p.Err == nil || !strings.Contains(p.Err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, p.Err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	for want, text := range map[string]string{
		"4 MiB":          strings.Repeat(" ", maxFileSize) + "{}",
		"10,000 plugins": `{"plugins": [` + strings.Repeat("{},", maxPlugins) + "{}]}",
	} {
		if problems := read(map[string]string{market: text}).Problems; len(problems) != 1 || !strings.Contains(problems[0].Error(), want) {
			t.Errorf("got %v, want the limit of %s", problems, want)
		}
	}
}
