package main

import (
	"io"
	"os"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillpm/skillpm/pkg/catalog"
	"github.com/skillpm/skillpm/pkg/skillpm"
)

// The bench starts copies of itself, which here are copies of the test.
func TestMain(m *testing.M) {
	if os.Getenv(roleVariable) != "" {
		main()
		return
	}
	m.Run()
}

func hasRow(rows []row, name string) bool {
	return slices.ContainsFunc(rows, func(r row) bool { return strings.HasPrefix(r.line+" ", name+" ") })
}

func TestEveryMethodHasACase(t *testing.T) {
	accessors := []string{"Project.Root", "Project.SkillsDir"}
	for _, api := range []reflect.Type{reflect.TypeFor[*skillpm.Project](), reflect.TypeFor[*catalog.Catalog]()} {
		for i := range api.NumMethod() {
			if name := api.Elem().Name() + "." + api.Method(i).Name; !hasRow(apiCases, name) && !slices.Contains(accessors, name) {
				t.Errorf("%s has no row in apiCases", name)
			}
		}
	}
}

func TestCases(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the bench needs cp and env")
	}
	b, err := newBench(options{}, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	defer b.close()

	t.Run("every command has one", func(t *testing.T) {
		complete := func(words ...string) []string {
			o, err := b.launch(b.skillpmJob(b.scratch, b.path("cache"), slices.Concat([]string{"__complete"}, words, []string{""})...))
			if err != nil {
				t.Fatal(err)
			}
			return strings.Fields(o.Stdout)
		}
		names := complete()
		if !slices.Contains(names, "install") {
			t.Fatalf("the commands are %q", names)
		}
		for _, name := range names {
			if !hasRow(slices.Concat(commandCases, mcpCases), name) {
				t.Errorf("%s has no row in commandCases", name)
			}
		}
		for _, group := range []string{"cache", "hook"} {
			for _, name := range complete(group) {
				if !hasRow(commandCases, group+" "+name) {
					t.Errorf("%s %s has no row in commandCases", group, name)
				}
			}
		}
	})

	t.Run("every tool has one", func(t *testing.T) {
		list, err := b.trial(mcpCases[0], smallestSize, link{})
		if err != nil {
			t.Fatal(err)
		}
		o, err := list.call()
		tools := regexp.MustCompile(`"name":"(\w+)"`).FindAllStringSubmatch(o.Stdout, -1)
		if err != nil || len(tools) == 0 {
			t.Fatalf("got %v and %s", err, o.Stdout)
		}
		for _, tool := range tools {
			if !hasRow(mcpCases, tool[1]) {
				t.Errorf("%s has no row in mcpCases", tool[1])
			}
		}
	})

	t.Run("each passes its check", func(t *testing.T) {
		for i, r := range slices.Concat(commandCases, mcpCases, apiCases) {
			if _, err := b.measureLink(r, smallestSize, link{transport: transport(i % 3)}); err != nil {
				t.Error(err)
			}
		}
	})

	t.Run("a wrong result is not timed", func(t *testing.T) {
		wrong := row{line: "update --accept --dry-run", in: installed, mode: fetches, want: hasNew}
		if cell, err := b.measureLink(wrong, smallestSize, link{}); err == nil {
			t.Errorf("got %s", cell)
		}
	})
}

func TestInSeries(t *testing.T) {
	var trips []*trip
	for _, span := range [][2]int64{{0, 9}, {1, 2}, {1, 3}, {3, 5}, {4, 6}, {7, 8}} {
		trips = append(trips, &trip{start: time.Unix(span[0], 0), end: time.Unix(span[1], 0)})
	}
	if got := inSeries(trips); got != 3 {
		t.Errorf("got %v, want 3", got)
	}
}
