package main

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/skillpm/skillpm/pkg/tokens"
)

const lintedSkills = 1000

func lintMany(b *bench) error {
	dir := b.path("lint")
	if err := b.writeDocuments(dir, lintedSkills); err != nil {
		return err
	}
	cache := b.path("lint-cache")
	lint := func(cores string) trial {
		j := b.skillpmJob(dir, cache, "lint", "--json", ".")
		j.Env, j.MayFail = append(j.Env, "GOMAXPROCS="+cores), true
		return trial{name: "`skillpm lint`, GOMAXPROCS=" + cores, prepare: func() error { return emptyDir(cache) }, job: j, check: checkAllLinted}
	}
	count := trial{
		name: "Counting tokens, GOMAXPROCS=2",
		job:  job{Env: []string{roleVariable + "=" + counterRole, "GOMAXPROCS=2"}, Commands: [][]string{{b.self, dir}}},
	}
	m, err := b.measure(lint("2"), lint("1"), count)
	if err != nil {
		return err
	}
	b.report.atMost("Time over that of counting", m[0].seconds/m[2].seconds, 2)
	b.report.atLeast("Times as fast on two cores as on one", m[1].seconds/m[0].seconds, 1.6)
	return nil
}

func checkAllLinted(o outcome) error {
	var result struct{ Skills []struct{} }
	if err := json.Unmarshal([]byte(o.Stdout), &result); err != nil {
		return err
	}
	if len(result.Skills) != lintedSkills {
		return fmt.Errorf("it linted %d of %d skills", len(result.Skills), lintedSkills)
	}
	return nil
}

const counterRole = "counter"

// countTokens is the baseline for lint: it finds, reads and counts the same
// files on as many cores, and does nothing else.
func countTokens(dir string) error {
	paths, err := findDocuments(dir)
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, path := range paths {
		group.Go(func() error {
			data, err := os.ReadFile(path)
			tokens.Count(string(data))
			return err
		})
	}
	return group.Wait()
}
