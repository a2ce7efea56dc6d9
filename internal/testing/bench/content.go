package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/skillpm/skillpm/internal/testing/gittest"
)

// vocabulary is in falling order of how often each word is drawn.
var vocabulary = strings.Fields(`the to a and of in for is with that file when use it or if on each from not
run as be this by an are at before after then user test code change one all first only name list read write
check error value input output step result table page text report request server command option folder script
version default example format field line number section data type build review branch commit update create
remove return open close search match compare measure explain describe confirm choose avoid prefer include
document template schema header column record message summary question answer problem reason detail limit
project package library function argument setting service database index query response session account
missing existing current previous separate relevant specific optional required invalid complete minimal
carefully directly usually instead otherwise already together between without against during until because
layout colour margin heading paragraph diagram chart formula sheet slide image font render convert extract
deploy release rollback monitor timeout retry permission credential pipeline artifact dependency migration`)

// A generator makes up files. The same seed gives the same ones.
type generator struct {
	*rand.Rand
	source *rand.ChaCha8
	rank   *rand.Zipf
}

func newGenerator(seed string) *generator {
	source := rand.NewChaCha8(sha256.Sum256([]byte(seed)))
	rng := rand.New(source)
	return &generator{rng, source, rand.NewZipf(rng, 1.05, 8, uint64(len(vocabulary)-1))}
}

func (g *generator) word() string { return vocabulary[g.rank.Uint64()] }

func (g *generator) words(n int) string {
	words := make([]string, n)
	for i := range words {
		words[i] = g.word()
	}
	return strings.Join(words, " ")
}

// around returns a number between half and one and a half times n.
func (g *generator) around(n int) int { return n/2 + g.IntN(n) }

// markdown returns about size bytes that compress to a third, as real prose does.
func (g *generator) markdown(size int) []byte {
	var b bytes.Buffer
	for b.Len() < size {
		fmt.Fprintf(&b, "## About %s\n\nFirst %s. Then %s.\n\n", g.words(2), g.words(g.around(20)), g.words(g.around(14)))
		for range g.IntN(5) {
			fmt.Fprintf(&b, "- **%s**: %s `%s_%s`\n", g.word(), g.words(g.around(8)), g.word(), g.word())
		}
		fmt.Fprintf(&b, "\n```python\n%s = %s(%q, %d)\n```\n\n", g.word(), g.word(), g.words(2), g.IntN(10000))
	}
	return b.Bytes()
}

// noise returns bytes that do not compress, like an image's.
func (g *generator) noise(size int) []byte {
	data := make([]byte, size)
	_, _ = g.source.Read(data)
	return data
}

// font returns binary data that compresses to about half.
func (g *generator) font(size int) []byte {
	data := g.noise(size)
	for i := range data {
		data[i] &= 0x0f
	}
	return data
}

func (g *generator) document(name string) []byte {
	head := fmt.Sprintf("---\nname: %s\ndescription: Handles %s. Use when %s.\n---\n\n", name, g.words(14), g.words(16))
	return append([]byte(head), g.markdown(g.around(7500))...)
}

// skill returns the count files of skills/name. On average a file has 25 KB.
func (g *generator) skill(name string, count int) []gittest.File {
	dir := "skills/" + name
	files := []gittest.File{{Path: dir + "/SKILL.md", Data: g.document(name)}}
	for i := 1; i < count; i++ {
		f := gittest.File{Path: fmt.Sprintf("%s/references/part-%d.md", dir, i), Data: g.markdown(g.around(14_000))}
		switch i % 6 {
		case 3:
			f.Path = fmt.Sprintf("%s/scripts/step-%d.py", dir, i)
		case 0:
			f.Path, f.Data = fmt.Sprintf("%s/assets/font-%d.ttf", dir, i), g.font(g.around(140_000))
		}
		files = append(files, f)
	}
	return files
}

// clutter returns what a repository holds besides the skills that are wanted:
// other skills, documents and images, about 7 MB in all.
func (g *generator) clutter() []gittest.File {
	var files []gittest.File
	for i := range 40 {
		files = append(files, g.skill(fmt.Sprint("other-", i), 4)...)
	}
	for i := range 400 {
		files = append(files, gittest.File{Path: fmt.Sprintf("docs/topic-%d/page-%d.md", i/10, i), Data: g.markdown(g.around(9000))})
	}
	for i := range 8 {
		files = append(files, gittest.File{Path: fmt.Sprintf("images/%d.png", i), Data: g.noise(g.around(150_000))})
	}
	return files
}

// history returns a first commit of files, and then commits that each extend a
// few of the text ones. There are releases commits, tagged v1.0.0, v1.1.0 and so on.
func (g *generator) history(files []gittest.File, releases int) []gittest.Commit {
	commits := []gittest.Commit{{Files: append([]gittest.File(nil), files...), Tags: []string{"v1.0.0"}}}
	for minor := 1; minor < releases; minor++ {
		c := gittest.Commit{Overlay: true, Tags: []string{fmt.Sprintf("v1.%d.0", minor)}}
		for range 1 + len(files)/50 {
			if f := &files[g.IntN(len(files))]; strings.HasSuffix(f.Path, ".md") {
				f.Data = fmt.Appendf(bytes.Clone(f.Data), "Also %s.\n", g.words(3))
				c.Files = append(c.Files, *f)
			}
		}
		commits = append(commits, c)
	}
	return commits
}
