// Package importer finds the skills that were installed without skillpm, and
// works out where each came from.
//
// [ReadCopy] reads a skill in an agent's folder. [ReadLedgers] reads what
// other tools have recorded: each tool has one file here, which yields a
// [Record] for each skill. [Trace] finds the revision that each record stands
// for, and [Match.Edits] says how a copy differs from it.
//
// The package changes nothing. It returns new text for the other tools' files.
package importer

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/internal/lineends"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Tool is another installer of skills.
type Tool string

// The tools.
const (
	Npx       Tool = "npx skills"
	Gh        Tool = "gh skill"
	Dotagents Tool = "dotagents"
	Apm       Tool = "apm"
)

// A Record is what a tool knows of one skill.
type Record struct {
	Tool   Tool   // empty for a guess at the source of a hand copy
	Name   string // in the tool's own files
	Folder string // in agents' folders
	// Source has no Location if the user wrote the skill in place. It has no
	// Path if the tool records none.
	Source manifest.Source
	// Range, if set, is the range of versions that Source.Ref was chosen from.
	Range string

	// A tool records at most one of these. Without any, the copy on disk is the evidence.
	Commit source.ID
	Tree   source.ID // git's id of the skill's folder
	Hash   string    // see npxHash

	// MayBeElsewhere is set if the record may be about some project's skill,
	// and not about the personal one of the same name.
	MayBeElsewhere bool
	Err            error // why the record cannot be used
}

// ErrUnsupported is in the error for a record whose source skillpm cannot read.
var ErrUnsupported = errors.New("it is not from a source that skillpm can read")

// A Ledger is the file, or the pair of files, in which a tool lists its skills.
type Ledger struct {
	Tool    Tool
	Files   []File // the lock, then any manifest
	Records []Record
	Err     error // why the files cannot be read

	format format
}

// A File is one of a tool's files. Its Data is nil if it does not exist.
type File struct {
	Name string // relative to the project
	fstxn.File
}

func (f File) text() []byte { return bytes.TrimPrefix(f.Data, []byte("\ufeff")) }

// A format reads and edits the files of one tool.
type format struct {
	tool              Tool
	project, personal []string // relative to the project; absolute
	read              func(files []File) ([]Record, error)
	forget            func(files []File, names map[string]bool) (Rewrite, error)
}

// A Rewrite takes skills out of a ledger.
type Rewrite struct {
	Texts [][]byte // for each of the ledger's files; nil leaves it as it is
	// Kept lists the skills that the tool would still install.
	Kept []string
}

func formats() []format {
	home, _ := os.UserHomeDir() // without one, there are no personal skills to ask about
	return []format{npxFormat(home), dotagentsFormat(home), apmFormat(home)}
}

// PersonalFiles lists the absolute paths of the tools' files for personal skills that exist.
func PersonalFiles() (files []string) {
	for _, f := range formats() {
		for _, file := range f.personal {
			if _, err := os.Stat(file); err == nil {
				files = append(files, file)
			}
		}
	}
	return files
}

const maxLedgerSize = 32 << 20

// ReadLedgers reads the tools' files for a project, or for personal skills. In
// that case root must allow writes to [PersonalFiles].
func ReadLedgers(root *fstxn.Root, personal bool) (ledgers []Ledger) {
	for _, f := range formats() {
		l, names, exists := Ledger{Tool: f.tool, format: f}, f.project, false
		if personal {
			names = nil
			for _, abs := range f.personal {
				rel, _ := filepath.Rel(root.Dir(), abs)
				names = append(names, filepath.ToSlash(rel))
			}
		}
		for _, name := range names {
			file := File{Name: name}
			if info, err := os.Stat(filepath.Join(root.Dir(), name)); err == nil && l.Err == nil {
				exists = true
				if info.Size() > maxLedgerSize {
					l.Err = &skill.LimitError{What: root.Show(name), Limit: "32 MiB"}
				} else {
					file.File, l.Err = root.ReadFile(name)
				}
			}
			l.Files = append(l.Files, file)
		}
		if !exists {
			continue
		}
		if l.Err == nil {
			l.Records, l.Err = f.read(l.Files)
		}
		if l.Err != nil {
			l.Err = diag.New(diag.InvalidLock, "cannot read the records of `%s`: %w", f.tool, l.Err).WithHint("fix or delete the file, then import again")
		}
		for i, r := range l.Records {
			// A local source is relative to the tool's files.
			if at := r.Source.Location; personal && at.IsLocal() {
				l.Records[i].Source.Location = manifest.Location(filepath.ToSlash(at.Abs(filepath.Dir(f.personal[0]))))
			}
		}
		ledgers = append(ledgers, l)
	}
	return ledgers
}

// Forget returns the ledger's files without the records of those names.
func (l Ledger) Forget(names map[string]bool) (Rewrite, error) {
	rewrite, err := l.format.forget(l.Files, names)
	for i, text := range rewrite.Texts {
		if text != nil {
			rewrite.Texts[i] = append([]byte{}, lineends.Like(l.Files[i].Data, text)...)
		}
	}
	return rewrite, err
}

// Mentions reports whether name occurs in the ledger's files. It serves for one
// that cannot be parsed. If not even its text could be read, it may mention any.
func (l Ledger) Mentions(name string) bool {
	hasText := slices.ContainsFunc(l.Files, func(f File) bool { return f.Data != nil })
	return !hasText || slices.ContainsFunc(l.Files, func(f File) bool { return bytes.Contains(f.Data, []byte(name)) })
}

// inFile returns err, if there is one, with the name of its file.
func inFile(f File, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", filepath.Base(f.Name), err)
}

// gitSource returns the source for a repository's address. ref and dir may be empty.
func gitSource(address, ref, dir string) (manifest.Source, error) {
	if ref != "" {
		address += "#" + ref
	}
	src, err := manifest.ParseSource(address)
	src.Location = src.Location.Short()
	if err == nil && dir != "" {
		src.Path, err = manifest.CleanPath(dir)
	}
	return src, err
}

// localSource returns the source for a folder's path, which need not start with a dot.
func localSource(dir string) (manifest.Source, error) {
	if !manifest.Location(dir).IsLocal() {
		dir = "./" + dir
	}
	return manifest.ParseSource(dir)
}

func siteSource(address string) (manifest.Source, error) {
	src, err := manifest.ParseSource(address)
	if err != nil {
		return src, err
	}
	return manifest.Source{Location: src.Location, Type: manifest.Site}, manifest.Site.Check(src.Location)
}
