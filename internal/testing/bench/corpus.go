package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/skillpm/skillpm/pkg/skill"
)

// documents returns n SKILL.md files, from the corpus if there is one. They are
// in a fixed random order, so that every size is a fair sample. A corpus that is
// too small is repeated.
func (b *bench) documents(n int) ([][]byte, error) {
	if b.corpus != "" && b.borrowed == nil {
		var err error
		if b.borrowed, err = readCorpus(b.corpus); err != nil {
			return nil, err
		}
	}
	g, documents := newGenerator("documents"), make([][]byte, n)
	for i := range documents {
		if b.borrowed == nil {
			documents[i] = g.document(skillName(i))
		} else {
			documents[i] = nameLine.ReplaceAll(b.borrowed[i%len(b.borrowed)], []byte("${1}name: "+skillName(i)))
		}
	}
	return documents, nil
}

// skillName is the name of the ith document. Real names are not unique.
func skillName(i int) string { return fmt.Sprint("skill-", i) }

var (
	nameLine = regexp.MustCompile(`\A((?s:.*?)\n)name:[^\r\n]*`)
	// Such a skill needs others under their real names, or is not offered.
	notStandalone = regexp.MustCompile(`(?m)^\s*"?(skillpm-requires|requires|internal|disable-model-invocation)"?:`)
)

// readCorpus returns the distinct documents below dir that can be renamed, and
// then installed and listed on their own.
func readCorpus(dir string) ([][]byte, error) {
	paths, err := findDocuments(dir)
	if err != nil {
		return nil, err
	}
	newGenerator("corpus").Shuffle(len(paths), func(i, j int) { paths[i], paths[j] = paths[j], paths[i] })
	var documents [][]byte
	seen := map[string]bool{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		head, _, _ := bytes.Cut(data, []byte("\n---"))
		doc, err := skill.Parse(data)
		if err == nil && doc.Description != "" && nameLine.Match(head) && !notStandalone.Match(head) && !seen[string(data)] {
			documents, seen[string(data)] = append(documents, data), true
		}
	}
	if len(documents) == 0 {
		return nil, fmt.Errorf("%s has no usable %s", dir, skill.FileName)
	}
	fmt.Fprintf(os.Stderr, "bench: using %d of the %d skills in the corpus\n", len(documents), len(paths))
	return documents, nil
}

func findDocuments(dir string) ([]string, error) {
	var paths []string
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == skill.FileName && entry.Type().IsRegular() {
			paths = append(paths, path)
		}
		return err
	})
	return paths, err
}

// writeDocuments makes dir/skills hold n skills, each a lone SKILL.md.
func (b *bench) writeDocuments(dir string, n int) error {
	documents, err := b.documents(n)
	for i := 0; err == nil && i < n; i++ {
		err = writeFile(filepath.Join(dir, "skills", skillName(i), skill.FileName), documents[i])
	}
	return err
}
