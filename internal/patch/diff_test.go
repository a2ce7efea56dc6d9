package patch

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/internal/testing/gittest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A tree maps paths to content. A path that ends in "*" is executable.
type tree map[string]string

func (t tree) files() skill.Files {
	var files skill.Files
	for name, text := range t {
		path, executable := strings.CutSuffix(name, "*")
		files = append(files, skill.NewFile(path, []byte(text), executable))
	}
	files.Sort()
	return files
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantTree(t *testing.T, files skill.Files, want tree) {
	t.Helper()
	got := tree{}
	for _, f := range files {
		data, err := f.Bytes()
		check(t, err)
		if f.Executable {
			f.Path += "*"
		}
		got[f.Path] = string(data)
	}
	if !maps.Equal(got, want) || !slices.IsSorted(files.Paths()) {
		t.Fatalf("got  %q\nwant %q\nin the order %q", got, want, files.Paths())
	}
}

func TestPreview(t *testing.T) {
	before := tree{"SKILL.md": "a\nb\n", "gone": "", "logo.png": "\x00a", "run.sh": "x\n", "same": "s"}
	after := tree{"SKILL.md": "a\nc", "logo.png": "\x00b", "run.sh*": "x\n", "same": "s", "说明.md": "n\r\n"}
	got, err := Preview("skills/pdf", before.files(), after.files())
	check(t, err)
	const want = `diff --git a/skills/pdf/SKILL.md b/skills/pdf/SKILL.md
--- a/skills/pdf/SKILL.md
+++ b/skills/pdf/SKILL.md
@@ -1,2 +1,2 @@
 a
-b
+c
\ No newline at end of file
diff --git a/skills/pdf/gone b/skills/pdf/gone
deleted file mode 100644
diff --git a/skills/pdf/logo.png b/skills/pdf/logo.png
Binary files a/skills/pdf/logo.png and b/skills/pdf/logo.png differ
diff --git a/skills/pdf/run.sh b/skills/pdf/run.sh
old mode 100644
new mode 100755
diff --git a/skills/pdf/说明.md b/skills/pdf/说明.md
new file mode 100644
--- /dev/null
+++ b/skills/pdf/说明.md
@@ -0,0 +1,1 @@
` + "+n\r\n"
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestChanges(t *testing.T) {
	big := strings.Repeat("x", 128<<10)
	before := tree{"big": big, "gone": "", "late": big + "a", "mode": "m"}
	after := tree{"big": big, "late": big + "b", "mode*": "m", "new": ""}
	got, err := Changes(before.files(), after.files())
	check(t, err)
	if want := []Change{{"gone", Deleted}, {"late", Modified}, {"mode", Modified}, {"new", Added}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestDiffRefusesWhatApplyWould(t *testing.T) {
	if _, err := Diff(nil, tree{".git/config": "x"}.files()); err == nil {
		t.Error("a path in .git was accepted")
	}
}

var (
	oddNames = []string{"SKILL.md", "a b.md", "a/b b/c", `say "hi".txt`, "说明.md", "-dash", "end ", "x 2026-01-01 00:00:00", "dev/null"}
	oddLines = []string{"\n", "\n", "same\n", "-- a/x\n", "++ b/x\n", "@@ -1 +1 @@\n", "\\ No newline at end of file\n", "diff --git a/x b/x\n", "<<<<<<< HEAD\n", "\xff\n", " \t\n"}
)

// mutate returns t with files added, deleted, edited and changed in mode.
func mutate(rng *rand.Rand, t tree) tree {
	out := tree{}
	for _, name := range oddNames {
		if rng.IntN(4) == 0 {
			continue
		}
		lines := slices.Collect(strings.Lines(t[name] + t[name+"*"]))
		for range rng.IntN(4) * rng.IntN(12) {
			at, line := rng.IntN(len(lines)+1), fmt.Sprintln("line", rng.IntN(100))
			if rng.IntN(2) == 0 {
				line = oddLines[rng.IntN(len(oddLines))]
			}
			lines = slices.Replace(lines, at, min(at+rng.IntN(5)/3, len(lines)), line)
		}
		text := strings.Join(lines, "")
		switch rng.IntN(14) {
		case 0:
			text = ""
		case 1, 2:
			text = strings.TrimSuffix(text, "\n")
		case 3:
			text = strings.ReplaceAll(text, "\n", "\r\n")
		case 4:
			text += "\x00"
		case 5, 6, 7:
			name += "*"
		}
		out[name] = text
	}
	return out
}

func randomPatch(t *testing.T, seed uint64) (before, after tree, patch []byte) {
	rng := rand.New(rand.NewPCG(seed, 0))
	before = mutate(rng, mutate(rng, nil))
	after = mutate(rng, before)
	patch, err := Diff(before.files(), after.files())
	check(t, err)
	return before, after, patch
}

func TestApplyUndoesDiff(t *testing.T) {
	for seed := range uint64(300) {
		before, after, patch := randomPatch(t, seed)
		fromWindows := append([]byte("\uFEFF"), bytes.ReplaceAll(patch, []byte("\n"), []byte("\r\n"))...)
		if bytes.Contains(patch, []byte("\r")) || !bytes.Equal(Normalize(fromWindows), patch) {
			t.Fatalf("seed %d: the patch does not survive a change of line ends", seed)
		}
		got, err := Apply(before.files(), fromWindows)
		if err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, patch)
		}
		wantTree(t, got, after)
	}
}

func TestAgreesWithGit(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs modes, and names that Windows refuses")
	}
	for seed := range uint64(40) {
		before, after, patch := randomPatch(t, seed)
		repo, patchFile := &gittest.Repo{Dir: t.TempDir()}, filepath.Join(t.TempDir(), "patch")
		git := func(args ...string) {
			if _, err := repo.Git(args...); err != nil {
				t.Fatalf("seed %d: %v\n%s", seed, err, patch)
			}
		}
		for _, f := range before.files() {
			path := filepath.Join(repo.Dir, f.Path)
			data, err := f.Bytes()
			check(t, err)
			check(t, os.MkdirAll(filepath.Dir(path), 0o777))
			check(t, os.WriteFile(path, data, modeOf(&f).Perm()))
		}
		check(t, os.WriteFile(patchFile, patch, 0o666))
		git("init", "--template=")
		git("add", ".")
		git("apply", patchFile)

		onDisk, err := gittest.ReadDir(repo.Dir)
		check(t, err)
		var got skill.Files
		for _, f := range onDisk {
			got = got.With(skill.NewFile(f.Path, f.Data, f.Mode == gittest.Executable))
		}
		wantTree(t, got, after)

		git("add", "--intent-to-add", "--ignore-removal", ".")
		git("diff", "--binary", "--no-renames", "--output="+patchFile)
		gits, err := os.ReadFile(patchFile)
		check(t, err)
		got, err = Apply(before.files(), gits)
		check(t, err)
		wantTree(t, got, after)
	}
}
