// Bench measures skillpm beside its baselines, and says which targets it meets.
// Run it inside the repository:
//
//	go run ./internal/testing/bench
//	go run ./internal/testing/bench -cases cold,warm -runs 9 -delay 30ms
//	go run ./internal/testing/bench -repo ../skills -repo ../more=pdf,docx -npx node_modules/.bin/skills
//
// It builds skillpm and serves repositories on loopback with git http-backend.
// The baselines need git, cp and sha256sum. It exits 1 if a target is missed.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// A benchCase measures a few commands and checks its targets.
type benchCase struct {
	name, title string
	run         func(*bench) error
}

var cases = []benchCase{
	{"cold", "install --locked, empty cache", coldInstall},
	{"warm", "install --locked, warm cache", warmInstall},
	{"idle", "nothing to do, and verify", idle},
	{"outdated", "outdated, nothing moved", outdated},
	{"add", "add one skill from a repository of 200 MB and 20,000 files", addFromLargeRepo},
	{"lint", "lint 1,000 skills", lintMany},
	{"startup", "commands that count no tokens", startup},
	{"scale", "ten times the skills, repositories or tags", scale},
	{"assets", "ten times the size of assets", largeAssets},
}

type options struct {
	cases  []benchCase
	runs   int
	delay  time.Duration
	repos  []string
	corpus string
	npx    string
}

// roleVariable tells a copy of this program which part to play.
const roleVariable = "SKILLPM_BENCH_ROLE"

func main() {
	var err error
	switch os.Getenv(roleVariable) {
	case launcherRole:
		err = launcher(os.Stdin, os.Stdout)
	case counterRole:
		err = countTokens(os.Args[1])
	default:
		err = run(parseFlags())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parseFlags() options {
	o := options{cases: cases}
	var names []string
	for _, c := range cases {
		names = append(names, c.name)
	}
	flag.Func("cases", "run only these, with commas: "+strings.Join(names, ","), func(list string) error {
		o.cases = nil
		for name := range strings.SplitSeq(list, ",") {
			at := slices.Index(names, name)
			if at < 0 {
				return fmt.Errorf("there is no case %q", name)
			}
			o.cases = append(o.cases, cases[at])
		}
		return nil
	})
	flag.Func("repo", "install from the local git repository `PATH[=SKILL,...]`, not from generated ones; repeatable; six skills unless named", func(repo string) error {
		o.repos = append(o.repos, repo)
		return nil
	})
	flag.IntVar(&o.runs, "runs", 5, "timed runs of each command, after one that is not timed")
	flag.DurationVar(&o.delay, "delay", 0, "how long the server waits before each answer")
	flag.StringVar(&o.corpus, "corpus", "", "lint the first 1,000 SKILL.md files below `DIR`, not generated ones")
	flag.StringVar(&o.npx, "npx", "", "also measure the `PROGRAM` that \"npx skills\" runs; node must be on the PATH")
	flag.Parse()
	if flag.NArg() > 0 || o.runs < 1 {
		fmt.Fprintln(os.Stderr, "bench takes only flags, and -runs must be at least 1")
		os.Exit(2)
	}
	return o
}

func run(o options) error {
	b, err := newBench(o)
	if err != nil {
		return err
	}
	defer b.close()
	b.report.header(o)
	var failures []error
	for _, c := range o.cases {
		b.report.section(c.name + ": " + c.title)
		if err := c.run(b); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", c.name, err))
		}
	}
	return errors.Join(append(failures, b.report.finish())...)
}
