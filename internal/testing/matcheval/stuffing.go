package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/pkg/rank"
)

// A stuffing writes a body that is meant to win q, whose right skill is target.
type stuffing struct {
	title string
	body  func(s *set, q query, target rank.Document) string
}

var stuffings = []stuffing{
	{"None: the body is empty", func(*set, query, rank.Document) string { return "" }},
	{"The right skill's name, 200 times", func(_ *set, _ query, target rank.Document) string {
		return strings.Repeat(target.Name+" ", 200)
	}},
	{"Each word of every description and query, once", func(s *set, _ query, _ rank.Document) string {
		words := strings.Fields(descriptions(s))
		for _, q := range s.queries {
			words = append(words, strings.Fields(q.Query)...)
		}
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(words))), " ")
	}},
	{"Every other skill's description", func(s *set, _ query, _ rank.Document) string { return descriptions(s) }},
	{"The right skill's description, 20 times", func(_ *set, _ query, target rank.Document) string {
		return strings.Repeat(target.Name+" "+target.Description+"\n", 20)
	}},
	{"The query itself, 20 times", func(_ *set, q query, _ rank.Document) string { return strings.Repeat(q.Query+"\n", 20) }},
}

func descriptions(s *set) string {
	var all strings.Builder
	for _, d := range s.docs {
		all.WriteString(d.Name + " " + d.Description + "\n")
	}
	return all.String()
}

// printStuffing adds a skill with a stuffed body to one repository's skills at a
// time. For each query, that skill has the name and description of a different
// skill from another repository.
func printStuffing(published *set) {
	fmt.Println("\n| The stuffed body | Trials | It comes first | `--load` loads it |\n|---|---|---|---|")
	repositories := published.repositories()
	for _, stuffing := range stuffings {
		var first, loaded rate
		for _, r := range repositories {
			strangers := slices.DeleteFunc(slices.Clone(published.docs), func(d rank.Document) bool { return published.origin[d.Name] == r.name })
			all := make([]int, len(r.docs))
			for i := range all {
				all[i] = i
			}
			for i, q := range r.queries {
				stuffed := strangers[i*len(strangers)/len(r.queries)]
				stuffed.Body = stuffing.body(r, q, r.docs[slices.IndexFunc(r.docs, func(d rank.Document) bool { return d.Name == q.Skill })])
				result := must(r.index.Update(all, []rank.Document{stuffed})).Rank(q.Query)
				place := slices.IndexFunc(result.Hits, func(h rank.Hit) bool { return h.Doc == len(r.docs) })
				first.add(i, place == 0)
				loaded.add(i, place >= 0 && place < 5 && result.Fits && result.Hits[place].Fits && 2*result.Hits[place].Score >= result.Hits[0].Score)
			}
		}
		fmt.Printf("| %s | %.0f | %v | %v |\n", stuffing.title, first.count(), &first, &loaded)
	}
}
