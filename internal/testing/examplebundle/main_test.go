package main

import (
	"path/filepath"
	"testing"

	"github.com/skillpm/skillpm/internal/testing/gittest"
)

// The refs are compared, not the bytes: how a pack is compressed depends on
// git's version.
func TestBundleMatchesItsSources(t *testing.T) {
	t.Chdir("../../..")
	rebuilt := filepath.Join(t.TempDir(), "skills.bundle")
	if err := build(sourceDir, rebuilt); err != nil {
		t.Fatal(err)
	}
	refs := func(bundle string) string {
		out, err := (&gittest.Repo{}).Git("bundle", "list-heads", bundle)
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
	if got, want := refs(bundleFile), refs(rebuilt); got != want {
		t.Errorf("%s has\n%s\nbut its sources give\n%s\nrun: go run ./internal/testing/examplebundle", bundleFile, got, want)
	}
}
