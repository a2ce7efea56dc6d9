package resolve

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fetch"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// A Depth says how much of an entry VerifyRemote checks.
type Depth int

const (
	// Quick checks what the locked revision and the list of releases can show.
	Quick Depth = iota
	// Full also checks what takes the source's history or its other skills:
	// the revision's branch, the choice of folder, and the requirements.
	Full
)

// A FaultKind says why a source does not confirm a lock entry.
type FaultKind int

// The kinds of fault.
const (
	Unchecked FaultKind = iota + 1 // the source could not be asked
	Withdrawn                      // the locked tag, branch or revision is gone
	TagMoved                       // the locked tag names another revision
	Mismatch                       // a field of the entry is false
	Misplaced                      // the entry has another skill's folder
)

// A Fault is a lock entry that its source does not confirm. The zero Fault
// stands for one that it does.
type Fault struct {
	Kind FaultKind
	Err  error
}

// IsFalse reports whether the entry was never right, as opposed to one that
// upstream has changed since.
func (f Fault) IsFalse() bool { return f.Kind == Mismatch || f.Kind == Misplaced }

// About returns the fault as a failure of the named skill, with a hint.
func (f Fault) About(name string) *diag.Error {
	err := diag.About(name, f.Err)
	switch f.Kind {
	case Unchecked:
		return err
	case Withdrawn:
		return err.WithHint("run `skillpm update %s`; if there is nothing newer, change its source, version or ref in %s and run `skillpm install`", diag.Quote(name), manifest.FileName)
	}
	return err.WithHint("find out whether the lock or upstream was changed, and by whom; then lock it again with `skillpm update %s`", diag.Quote(name))
}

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

// A verifier checks the entries that one source has in a lock.
type verifier struct {
	*Resolver // a separate one, so that checking does not affect a later search
	manifest  *manifest.Manifest
	parents   map[string][]string
	depth     Depth

	src       source.Source
	histories map[source.ID][]source.ID // by tip
}

// VerifyRemote checks that each pin is an entry that m could have resolved to,
// though perhaps not the newest. It makes the entry again from the locked
// revision and compares the two. Then it checks that the revision is one that
// was asked for. The pins must be entries of lock, the resolver's, and not stale.
//
// It returns the faults by name. The resolver will replace those entries if it can.
func (r *Resolver) VerifyRemote(ctx context.Context, m *manifest.Manifest, lock *lockfile.Lock, pins []lockfile.Pin, depth Depth) map[string]Fault {
	separate, parents := New(r.fetcher, lock), lock.Parents()
	separate.verifying = true
	var mu sync.Mutex
	faults := map[string]Fault{}
	source.ForEach(pins, r.sourceOf, func(src source.Source, group []lockfile.Pin) {
		v := &verifier{separate, m, parents, depth, src, map[source.ID][]source.ID{}}
		_ = source.Expect(ctx, src, r.Forecast(ctx, m, group, group, depth))
		for i, got := range v.contents(ctx, group) {
			if fault := v.check(ctx, group[i], got); fault.Err != nil {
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

// contents returns the files that each pin's revision has at its path. It
// trusts nothing else in the pins.
func (v *verifier) contents(ctx context.Context, pins []lockfile.Pin) []source.Content {
	contents := make([]source.Content, len(pins))
	parallel.For(ctx, len(pins), func(i int) { contents[i] = v.localCopy(ctx, pins[i]) })
	missing := slices.DeleteFunc(parallel.Indexes(len(pins)), func(i int) bool { return contents[i].Files != nil || contents[i].Err != nil })
	v.fetcher.Download(ctx, pins, missing, func(i int, got source.Content) { contents[i] = got })
	return contents
}

// localCopy returns the pin's files from the cache or the skills folder, if the
// source confirms that they are its own. That saves downloading them.
func (v *verifier) localCopy(ctx context.Context, pin lockfile.Pin) source.Content {
	snapshot, err := v.src.Open(ctx, source.ID(pin.Commit))
	matcher, ok := snapshot.(source.Matcher)
	if err != nil || !ok {
		return source.Content{Err: err}
	}
	files, ok := v.fetcher.CachedBase(pin.Entry)
	if !ok {
		files = v.fetcher.Installed(pin.Name)
	}
	if !matcher.Matches(ctx, pin.Path, pin.Exclude, files) {
		return source.Content{}
	}
	contentID, err := snapshot.ContentID(ctx, pin.Path)
	return source.Content{Files: files, ContentID: contentID, Err: err}
}

// check returns the worst fault of pin, whose revision has the given content.
func (v *verifier) check(ctx context.Context, pin lockfile.Pin, got source.Content) Fault {
	if err := cmp.Or(ctx.Err(), got.Err); err != nil {
		return faultOf(err)
	}
	if fetch.CheckDigest(pin, got) != nil {
		if _, err := v.fetcher.VerifyBase(pin, got); err != nil {
			return Fault{Withdrawn, diag.New(diag.ContentGone, "%s no longer has the locked content, and keeps no history", pin.Source)}
		}
		got.ContentID = source.ID(pin.Digest) // the same files were packed again
	}
	got.URL = pin.URL // the hash vouches for the files, wherever they come from
	// An entry that is not locked yet has only its location and version.
	c := &candidate{Pin: lockfile.Pin{Name: pin.Name, Entry: lockfile.Entry{Source: pin.Source, Type: pin.Type, Path: pin.Path, Commit: pin.Commit}}, src: v.src}
	var err error
	if _, c.upstream, err = v.fetcher.Rename(pin, got.Files); err != nil {
		return Fault{Mismatch, err}
	}
	if fault := v.checkPath(ctx, c); fault.Err != nil {
		return fault
	}
	if v.depth == Quick {
		c.Requires = pin.Requires
	} else if _, err := v.needsOf(ctx, c); err != nil {
		return faultOf(err)
	}
	built, err := v.buildFromSource(ctx, c, v.manifest.Skills[pin.Name], got)
	if err != nil {
		return faultOf(err)
	}
	made := built.Entry
	made.Requested = pin.Requested // the lock would be stale if that were wrong
	if v.src.Versioned() {
		made.Tag, made.Version = pin.Tag, pin.Version // checkVersion checks these
	}
	if err := compareEntries(pin.Entry, made); err != nil || !v.src.Versioned() {
		return faultOf(err)
	}
	if fault := v.checkVersion(ctx, pin, c.upstream); fault.Err != nil || v.depth == Quick {
		return fault
	}
	return v.checkRevision(ctx, pin)
}

// compareEntries returns an error that lists the fields in which two entries differ.
func compareEntries(locked, made lockfile.Entry) error {
	if locked.Equal(made) {
		return nil
	}
	err := diag.New(diag.HashMismatch, "its lock entry does not match its source")
	if locked.Tree != made.Tree {
		err = diag.New(diag.HashMismatch, "the locked tree is not the folder %s of commit %s", locked.Path, source.ID(locked.Commit).Short())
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
