// Package pack turns skills into the files that other tools install from.
//
// The output depends only on the skills' paths, bytes and executable bits.
// Skills and files are in sorted order, and archives have no times or owners.
//
//	zip          NAME.zip, with one folder NAME/ inside
//	well-known   .well-known/agent-skills/index.json and NAME.zip (version 0.2)
//	             .well-known/skills/index.json and NAME/... (version 0.1)
//	marketplace  .claude-plugin/marketplace.json and skills/NAME/...
package pack

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"time"

	"github.com/skillpm/skillpm/pkg/skill"
)

// A Target is a form of publication.
type Target string

// The targets.
const (
	Zip         Target = "zip"
	WellKnown   Target = "well-known"
	Marketplace Target = "marketplace"
)

// Targets lists every target.
func Targets() []Target { return []Target{Zip, WellKnown, Marketplace} }

// A Skill is one skill to publish.
type Skill struct {
	Name        string
	Description string
	Files       skill.Files
	// Inside is the skill's folder relative to the output folder, if it lies in
	// there. A marketplace then lists that folder, and needs no copy.
	Inside string
}

// A Publisher names a marketplace.
type Publisher struct{ Name, Owner string }

const (
	siteV1          = ".well-known/skills"
	siteV2          = ".well-known/agent-skills"
	schemaV2        = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"
	marketplaceFile = ".claude-plugin/marketplace.json"
)

// PathOf returns the archive or the folder that s has in the output.
func (t Target) PathOf(s Skill) string {
	switch {
	case t == Zip:
		return s.Name + ".zip"
	case t == WellKnown:
		return path.Join(siteV2, s.Name+".zip")
	case s.Inside != "":
		return s.Inside
	}
	return path.Join("skills", s.Name)
}

// Build returns the output for skills, which are sorted by name and have passed Check.
func (t Target) Build(skills []Skill, publisher Publisher) (files skill.Files, err error) {
	switch t {
	case Zip:
		files, err = uploads(skills)
	case WellKnown:
		files, err = site(skills)
	case Marketplace:
		files, err = marketplace(skills, publisher)
	}
	files.Sort()
	return files, err
}

func uploads(skills []Skill) (skill.Files, error) {
	var files skill.Files
	for _, s := range skills {
		data, err := archive(below(s.Name, s.Files))
		if err != nil {
			return nil, err
		}
		files = append(files, skill.NewFile(Zip.PathOf(s), data, false))
	}
	return files, nil
}

type siteIndex struct {
	Schema string      `json:"$schema,omitempty"`
	Skills []siteEntry `json:"skills"`
}

type siteEntry struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Files       []string `json:"files,omitempty"`
	Type        string   `json:"type,omitempty"`
	URL         string   `json:"url,omitempty"`
	Digest      string   `json:"digest,omitempty"`
}

func site(skills []Skill) (skill.Files, error) {
	var files skill.Files
	v1, v2 := siteIndex{Skills: []siteEntry{}}, siteIndex{schemaV2, []siteEntry{}}
	for _, s := range skills {
		data, err := archive(s.Files)
		if err != nil {
			return nil, err
		}
		files = append(append(files, below(path.Join(siteV1, s.Name), s.Files)...), skill.NewFile(WellKnown.PathOf(s), data, false))
		v1.Skills = append(v1.Skills, siteEntry{Name: s.Name, Description: s.Description, Files: s.Files.Paths()})
		// A relative URL works wherever the site is served.
		v2.Skills = append(v2.Skills, siteEntry{Name: s.Name, Description: s.Description, Type: "archive", URL: s.Name + ".zip", Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(data))})
	}
	return append(files, jsonFile(siteV1+"/index.json", v1), jsonFile(siteV2+"/index.json", v2)), nil
}

type marketplaceJSON struct {
	Name  string `json:"name"`
	Owner struct {
		Name string `json:"name"`
	} `json:"owner"`
	Description string       `json:"description"`
	Plugins     []pluginJSON `json:"plugins"`
}

type pluginJSON struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Source      string   `json:"source"`
	Strict      bool     `json:"strict"`
	Skills      []string `json:"skills"`
}

// marketplace makes each skill a plugin. All share one root, so that links
// between skills work, and no folder of a skill is taken for a plugin's hooks or agents.
func marketplace(skills []Skill, publisher Publisher) (skill.Files, error) {
	if err := publisher.check(); err != nil {
		return nil, err
	}
	var files skill.Files
	m := marketplaceJSON{Name: publisher.Name, Description: "Skills from " + publisher.Owner, Plugins: []pluginJSON{}}
	m.Owner.Name = publisher.Owner
	for _, s := range skills {
		dir := Marketplace.PathOf(s)
		if s.Inside == "" {
			files = append(files, below(dir, s.Files)...)
		} else if dir == "." {
			dir = ""
		}
		m.Plugins = append(m.Plugins, pluginJSON{Name: s.Name, Description: s.Description, Source: "./", Skills: []string{"./" + dir}})
	}
	return append(files, jsonFile(marketplaceFile, m)), nil
}

func below(dir string, files skill.Files) skill.Files {
	moved := make(skill.Files, len(files))
	for i, f := range files {
		moved[i], moved[i].Path = f, dir+"/"+f.Path
	}
	return moved
}

func jsonFile[T siteIndex | marketplaceJSON](name string, value T) skill.File {
	data, _ := json.MarshalIndent(value, "", "  ") // these types hold only strings
	return skill.NewFile(name, append(data, '\n'), false)
}

func archive(files skill.Files) ([]byte, error) {
	// The earliest day that the format can hold in every time zone.
	modified := time.Date(1980, time.January, 2, 0, 0, 0, 0, time.UTC)
	var buf bytes.Buffer
	w := zip.NewWriter(&buf)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.Path, Method: zip.Deflate, Modified: modified}
		header.SetMode(0o644)
		if f.Executable {
			header.SetMode(0o755)
		}
		entry, err := w.CreateHeader(header)
		if err == nil {
			_, err = f.WriteTo(entry)
		}
		if err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return buf.Bytes(), err
}
