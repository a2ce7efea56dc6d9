package atomicfile

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestReadAtOutlivesTheFile(t *testing.T) {
	for _, repeats := range []int{1, leastMapped} {
		dir, content := t.TempDir(), bytes.Repeat([]byte("abcde"), repeats)
		if err := WriteIn(dir, "file", content, 0o600); err != nil {
			t.Fatal(err)
		}
		f, err := os.Open(filepath.Join(dir, "file"))
		if err != nil {
			t.Fatal(err)
		}
		got, readErr := ReadAt(f, 3, int64(len(content)-3))
		if _, err := ReadAt(f, 3, int64(len(content))); err == nil {
			t.Error("reading past the end gave no error")
		}
		f.Close()
		if err := WriteIn(dir, "file", nil, 0o600); err != nil || readErr != nil || !bytes.Equal(got, content[3:]) {
			t.Errorf("got %d bytes of %d, and the errors %v and %v", len(got), len(content)-3, readErr, err)
		}
	}
}
