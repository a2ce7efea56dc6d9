package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/skillpm/skillpm/pkg/skill"
	"github.com/skillpm/skillpm/pkg/tokens"
)

const lintedSkills = 1000

func lintMany(b *bench) error {
	dir := b.path("lint")
	if err := b.writeCorpus(dir); err != nil {
		return err
	}
	lint := func(cores string) trial {
		j := b.skillpmJob(dir, b.path("lint-cache"), "lint", "--json", ".")
		j.Env, j.MayFail = append(j.Env, "GOMAXPROCS="+cores), true
		return trial{name: "skillpm lint, GOMAXPROCS=" + cores, job: j, check: checkAllLinted}
	}
	count := trial{
		name: "counting tokens, GOMAXPROCS=2",
		job:  job{Env: []string{roleVariable + "=" + counterRole, "GOMAXPROCS=2"}, Commands: [][]string{{b.self, dir}}},
	}
	m, err := b.measure(lint("2"), lint("1"), count)
	if err != nil {
		return err
	}
	b.report.atMost("time over that of counting", m[0].seconds/m[2].seconds, 2)
	b.report.atLeast("times as fast on two cores as on one", m[1].seconds/m[0].seconds, 1.6)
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

// writeCorpus fills dir with the skills to lint, each a lone SKILL.md.
func (b *bench) writeCorpus(dir string) error {
	var borrowed []string
	if b.corpus != "" {
		var err error
		if borrowed, err = findDocuments(b.corpus); err != nil {
			return err
		}
		if len(borrowed) < lintedSkills {
			return fmt.Errorf("%s has %d skills, and %d are needed", b.corpus, len(borrowed), lintedSkills)
		}
	}
	g := newGenerator("lint")
	for i := range lintedSkills {
		var data []byte
		var err error
		name := fmt.Sprint("skill-", i)
		if borrowed == nil {
			data = g.document(name)
		} else {
			name = filepath.Base(filepath.Dir(borrowed[i]))
			if data, err = os.ReadFile(borrowed[i]); err != nil {
				return err
			}
		}
		if err := writeFile(filepath.Join(dir, fmt.Sprint(i), name, skill.FileName), data); err != nil {
			return err
		}
	}
	return nil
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
