package ops

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// Disable hides skills from agents. Each argument is a name, a glob or a source.
func Disable(ctx context.Context, w *Workspace, args []string, opts Options) (*Result, error) {
	return w.setReach(ctx, args, disabled, opts)
}

// Enable shows skills to agents. Each argument is a name, a glob or a source.
//
// With no load, it undoes Disable. If an argument selects disabled skills, they load
// as they did before. If it selects none, its skills become resident.
func Enable(ctx context.Context, w *Workspace, args []string, load manifest.Load, opts Options) (*Result, error) {
	switch load {
	case manifest.OnDemand:
		return w.setReach(ctx, args, onDemand, opts)
	case manifest.Always:
		return w.setReach(ctx, args, resident, opts)
	}
	if err := w.loadLock(ctx, needManifest); err != nil {
		return nil, err
	}
	req, entries := newRequest(opts, modeEnable), w.Manifest.Names()
	var restored, linked []string
	for _, arg := range args {
		names, err := w.selectSkills([]string{arg}, entries)
		if err != nil {
			return nil, err
		}
		before := len(restored)
		for _, name := range names {
			if e := w.Manifest.Skills[name]; e.Disabled {
				e.Disabled, restored = false, append(restored, name)
				req.set(name, e)
			}
		}
		if len(restored) == before {
			linked = append(linked, names...)
		}
	}
	if err := w.requestReach(req, distinct(linked), resident); err != nil {
		return nil, err
	}
	after := audiences(w.editedManifest(req), w.lock.Lock)
	restored = distinct(restored)
	unlisted := slices.DeleteFunc(slices.Clone(restored), func(name string) bool { return after[name].reach != onDemand })
	req.shrinks = len(linked) == 0 && len(unlisted) == len(restored)
	result, err := w.apply(ctx, req)
	if err == nil && len(unlisted) > 0 {
		w.ui.Notef("On demand, as before: %s.", diag.Abridge(unlisted, 5))
		w.ui.Hintf("to make a skill resident, run `skillpm enable --always NAME`")
	}
	return result, err
}

func (w *Workspace) setReach(ctx context.Context, args []string, to reach, opts Options) (*Result, error) {
	if err := w.loadLock(ctx, needManifest); err != nil {
		return nil, err
	}
	names, err := w.selectSkills(args, w.Manifest.Names())
	if err != nil {
		return nil, err
	}
	req := newRequest(opts, modeEnable)
	if req.shrinks = to != resident; to == disabled {
		req.mode = modeEdit
	}
	if err := w.requestReach(req, names, to); err != nil {
		return nil, err
	}
	return w.apply(ctx, req)
}

// requestReach adds to req the edits that give the named skills that reach.
func (w *Workspace) requestReach(req *request, names []string, to reach) error {
	for _, name := range names {
		req.mustHide[name] = to != resident
		if want, ok := w.Manifest.Skills[name]; ok {
			req.set(name, w.entryWith(want, to))
		} else if _, ok := w.lock.Skills[name]; !ok {
			err := w.errNotManaged(name)
			if w.isOwn(name) {
				err.Hint = "to keep a model from using it, put `disable-model-invocation: true` in its frontmatter"
			}
			return err
		}
	}
	after, requiredBy := audiences(w.editedManifest(req), w.lock.Lock), w.lock.Parents()
	for _, name := range names {
		// A dependency has no entry to change, but it may have followed the skills that require it.
		if after[name].reach != to {
			verb := map[reach]string{resident: "link", onDemand: "unlink", disabled: "disable"}[to]
			_, err := w.manifestEntry(lockfile.Pin{Name: name, Entry: w.lock.Skills[name]}, verb)
			return err
		}
		if parents := slices.DeleteFunc(requiredBy[name], func(parent string) bool { return after[parent].reach >= to }); len(parents) > 0 {
			w.ui.Warn(fmt.Errorf("%s is required by %s, which agents will still see", name, strings.Join(parents, ", ")))
		}
	}
	return nil
}

// entryWith returns e, changed to have that reach.
func (w *Workspace) entryWith(e manifest.Entry, r reach) manifest.Entry {
	switch e.Disabled = r == disabled; {
	case r == onDemand:
		e.Load = manifest.OnDemand
	case r == resident && w.Manifest.Load == manifest.OnDemand:
		e.Load = manifest.Always
	case r == resident && e.Load == manifest.OnDemand:
		e.Load = ""
	}
	return e
}
