// Bench measures every command and interface of skillpm, and says which targets
// it meets. Run it inside the repository:
//
//	go run ./internal/testing/bench
//	go run ./internal/testing/bench -cases cold,warm,idle -runs 9
//	go run ./internal/testing/bench -cases commands -run 'outdated|update' -sizes 300,3000
//
// It builds skillpm, serves repositories on loopback, and prints Markdown. The
// baselines need git, cp and sha256sum. It exits 1 if a target is missed, or if
// a command fails or gives a wrong result. docs/performance.md has the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A section measures some commands and checks their targets.
type section struct {
	name, title string
	run         func(*bench) error
}

var sections = []section{
	{"cold", "`install --locked`, empty cache", coldInstall},
	{"warm", "`install --locked`, warm cache", warmInstall},
	{"idle", "Nothing to do", idle},
	{"commands", "Commands", func(b *bench) error { return b.measureSizes(commandCases) }},
	{"mcp", "MCP server", func(b *bench) error { return b.measureSizes(mcpCases) }},
	{"api", "Go API", func(b *bench) error { return b.measureSizes(apiCases) }},
	{"network", "Round trips in series", network},
	{"match", "`match` over 2,000 skills", matchMany},
	{"lint", "`lint` 1,000 skills", lintMany},
	{"add", "`add` one skill from a repository of 200 MB and 20,000 files", addFromLargeRepo},
	{"startup", "Commands that count no tokens", startup},
	{"scale", "Ten times the repositories or tags", scale},
	{"assets", "Ten times the size of assets", largeAssets},
}

type options struct {
	sections        []section
	only            *regexp.Regexp // of the rows that are measured at each size
	sizes           []int          // ascending
	runs            int
	patience        time.Duration
	delay           time.Duration
	everyLink       bool
	keep            bool
	repos           []string
	corpus          string
	program         string
	npx, skillshare string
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
	case apiRole:
		err = callAPI(os.Args[1], os.Args[2:])
	case sshRole:
		err = sshClient(os.Args[1], os.Args[len(os.Args)-1])
	default:
		err = run(parseFlags())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parseFlags() options {
	o := options{sections: sections, only: regexp.MustCompile(""), sizes: []int{30, 300, 3000}}
	var names []string
	for _, s := range sections {
		names = append(names, s.name)
	}
	flag.Func("cases", "run only these sections, with commas: "+strings.Join(names, ","), func(list string) error {
		o.sections = nil
		for name := range strings.SplitSeq(list, ",") {
			at := slices.Index(names, name)
			if at < 0 {
				return fmt.Errorf("there is no section %q", name)
			}
			o.sections = append(o.sections, sections[at])
		}
		return nil
	})
	flag.Func("run", "in commands, mcp, api and network, run only the rows that match `REGEXP`", func(pattern string) (err error) {
		o.only, err = regexp.Compile(pattern)
		return err
	})
	flag.Func("sizes", "the numbers of skills, with commas (default 30,300,3000)", func(list string) error {
		o.sizes = nil
		for text := range strings.SplitSeq(list, ",") {
			size, err := strconv.Atoi(text)
			if err != nil || size < smallestSize {
				return fmt.Errorf("%q is not a number of at least %d", text, smallestSize)
			}
			o.sizes = append(o.sizes, size)
		}
		o.sizes = slices.Compact(slices.Sorted(slices.Values(o.sizes)))
		return nil
	})
	flag.Func("repo", "in cold, warm and idle, install from the local git repository `PATH[=SKILL,...]`; repeatable; six skills unless named", func(repo string) error {
		o.repos = append(o.repos, repo)
		return nil
	})
	flag.IntVar(&o.runs, "runs", 9, "the most timed runs of each command")
	flag.DurationVar(&o.patience, "patience", 200*time.Millisecond, "stop repeating a command after this long, or 20 times as long if it is compared with a baseline")
	flag.DurationVar(&o.delay, "delay", 100*time.Millisecond, "the latency of a slow link")
	flag.BoolVar(&o.everyLink, "every-link", false, "in network, run every row on every link at every size")
	flag.BoolVar(&o.keep, "keep", false, "keep the scratch folder, with its projects, and print its path")
	flag.StringVar(&o.corpus, "corpus", "", "use the SKILL.md files below `DIR`, not generated ones")
	programFlag(&o.program, "skillpm", "measure this `PROGRAM`, and do not build one")
	programFlag(&o.npx, "npx", "also measure the `PROGRAM` that \"npx skills\" runs; node must be on the PATH")
	programFlag(&o.skillshare, "skillshare", "also measure this `PROGRAM` of runkids/skillshare")
	flag.Parse()
	if flag.NArg() > 0 || o.runs < 1 {
		fmt.Fprintln(os.Stderr, "bench takes only flags, and -runs must be at least 1")
		os.Exit(2)
	}
	return o
}

// programFlag defines a flag for a path that must work from any folder.
func programFlag(path *string, name, usage string) {
	flag.Func(name, usage, func(typed string) (err error) {
		*path, err = filepath.Abs(typed)
		return err
	})
}

func run(o options) error {
	b, err := newBench(o, os.Stdout)
	if err != nil {
		return err
	}
	defer b.close()
	b.report.header(o)
	var failures []error
	for _, s := range o.sections {
		start := time.Now()
		b.report.section(s.title)
		if err := s.run(b); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", s.name, err))
		}
		fmt.Fprintf(os.Stderr, "bench: %s took %.0f s\n", s.name, time.Since(start).Seconds())
	}
	return errors.Join(append(failures, b.report.finish())...)
}
