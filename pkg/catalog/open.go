package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/pkg/skill"
)

// Options say how to open a catalog. The zero value suits a model's use.
type Options struct {
	// Disabled names skills to leave out.
	Disabled []string

	// Location is the slash path by which the agent knows the folder. It
	// defaults to the path given to [Open], and to none for [OpenFS].
	Location string

	// ForUser lets skills that only a person may invoke be loaded by name.
	// They stay out of the index and match no task.
	ForUser bool
}

// Open reads the skills in dir: each folder directly within it, or symlink to
// a folder, that has a SKILL.md and is not hidden. A skill that cannot be
// read is one of the catalog's problems, not an error.
func Open(dir string, opts Options) (*Catalog, error) {
	opts.Location = cmp.Or(opts.Location, filepath.ToSlash(dir))
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	return read(entries, opts, func(name string) fs.FS { return rootedDir(filepath.Join(dir, name)) }), nil
}

// OpenFS is [Open] for the root of a file system, such as an embed.FS. Since
// an fs.FS cannot confine a symlink, none inside a skill is followed.
func OpenFS(fsys fs.FS, opts Options) (*Catalog, error) {
	entries, err := fs.ReadDir(fsys, ".")
	if err != nil {
		return nil, err
	}
	return read(entries, opts, func(name string) fs.FS { return linklessDir{fsys, name} }), nil
}

func read(entries []fs.DirEntry, opts Options, folder func(name string) fs.FS) *Catalog {
	c := &Catalog{withheld: map[string]error{}}
	disabled := map[string]bool{}
	for _, name := range opts.Disabled {
		disabled[name] = true
	}
	for _, entry := range entries {
		switch name := entry.Name(); {
		case strings.HasPrefix(name, ".") || skill.IsToolArtifact(name):
		case !entry.IsDir() && entry.Type() != fs.ModeSymlink:
		case disabled[name]:
			c.withheld[name] = ErrDisabled
		default:
			c.add(name, folder(name), opts)
		}
	}
	return c
}

func (c *Catalog) add(name string, folder fs.FS, opts Options) {
	location := path.Join(opts.Location, name, skill.FileName)
	doc, err := readDocument(folder)
	switch {
	case errors.Is(err, errNotSkill):
	case err != nil:
		problem := &Problem{Skill: name, File: location, Err: err}
		if syntax, ok := errors.AsType[*skill.SyntaxError](err); ok {
			problem.Line, problem.Err = syntax.Line, fmt.Errorf("the frontmatter is not valid YAML: %s", syntax.Reason)
		}
		c.problems, c.withheld[name] = append(c.problems, problem), problem
	case doc.DisableModelInvocation && !opts.ForUser:
		c.withheld[name] = ErrUserOnly
	default:
		c.skills = append(c.skills, &Skill{Entry: NewEntry(name, doc, location), Document: doc, FS: folder})
		for _, r := range doc.Recovered {
			err := fmt.Errorf("the value of %s is not valid YAML, and was read as text; put it in quotes", r.Key)
			c.problems = append(c.problems, &Problem{Skill: name, File: location, Line: r.Line, Recovered: true, Err: err})
		}
	}
}

var errNotSkill = errors.New("not a skill")

// readDocument finds SKILL.md in the folder's listing, so that its letter
// case matters on every OS.
func readDocument(folder fs.FS) (*skill.Document, error) {
	if info, err := fs.Stat(folder, "."); err == nil && !info.IsDir() {
		return nil, errNotSkill
	}
	entries, err := fs.ReadDir(folder, ".")
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == skill.FileName }) {
		for _, e := range entries {
			if strings.EqualFold(e.Name(), skill.FileName) {
				return nil, fmt.Errorf("the file is named %s, which agents do not read", e.Name())
			}
		}
		return nil, errNotSkill
	}

	info, err := fs.Stat(folder, skill.FileName)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	if err := skill.CheckDocumentSize(skill.FileName, info.Size()); err != nil {
		return nil, err
	}
	data, err := fs.ReadFile(folder, skill.FileName)
	if err != nil {
		return nil, err
	}
	doc, err := skill.Parse(data)
	if err != nil {
		return nil, err
	}
	if doc.Description == "" {
		return nil, errors.New("it has no description")
	}
	if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == path.Dir(skill.PolicyFile) }) {
		return doc, nil
	}
	return doc, applyPolicy(doc, folder)
}

// applyPolicy applies the folder's policy file to doc. As with any other file
// of a skill, a link that dangles or leaves the folder counts as no file.
func applyPolicy(doc *skill.Document, folder fs.FS) error {
	info, err := fs.Stat(folder, skill.PolicyFile)
	if errors.Is(err, fs.ErrPermission) {
		return err
	}
	if err != nil || !info.Mode().IsRegular() {
		return nil //nolint:nilerr // the skill has no such file
	}
	open := func() (io.ReadCloser, error) { return folder.Open(skill.PolicyFile) }
	return doc.ApplyPolicy(skill.Files{{Path: skill.PolicyFile, Size: info.Size(), Open: open}})
}
