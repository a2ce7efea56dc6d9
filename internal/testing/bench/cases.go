package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillpm/skillpm/pkg/skill"
)

// commandCases has a row for every command. In a line, REPOS stands for the
// world's three repositories, REPO for the probe's, CHAIN for the one with
// dependencies, SITE for the site, and TASK for a task that the probe fits.
var commandCases = []row{
	{line: "search TASK", note: "first", in: clone, mode: fetches, want: prints(probe)},
	{line: "search TASK", note: "repeated", in: clone, before: itself, want: prints(probe), within: 100 * time.Millisecond},
	{line: "add REPO --list", in: nowhere, mode: fetches, want: prints(probe)},
	{line: "add REPOS --all --accept", in: nowhere, mode: fetchesAndWrites, want: hasNew, trips: 6},
	{line: "add REPO -s tides", in: nowhere, mode: fetchesAndWrites, want: creates("skills/tides/SKILL.md"), trips: 6},
	{line: "add CHAIN -s needs-0", note: "six dependencies deep", in: nowhere, mode: fetchesAndWrites, want: creates("skills/needs-5/SKILL.md"), trips: 6},
	{line: "add SITE -s tides", in: site, mode: fetchesAndWrites, want: creates("skills/tides/SKILL.md"), trips: 6},
	{line: "install --accept", note: "no lock", in: unlocked, mode: fetchesAndWrites, want: hasNew, trips: 6},
	{line: "install --accept", note: "from a preset", in: extends, mode: fetchesAndWrites, want: hasNew},
	{line: "install --locked", note: "empty cache", in: clone, mode: fetchesAndWrites, want: hasOld},
	{line: "install --locked", note: "warm cache", in: clone, mode: writes, want: hasOld},
	{line: "install --locked", note: "nothing to do", in: installed, want: hasOld},
	{line: "install", note: "nothing to do", in: installed, before: itself, want: hasOld},
	{line: "install -r --json", note: "nothing to do", in: monorepo, want: namesAll},
	{line: "lock --accept", in: unlocked, mode: fetchesAndWrites, want: creates(lockFile)},
	{line: "lock --check", in: installed, want: succeeds},
	{line: "remove tides", in: installed, mode: writes, want: removes("skills/tides")},
	{line: "list", in: installed, want: namesAll},
	{line: "list --format cyclonedx", in: installed, want: namesAll},
	{line: "list -r", in: monorepo, want: namesAll},
	{line: "info tides", in: installed, mode: fetches, want: prints("Predicts ocean tides")},
	{line: "verify --json", in: installed, want: namesAll},
	{line: "verify --remote --json", in: installed, mode: fetches, want: namesAll},
	{line: "ci --json", in: installed, mode: fetches, want: each(`"proven"`), trips: 6},
	{line: "ci --json", note: "ten projects", in: monorepo, mode: fetches, want: namesAll, trips: 6},
	{line: "ci --json", note: "a preset", in: inherits, mode: fetches, want: each(`"proven"`), trips: 6},
	{line: "disable tides", in: installed, mode: writes, want: removes(".claude/skills/tides")},
	{line: "enable tides", in: installed, mode: writes, before: first("disable tides"), want: creates(".claude/skills/tides")},
	{line: "outdated", in: installed, mode: fetches, want: namesAll, trips: 6},
	{line: "outdated", note: "a preset", in: inherits, mode: fetches, want: namesAll, trips: 6},
	{line: "outdated -r", in: monorepo, mode: fetches, want: namesAll, trips: 6},
	{line: "update --accept", in: installed, mode: fetchesAndWrites, want: hasNew, trips: 6},
	{line: "update --accept --format md", note: "a preset", in: inherits, mode: fetchesAndWrites, want: hasNew, trips: 6},
	{line: "update -r --accept --dry-run --json", in: monorepo, mode: fetches, want: namesAll, trips: 6},
	{line: "diff", in: installed, mode: writes, before: editProbe, want: prints("+An edit.")},
	{line: "diff --upstream", in: installed, mode: fetches, want: each("+" + strings.TrimSpace(newText))},
	{line: "patch tides", in: installed, mode: writes, before: editProbe, want: prints(".patch")},
	{line: "index --json", in: installed, want: prints(`"needs-0"`)},
	{line: "show tides", in: installed, want: prints(probeText), growth: flat},
	{line: "match TASK", in: installed, before: itself, want: prints(probe)},
	{line: "usage --json", in: installed, before: writeSessions, want: each(`"used"`)},
	{line: "new extra", in: installed, mode: writes, want: creates("skills/extra/SKILL.md")},
	{line: "dev tides ../authored/skills/tides", in: installed, mode: writes, before: needs(authored), want: prints(probe)},
	{line: "lint --json", in: authored, mayFail: true, want: namesAll},
	{line: "split skills/tides --dry-run", in: authored, want: prints("references/")},
	{line: "pack --for well-known --out public", in: packable, mode: writes, want: creates("public/.well-known/agent-skills/index.json")},
	{line: "hook install", in: installed, mode: writes, want: creates(".git/hooks/pre-commit")},
	{line: "init", in: authored, mode: writes, want: creates(manifestFile)},
	{line: "import --accept", in: foreign, mode: fetchesAndWrites, want: hasOld, trips: 6},
	{line: "completion bash", in: installed, want: prints("complete"), growth: flat},
	{line: "__complete show tid", in: installed, want: prints(probe), growth: flat},
	{line: "cache dir", in: installed, want: prints("cache"), growth: flat},
	{line: "cache clean", in: clone, mode: fetchesAndWrites, before: first("install --locked"), want: succeeds},
}

// An attempt is one run of a row in a world.
type attempt struct {
	*world
	job    job
	output string
}

func itself(r attempt) error {
	_, err := r.b.launch(r.job)
	return err
}

func first(line string) func(attempt) error {
	return func(r attempt) error {
		r.job.Commands = [][]string{append([]string{r.b.skillpm}, r.expand(line)...)}
		return itself(r)
	}
}

func needs(p place) func(attempt) error {
	return func(r attempt) error {
		_, err := r.dir(p)
		return err
	}
}

func editProbe(r attempt) error {
	return writeFile(filepath.Join(r.job.Dir, "skills", probe, probeFile), []byte(probeText+"\nAn edit.\n"))
}

// writeSessions writes a log of Claude Code in which each skill is loaded once.
func writeSessions(r attempt) error {
	var log []byte
	for _, s := range r.skills {
		log = fmt.Appendf(log, `{"type":"assistant","sessionId":"s","version":"2.1.0","timestamp":"2026-01-01T12:00:00Z","cwd":%q,`+
			`"message":{"id":%[2]q,"content":[{"type":"tool_use","id":%[2]q,"name":"Skill","input":{"skill":%[2]q}}]}}`+"\n", r.job.Dir, s.name)
	}
	return writeFile(r.path("claude", "projects", "project", "s.jsonl"), log)
}

// succeeds is for a command whose exit status is its whole answer.
func succeeds(attempt) error { return nil }

func prints(text string) func(attempt) error {
	return func(r attempt) error {
		if !strings.Contains(r.output, text) {
			return fmt.Errorf("it did not print %q, but %.300q", text, r.output)
		}
		return nil
	}
}

// each wants text once for each skill.
func each(text string) func(attempt) error {
	return func(r attempt) error {
		if got := strings.Count(r.output, text); got < len(r.skills) {
			return fmt.Errorf("it printed %q for %d of %d skills: %.300q", text, got, len(r.skills), r.output)
		}
		return nil
	}
}

func namesAll(r attempt) error {
	words := strings.FieldsFunc(r.output, func(c rune) bool { return c != '-' && (c < 'a' || c > 'z') && (c < '0' || c > '9') })
	slices.Sort(words)
	for _, s := range r.skills {
		if _, found := slices.BinarySearch(words, s.name); !found {
			return fmt.Errorf("it did not name %s: %.300q", s.name, r.output)
		}
	}
	return nil
}

func creates(path string) func(attempt) error {
	return func(r attempt) error {
		_, err := os.Stat(filepath.Join(r.job.Dir, path))
		return err
	}
}

func removes(path string) func(attempt) error {
	return func(r attempt) error {
		if creates(path)(r) == nil {
			return fmt.Errorf("%s is still there", path)
		}
		return nil
	}
}

func hasOld(r attempt) error { return r.hasEach("") }

func hasNew(r attempt) error { return r.hasEach(newText) }

func (r attempt) hasEach(ending string) error {
	for _, s := range r.skills {
		got, err := os.ReadFile(filepath.Join(r.job.Dir, "skills", s.name, skill.FileName))
		if err != nil {
			return err
		}
		if string(got) != s.document()+ending {
			return fmt.Errorf("%s is not the version that was wanted", s.name)
		}
	}
	return nil
}
