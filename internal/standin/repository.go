package standin

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/marked"
)

// A repository is the place of git's files for one work tree.
type repository struct {
	top    string
	own    string // the files of this work tree alone
	common string // the files that all work trees share
}

// openRepository follows the pointers that git leaves in a linked work tree or a submodule.
func openRepository(top string) repository {
	follow := func(dir, file, prefix, otherwise string) string {
		text, _ := os.ReadFile(filepath.Join(dir, file))
		target, ok := strings.CutPrefix(strings.TrimSpace(string(text)), prefix)
		switch {
		case !ok || target == "":
			return otherwise
		case filepath.IsAbs(target) || target[0] == '/':
			return target
		}
		return filepath.Join(dir, target)
	}
	own := follow(top, ".git", "gitdir: ", filepath.Join(top, ".git"))
	return repository{top, own, follow(own, "commondir", "", own)}
}

const (
	recordName = "skillpm-copies.json"
	configName = "skillpm.config"

	recordComment = "# hidden: "

	// The settings are in a file of their own, so that removing it undoes them.
	// Git passes over an include that does not exist.
	configInclude = "[include]\n\tpath = " + configName + "\n"
	// Without the second setting, git clears the skip-worktree bit of any path that exists.
	configText = "[core]\n\tsparseCheckout = true\n\tsparseCheckoutCone = false\n[sparse]\n\texpectFilesOutsideOfPatterns = true\n"
)

func (r repository) recordFile() string   { return filepath.Join(r.own, recordName) }
func (r repository) excludeFile() string  { return filepath.Join(r.common, "info", "exclude") }
func (r repository) patternsFile() string { return filepath.Join(r.own, "info", "sparse-checkout") }

// A record lists the paths that are hidden from git in one work tree, by project.
type record map[string][]string

// readRecord treats a damaged file as an empty one.
func readRecord(file string) record {
	data, _ := os.ReadFile(file)
	return parseRecord(data)
}

func parseRecord(data []byte) (rec record) {
	if json.Unmarshal(data, &rec) != nil || rec == nil {
		return record{}
	}
	return rec
}

// record returns the record of this work tree. A new work tree has none, but
// `git worktree add` gives it the patterns of the one it came from, and leaves
// out their paths. So the patterns carry their record in a comment.
func (r repository) record() record {
	rec := readRecord(r.recordFile())
	if len(rec) == 0 && !r.hasUsersPatterns() {
		text, _ := os.ReadFile(r.patternsFile())
		_, rest, _ := bytes.Cut(text, []byte(recordComment))
		line, _, _ := bytes.Cut(rest, []byte("\n"))
		return parseRecord(line)
	}
	return rec
}

func (rec record) bytes() []byte {
	data, _ := json.Marshal(rec) // it holds only strings
	return data
}

// patterns returns a line for each path of the records, after the prefix.
func patterns(prefix string, records ...record) string {
	var lines []string
	for _, rec := range records {
		for _, name := range slices.Concat(slices.Collect(maps.Values(rec))...) {
			lines = append(lines, prefix+pattern(name)+"\n")
		}
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), "")
}

var globEscaper = strings.NewReplacer(`\`, `\\`, "[", `\[`, "*", `\*`, "?", `\?`, "\n", "?")

// pattern returns the gitignore pattern that matches name and no other path. It
// has no final slash, because git asks about the path as the link that it tracks.
func pattern(name string) string { return "/" + globEscaper.Replace(name) }

// hide records names as the project's hidden paths, and brings git's settings
// into line with the records.
func (r repository) hide(project string, names []string) error {
	if _, err := os.Stat(filepath.Join(r.own, "HEAD")); err != nil {
		return fmt.Errorf("%s is not a git directory", r.own)
	}
	var rec record
	err := update(r.recordFile(), func([]byte) []byte {
		rec = r.record()
		if len(names) > 0 {
			rec[project] = slices.Sorted(slices.Values(names))
		} else if delete(rec, project); len(rec) == 0 {
			return nil
		}
		return rec.bytes()
	})
	if err != nil {
		return err
	}

	// The work trees share one exclude file and one configuration.
	records := []record{readRecord(filepath.Join(r.common, recordName))}
	linked, _ := os.ReadDir(filepath.Join(r.common, "worktrees"))
	for _, tree := range linked {
		records = append(records, readRecord(filepath.Join(r.common, "worktrees", tree.Name(), recordName)))
	}
	excluded := patterns("", records...)
	if err := setBlock(r.excludeFile(), excluded); err != nil {
		return err
	}
	if excluded == "" {
		err = replace(filepath.Join(r.common, configName), "")
	}
	if err != nil || r.hasUsersPatterns() {
		return err
	}
	if len(rec) == 0 {
		return replace(r.patternsFile(), "")
	}
	if err := setBlock(r.patternsFile(), recordComment+string(rec.bytes())+"\n/*\n"+patterns("!", rec)); err != nil {
		return err
	}
	return r.enableSparseCheckout()
}

// hasUsersPatterns reports whether the sparse-checkout file is not skillpm's to write.
func (r repository) hasUsersPatterns() bool {
	text, _ := os.ReadFile(r.patternsFile())
	return len(withoutBlock(text)) > 0
}

func (r repository) enableSparseCheckout() error {
	if err := replace(filepath.Join(r.common, configName), configText); err != nil {
		return err
	}
	return update(filepath.Join(r.common, "config"), func(old []byte) []byte {
		if bytes.Contains(old, []byte(configName)) {
			return old
		}
		return append(endLine(old), configInclude...)
	})
}

// blockStyle adds no blank line, so removing a block restores the file exactly.
var blockStyle = marked.Style{Open: "# "}

// setBlock makes the marked block of a file hold lines, or removes it if there are none.
func setBlock(file, lines string) error {
	var errMarkers error
	err := update(file, func(old []byte) []byte {
		text, err := blockStyle.Splice(string(old), lines)
		if err != nil {
			errMarkers = fmt.Errorf("%s: %w", file, err)
			return old
		}
		return []byte(text)
	})
	return cmp.Or(err, errMarkers)
}

// withoutBlock returns the user's part of text. If its markers are broken, that is all of it.
func withoutBlock(text []byte) []byte {
	if rest, err := blockStyle.Splice(string(text), ""); err == nil {
		return []byte(rest)
	}
	return text
}

func endLine(text []byte) []byte {
	if len(text) > 0 && text[len(text)-1] != '\n' {
		return append(slices.Clip(text), '\n')
	}
	return text
}

func replace(file, text string) error {
	return update(file, func([]byte) []byte { return []byte(text) })
}

// update changes a file as git does: it creates FILE.lock, which keeps other
// writers out, and renames that over the file. Empty content removes the file.
func update(file string, change func(old []byte) []byte) error {
	old, err := readIfExists(file)
	if err != nil || bytes.Equal(old, change(old)) {
		return err
	}
	mode := fs.FileMode(0o666)
	if info, err := os.Stat(file); err == nil {
		mode = info.Mode().Perm()
	}
	if target, err := filepath.EvalSymlinks(file); err == nil {
		file = target
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	lock, err := os.OpenFile(file+".lock", os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	old, errRead := readIfExists(file)
	data := change(old)
	_, errWrite := lock.Write(data)
	err = cmp.Or(errRead, errWrite, lock.Sync(), lock.Close())
	switch {
	case err == nil && len(data) == 0:
		err = os.Remove(file)
	case err == nil:
		if err = os.Rename(lock.Name(), file); err == nil {
			return nil
		}
	}
	return cmp.Or(err, os.Remove(lock.Name()))
}

func readIfExists(file string) ([]byte, error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}
