package cache

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/skillpm/skillpm/pkg/skill"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func filled(t *testing.T) (*Cache, Key) {
	files := skill.Files{skill.NewFile("SKILL.md", []byte("text"), false), skill.NewFile("run.sh", []byte("echo"), true)}
	hash, err := files.Hash()
	check(t, err)
	c, key := &Cache{Dir: t.TempDir()}, Key{hash, files.Executables()}
	t.Cleanup(func() { check(t, c.Close()) })
	check(t, c.Put(key, files))
	return c, key
}

func TestDamageNeverGivesWrongContent(t *testing.T) {
	c, key := filled(t)
	whole, err := os.ReadFile(c.path(key))
	check(t, err)
	hit := func(data []byte) bool {
		check(t, os.WriteFile(c.path(key), data, 0o600))
		reader := &Cache{Dir: c.Dir}
		defer reader.Close()
		files, ok := reader.Get(key)
		if hash, _ := files.Hash(); ok && (hash != key.Hash || !slices.Equal(files.Executables(), key.Executables)) {
			t.Errorf("got the hash %s and the executables %v from %q", hash, files.Executables(), data)
		}
		return ok
	}
	if !hit(whole) {
		t.Fatal("the whole file is a miss")
	}
	for i := range whole {
		if hit(whole[:i]) {
			t.Errorf("the first %d bytes are a hit", i)
		}
		altered := slices.Clone(whole)
		altered[i] ^= 0xFF
		hit(altered)
	}
}

func TestCleanRemovesOnlyItsOwn(t *testing.T) {
	c, key := filled(t)
	running, err := c.Scratch()
	check(t, err)
	killed, notes := filepath.Join(c.Dir, scratchDir, runPrefix+"1"), filepath.Join(c.Dir, scratchDir, "running-notes")
	for _, dir := range []string{killed, notes} {
		check(t, os.Mkdir(dir, 0o700))
		check(t, os.Chtimes(dir, time.Time{}, time.Now().AddDate(0, 0, -2)))
	}
	check(t, c.Clean())
	for path, want := range map[string]bool{c.path(key): false, killed: false, running: true, notes: true} {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s: should remain: %v; error: %v", path, want, err)
		}
	}
}
