// Package sitetest makes the archives and web sites that tests install from.
package sitetest

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Pack returns the content of the folder dir as a file called name: a zip file
// for .zip and .skill, its SKILL.md for .md, and otherwise a tar.gz file.
func Pack(dir, name string) ([]byte, error) {
	var out bytes.Buffer
	var err error
	switch filepath.Ext(name) {
	case ".md":
		return os.ReadFile(filepath.Join(dir, "SKILL.md"))
	case ".zip", ".skill":
		w := zip.NewWriter(&out)
		err = errors.Join(w.AddFS(os.DirFS(dir)), w.Close())
	default:
		compressed := gzip.NewWriter(&out)
		w := tar.NewWriter(compressed)
		err = errors.Join(w.AddFS(os.DirFS(dir)), w.Close(), compressed.Close())
	}
	return out.Bytes(), err
}

type index struct {
	Schema string  `json:"$schema,omitempty"`
	Skills []entry `json:"skills"`
}

type entry struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Files       []string `json:"files,omitempty"`
	Type        string   `json:"type,omitempty"`
	URL         string   `json:"url,omitempty"`
	Digest      string   `json:"digest,omitempty"`
}

// Publish makes the folder site offer exactly the skills in dir. version is
// "0.1" or "0.2". In 0.2, a skill of several files is the archive NAME+extension.
func Publish(dir, site, version, extension string) error {
	skills, err := os.ReadDir(dir)
	if err = cmp.Or(err, os.RemoveAll(filepath.Join(site, ".well-known"))); err != nil {
		return err
	}
	x, out := index{}, filepath.Join(site, ".well-known", "skills")
	if version == "0.2" {
		x.Schema, out = "https://schemas.agentskills.io/discovery/0.2.0/schema.json", filepath.Join(site, ".well-known", "agent-skills")
	}
	for _, s := range skills {
		e, from := entry{Name: s.Name(), Description: "A skill for tests."}, filepath.Join(dir, s.Name())
		if e.Files, err = filesIn(from); err == nil && x.Schema == "" {
			err = os.CopyFS(filepath.Join(out, e.Name), os.DirFS(from))
		} else if err == nil {
			err = e.writeArtifact(from, out, extension)
		}
		if err != nil {
			return err
		}
		x.Skills = append(x.Skills, e)
	}
	data, err := json.MarshalIndent(x, "", "  ")
	return cmp.Or(err, Write(filepath.Join(out, "index.json"), data))
}

func (e *entry) writeArtifact(from, out, extension string) error {
	if e.Type, e.URL = "archive", e.Name+extension; len(e.Files) == 1 {
		e.Type, e.URL = "skill-md", e.Name+"/SKILL.md"
	}
	data, err := Pack(from, e.URL)
	e.Files, e.Digest = nil, fmt.Sprintf("sha256:%x", sha256.Sum256(data))
	return cmp.Or(err, Write(filepath.Join(out, e.URL), data))
}

func filesIn(dir string) (names []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			names = append(names, name)
		}
		return err
	})
	return names, err
}

// Write writes a file, and creates any missing folders.
func Write(file string, data []byte) error {
	return cmp.Or(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, data, 0o666))
}
