package install_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/pkg/lockfile"
)

// status compares the installed version 1 with the wanted one.
func (p *project) status(to int, wasIntact func(install.Fingerprint) bool) (*install.Tree, error) {
	wanted := install.Wanted{Entry: p.entries[to], Previous: []lockfile.Entry{*p.entries[1]}, Intent: install.Sync}
	target := install.Target{Layout: install.Layout{Dir: "skills"}, Skills: map[string]install.Wanted{"a": wanted}, WasIntact: wasIntact}
	tree, err := install.Status(p.Context(), p.root, target, p.content)
	check(p.T, err)
	_, err = tree.Plan()
	return tree, err
}

// settle waits until the skill's files are no longer racy, and returns their fingerprint.
func (p *project) settle() []install.Fingerprint {
	for range 200 {
		tree, _ := p.status(1, func(install.Fingerprint) bool { return false })
		if intact := tree.Intact(); len(intact) > 0 {
			return intact
		}
		time.Sleep(20 * time.Millisecond)
	}
	p.Fatal("the folder never got a fingerprint")
	return nil
}

func TestFingerprints(t *testing.T) {
	p := newProject(t)
	time.Sleep(20 * time.Millisecond) // the folder's times must be older than the probe's
	if !p.root.HasChangeTimes() {
		t.Skip("files have no change times here")
	}
	plan, err := p.plan(0, 1, false)
	check(t, err)
	p.commit(plan)
	recorded := p.settle()
	if again := p.settle(); !slices.Equal(again, recorded) {
		t.Fatal("the fingerprint changed by itself")
	}

	file := filepath.Join(p.dir, "skills/a/changed")
	before, err := os.Stat(file)
	check(t, err)
	p.edit("changed=x")
	check(t, os.Chtimes(file, time.Time{}, before.ModTime()))

	// With a record that vouches for everything, the edit shows which files are read.
	always := func(install.Fingerprint) bool { return true }
	for range 200 {
		if tree, _ := p.status(1, always); len(tree.Intact()) > 0 {
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	if tree, _ := p.status(1, always); len(tree.PlanSkills().Skills[0].Left) > 0 {
		t.Error("a folder that is known to be intact was read")
	}
	for _, to := range []int{2, 0} {
		if _, err := p.status(to, always); err == nil {
			t.Errorf("a change to version %d would lose the edit without reading it", to)
		}
	}

	tree, _ := p.status(1, func(f install.Fingerprint) bool { return slices.Contains(recorded, f) })
	if left := tree.PlanSkills().Skills[0].Left; len(left) != 1 || len(tree.Intact()) > 0 {
		t.Errorf("after an edit that keeps size and time, the edits are %v", left)
	}
}
