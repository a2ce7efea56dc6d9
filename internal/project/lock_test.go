package project

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/internal/cache"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

type pins = map[string]lockfile.Entry

// entryAt returns a skill at one release of a repository. Skills at the same
// release share most of their lines, which is what leads git to mix them.
func entryAt(name string, release int) lockfile.Entry {
	commit, content := sha256.Sum256(fmt.Append(nil, release)), sha256.Sum256(fmt.Append(nil, name, release))
	e := lockfile.Entry{
		Source: "https://example.com/acme/skills", Path: "skills/" + name, Requested: &lockfile.Requested{Version: "^1"},
		Version: fmt.Sprintf("1.%d.0", release), Tag: fmt.Sprintf("v1.%d.0", release),
		Commit: fmt.Sprintf("%x", commit[:20]), Tree: fmt.Sprintf("%x", content[:20]),
		Hash: "h1:" + base64.StdEncoding.EncodeToString(content[:]), Tokens: skill.Tokens{Metadata: 20, Body: int(content[0] % 3)},
	}
	if content[1]%4 == 0 {
		e.Executables, e.Capabilities = []string{"run.sh"}, []skill.Capability{skill.Scripts}
	}
	return e
}

func lineLayout(skills pins) []byte { return (&lockfile.Lock{Skills: skills}).Bytes() }

// indentedLayout writes a lock as earlier releases did, with a key to a line.
func indentedLayout(skills pins) []byte {
	type entry struct {
		Source       manifest.Location   `json:"source"`
		Path         string              `json:"path"`
		Requested    *lockfile.Requested `json:"requested"`
		Version      string              `json:"version"`
		Tag          string              `json:"tag"`
		Commit       string              `json:"commit"`
		Tree         string              `json:"tree"`
		Hash         string              `json:"hash"`
		Executables  []string            `json:"executables,omitempty"`
		Capabilities []skill.Capability  `json:"capabilities,omitempty"`
		Tokens       skill.Tokens        `json:"tokens"`
	}
	top := struct {
		Version int              `json:"version"`
		Skills  map[string]entry `json:"skills"`
	}{2, map[string]entry{}}
	for name, e := range skills {
		top.Skills[name] = entry{e.Source, e.Path, e.Requested, e.Version, e.Tag, e.Commit, e.Tree, e.Hash, e.Executables, e.Capabilities, e.Tokens}
	}
	text, _ := json.MarshalIndent(top, "", "  ")
	return append(text, '\n')
}

// changed returns base after one to three additions, removals, moves to another
// release, and swaps of one skill for another.
func changed(r *rand.Rand, base pins) pins {
	next := maps.Clone(base)
	for range 1 + r.IntN(3) {
		name, release := string(rune('a'+r.IntN(8))), 1+r.IntN(3)
		if names := slices.Sorted(maps.Keys(next)); len(names) > 0 {
			switch present := names[r.IntN(len(names))]; r.IntN(4) {
			case 0:
				delete(next, present)
				continue
			case 1:
				delete(next, present)
			case 2:
				name = present
			}
		}
		next[name] = entryAt(name, release)
	}
	return next
}

// A mergeTrial is two branches from one base, and the way that they are joined.
type mergeTrial struct {
	id                 int
	base, ours, theirs pins
	layouts            [3]func(pins) []byte // of base, ours and theirs
	folder             string               // the project's, in the repository
	operation, style   string
	after              string // the git command that the user runs on a conflict, if any
}

func newMergeTrial(id int) mergeTrial {
	r := rand.New(rand.NewPCG(uint64(id), 10))
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	m := mergeTrial{
		id: id, base: changed(r, changed(r, changed(r, pins{}))), folder: pick(".", "apps/web"),
		operation: pick("merge", "rebase", "cherry-pick"), style: pick("merge", "diff3", "zdiff3"), after: pick("", "", "", "add", "commit"),
	}
	m.ours, m.theirs = changed(r, m.base), changed(r, m.base)
	m.layouts = [][3]func(pins) []byte{
		{lineLayout, lineLayout, lineLayout},
		{lineLayout, lineLayout, lineLayout},
		{indentedLayout, indentedLayout, indentedLayout},
		{indentedLayout, indentedLayout, indentedLayout},
		{indentedLayout, lineLayout, lineLayout},
		{indentedLayout, indentedLayout, lineLayout},
		{indentedLayout, lineLayout, indentedLayout},
	}[r.IntN(7)]
	return m
}

// writeCommits writes the trial's three branches for git fast-import.
func (m mergeTrial) writeCommits(stream *bytes.Buffer) {
	for i, skills := range []pins{m.base, m.ours, m.theirs} {
		branch, text := []string{"base", "ours", "theirs"}[i], m.layouts[i](skills)
		fmt.Fprintf(stream, "commit refs/heads/%s%d\ncommitter T <t@example.com> %d +0000\ndata <<.\n%[1]s\n.\n", branch, m.id, 1_000_000_000+m.id)
		if i > 0 {
			fmt.Fprintf(stream, "from refs/heads/base%d\n", m.id)
		}
		fmt.Fprintf(stream, "M 100644 inline %s\ndata %d\n%s\n", path.Join(m.folder, lockfile.FileName), len(text), text)
	}
}

// check compares the candidates with the three-way merge of the trial's entries.
func (m mergeTrial) check(locks []*lockfile.Lock) error {
	found := map[string][]lockfile.Entry{}
	for _, lock := range locks {
		for name, e := range lock.Skills {
			if !e.Equal(m.ours[name]) && !e.Equal(m.theirs[name]) {
				return fmt.Errorf("mixed: %s is neither side's entry", name)
			}
			found[name] = append(found[name], e)
		}
	}
	for _, sides := range [][2]pins{{m.ours, m.theirs}, {m.theirs, m.ours}} {
		for name, e := range sides[0] {
			other, inOther := sides[1][name]
			lost := e.Equal(m.base[name]) && !e.Equal(other)
			switch has := slices.ContainsFunc(found[name], e.Equal); {
			case !lost && !has:
				return fmt.Errorf("moved: %s lost its pin at %s", name, e.Version)
			// Without the stages, a line that only gained a comma looks changed.
			case lost && has && inOther && m.after == "":
				return fmt.Errorf("moved: %s may go back to %s", name, e.Version)
			}
		}
	}
	return nil
}

// run joins the branches with git, and loads the lock that is left.
func (m mergeTrial) run(t *testing.T, repo string) (conflicted bool) {
	try := func(args ...string) error {
		_, err := git.Command{Dir: repo, Args: append([]string{"-c", "merge.conflictStyle=" + m.style}, args...)}.Run(t.Context())
		return err
	}
	must := func(args ...string) {
		if err := try(args...); err != nil {
			t.Fatalf("trial %d: git %s: %v", m.id, args, err)
		}
	}
	must("checkout", "-qf", "--detach", fmt.Sprint("ours", m.id))
	// A cherry-pick also stops when it would change nothing.
	conflicted = try(m.operation, fmt.Sprint("theirs", m.id)) != nil
	if conflicted && m.after == "add" {
		must("add", "-u")
	} else if conflicted && m.after == "commit" {
		head := strings.ToUpper(strings.ReplaceAll(m.operation, "-", "_")) + "_HEAD"
		must("commit", "-qa", "--allow-empty", "--reuse-message", head)
	}
	dir := filepath.Join(repo, m.folder)
	data, err := os.ReadFile(filepath.Join(dir, lockfile.FileName))
	if err != nil {
		t.Fatal(err)
	}
	locks, err := loadLock(t.Context(), dir, data, &cache.Cache{})
	if locks == nil {
		err = fmt.Errorf("unreadable: %w", err)
	} else {
		err = m.check(locks)
	}
	if err != nil {
		t.Errorf("trial %d (%s, %s, conflicted %t, then %q): %v\n%s", m.id, m.operation, m.style, conflicted, m.after, err, data)
	}
	for _, state := range []string{"rebase-merge", "REBASE_HEAD"} {
		if err := os.RemoveAll(filepath.Join(repo, ".git", state)); err != nil {
			t.Fatal(err)
		}
	}
	return conflicted
}

func TestRandomMerges(t *testing.T) {
	const trials, repos = 1000, 4
	config := filepath.Join(t.TempDir(), "config")
	settings := []string{"[user]", "name = T", "email = t@example.com", "[maintenance]", "auto = false", "[core]", "fsync = none", "logAllRefUpdates = false", ""}
	if err := os.WriteFile(config, []byte(strings.Join(settings, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GIT_CONFIG_GLOBAL", config)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_MERGE_AUTOEDIT", "no")
	for first := range repos {
		t.Run(fmt.Sprint(first), func(t *testing.T) {
			t.Parallel()
			var all []mergeTrial
			var stream bytes.Buffer
			for id := first; id < trials; id += repos {
				all = append(all, newMergeTrial(id))
				all[len(all)-1].writeCommits(&stream)
			}
			repo := t.TempDir()
			for _, c := range []git.Command{{Args: []string{"init", "-q"}}, {Args: []string{"fast-import", "--quiet"}, Stdin: &stream}, {Args: []string{"pack-refs", "--all"}}} {
				c.Dir = repo
				if _, err := c.Run(t.Context()); err != nil {
					t.Fatal(err)
				}
			}
			conflicts := 0
			for _, m := range all {
				if m.run(t, repo) {
					conflicts++
				}
			}
			t.Logf("%d of %d conflicted", conflicts, len(all))
			if conflicts < len(all)/4 || conflicts == len(all) {
				t.Error("the trials do not cover both clean merges and conflicts")
			}
		})
	}
}
