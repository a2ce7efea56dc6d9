package cache

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestMemos(t *testing.T) {
	m := (&Cache{Dir: t.TempDir()}).Memos()
	m.Put("key", []byte("value"))
	if got := string(m.Get("key")); got != "value" || m.Get("other") != nil {
		t.Fatalf("got %q", got)
	}

	file := filepath.Join(m.cache, memoDir, memoName("key"))
	whole, _ := os.ReadFile(file)
	for i := range whole {
		for _, damaged := range []string{string(whole[:i]), string(whole[:i]) + string([]byte{^whole[i]}) + string(whole[i+1:])} {
			if err := os.WriteFile(file, []byte(damaged), 0o600); err != nil || m.Get("key") != nil {
				t.Errorf("%q was read, or not written: %v", damaged, err)
			}
		}
	}

	old := time.Now().Add(-2 * memoLife)
	if err := os.Chtimes(file, old, old); err != nil {
		t.Fatal(err)
	}
	m.Put("other", nil)
	if _, err := os.Stat(file); err == nil {
		t.Error("the old memo is still there")
	}
}
