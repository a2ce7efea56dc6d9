package install

import (
	"bytes"
	"path"

	"github.com/skillpm/skillpm/pkg/skill"
)

// Overlay returns installed with the user's changes to those files, and the
// files that the user added. A changed file keeps its mode and its kind of
// line ends, since what git or an editor does to those is no edit.
func (p *Plan) Overlay(name string, installed skill.Files) (edited, added skill.Files, err error) {
	j := &folderJob{}
	if j.found, err = p.disk.scan(path.Join(p.dir, name)); err != nil {
		return nil, nil, err
	}
	if j.target, err = recordOf("", installed); err != nil {
		return nil, nil, err
	}
	j.executables = j.target.Executables
	if err := j.compare(p.disk); err != nil {
		return nil, nil, err
	}
	edited = installed
	for _, e := range j.diffs {
		now, isFile := j.found.file(e.Path)
		was, _ := installed.Find(e.Path)
		switch {
		case !isFile || skill.IsToolArtifact(e.Path):
		case e.Kind == Added || e.Kind == InTheWay:
			added = append(added, now)
		case e.Kind == Modified:
			if now, err = withLineEndsOf(was, now); err != nil {
				return nil, nil, err
			}
			edited = edited.With(now)
		}
	}
	return edited, added, nil
}

func withLineEndsOf(was, now skill.File) (skill.File, error) {
	old, err := was.Bytes()
	if err != nil {
		return now, err
	}
	data, err := now.Bytes()
	crlf, lf := []byte("\r\n"), []byte("\n")
	switch had := bytes.Count(old, crlf); {
	case bytes.IndexByte(old, 0) >= 0 || bytes.IndexByte(data, 0) >= 0:
	case had == 0:
		data = bytes.ReplaceAll(data, crlf, lf)
	case had == bytes.Count(old, lf):
		data = bytes.ReplaceAll(bytes.ReplaceAll(data, crlf, lf), lf, crlf)
	}
	return skill.NewFile(was.Path, data, was.Executable), err
}
