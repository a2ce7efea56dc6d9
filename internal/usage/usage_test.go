package usage

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/tokens"
)

// A home holds the recorded logs, as if their sessions had run in its root.
type home struct {
	Query
	t    *testing.T
	dir  string
	logs map[string]string
}

const (
	claudeLog = ".claude/projects/-PROJECT/4819ec4f-d61c-4e64-b8bd-c54f390aeb70.jsonl"
	extraLog  = ".claude/projects/-PROJECT/extra.jsonl"
	codexLog  = ".codex/sessions/2027/01/02/rollout-2027-01-02T07-54-40-01a2d564-c33b-72f1-94c6-a99053fedca3.jsonl"
)

func newHome(t *testing.T) *home {
	archive, err := txtar.ParseFile("../../testdata/usage/logs.txtar")
	if err != nil {
		t.Fatal(err)
	}
	h := &home{t: t, dir: paths.Real(t.TempDir()), logs: map[string]string{}}
	h.Query = Query{ClaudeHome: filepath.Join(h.dir, ".claude"), CodexHome: filepath.Join(h.dir, ".codex"), Roots: []string{paths.Real(t.TempDir())}}
	for _, name := range []string{"by-tool", "by-mention", "idle", "newcomer"} {
		h.Skills = append(h.Skills, Skill{Name: name, Tokens: 10, Installed: time.Date(2028, 1, 1, 0, 0, 0, 0, time.UTC)})
	}
	for _, f := range archive.Files {
		h.logs[f.Name] = h.placed(string(f.Data))
	}
	return h
}

func (h *home) placed(text string) string {
	return strings.ReplaceAll(text, "/PROJECT", strings.ReplaceAll(h.Roots[0], `\`, `\\`))
}

func (h *home) read() *Report {
	for name, text := range h.logs {
		file := filepath.Join(h.dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			h.t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
			h.t.Fatal(err)
		}
	}
	r, err := Read(h.t.Context(), h.Query)
	if err != nil {
		h.t.Fatal(err)
	}
	return r
}

// call returns a line of Claude Code's log that calls a tool in a folder.
func call(dir, tool, input string) string {
	return fmt.Sprintf(`{"type":"assistant","cwd":%q,"version":"2.0.1","timestamp":"2029-01-01T00:00:00Z",`+
		`"message":{"id":"m","content":[{"type":"tool_use","id":"c","name":%q,"input":%s}]}}`+"\n", dir, tool, input)
}

func TestCostIsThatOfEachListing(t *testing.T) {
	// Claude Code made 12 requests, one on resuming and one in the fork. Codex made
	// 15 after a listing, and one in a fork whose log has none.
	uses := newHome(t).read().Uses
	want := Use{Requests: 14 + 15, Tokens: 14*tokens.Count("- idle: Does the work of idle.\n") + 15*tokens.Count("- idle: (file: r1/idle/SKILL.md)\n")}
	if uses["idle"] != want || uses["newcomer"] != (Use{}) {
		t.Errorf("got %+v, want idle to be %+v and newcomer never listed", uses, want)
	}
}

func TestLogsAsTheyAreSaved(t *testing.T) {
	rewrite := func(extension string, change func(string) string) func(*home) {
		return func(h *home) {
			text := h.logs[codexLog]
			delete(h.logs, codexLog)
			h.logs[codexLog+extension] = change(text)
		}
	}
	want := newHome(t).read().Uses
	for name, change := range map[string]func(*home){
		"zstd": rewrite(".zst", func(s string) string { return string(zstd.EncodeTo(nil, []byte(s))) }),
		"gzip": rewrite(".gz", func(s string) string {
			var b bytes.Buffer
			w := gzip.NewWriter(&b)
			_, _ = w.Write([]byte(s))
			_ = w.Close()
			return b.String()
		}),
		"bom and crlf": rewrite("", func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") }),
		"no last end":  rewrite("", strings.TrimSpace),
		"huge line": rewrite("", func(s string) string {
			return strings.Replace(s, "Body of by-mention.", strings.Repeat("x", 20<<20), 1)
		}),
		"a copy":       func(h *home) { h.logs[".codex/archived_sessions/rollout-copy.jsonl"] = h.logs[codexLog] },
		"empty":        func(h *home) { h.logs[extraLog] = "" },
		"only a title": func(h *home) { h.logs[extraLog] = `{"type":"summary","summary":"idle"}` + "\n" },
		"new record":   func(h *home) { h.logs[claudeLog] += `{"type":"weather"}` + "\n" },
		"damage in another project": func(h *home) {
			h.logs[extraLog] = call(h.dir, "Skill", `{"skill":"idle"}`) + "damaged\n"
		},
	} {
		h := newHome(t)
		change(h)
		if r := h.read(); !maps.Equal(r.Uses, want) || len(r.Problems) > 0 {
			t.Errorf("%s: got %+v and %v, want %+v", name, r.Uses, r.Problems, want)
		}
	}
}

func TestWhatIsNotUnderstoodIsADoubt(t *testing.T) {
	for _, tt := range []struct {
		file, more, reason string
		doubted            int
	}{
		{claudeLog, "secret\n{}\n", "not JSON", 4},
		{claudeLog, `{"type":"user","message":"secret"}` + "\n", "unknown form", 4},
		{claudeLog, `{"type":"user","timestamp":"secret"}` + "\n", "unknown form", 4},
		{claudeLog, `{"type":"user","version":"3.0.0-secret","message":{"content":""}}` + "\n", "newer than 2.x", 4},
		{claudeLog, `{"type":"assistant","secret":{"skill":"idle"`, "not complete", 1},
		{claudeLog, `{"type":"skill-use","secret":"idle"}` + "\n", "unknown type", 1},
		{codexLog, `{"type":"session_meta","payload":{"cli_version":"1.0.0"}}` + "\n", "newer than 0.x", 4},
		{codexLog, `{"type":"response_item","payload":{"type":"skill_call","name":"idle"}}` + "\n", "unknown type", 1},
		{extraLog, `{"secret":1}` + "\n", "format is unknown", 4},
		{extraLog + ".zst", "secret", "magic number", 4},
		{extraLog + ".xz", "\xfd7zXZ secret", "not JSON", 4},
	} {
		h := newHome(t)
		h.logs[tt.file] += tt.more
		r := h.read()
		doubted := slices.DeleteFunc(slices.Collect(maps.Values(r.Uses)), func(u Use) bool { return u.Doubt == "" })
		if said := fmt.Sprint(r.Problems); len(r.Problems) != 1 || !strings.Contains(said, tt.reason) || strings.Contains(said, "secret") ||
			len(doubted) != tt.doubted || r.Uses["idle"].Doubt != Unreadable || r.Uses["by-tool"].Loads != 2 {
			t.Errorf("after %q: got %+v and %s", tt.more, r.Uses, said)
		}
	}
}

func TestWhoseSessionItIs(t *testing.T) {
	read := func(line func(*home) string) Use {
		h := newHome(t)
		h.logs = map[string]string{extraLog: line(h)}
		return h.read().Uses["idle"]
	}
	const idle = `{"skill":"idle"}`
	if u := read(func(h *home) string { return call(filepath.Join(h.Roots[0], "src"), "Skill", idle) }); u.Loads != 1 || u.Tokens != 10 {
		t.Errorf("in a subfolder, with no listing: %+v", u)
	}
	if u := read(func(h *home) string { return call(h.Roots[0]+"-gone", "Skill", idle) }); u != (Use{Doubt: OtherFolder}) {
		t.Errorf("in a folder that is gone: %+v", u)
	}
	if u := read(func(h *home) string { return call(filepath.Dir(h.Roots[0]), "Skill", idle) }); u != (Use{Doubt: OtherFolder}) {
		t.Errorf("in the folder above: %+v", u)
	}
	if u := read(func(h *home) string { return call(h.Roots[0], "Bash", `{}`) + call(h.dir, "Skill", idle) }); u.Loads != 1 {
		t.Errorf("after leaving the folder: %+v", u)
	}
	reaching := func(h *home) string {
		return call(h.dir, "Bash", `{}`) + call(h.dir, "Read", h.placed(`{"file_path":"/PROJECT/skills/idle/SKILL.md"}`))
	}
	if u := read(reaching); u.Loads != 1 || u.Requests != 0 {
		t.Errorf("from another folder, by its path: %+v", u)
	}
}

func TestSince(t *testing.T) {
	h := newHome(t)
	h.Since = time.Date(2027, 1, 2, 7, 54, 45, 0, time.UTC)
	h.read()
	for name := range h.logs {
		if err := os.Chtimes(filepath.Join(h.dir, name), h.Since, h.Since); err != nil {
			t.Fatal(err)
		}
	}
	h.logs = nil
	if uses := h.read().Uses; uses["by-tool"].Loads != 1 || uses["by-mention"].Loads != 0 {
		t.Errorf("got %+v", uses)
	}
}

func TestLoadedByCall(t *testing.T) {
	n := newNames([]Skill{{Name: "pdf", Alias: "pdf-tools"}, {Name: "git"}, {Name: "my notes"}})
	for _, tt := range []struct{ tool, arguments, want string }{
		{"Skill", `{"command": "/pdf-tools"}`, "pdf"},
		{"Skill", `{"skill": "plugin:pdf"}`, ""},
		{"mcp__mine__read_skill_file", `{"name": "pdf", "path": "a.md"}`, "pdf"},
		{"mcp__mine__find_skills", `{"query": "pdf"}`, ""},
		{"ReadMcpResourceTool", `{"uri": "skill://pdf/SKILL.md"}`, "pdf"},
		{"Read", `{"file_path": "C:\\p\\skills\\pdf\\SKILL.md"}`, "pdf"},
		{"Read", `{"file_path": "/p/skills/my notes/SKILL.md"}`, "my notes"},
		{"Read", `{"file_path": "/home/git/skills/not-pdf/SKILL.md"}`, ""},
		{"Edit", `{"file_path": "/p/skills/pdf/SKILL.md"}`, ""},
		{"Bash", `{"command": "git add skills/pdf/SKILL.md && ls skills/git/SKILL.md"}`, ""},
		{"Bash", `{"command": "cd skills/pdf && cat SKILL.md"}`, "pdf"},
		{"Bash", `{"command": "cd skills/pdf && cat ./SKILL.md"}`, "pdf"},
		{"Bash", `{"command": "for s in pdf git; do cat skills/$s/SKILL.md; done"}`, "git,pdf"},
		{"Bash", `{"command": "cat skills/{pdf,git}/SKILL.md"}`, "git,pdf"},
		{"Bash", `{"command": "cat skills/p*/SKILL.md"}`, "pdf"},
		{"Bash", `{"command": "head -200 skills/p*/SKILL.md"}`, "pdf"},
		{"Bash", `{"command": "cat .claude/skills/pdf/*.md"}`, "pdf"},
		{"Bash", `{"command": "find skills/pdf -name SKILL.md | xargs cat"}`, "pdf"},
		{"Bash", `{"command": "python skills/pdf/scripts/fill.py git"}`, "pdf"},
		{"Read", `{"file_path": "/p/skills/pdf/references/forms.md"}`, "pdf"},
		{"Read", `{"file_path": "/p/skills/pdf/./skill.md"}`, "pdf"},
		{"Grep", `{"pattern": ".", "path": "skills/pdf"}`, "pdf"},
		{"Bash", `{"command": "skillpm lint skills/pdf"}`, ""},
		{"Bash", `{"command": "grep -c x skills/*/SKILL.md"}`, ""},
		{"Bash", `{"command": "/bin/skillpm -C . show --section 2 'pdf' | head; git status"}`, "pdf"},
		{"Bash", `{"command": "skillpm show pdf --meta; skillpm match pdf; skillpm update pdf"}`, ""},
		{"shell", `{"command": ["bash", "-lc", "head SKILL.md"], "workdir": "/p/skills/git"}`, "git"},
	} {
		var got []string
		for _, name := range n.loadedByCall(tt.tool, []byte(tt.arguments), "/p") {
			if folder, ok := n.folders[name]; ok {
				got = append(got, folder)
			}
		}
		if slices.Sort(got); strings.Join(slices.Compact(got), ",") != tt.want {
			t.Errorf("%s %s: got %q, want %q", tt.tool, tt.arguments, got, tt.want)
		}
	}
}

func TestPrintedSkills(t *testing.T) {
	output := `"Skill: a\nFolder: skills/a (its paths start here)\n\n{\"name\": \"b\",\n \"folder\": \"skills/b\"}\nSkill: c\n"`
	if got := printedSkills([]byte(output)); !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("got %q", got)
	}
}
