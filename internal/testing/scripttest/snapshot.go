package scripttest

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// A folderSnapshot describes everything in a folder, by slash-separated path.
type folderSnapshot struct {
	entries map[string]string
	skipped []string
}

func takeSnapshot(ts *testscript.TestScript, dir string, skipped []string) folderSnapshot {
	s := folderSnapshot{map[string]string{}, skipped}
	fsys := os.DirFS(ts.MkAbs(dir))
	ts.Check(fs.WalkDir(fsys, ".", func(path string, entry fs.DirEntry, err error) error {
		// $WORK/.tmp is the script's temporary folder.
		switch skip := path == ".git" || path == ".tmp" || slices.Contains(skipped, path); {
		case err != nil:
			return err
		case skip && entry.IsDir():
			return fs.SkipDir
		case !skip:
			s.entries[path], err = describe(fsys, path, entry)
		}
		return err
	}))
	return s
}

func describe(fsys fs.FS, path string, entry fs.DirEntry) (string, error) {
	switch entry.Type() {
	case fs.ModeDir:
		return "a folder", nil
	case fs.ModeSymlink:
		target, err := fs.ReadLink(fsys, path)
		return "a link to " + target, err
	}
	info, err := entry.Info()
	if err != nil {
		return "", err
	}
	data, err := fs.ReadFile(fsys, path)
	return fmt.Sprintf("%v, %d bytes, %.6x", info.Mode(), len(data), sha256.Sum256(data)), err
}

func expectEqual(ts *testscript.TestScript, neg bool, before, after folderSnapshot) {
	var differences []string
	for path, was := range before.entries {
		if is, ok := after.entries[path]; !ok {
			differences = append(differences, path+": removed")
		} else if is != was {
			differences = append(differences, path+": was "+was+"; is "+is)
		}
	}
	for path := range after.entries {
		if _, ok := before.entries[path]; !ok {
			differences = append(differences, path+": added")
		}
	}
	slices.Sort(differences)
	expect(ts, neg, len(differences) == 0, fmt.Sprintf("%d differences\n\t%s", len(differences), strings.Join(differences, "\n\t")))
}

func snapshot(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) >= 1, "snapshot DIR [SKIPPED...]")
	stateOf(ts).snapshots[ts.MkAbs(args[0])] = takeSnapshot(ts, args[0], args[1:])
}

func unchanged(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, len(args) == 1, "unchanged DIR")
	before, ok := stateOf(ts).snapshots[ts.MkAbs(args[0])]
	if !ok {
		ts.Fatalf("there is no snapshot of %s", args[0])
	}
	expectEqual(ts, neg, before, takeSnapshot(ts, args[0], before.skipped))
}

func same(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, len(args) >= 2, "same DIR DIR [SKIPPED...]")
	expectEqual(ts, neg, takeSnapshot(ts, args[0], args[2:]), takeSnapshot(ts, args[1], args[2:]))
}
