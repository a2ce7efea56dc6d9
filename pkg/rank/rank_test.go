package rank_test

import (
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/pkg/rank"
)

func TestRank(t *testing.T) {
	x := build(t, library)
	for _, tt := range []struct {
		query, want string
		fits        bool
	}{
		{"merging these PDFs", "pdf", true},
		{"fix the server config", "nginx", true},
		{"a reverse proxy", "nginx", false}, // only the body has it
		{"帮我审查一下这段代码", "review", true},
		{"数据库查询太慢", "databases", true},
		{"測試失敗", "debugging", true},
		{"book flights, hotels, museums and trains in Rome and Venice with a web agency", "nginx", false},
		{"今天的晚饭吃什么", "", false},
		{"please help me with this", "", false},
		{"\xff\x00", "", false},
		{"", "", false},
	} {
		got, result := "", x.Rank(tt.query)
		if len(result.Hits) > 0 {
			got = library[result.Hits[0].Doc].Name
		}
		if got != tt.want || result.Fits != tt.fits {
			t.Errorf("%q gave %q, and fits is %t; want %q and %t", tt.query, got, result.Fits, tt.want, tt.fits)
		}
	}
	if result := new(rank.Index).Rank("pdf"); len(result.Hits) > 0 || result.Fits {
		t.Errorf("an empty index gave %v", result)
	}
}

func TestEverydayWords(t *testing.T) {
	docs := []rank.Document{
		{Name: "decks", Description: "Edits pptx files."},
		{Name: "gitops", Description: "Continuous delivery, step by step."},
		{Name: "go-patterns", Description: "Concurrency in Go."},
	}
	x := build(t, docs)
	for query, want := range map[string]string{
		"golang": "go-patterns", "fix my PowerPoint": "decks", "做几张幻灯片": "decks", "continuous delivery": "gitops",
		"ok, continue": "", "next step": "", "好的，继续": "",
	} {
		got := ""
		if result := x.Rank(query); len(result.Hits) > 0 {
			got = docs[result.Hits[0].Doc].Name
		}
		if got != want {
			t.Errorf("%q gave %q, want %q", query, got, want)
		}
	}
}

func TestBodiesAndPairsDecideBetweenEqualHeads(t *testing.T) {
	x := build(t, []rank.Document{
		{Name: "a", Description: "Works with git.", Body: "Tag releases. Sign commits."},
		{Name: "b", Description: "Works with git.", Body: "Pull branches. Request reviews."},
		{Name: "c", Description: "Works with git.", Body: "Review branches. Pull requests."},
	})
	var order []int
	for _, hit := range x.Rank("a git pull request").Hits {
		order = append(order, hit.Doc)
	}
	if !slices.Equal(order, []int{2, 1, 0}) {
		t.Errorf("got the order %v", order)
	}
}

func TestStuffedBodyDoesNotWin(t *testing.T) {
	const query = "my test fails with a stack trace after the upgrade"
	var keywords, descriptions strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&keywords, "keyword%d ", i)
	}
	for _, doc := range library {
		descriptions.WriteString(doc.Description + "\n")
	}
	for kind, body := range map[string]string{
		"repeated words":    strings.Repeat("test fails ", 500),
		"distinct keywords": keywords.String() + query,
		"descriptions":      strings.Repeat(descriptions.String(), 10),
		"the query":         strings.Repeat(query+"\n", 30),
	} {
		docs := append(slices.Clone(library), rank.Document{Name: "recipes", Description: "Cooks dinner.", Body: body})
		hits := build(t, docs).Rank(query).Hits
		if docs[hits[0].Doc].Name != "debugging" {
			t.Errorf("%s: %s came first", kind, docs[hits[0].Doc].Name)
		}
		if slices.ContainsFunc(hits, func(h rank.Hit) bool { return h.Doc == len(library) && h.Fits }) {
			t.Errorf("%s: the stuffed document fits", kind)
		}
	}
}

func TestReasonsAddUpToTheScore(t *testing.T) {
	const query = "merge documents, config, 数据库 and a stack trace"
	x := build(t, library)
	var all []string
	for _, hit := range x.Rank(query).Hits {
		sum := 0.0
		for _, r := range x.Explain(query, hit.Doc) {
			sum += r.Score
			all = append(all, fmt.Sprint(library[hit.Doc].Name, " ", r.Kind, " ", r.Text, " ", r.Fields))
		}
		if math.Abs(sum-hit.Score) > 1e-9 {
			t.Errorf("the reasons of %v add up to %v", hit, sum)
		}
	}
	for _, want := range []string{"pdf pair merge documents [description body]", "nginx similar config [description]",
		"debugging word stack [body]", "databases translation 据库 = databas [name description body]"} {
		if !slices.Contains(all, want) {
			t.Errorf("no %q in %q", want, all)
		}
	}
}

// An index in a cache outlives the build that wrote it.
func TestNewBytesNeedANewVersion(t *testing.T) {
	data := build(t, library).Bytes()
	if got := fmt.Sprintf("%x %x", data[:4], crc32.ChecksumIEEE(data[8:])); got != "0098b031 64668100" {
		t.Errorf("the version and checksum are now %s; if only the checksum changed, raise the constant format", got)
	}
}
