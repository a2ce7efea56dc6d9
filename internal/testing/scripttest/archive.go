package scripttest

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"
)

// An archive is a txtar file that holds a folder exactly, in text that git
// does not convert. Each name is a path without spaces, followed by any of
// these attributes.
const (
	attrFolder     = "folder"     // an empty folder
	attrLink       = "link"       // a symlink; the data is its target
	attrExecutable = "executable" // a file with the executable bit
	attrQuoted     = "quoted"     // the data is a Go string literal
	attrTime       = "mtime"      // as in mtime=NANOSECONDS
)

// pack writes a folder, without .git, to an archive.
func pack(ts *testscript.TestScript, neg bool, args []string) {
	withTimes := len(args) > 0 && args[0] == "-times"
	if withTimes {
		args = args[1:]
	}
	need(ts, !neg && len(args) == 2, "pack [-times] DIR ARCHIVE")
	var archive txtar.Archive
	fsys := os.DirFS(ts.MkAbs(args[0]))
	add := func(name, data string) {
		archive.Files = append(archive.Files, txtar.File{Name: name, Data: []byte(data)})
	}
	ts.Check(fs.WalkDir(fsys, ".", func(path string, entry fs.DirEntry, err error) error {
		ts.Check(err)
		switch {
		case entry.Name() == ".git":
			return fs.SkipDir
		case entry.IsDir():
			if inside, err := fs.ReadDir(fsys, path); err == nil && len(inside) == 0 {
				add(path+" "+attrFolder, "")
			}
		case entry.Type() == fs.ModeSymlink:
			target, err := fs.ReadLink(fsys, path)
			ts.Check(err)
			add(path+" "+attrLink, filepath.ToSlash(target)+"\n")
		default:
			info, err := entry.Info()
			ts.Check(err)
			name, data := path, ts.ReadFile(filepath.Join(args[0], path))
			if info.Mode()&0o100 != 0 {
				name += " " + attrExecutable
			}
			if withTimes {
				name += fmt.Sprintf(" %s=%d", attrTime, info.ModTime().UnixNano())
			}
			if strconv.CanBackquote(data) {
				name, data = name+" "+attrQuoted, "`"+data+"`\n"
			} else if txtar.NeedsQuote([]byte(data)) || strings.Contains(data, "\r") || !strings.HasSuffix(data, "\n") {
				name, data = name+" "+attrQuoted, strconv.Quote(data)+"\n"
			}
			add(name, data)
		}
		return nil
	}))
	save(ts, args[1], string(txtar.Format(&archive)))
}

// unpack writes an archive's content into a folder.
func unpack(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) == 2, "unpack ARCHIVE DIR")
	for _, file := range txtar.Parse([]byte(ts.ReadFile(args[0]))).Files {
		words := strings.Fields(file.Name)
		path, data := ts.MkAbs(filepath.Join(args[1], words[0])), string(file.Data)
		attrs := map[string]string{}
		for _, word := range words[1:] {
			key, value, _ := strings.Cut(word, "=")
			attrs[key] = value
		}
		has := func(attr string) bool {
			_, ok := attrs[attr]
			return ok
		}
		ts.Check(os.MkdirAll(filepath.Dir(path), 0o777))
		switch line := strings.TrimSuffix(data, "\n"); {
		case has(attrFolder):
			ts.Check(os.Mkdir(path, 0o777))
		case has(attrLink):
			// Links come last, since Windows makes a link to a folder only if the folder exists.
			defer func() { ts.Check(os.Symlink(filepath.FromSlash(line), path)) }()
		case has(attrQuoted):
			text, err := strconv.Unquote(line)
			ts.Check(err)
			save(ts, path, text)
		default:
			save(ts, path, data)
		}
		if has(attrExecutable) {
			ts.Check(os.Chmod(path, 0o755))
		}
		if has(attrTime) {
			nanoseconds, err := strconv.ParseInt(attrs[attrTime], 10, 64)
			ts.Check(err)
			ts.Check(os.Chtimes(path, time.Time{}, time.Unix(0, nanoseconds)))
		}
	}
}
