// Wordlist learns the Chinese-to-English word list of package rank from skills
// and guides that were published in both languages.
//
//	go run ./internal/testing/wordlist -skills DIR >pkg/rank/zh-en.txt
//
// DIR holds a checkout of each repository in [translations], as OWNER/NAME.
// Their lines are paired, and IBM Model 1 estimates which English stems each
// Chinese term stands for. The list holds single terms and no sentence.
package main

import (
	"bufio"
	"cmp"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/text/terms"
	"github.com/skillpm/skillpm/pkg/skill"
)

// translations are folders of Chinese Markdown, each with the folder of its originals.
var translations = [][2]string{
	{"affaan-m/everything-claude-code/docs/zh-CN", "affaan-m/everything-claude-code"},
	{"affaan-m/everything-claude-code/docs/zh-TW", "affaan-m/everything-claude-code"},
	{"jnMetaCode/superpowers-zh/skills", "obra/superpowers/skills"},
}

const header = `# Chinese terms, each with English stems and their weights in percent.
# Written by internal/testing/wordlist. Do not edit.
# Learned from the MIT-licensed text of affaan-m/everything-claude-code,
# jnMetaCode/superpowers-zh and obra/superpowers.
`

const (
	rounds      = 6
	smoothing   = 3    // keeps a rare term from claiming every word beside it
	leastWeight = 0.06 // of a translation that is kept
	leastCount  = 0.7
)

func main() {
	dir := flag.String("skills", "", "the `folder` that holds the repositories")
	flag.Parse()
	if *dir == "" {
		log.Fatal("pass -skills DIR")
	}
	examples, err := readExamples(os.DirFS(*dir))
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("%d pairs of lines", len(examples))
	out := bufio.NewWriter(os.Stdout)
	fmt.Fprint(out, header, strings.Join(learn(examples), ""))
	if err := out.Flush(); err != nil {
		log.Fatal(err)
	}
}

// An example is the distinct terms of a Chinese line and of its original.
type example struct{ chinese, english []string }

func readExamples(fsys fs.FS) ([]example, error) {
	var examples []example
	for _, folders := range translations {
		err := fs.WalkDir(fsys, folders[0], func(file string, _ fs.DirEntry, err error) error {
			if path.Ext(file) == ".md" {
				original := folders[1] + strings.TrimPrefix(file, folders[0])
				examples = append(examples, align(sections(fsys, file), sections(fsys, original))...)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return examples, nil
}

// sections returns the lines of prose under each heading of a file, after a
// section that holds its description. It returns none if there is no such file.
func sections(fsys fs.FS, file string) [][]string {
	data, err := fs.ReadFile(fsys, file)
	if err != nil {
		return nil
	}
	doc, err := skill.Parse(data)
	if err != nil {
		doc = &skill.Document{Body: string(data)} // it has no frontmatter
	}
	all, fenced := [][]string{{doc.Description}, nil}, false
	for line := range strings.Lines(doc.Body) {
		switch line = strings.TrimSpace(line); {
		case strings.HasPrefix(line, "```"):
			fenced = !fenced
		case fenced || line == "":
		case strings.HasPrefix(line, "#"):
			all = append(all, []string{line})
		default:
			all[len(all)-1] = append(all[len(all)-1], line)
		}
	}
	return all
}

// align pairs the descriptions, and the lines of sections that have the same shape.
func align(chinese, english [][]string) []example {
	n := min(len(chinese), len(english))
	if len(chinese) != len(english) {
		n = min(n, 1)
	}
	var examples []example
	for i := range n {
		if len(chinese[i]) != len(english[i]) {
			continue
		}
		for j, line := range chinese[i] {
			if e := newExample(line, english[i][j]); len(e.chinese) > 1 && len(e.english) > 0 {
				examples = append(examples, e)
			}
		}
	}
	return examples
}

// newExample leaves out English words that the Chinese line spells out too. The
// empty term stands for English words that have no Chinese one.
func newExample(chinese, english string) example {
	e, seen := example{chinese: []string{""}}, map[string]bool{}
	for _, t := range terms.Of(chinese) {
		if !seen[t.Text] && t.Unspaced && len([]rune(t.Text)) == 2 {
			e.chinese = append(e.chinese, t.Text)
		}
		seen[t.Text] = true
	}
	for _, t := range terms.Of(english) {
		if !seen[t.Text] && !t.Unspaced {
			e.english = append(e.english, t.Text)
		}
		seen[t.Text] = true
	}
	return e
}

// learn returns the lines of the list, sorted.
func learn(examples []example) []string {
	counts, lines := expectedCounts(examples), map[string]float64{}
	for _, e := range examples {
		for _, c := range e.chinese {
			lines[c]++
		}
	}
	kept := map[string][]string{}
	for pair, n := range counts {
		if pair.chinese != "" && n > leastCount && n/(lines[pair.chinese]+1) > leastWeight {
			kept[pair.chinese] = append(kept[pair.chinese], pair.english)
		}
	}
	var list []string
	for _, c := range slices.Sorted(maps.Keys(kept)) {
		slices.SortFunc(kept[c], func(a, b string) int {
			return cmp.Or(cmp.Compare(counts[pair{c, b}], counts[pair{c, a}]), cmp.Compare(a, b))
		})
		fields := []string{c}
		for _, stem := range kept[c] {
			fields = append(fields, fmt.Sprintf("%s %.0f", stem, 100*counts[pair{c, stem}]/(lines[c]+1)))
		}
		list = append(list, strings.Join(fields, " ")+"\n")
	}
	return list
}

type pair struct{ chinese, english string }

// expectedCounts runs IBM Model 1. It returns how many times each Chinese term
// is expected to have been written for each English stem.
func expectedCounts(examples []example) map[pair]float64 {
	var counts map[pair]float64
	probability := func(pair) float64 { return 1 }
	for range rounds {
		next, totals := map[pair]float64{}, map[string]float64{}
		for _, e := range examples {
			for _, stem := range e.english {
				sum := 0.0
				for _, c := range e.chinese {
					sum += probability(pair{c, stem})
				}
				for _, c := range e.chinese {
					share := probability(pair{c, stem}) / sum
					next[pair{c, stem}] += share
					totals[c] += share
				}
			}
		}
		counts = next
		probability = func(p pair) float64 { return next[p] / (totals[p.chinese] + smoothing) }
	}
	return counts
}
