package ops

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// RemoveOptions say which skills to remove.
type RemoveOptions struct {
	Options
	Names []string // names, globs or sources
	Keep  bool     // leave the files, as own skills
}

// Remove takes skills out of the project, along with whatever only they required.
func Remove(ctx context.Context, w *Workspace, opts RemoveOptions) (_ *Result, err error) {
	if err := w.loadLock(ctx, needManifest); err != nil {
		return nil, err
	}
	if opts.Names, err = w.selectSkills(opts.Names, w.Manifest.Names()); err != nil {
		return nil, err
	}
	req := newRequest(opts.Options, modeEdit)
	req.shrinks = true
	for _, name := range opts.Names {
		_, isLocked := w.lock.Skills[name]
		if _, isWanted := w.Manifest.Skills[name]; !isWanted && !isLocked && !w.hasReceipt(ctx, name) {
			return nil, w.errNotManaged(name)
		}
		req.edits[name] = nil
	}
	next, err := w.resolve(ctx, req)
	if err != nil {
		return nil, err
	}
	requiredBy := next.Lock().Parents()
	for _, name := range opts.Names {
		switch parents := strings.Join(requiredBy[name], ", "); {
		case parents == "":
			req.intents[name] = install.Sync
		case opts.Keep || w.lock.Skills[name].Requested == nil:
			roots := slices.DeleteFunc(next.manifest.Names(), func(root string) bool { return !w.lock.Closure(root)[name] })
			return nil, diag.New(diag.Conflict, "%s is required by %s", name, parents).
				WithHint("remove what needs it too: `skillpm remove %s`", diag.Quote(slices.Concat(opts.Names, roots)...))
		default:
			w.ui.Warn(fmt.Errorf("%s leaves %s but stays installed, because it is required by %s", name, manifest.FileName, parents))
		}
	}
	// A skill that is kept still needs what it required, so that is kept too.
	for name := range w.lock.Closure(opts.Names...) {
		if _, stays := next.Skills[name]; opts.Keep && !stays {
			req.intents[name] = install.Release
		}
	}
	result, err := w.apply(ctx, req)
	for _, name := range opts.Names {
		if file := w.Manifest.Skills[name].Patch; file != "" && !isOutside(file) && err == nil {
			w.ui.Notef("Left %s in place; delete it if you no longer want it.", file)
		}
	}
	return result, err
}

// hasReceipt reports whether a skill that the lock lacks is still installed.
func (w *Workspace) hasReceipt(ctx context.Context, name string) bool {
	tree, err := w.skillsStatus(ctx, []string{name})
	if err != nil {
		return false
	}
	_, ok := tree.InstalledEntry(name)
	return ok
}
