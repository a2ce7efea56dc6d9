package catalog

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/pkg/skill"
)

// read reads the named skill, or returns errNotSkill, ErrDisabled or a *Problem.
func (f *folder) read(name string) (*Skill, error) {
	if f.disabled[name] {
		return nil, ErrDisabled
	}
	files := f.sub(name)
	doc, err := readDocument(files)
	if errors.Is(err, errNotSkill) {
		return nil, err
	}
	if err != nil {
		problem := &Problem{Skill: name, File: f.locate(name), Err: err}
		if syntax, ok := errors.AsType[*skill.SyntaxError](err); ok {
			problem.Line, problem.Err = syntax.Line, fmt.Errorf("the frontmatter is not valid YAML: %s", syntax.Reason)
		}
		return nil, problem
	}
	return &Skill{Entry: NewEntry(name, doc, f.locate(name)), Document: doc, FS: files}, nil
}

// Problems lists the faults that were recovered from when s was read.
func (s *Skill) Problems() []*Problem { return recovered(s.Entry, s.Document.Recovered) }

func recovered(e Entry, recoveries []skill.Recovery) []*Problem {
	var problems []*Problem
	for _, r := range recoveries {
		err := fmt.Errorf("the value of %s is not valid YAML, and was read as text; put it in quotes", r.Key)
		problems = append(problems, &Problem{Skill: e.Name, File: e.Location, Line: r.Line, Recovered: true, Err: err})
	}
	return problems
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
