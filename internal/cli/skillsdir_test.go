package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/internal/project"
)

func TestCachedSettingsFollowTheManifest(t *testing.T) {
	root, cacheDir := t.TempDir(), t.TempDir()
	t.Setenv("SKILLPM_CACHE_DIR", cacheDir)
	for _, name := range []string{"aa", "aa", "bb", `b"`} {
		text := `{"skills": {"` + name + `": {"source": "acme/skills", "disabled": true}}}` + strings.Repeat(" ", largeManifest)
		if err := os.WriteFile(filepath.Join(root, "skills.json"), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		d, err := readSkillsDir(project.Find(root))
		if valid := name != `b"`; valid != (err == nil) || valid && !slices.Equal(d.disabled, []string{name}) {
			t.Errorf("with %s disabled, got %q and %v", name, d.disabled, err)
		}
	}
	if memos, _ := filepath.Glob(filepath.Join(cacheDir, "*", "*")); len(memos) != 1 {
		t.Errorf("the cache holds %q", memos)
	}
}
