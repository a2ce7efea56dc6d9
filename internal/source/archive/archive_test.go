package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// tarOf packs entries, each a name, or NAME -> SYMLINK, NAME => HARD-LINK, NAME* or NAME|.
func tarOf(entries ...string) []byte {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	w := tar.NewWriter(compressed)
	for _, e := range entries {
		h := &tar.Header{Name: strings.TrimRight(e, "*|"), Mode: 0o644}
		if name, target, ok := strings.Cut(e, " -> "); ok {
			h.Name, h.Linkname, h.Typeflag = name, target, tar.TypeSymlink
		} else if name, target, ok := strings.Cut(e, " => "); ok {
			h.Name, h.Linkname, h.Typeflag = name, target, tar.TypeLink
		} else if strings.HasSuffix(e, "|") {
			h.Typeflag = tar.TypeFifo
		} else if strings.HasSuffix(e, "*") {
			h.Mode = 0o755
		}
		_ = w.WriteHeader(h)
	}
	_, _ = w.Close(), compressed.Close()
	return out.Bytes()
}

// zipOf packs files of size zeros each, without modes, as on Windows.
func zipOf(size int, names ...string) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, name := range names {
		f, _ := w.Create(name)
		if name != skill.FileName {
			_, _ = f.Write(make([]byte, size))
		}
	}
	_ = w.Close()
	return out.Bytes()
}

// describe lists the files of the skill at dir, with * after each executable, or returns the error.
func describe(t *testing.T, data []byte, dir string, exclude ...string) string {
	file := filepath.Join(t.TempDir(), "in")
	if err := os.WriteFile(file, data, 0o666); err != nil {
		t.Fatal(err)
	}
	tree, err := Unpack(t.Context(), file, t.TempDir(), "it", "root")
	if err != nil {
		return err.Error()
	}
	content := tree.Content(dir, manifest.Globs(exclude))
	if content.Err != nil {
		return content.Err.Error()
	}
	var names []string
	for _, f := range content.Files {
		names = append(names, f.Path+map[bool]string{true: "*"}[f.Executable])
	}
	return strings.Join(names, " ")
}

func TestUnpack(t *testing.T) {
	many := []string{"SKILL.md"}
	for i := range skill.MaxFiles {
		many = append(many, fmt.Sprint(i))
	}
	whole := tarOf("SKILL.md")
	// The declared size is the first field after the CRC and the compressed size.
	lying := zipOf(5000, "SKILL.md", "a")
	lying[bytes.LastIndex(lying, []byte("PK\x01\x02"))+25] = 0

	for _, c := range []struct {
		data      []byte
		dir, want string
	}{
		{tarOf("./", "./w/SKILL.md", "./w/run*", "./._w", ".DS_Store"), ".", "SKILL.md run*"},
		{zipOf(0, `w\`, `w\SKILL.md`, `w\a\b.txt`, "__MACOSX/w/._SKILL.md"), ".", "SKILL.md a/b.txt"},
		{tarOf("w/a/SKILL.md", "w/a/lib -> ../shared", "w/shared/x*"), "a", "SKILL.md lib/x*"},
		{tarOf("SKILL.md", "x -> ../y"), ".", `the symlink x points outside the archive, to "../y"`},
		{tarOf("SKILL.md", "x -> /y"), ".", `the symlink x points outside the archive, to "/y"`},
		{tarOf("SKILL.md", "x -> y"), ".", `the symlink x points to "y", which does not exist`},
		{tarOf("SKILL.md", "x -> ."), ".", "SKILL.md"},
		{tarOf("a/SKILL.md", "a/x -> ..", "b"), "a", "the symlink x/a loops"},
		{tarOf("SKILL.md", "x -> x"), ".", "the symlink x loops"},
		{tarOf("SKILL.md", "x -> .", "x/y"), ".", `the path "x/y" in it is not safe: it lies below a file or a symlink`},
		{tarOf("SKILL.md", "x => SKILL.md"), ".", `the path "x" in it is not safe: it is a hard link`},
		{tarOf("SKILL.md", "x|"), ".", `the path "x" in it is not safe: ` + notAFile},
		{tarOf("SKILL.md", "./SKILL.md"), ".", `the path "./SKILL.md" in it is not safe: it is there twice`},
		{tarOf("SKILL.md", "/x"), ".", `the path "/x" in it is not safe: it is absolute`},
		{zipOf(0, "SKILL.md", `..\x`), ".", `the path "../x" in it is not safe: it holds ".."`},
		{zipOf(0, "SKILL.md", `C:\x`), ".", `the path "C:/x" in it is not safe: it is absolute`},
		{tarOf("SKILL.md", ".git/config"), ".", `the path ".git/config" is not safe: it holds ".git"`},
		{tarOf("SKILL.md", "a", "A"), ".", `the paths "A" and "a" collide where letter case is ignored`},
		{tarOf(many...), ".", "the skill is over the limit of 10,000 files"},
		{whole[:len(whole)-4], ".", "it is a damaged archive: unexpected EOF"},
		{lying, ".", "it is a damaged archive: zip: not a valid zip file"},
		{[]byte("hello"), ".", "it is not a zip file, a tar.gz file or a SKILL.md"},
	} {
		if got := describe(t, c.data, c.dir); got != c.want {
			t.Errorf("got %.200q, want %q", got, c.want)
		}
	}
	if got := describe(t, tarOf("SKILL.md", "x -> /y", ".git/config"), ".", "x", ".git"); got != "SKILL.md" {
		t.Errorf("with the bad files excluded, got %q", got)
	}
}

func TestLargeFileIsStreamed(t *testing.T) {
	data := zipOf(skill.MaxFileSize+2, "SKILL.md", "big")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	if got, want := describe(t, data, "."), "big is over the limit of 100 MiB a file"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 4<<20 {
		t.Errorf("unpacking allocated %d bytes", allocated)
	}
}

func TestTarCutBetweenEntries(t *testing.T) {
	r, err := gzip.NewReader(bytes.NewReader(tarOf("SKILL.md", "a", "b")))
	if err != nil {
		t.Fatal(err)
	}
	plain, _ := io.ReadAll(r)
	if got := describe(t, plain, "."); got != "SKILL.md a b" {
		t.Errorf("the whole archive gives %q", got)
	}
	if got := describe(t, plain[:2*tarBlock], "."); !strings.Contains(got, "damaged") {
		t.Errorf("the cut archive gives %q", got)
	}
}
