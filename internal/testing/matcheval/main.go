// Matcheval measures package rank on labelled queries, and prints the tables of
// docs/matching.md, which also describes the data.
//
//	go run ./internal/testing/matcheval -data DIR [FILE...]
//
// Each FILE is one more set in DIR, for the table of accuracy.
//
// The ranking's settings are chosen on the even-numbered queries of each set.
// The odd-numbered ones are held out.
package main

import (
	"compress/gzip"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/pkg/rank"
	"github.com/skillpm/skillpm/pkg/skill"
)

func main() {
	dir := flag.String("data", "", "the `folder` with real.json.gz, zh-to-en.json.gz, en.json and zh.json")
	flag.Parse()
	if *dir == "" {
		log.Fatal("pass -data DIR")
	}
	var sets []*set
	for _, file := range append([]string{"real.json.gz", "zh-to-en.json.gz", "en.json", "zh.json"}, flag.Args()...) {
		s, err := readSet(filepath.Join(*dir, file))
		if err != nil {
			log.Fatal(err)
		}
		sets = append(sets, s)
	}
	printAccuracy(sets)
	printSilence(sets[0], sets[2])
	printStuffing(sets[0])
}

// A set is skills, and queries that are labelled with the right one.
type set struct {
	name    string
	docs    []rank.Document
	origin  map[string]string // each skill's repository
	queries []query
	index   *rank.Index
}

type query struct{ Query, Skill string }

func readSet(file string) (*set, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var r io.Reader = f
	if strings.HasSuffix(file, ".gz") {
		if r, err = gzip.NewReader(f); err != nil {
			return nil, err
		}
	}
	var data struct {
		Skills, Origin map[string]string
		Queries        []query
	}
	if err := json.NewDecoder(r).Decode(&data); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	s := &set{origin: data.Origin, queries: slices.DeleteFunc(data.Queries, func(q query) bool { return q.Skill == "" })}
	s.name, _, _ = strings.Cut(filepath.Base(file), ".")
	for _, name := range slices.Sorted(maps.Keys(data.Skills)) {
		doc := rank.Document{Name: name, Description: data.Skills[name]}
		if parsed, err := skill.Parse([]byte(doc.Description)); err == nil {
			doc.Description, doc.Body = parsed.Description+"\n"+parsed.WhenToUse, parsed.Body
		}
		s.docs = append(s.docs, doc)
	}
	s.index, err = rank.Build(s.docs)
	return s, err
}

// repositories returns a set for each repository that has queries and at least
// ten skills, which is the size of a usual project.
func (s *set) repositories() []*set {
	var sets []*set
	for _, origin := range slices.Compact(slices.Sorted(maps.Values(s.origin))) {
		part := &set{name: origin}
		part.docs = slices.DeleteFunc(slices.Clone(s.docs), func(d rank.Document) bool { return s.origin[d.Name] != origin })
		part.queries = slices.DeleteFunc(slices.Clone(s.queries), func(q query) bool { return s.origin[q.Skill] != origin })
		if len(part.queries) > 0 && len(part.docs) >= 10 {
			part.index, sets = must(rank.Build(part.docs)), append(sets, part)
		}
	}
	return sets
}

func must(index *rank.Index, err error) *rank.Index {
	if err != nil {
		log.Fatal(err)
	}
	return index
}

// A rate counts how often something is true of the tuning and held-out queries.
type rate struct{ yes, all [2]float64 }

func (r *rate) add(query int, yes bool) {
	if r.all[query%2]++; yes {
		r.yes[query%2]++
	}
}

func (r *rate) count() float64 { return r.all[0] + r.all[1] }

// String gives the percentage of all queries, and of those held out.
func (r *rate) String() string {
	return fmt.Sprintf("%.1f (%.1f)", 100*(r.yes[0]+r.yes[1])/r.count(), 100*r.yes[1]/r.all[1])
}

func printAccuracy(sets []*set) {
	fmt.Println("| Set | Skills | Queries | Right skill first | In the first five | `--load` is silent |\n|---|---|---|---|---|---|")
	for _, s := range sets {
		var first, five, silent rate
		for i, q := range s.queries {
			result := s.index.Rank(q.Query)
			place := slices.IndexFunc(result.Hits, func(h rank.Hit) bool { return s.docs[h.Doc].Name == q.Skill })
			first.add(i, place == 0)
			five.add(i, place >= 0 && place < 5)
			silent.add(i, !result.Fits)
		}
		fmt.Printf("| `%s` | %d | %d | %v | %v | %v |\n", s.name, len(s.docs), len(s.queries), &first, &five, &silent)
	}
}

// everydayChinese has a request on each line. A model wrote them, about subjects
// that no skill in the sets covers.
//
//go:embed everyday-zh.txt
var everydayChinese string

// printSilence puts queries to the skills of one repository at a time.
func printSilence(published, unrelated *set) {
	var own, other, strange, chinese rate
	for _, r := range published.repositories() {
		for i, q := range published.queries {
			if silent := !r.index.Rank(q.Query).Fits; published.origin[q.Skill] == r.name {
				own.add(i, silent)
			} else {
				other.add(i, silent)
			}
		}
		for i, q := range unrelated.queries {
			strange.add(i, !r.index.Rank(q.Query).Fits)
		}
		for i, q := range strings.Fields(everydayChinese) {
			chinese.add(i, !r.index.Rank(q).Fits)
		}
	}
	fmt.Println("\n| Queries | Trials | `--load` is silent |\n|---|---|---|")
	row := func(title string, r *rate) { fmt.Printf("| %s | %.0f | %v |\n", title, r.count(), r) }
	row("For one of the repository's skills", &own)
	row("For another repository", &other)
	row("Of `en`, mostly about shopping, travel and the like", &strange)
	row("Everyday requests in Chinese", &chinese)
}
