package internal_test

import (
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The libraries must not come to print or run git through an import, so they may
// use only each other and a few small helpers. pkg/skillpm is a front end.
func TestLibrariesImportOnlyLibraries(t *testing.T) {
	const module, top = "github.com/skillpm/skillpm/", "../.."
	isLibrary := func(dir string) bool {
		return strings.HasPrefix(dir, "internal/text/") || dir == "internal/filestamp" || strings.HasPrefix(dir, "pkg/") && dir != "pkg/skillpm"
	}
	checked := 0
	err := fs.WalkDir(os.DirFS(top), ".", func(dir string, e fs.DirEntry, err error) error {
		switch {
		case err != nil || !e.IsDir():
			return err
		case e.Name() == "testdata" || e.Name() == ".git":
			return fs.SkipDir
		case !isLibrary(dir):
			return nil
		}
		p, _ := build.ImportDir(filepath.Join(top, dir), 0) // a folder with no Go files has no imports
		for _, imported := range p.Imports {
			checked++
			if ours, ok := strings.CutPrefix(imported, module); ok && !isLibrary(ours) || slices.Contains([]string{"os/exec", "net/http"}, imported) {
				t.Errorf("%s imports %s", dir, imported)
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports: %v", checked, err)
	}
}
