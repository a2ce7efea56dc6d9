package catalog_test

import (
	"errors"
	"io/fs"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/skillpm/skillpm/internal/text/printable"
	"github.com/skillpm/skillpm/pkg/catalog"
	"github.com/skillpm/skillpm/pkg/tokens"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(fsys fs.FS) *catalog.Catalog {
	return must(catalog.OpenFS(fsys, catalog.Options{Location: "skills"}))
}

func file(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }

func document(description, body string) *fstest.MapFile {
	return file("---\ndescription: " + strconv.Quote(description) + "\n---\n" + body)
}

// described returns a folder with a skill for each name and description.
func described(descriptions map[string]string) fstest.MapFS {
	folder := fstest.MapFS{}
	for name, description := range descriptions {
		folder[name+"/SKILL.md"] = document(description, "Instructions of "+name+".")
	}
	return folder
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func wantNoText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("found %q in:\n%s", part, text)
		}
	}
}

// wantWithin checks the contract of a budget: printable text that meets it,
// or an error with the very smallest budget that works. It returns the text.
func wantWithin(t *testing.T, budget int, write func(budget int) (string, error)) string {
	t.Helper()
	text, err := write(budget)
	if over, ok := errors.AsType[*catalog.BudgetError](err); ok {
		if _, err := write(over.Minimum - 1); err == nil || over.Minimum <= budget {
			t.Fatalf("%v, but a smaller one works", over)
		}
		budget = over.Minimum
		text, err = write(budget)
	}
	if err != nil {
		t.Fatal(err)
	}
	if cost := tokens.Count(text); cost > budget {
		t.Fatalf("%d tokens for a budget of %d:\n%s", cost, budget, text)
	}
	if printable.Text(text) != text {
		t.Fatalf("printing would change %q", text)
	}
	return text
}
