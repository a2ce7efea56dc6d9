package catalog

import (
	"errors"
	"path"

	"github.com/skillpm/skillpm/pkg/skill"
)

// Remote returns a skill that is not installed, for [Skill.Load] and
// [Skill.Describe]. It has no FS and no Location, so its pages name source
// instead. The error is a [*Problem].
func Remote(name, source string, files skill.Files) (*Skill, error) {
	doc, err := files.Document()
	if err == nil && doc.Description == "" {
		err = errors.New("it has no description")
	}
	if err != nil {
		return nil, &Problem{Skill: name, File: path.Join(name, skill.FileName), Err: err}
	}
	return &Skill{Entry: NewEntry(name, doc, ""), Document: doc, source: source, files: files}, nil
}

func (s *Skill) readFiles() (skill.Files, error) {
	if s.source != "" {
		return s.files, nil
	}
	return skill.ReadFolder(s.FS)
}
