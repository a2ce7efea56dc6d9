package gitsource

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestFilterRulesAgreeWithGit(t *testing.T) {
	names := []string{"a.png", "A.PNG", "b.bin", "my file.bin", "[id].png", "é.png", "img/a.png", "img/deep/a.png", "x/img/a.png"}
	dir := t.TempDir()
	git := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), "git", append([]string{"-C", dir, "-c", "core.ignoreCase=false", "-c", "core.attributesFile=" + os.DevNull}, args...)...)
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		return string(out)
	}
	git("init", "-q")
	texts := []string{
		"* filter=lfs\n*.png -filter", "* filter=lfs\nimg/** !filter", "*.png filter=lfs filter=other", "*.png filter=lfs\r\n* -text\r\n",
		"[attr]big filter=lfs -text\n*.bin big", "[attr]a b\n[attr]b filter=lfs\n*.bin a\n*.png -a", "\ufeff*.png filter=lfs", "# *.png filter=lfs",
	}
	for _, pattern := range []string{
		"*.png", "/*.png", "img/*", "img/**", "img", "img/", "**/img/*.png", "img/**/a.png", "*/a.png", "i**/x.png", "**.png", "?.bin", "*.[pP][nN][gG]",
		"[!a].*", "[a-b].*", "my[[:space:]]file.bin", `"my file.bin"`, `\[id\].png`, `"\303\251.png"`, "!a.png", "[a",
	} {
		texts = append(texts, pattern+" filter=lfs diff=lfs -text")
	}
	for _, text := range texts {
		if err := os.WriteFile(filepath.Join(dir, attributesFile), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		answers := strings.Split(git(append([]string{"check-attr", "-z", "filter", "--"}, names...)...), "\x00")
		lines := parseAttributes(text)
		rules := newFilterRules(lines, newMacros(lines))
		for i, name := range names {
			if got, want := rules.stateOf(name) == filterLFS, answers[3*i+2] == "lfs"; got != want {
				t.Errorf("with %q, %s is in Git LFS: %v, but git says %v", text, name, got, want)
			}
		}
	}
}
