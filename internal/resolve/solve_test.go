package resolve

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// A graph is written one version to a line, best first, as
//
//	a2: b12 c1
//
// which says that version 2 of a needs version 1 or 2 of b, and version 1 of c.
// Both a requirement and a candidate are a letter followed by digits.
type graph struct {
	versions map[string][]string
	needs    map[string][]Need[string]
	visited  []string

	// hidden versions are found only through a requirement for them alone, as
	// a branch is.
	hidden map[string]bool
}

func parseGraph(text string) *graph {
	g := &graph{versions: map[string][]string{}, needs: map[string][]Need[string]{}}
	for line := range strings.Lines(text) {
		if version, needs, ok := strings.Cut(strings.TrimSpace(line), ":"); ok {
			g.versions[version[:1]] = append(g.versions[version[:1]], version)
			g.needs[version] = parseNeeds(needs)
		}
	}
	return g
}

func parseNeeds(text string) []Need[string] {
	var needs []Need[string]
	for _, req := range strings.Fields(text) {
		needs = append(needs, Need[string]{req[:1], req})
	}
	return needs
}

func meets(req, version string) bool { return strings.Contains(req[1:], version[1:]) }

func (g *graph) Candidates(_ context.Context, name, req string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		if len(g.versions[name]) == 0 {
			yield("", DeadEnd{errors.New("no such skill")})
		}
		for _, v := range g.versions[name] {
			if meets(req, v) && (!g.hidden[v] || req == v) && !yield(v, nil) {
				return
			}
		}
	}
}

func (g *graph) Allows(_ context.Context, req, version string) (bool, error) {
	return meets(req, version), nil
}

func (g *graph) Requires(_ context.Context, version string) ([]Need[string], error) {
	g.visited = append(g.visited, version)
	return g.needs[version], nil
}

func (g *graph) solve(t *testing.T, roots string) (string, *Conflict[string, string]) {
	t.Helper()
	chosen, err := Solve(t.Context(), g, parseNeeds(roots))
	conflict, isConflict := errors.AsType[*Conflict[string, string]](err)
	if err != nil && !isConflict {
		t.Fatal(err)
	}
	return strings.Join(slices.Sorted(maps.Values(chosen)), " "), conflict
}

func TestSolve(t *testing.T) {
	for _, tc := range []struct{ name, graph, roots, want, visited string }{
		{"takes the best, and visits nothing else", "a2: b12\na1: c1\nb2:\nb1:\nc1:", "a12", "a2 b2", "a2 b2"},
		{"backtracks", "a2: c2\na1: c1\nb1: c1\nc2:\nc1:", "a12 b1", "a1 b1 c1", "a2 b1 a1 b1 c1"},
		{"revises an earlier choice for a later need", "a2:\na1:\nb1: a1", "a12 b1", "a1 b1", "a2 b1 a1 b1"},
		{"allows cycles", "a1: b1\nb1: a1 b1", "a1", "a1 b1", "a1 b1"},
		{"passes a version whose need does not exist", "a2: z1\na1:", "a12", "a1", "a2 a1"},
		{"drops what a rejected version needed", "a2: b1 z1\na1:\nb1:", "a12", "a1", "a2 b1 a1"},
		{"jumps over bystanders", "a2: z1\na1:\nb2:\nb1:\nc2:\nc1:", "a12 b12 c12", "a1 b2 c2", "a2 b2 c2 a1 b2 c2"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			g := parseGraph(tc.graph)
			if got, conflict := g.solve(t, tc.roots); got != tc.want {
				t.Errorf("chose %q (%v), want %q", got, conflict, tc.want)
			}
			if got := strings.Join(g.visited, " "); got != tc.visited {
				t.Errorf("visited %q, want %q", got, tc.visited)
			}
		})
	}
}

func TestLaterRequirementLeadsToNewCandidate(t *testing.T) {
	g := parseGraph("a2:\na1:\nb1: a1")
	g.hidden = map[string]bool{"a1": true}
	if got, conflict := g.solve(t, "a12 b1"); got != "a1 b1" {
		t.Errorf("chose %q (%v), want a1 b1", got, conflict)
	}
}

func TestConflictGivesChains(t *testing.T) {
	_, conflict := parseGraph("a1: m1\nm1: s2\nb1: s1\ns2:\ns1:").solve(t, "a1 b1")
	if conflict == nil {
		t.Fatal("no conflict")
	}
	clash := conflict.Clashes[0]
	if got, want := fmt.Sprint(clash.Name, clash.Chains), "s[{[b1] s1} {[a1 m1] s2}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestConflictLeavesOutWhatBacktrackingSettled(t *testing.T) {
	_, conflict := parseGraph("a2: y1\na1:\nb1: c1\nc1: z1").solve(t, "a12 b1")
	if conflict == nil || len(conflict.Clashes) != 1 || conflict.Clashes[0].Name != "z" || conflict.Clashes[0].Cause == nil {
		t.Errorf("got %+v, want only the missing z, with its cause", conflict)
	}
}

func TestAgainstBruteForce(t *testing.T) {
	solved, refused := 0, 0
	for seed := range uint64(3000) {
		text, roots := randomGraph(rand.New(rand.NewPCG(seed, 1)))
		g := parseGraph(text)
		want := g.bruteForce(parseNeeds(roots), map[string]string{})
		got, _ := g.solve(t, roots)
		if got != want {
			t.Fatalf("seed %d: for %s in\n%schose %q, want %q", seed, roots, text, got, want)
		}
		if exists := g.anyAssignment(parseNeeds(roots), slices.Sorted(maps.Keys(g.versions)), map[string]string{}); exists != (got != "") {
			t.Fatalf("seed %d: for %s in\n%schose %q, but a solution exists is %v", seed, roots, text, got, exists)
		}
		if got == "" {
			refused++
		} else {
			solved++
		}
	}
	if solved < 500 || refused < 500 {
		t.Errorf("%d solved and %d refused: the graphs test too little of one", solved, refused)
	}
}

func randomGraph(r *rand.Rand) (text, roots string) {
	const names = "abcdef"
	randomNeeds := func(n int) (needs string) {
		for range n {
			needs += " " + string(names[r.IntN(len(names))]) + []string{"1", "2", "3", "12", "23", "13", "123", "123"}[r.IntN(8)]
		}
		return needs
	}
	for _, name := range names {
		for version := 1 + r.IntN(3); version > 0; version-- {
			text += fmt.Sprintf("%c%d:%s\n", name, version, randomNeeds(r.IntN(3)))
		}
	}
	return text, randomNeeds(1 + r.IntN(3))
}

// bruteForce returns the most preferred solution, by plain backtracking.
func (g *graph) bruteForce(needs []Need[string], chosen map[string]string) string {
	if len(needs) == 0 {
		return strings.Join(slices.Sorted(maps.Values(chosen)), " ")
	}
	need, rest := needs[0], needs[1:]
	if v, decided := chosen[need.Name]; decided {
		if !meets(need.Req, v) {
			return ""
		}
		return g.bruteForce(rest, chosen)
	}
	defer delete(chosen, need.Name)
	for _, v := range g.versions[need.Name] {
		chosen[need.Name] = v
		if found := g.bruteForce(slices.Concat(needs, g.needs[v]), chosen); found != "" {
			return found
		}
	}
	return ""
}

// anyAssignment tries every way to install each name, or to leave it out.
func (g *graph) anyAssignment(roots []Need[string], names []string, chosen map[string]string) bool {
	if len(names) == 0 {
		needs := slices.Clone(roots)
		for _, v := range chosen {
			needs = append(needs, g.needs[v]...)
		}
		return !slices.ContainsFunc(needs, func(n Need[string]) bool { return chosen[n.Name] == "" || !meets(n.Req, chosen[n.Name]) })
	}
	return slices.ContainsFunc(append([]string{""}, g.versions[names[0]]...), func(v string) bool {
		chosen[names[0]] = v
		return g.anyAssignment(roots, names[1:], chosen)
	})
}
