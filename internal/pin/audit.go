package pin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Depth says how much of an entry an audit checks.
type Depth int

const (
	// Quick checks what the locked commit and the list of tags can show.
	Quick Depth = iota
	// Full also checks what takes the repository's history or its other
	// skills: the commit's branch, the choice of folder, and the requirements.
	Full
)

// A FaultKind says why a source does not confirm a lock entry.
type FaultKind int

// The kinds of fault.
const (
	Unchecked FaultKind = iota + 1 // the source could not be asked
	Withdrawn                      // the locked tag, branch or commit is gone
	TagMoved                       // the locked tag names another commit
	Mismatch                       // the entry says something that is not so
	Misplaced                      // the entry has another skill's folder
)

// A Fault is a lock entry that its source does not confirm. The zero Fault
// stands for an entry that is confirmed.
type Fault struct {
	Kind FaultKind
	Err  error
}

// IsFalse reports whether the entry is wrong in itself, as opposed to one that
// upstream may have changed under.
func (f Fault) IsFalse() bool { return f.Kind == Mismatch || f.Kind == Misplaced }

func newFault(kind FaultKind, format string, args ...any) Fault {
	return Fault{kind, diag.New(diag.HashMismatch, format, args...)}
}

// faultOf classifies an error that came up while an entry was being checked.
func faultOf(err error) Fault {
	switch diag.CodeOf(err) {
	case diag.RefNotFound, diag.ContentGone:
		return Fault{Withdrawn, err}
	case diag.HashMismatch, diag.SkillNotFound, diag.InvalidSkill, diag.PatchConflict, diag.UnsafePath:
		return Fault{Mismatch, err}
	}
	if err != nil {
		return Fault{Unchecked, err}
	}
	return Fault{}
}

// An audit checks the entries of one lock.
type audit struct {
	*Resolver // one of its own, so that it leaves no trace in a search
	manifest  *manifest.Manifest
	lock      *lockfile.Lock
	parents   map[string][]string
	depth     Depth
}

// Audit checks that each pin is an entry that m could have resolved to, though
// perhaps not the newest. It makes the entry again from the locked commit and
// compares the two, and then checks that the commit is one that was asked for.
// The pins are entries of lock, which is the resolver's, and are not stale.
//
// Audit returns the faults by name. From then on, the resolver replaces those
// entries if it can.
func (r *Resolver) Audit(ctx context.Context, m *manifest.Manifest, lock *lockfile.Lock, pins []lockfile.Pin, depth Depth) map[string]Fault {
	a := &audit{r.library.NewResolver(lock), m, lock, lock.Parents(), depth}
	a.auditing = true
	var mu sync.Mutex
	faults := map[string]Fault{}
	ByRepo(pins, func(p lockfile.Pin) manifest.Location { return p.Source }, func(location manifest.Location, group []lockfile.Pin) {
		h := &history{repo: r.library.Repo(location), behind: map[git.ID][]git.ID{}}
		r.prefetchLocked(ctx, h.repo, m, group, depth)
		for i, got := range r.library.upstreamContents(ctx, group) {
			if fault := a.check(ctx, group[i], got, h); fault.Err != nil {
				mu.Lock()
				faults[group[i].Name] = fault
				mu.Unlock()
			}
		}
	})
	for name, fault := range faults {
		r.locked[name][0].fault = fault
	}
	return faults
}

// prefetchLocked gets the commits of pins in one request, along with those that
// a search will ask for next. The checks meet any error again.
func (r *Resolver) prefetchLocked(ctx context.Context, repo *source.Repo, m *manifest.Manifest, pins []lockfile.Pin, depth Depth) {
	var commits []git.ID
	searches := false
	for _, pin := range pins {
		if pin.IsFolder() {
			continue
		}
		want, isDirect := m.Skills[pin.Name]
		commits = append(commits, git.ID(pin.Commit))
		searches = searches || depth == Full && want.Source.Path == ""
		if isDirect && r.Policy[pin.Name] == Move {
			commits = append(commits, r.likelyCommits(ctx, requirement{name: pin.Name, source: want.Source})...)
		}
	}
	if len(commits) > 0 {
		_ = repo.Prefetch(ctx, commits, searches)
	}
}

// upstreamContents returns the files that each pin's commit has at its path.
// It trusts nothing else in the pins.
func (l *Library) upstreamContents(ctx context.Context, pins []lockfile.Pin) []source.Content {
	contents := make([]source.Content, len(pins))
	parallel.For(ctx, len(pins), func(i int) { contents[i] = l.localCopy(ctx, pins[i]) })
	missing := slices.DeleteFunc(parallel.Indexes(len(pins)), func(i int) bool { return contents[i].Files != nil || contents[i].Err != nil })
	l.download(ctx, pins, missing, false, func(i int, got source.Content) { contents[i] = got })
	return contents
}

// About returns the fault as a failure of the named skill, with a hint.
func (f Fault) About(name string) *diag.Error {
	err := diag.About(name, f.Err)
	switch f.Kind {
	case Unchecked:
		return err
	case Withdrawn:
		return err.WithHint("run `skillpm update %s`; if there is nothing newer, change its version or ref in %s and run `skillpm install`", diag.Quote(name), manifest.FileName)
	}
	return err.WithHint("find out whether the lock or upstream was changed, and by whom; then lock it anew with `skillpm update %s`", diag.Quote(name))
}

// localCopy returns the locked commit's files for pin if the cache or the
// skills folder has exactly those, which saves downloading them.
func (l *Library) localCopy(ctx context.Context, pin lockfile.Pin) source.Content {
	if pin.IsFolder() {
		return source.Content{}
	}
	snapshot, err := l.Repo(pin.Source).At(ctx, git.ID(pin.Commit))
	if err != nil {
		return source.Content{Err: err}
	}
	files, ok := l.recall(baseKey(pin.Entry))
	if !ok {
		files, _ = skill.ReadFolder(os.DirFS(filepath.Join(l.SkillsDir, pin.Name)))
	}
	if !snapshot.HasFiles(ctx, pin.Path, pin.Exclude, files) {
		return source.Content{}
	}
	tree, err := snapshot.TreeID(ctx, pin.Path)
	return source.Content{Files: files, Tree: tree, Err: err}
}

// check returns the worst fault of pin, whose commit has the given content.
func (a *audit) check(ctx context.Context, pin lockfile.Pin, got source.Content, h *history) Fault {
	if err := cmp.Or(ctx.Err(), got.Err); err != nil {
		return faultOf(err)
	}
	// An entry that is not locked yet has only its place and version.
	c := &candidate{Pin: lockfile.Pin{Name: pin.Name, Entry: lockfile.Entry{Source: pin.Source, Path: pin.Path, Commit: pin.Commit}}}
	doc, err := got.Files.Document()
	if err != nil {
		return Fault{Mismatch, err}
	}
	c.upstream = a.library.upstreamSkill(pin, doc)
	if fault := a.checkPlace(ctx, c); fault.Err != nil {
		return fault
	}
	if a.depth == Quick {
		c.Requires = pin.Requires
	} else if _, err := a.needsOf(ctx, c); err != nil {
		return faultOf(err)
	}
	built, err := a.fromUpstream(ctx, c, a.manifest.Skills[pin.Name], got)
	if err != nil {
		return faultOf(err)
	}
	made := built.Entry
	made.Requested = pin.Requested // the lock would be stale if that were wrong
	if !pin.IsFolder() {
		made.Tag, made.Version = pin.Tag, pin.Version // checkVersion has these
	}
	if err := compare(pin.Entry, made); err != nil || pin.IsFolder() {
		return faultOf(err)
	}
	if fault := a.checkVersion(ctx, pin, c.upstream, h); fault.Err != nil {
		return fault
	}
	return a.checkCommit(ctx, pin, h)
}

// compare returns an error that lists the fields in which two entries differ.
func compare(locked, made lockfile.Entry) error {
	if locked.Equal(made) {
		return nil
	}
	err := diag.New(diag.HashMismatch, "its lock entry does not match its source")
	if locked.Tree != made.Tree {
		err = diag.New(diag.HashMismatch, "the locked tree is not the folder %s of commit %s", locked.Path, git.ID(locked.Commit).Short())
	} else if locked.Hash != made.Hash {
		err = diag.New(diag.HashMismatch, "its content does not match the hash in the lock")
	}
	claimed, claimedErr := fieldsOf(locked)
	actual, actualErr := fieldsOf(made)
	if err := errors.Join(claimedErr, actualErr); err != nil {
		return err
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(claimed)), maps.Keys(actual))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if was, is := string(claimed[key]), string(actual[key]); was != is {
			err.WithDetails(fmt.Sprintf("%q is %s, and should be %s", key, cmp.Or(was, "absent"), cmp.Or(is, "absent")))
		}
	}
	return err
}

func fieldsOf(e lockfile.Entry) (fields map[string]json.RawMessage, err error) {
	data, err := json.Marshal(e)
	if err == nil {
		err = json.Unmarshal(data, &fields)
	}
	return fields, err
}
