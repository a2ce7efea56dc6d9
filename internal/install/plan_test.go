package install_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fetch"
	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/internal/testing/memsource"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type content struct{ *fetch.Fetcher }

func (content) Own(context.Context, string) (skill.Files, error) { return nil, errors.ErrUnsupported }

// A project has one skill, "a", whose source has two versions. From 1 to 2 the
// file "changed" changes, "old" is deleted and "new" is added.
type project struct {
	*testing.T
	dir     string
	root    *fstxn.Root
	content content
	entries map[int]*lockfile.Entry // by version; nil for 0
}

func newProject(t *testing.T) *project {
	sources, doc := memsource.Sources{}, memsource.Document("a", "Body.")
	p := &project{T: t, dir: t.TempDir(), entries: map[int]*lockfile.Entry{}}
	m, err := manifest.Parse([]byte(`{"skills": {"a": "acme/a@*"}}`))
	check(t, err)
	for _, files := range []map[string]string{
		{"SKILL.md": doc, "changed": "1\n", "old": "1\n"},
		{"SKILL.md": doc, "changed": "2\n", "new": "2\n"},
	} {
		version := len(p.entries) + 1
		sources.At("acme/a").Publish(strconv.Itoa(version)+".0.0", files)
		result, err := resolve.New(sources.Fetcher(t)).Resolve(t.Context(), m)
		check(t, err)
		p.entries[version] = new(result.Skills["a"])
	}
	p.content = content{sources.Fetcher(t)}
	p.root, err = fstxn.Open(p.dir)
	check(t, err)
	t.Cleanup(func() { _ = p.root.Close() })
	return p
}

// plan plans a change of the lock from one version to another. It moves the
// skills folder away while it plans, to show that planning reads no file.
func (p *project) plan(from, to int, force bool) (*install.Plan, error) {
	wanted := install.Wanted{Entry: p.entries[to], Intent: install.Sync}
	if from != 0 {
		wanted.Previous = []lockfile.Entry{*p.entries[from]}
	}
	target := install.Target{Layout: install.Layout{Dir: "skills", Vendor: true}, Skills: map[string]install.Wanted{"a": wanted}, Force: force}
	tree, err := install.Status(p.Context(), p.root, target, p.content)
	check(p.T, err)
	if skills, away := filepath.Join(p.dir, "skills"), filepath.Join(p.dir, "away"); os.Rename(skills, away) == nil {
		defer func() { check(p.T, os.Rename(away, skills)) }()
	}
	return tree.Plan()
}

func (p *project) commit(plan *install.Plan) {
	unlock, err := p.root.Lock(p.Context(), true, func() {})
	check(p.T, err)
	defer unlock()
	_, err = plan.Commit(p.Context())
	check(p.T, err)
}

// edit applies "NAME=TEXT", which writes a file of the skill, and "-NAME", which deletes one.
func (p *project) edit(edits string) {
	for edit := range strings.FieldsSeq(edits) {
		name, text, isWrite := strings.Cut(strings.TrimPrefix(edit, "-"), "=")
		name = filepath.Join(p.dir, "skills/a", name)
		if !isWrite {
			check(p.T, os.RemoveAll(name))
			continue
		}
		check(p.T, os.MkdirAll(filepath.Dir(name), 0o777))
		check(p.T, os.WriteFile(name, []byte(strings.ReplaceAll(text, "^M", "\r")+"\n"), 0o666))
	}
}

// files lists the skill's files in edit's form, without SKILL.md.
func (p *project) files() string {
	var files []string
	fsys := os.DirFS(filepath.Join(p.dir, "skills/a"))
	_ = fs.WalkDir(fsys, ".", func(name string, _ fs.DirEntry, _ error) error {
		if data, err := fs.ReadFile(fsys, name); err == nil && name != skill.FileName {
			files = append(files, name+"="+strings.TrimSuffix(string(data), "\n"))
		}
		return nil
	})
	return strings.Join(files, " ")
}

func TestPlan(t *testing.T) {
	const noReceipt = "-../.receipts"
	for _, test := range []struct {
		name      string
		installed int // the version on disk, or 0
		edits     string
		from, to  int // the lock before and after
		force     bool

		refusal diag.Code
		outcome install.Outcome
		files   string
		backups string
	}{
		{name: "install", to: 1, outcome: install.Installed, files: "changed=1 old=1"},
		{name: "nothing to do", installed: 1, from: 1, to: 1, outcome: install.Unchanged, files: "changed=1 old=1"},
		{name: "update", installed: 1, from: 1, to: 2, outcome: install.Replaced, files: "changed=2 new=2"},
		{name: "the lock moved ahead", installed: 1, from: 2, to: 2, outcome: install.Replaced, files: "changed=2 new=2"},
		{name: "deleted file", installed: 1, edits: "-old", from: 1, to: 1, outcome: install.Restored, files: "changed=1 old=1"},
		{name: "converted line ends", installed: 1, edits: "old=1^M", from: 1, to: 1, outcome: install.Restored, files: "changed=1 old=1"},
		{name: "edit", installed: 1, edits: "changed=mine", from: 1, to: 1, outcome: install.LeftAlone, files: "changed=mine old=1"},
		{name: "edit, update", installed: 1, edits: "changed=mine", from: 1, to: 2, refusal: diag.LocalEdits},
		{name: "edit, forced update", installed: 1, edits: "changed=mine", from: 1, to: 2, force: true, outcome: install.Replaced, files: "changed=2 new=2", backups: "skills/a/changed"},
		{name: "edit equals the update", installed: 1, edits: "changed=2", from: 1, to: 2, outcome: install.Replaced, files: "changed=2 new=2"},
		{name: "added file, update", installed: 1, edits: "notes=mine", from: 1, to: 2, outcome: install.Replaced, files: "changed=2 new=2 notes=mine"},
		{name: "added file in the way", installed: 1, edits: "new=mine", from: 1, to: 2, refusal: diag.LocalEdits},
		{name: "added folder in the way", installed: 1, edits: "NEW/x=mine", from: 1, to: 2, refusal: diag.LocalEdits},
		{name: "remove", installed: 1, from: 1, outcome: install.Removed},
		{name: "remove with a cache", installed: 1, edits: "__pycache__/x=1", from: 1, outcome: install.Removed},
		{name: "remove with dependencies", installed: 1, edits: "node_modules/x=mine", from: 1, outcome: install.Removed, backups: "skills/a"},
		{name: "remove with an added file", installed: 1, edits: "notes=mine", from: 1, refusal: diag.LocalEdits},
		{name: "the lock dropped it", installed: 1, outcome: install.Removed},
		{name: "the user's folder", edits: "SKILL.md=mine", to: 1, refusal: diag.Occupied},
		{name: "the user's folder, forced", edits: "SKILL.md=mine", to: 1, force: true, outcome: install.Installed, files: "changed=1 old=1", backups: "skills/a"},
		{name: "no receipt, update", installed: 1, edits: noReceipt, from: 1, to: 2, outcome: install.Replaced, files: "changed=2 new=2"},
		{name: "no receipt, edit, update", installed: 1, edits: noReceipt + " old=mine", from: 1, to: 2, refusal: diag.LocalEdits},
		{name: "damaged receipt, update", installed: 1, edits: "../.receipts/a.sum=junk", from: 1, to: 2, outcome: install.Replaced, files: "changed=2 new=2"},
	} {
		t.Run(test.name, func(t *testing.T) {
			p := newProject(t)
			if test.installed != 0 {
				plan, err := p.plan(0, test.installed, false)
				check(t, err)
				p.commit(plan)
			}
			p.edit(test.edits)

			plan, err := p.plan(test.from, test.to, test.force)
			if test.refusal != "" || err != nil {
				if err == nil || diag.CodeOf(err) != test.refusal {
					t.Fatalf("got the error %v, want the code %q", err, test.refusal)
				}
				return
			}
			if got := plan.Skills[0].Outcome; got != test.outcome {
				t.Errorf("the outcome is %s, want %s", got, test.outcome)
			}
			if got := plan.Backups(); !slices.Equal(got, strings.Fields(test.backups)) {
				t.Errorf("the backups are %q, want %q", got, test.backups)
			}
			if p.commit(plan); p.files() != test.files {
				t.Errorf("the files are %q, want %q", p.files(), test.files)
			}
		})
	}
}
