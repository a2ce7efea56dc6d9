package patch

import (
	"errors"
	"strings"
	"testing"
)

const editA = "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n"

func newFile(path, mode string) string {
	return "diff --git a/" + path + " b/" + path + "\nnew file mode " + mode + "\n"
}

func newBinary(path, size string) string {
	return newFile(path, "100644") + "GIT binary patch\nliteral " + size + "\nHcmV?d00001\n\n"
}

func TestApplyRefusesBadPatches(t *testing.T) {
	for want, patch := range map[string]string{
		`holds ".."`:              newFile("../x", "100644"),
		"absolute":                newFile("/etc/x", "100644"),
		`holds ".git"`:            newFile("sub/.GIT/config", "100644"),
		"mode 120000":             newFile("link", "120000"),
		"mode 160000":             newFile("sub", "160000"),
		"collide":                 newFile("A", "100644"),
		"32 folders":              newFile(strings.Repeat("d/", 33)+"x", "100644"),
		"100 MiB":                 newBinary("x", "9000000000000000000"),
		"256 MiB":                 newBinary("x", "100000000") + newBinary("y", "100000000") + newBinary("z", "100000000"),
		"incorrect inflated size": newBinary("x", "5"),
		"binary data is missing":  "diff --git a/a b/a\nBinary files a/a and b/a differ\n",
		"rename":                  "diff --git a/a b/b\nrename from a\nrename to b\n",
		"twice":                   editA + editA,
		"not a diff":              "hello\n",
		"conflict markers":        "<<<<<<< HEAD\n" + editA + "=======\n>>>>>>> other\n",
		"no hunk's header counts": editA + "+three\n",
		"miscounts":               strings.TrimSuffix(editA, "+2\n"),
		"no context":              "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1,0 +2 @@\n+x\n",
		"must start with":         "--- /dev/null\n+++ /etc/x\n@@ -0,0 +1 @@\n+x\n",
	} {
		_, err := Apply(tree{"a": "one\ntwo\n"}.files(), []byte(patch))
		if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, errMismatch) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestApplyRefusesOtherContent(t *testing.T) {
	for _, c := range []struct {
		before, after, other tree
		want                 string
	}{
		{tree{"a": "1\n2\n"}, tree{"a": "1\n3\n"}, tree{"a": "1\nx\n"}, "a: the patch does not fit at line 2"},
		{tree{"a": "1\n"}, tree{"a": "2\n"}, nil, "no such file"},
		{nil, tree{"a": "1\n"}, tree{"a": ""}, "already exists"},
		{tree{"a": "\x001"}, tree{"a": "\x002"}, tree{"a": "\x003"}, "other content"},
		{tree{"a": ""}, nil, tree{"a": "1\n"}, "other content"},
		{tree{"a": "1\n"}, nil, tree{"a": "1\n2\n"}, "at line 2"},
	} {
		patch, err := Diff(c.before.files(), c.after.files())
		check(t, err)
		if _, err := Apply(c.other.files(), patch); !errors.Is(err, errMismatch) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("on %q: got %v, want a mismatch with %q", c.other, err, c.want)
		}
	}
}

func TestApplySkipsAComment(t *testing.T) {
	got, err := Apply(tree{"a*": "one\ntwo\n"}.files(), []byte("Why:\n- we prefer digits\n\n"+editA))
	check(t, err)
	wantTree(t, got, tree{"a*": "one\n2\n"})
}

func FuzzApply(f *testing.F) {
	f.Add([]byte(editA))
	f.Add([]byte(newBinary("x", "0")))
	f.Fuzz(func(t *testing.T, patch []byte) {
		base := tree{"a": "one\ntwo\n"}.files()
		patched, err := Apply(base, patch)
		if err != nil {
			return
		}
		again, err := Diff(base, patched)
		check(t, err)
		repatched, err := Apply(base, again)
		check(t, err)
		if changes, err := Changes(patched, repatched); err != nil || len(changes) > 0 {
			t.Fatalf("the rewritten patch differs: %v, %v", changes, err)
		}
	})
}
