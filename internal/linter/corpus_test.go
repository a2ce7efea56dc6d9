package linter

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/pkg/lint"
)

// The corpus is other people's skills, so it is kept outside the repository.
var corpus = cmp.Or(os.Getenv("SKILLPM_TEST_CORPUS"), "../../../shared/corpus")

// unpackCorpus writes the corpus's SKILL.md files below a new folder.
func unpackCorpus(t *testing.T) string {
	t.Helper()
	archive, err := os.Open(filepath.Join(corpus, "skills.tar.gz"))
	if err != nil {
		t.Skip("no corpus")
	}
	defer archive.Close()
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for r := tar.NewReader(unzipped); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		if file := filepath.Join(dir, header.Name); filepath.Base(file) == "SKILL.md" && filepath.IsLocal(header.Name) {
			data, err := io.ReadAll(r)
			if err := errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, data, 0o644)); err != nil {
				t.Fatal(err)
			}
		}
	}
	return dir
}

func lintTree(t *testing.T, dir string) []Skill {
	t.Helper()
	skills, err := newRun(unconfigured(dir), Options{Dir: dir}).all(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return skills
}

// The reference validator also refuses extra keys and flow-style YAML, which are legal.
var reallyInvalid = regexp.MustCompile(`Directory name|Skill name|Description exceeds|Missing required|must start with|mapping values|cannot start any token`)

func TestCorpusAgreesWithReferences(t *testing.T) {
	dir := unpackCorpus(t)
	expected, err := os.ReadFile(filepath.Join(corpus, "expected.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	byPath := map[string]Skill{}
	for _, s := range lintTree(t, dir) {
		byPath[s.Path+"/SKILL.md"] = s
	}
	for _, row := range strings.Split(strings.TrimRight(string(expected), "\n"), "\n")[1:] {
		cells := strings.Split(row, "\t")
		file, wantTokens, accepted, complaints := cells[0], cells[1], cells[2] == "true", cells[3]
		s, ok := byPath[file]
		if !ok { // an agent's copy of another skill
			s = lintTree(t, filepath.Dir(filepath.Join(dir, file)))[0]
		}
		var errs []lint.Rule
		for _, f := range s.Findings {
			if f.Severity == lint.Error {
				errs = append(errs, f.Rule)
			}
		}
		want, _ := strconv.Atoi(wantTokens)
		if s.Tokens.Body != want || slices.Contains(errs, lint.BodyTokens) != (want > 5000) {
			t.Errorf("%s: %d tokens and %v, want %d", file, s.Tokens.Body, errs, want)
		}
		errs = slices.DeleteFunc(errs, func(r lint.Rule) bool { return r == lint.BodyTokens })
		if accepted && len(errs) > 0 || reallyInvalid.MatchString(complaints) && len(errs) == 0 {
			t.Errorf("%s: got %v, and the reference says %q", file, errs, complaints)
		}
	}
}
