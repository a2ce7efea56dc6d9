package ops

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/internal/source/dirsource"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A WorkingCopy is a folder that agents use in place of an installed skill.
type WorkingCopy struct {
	Name    string `json:"name"`
	Path    string `json:"path"`              // absolute
	Missing bool   `json:"missing,omitempty"` // it no longer has a SKILL.md
}

// WorkingCopies lists the working copies of the project at root, by name.
func WorkingCopies(root *fstxn.Root) (all []WorkingCopy) {
	copies := root.DevCopies()
	for _, name := range slices.Sorted(maps.Keys(copies)) {
		all = append(all, WorkingCopy{name, copies[name], !hasDocument(copies[name])})
	}
	return all
}

// Notice says that agents do not load the installed skill, and how to change that.
func (c WorkingCopy) Notice() *diag.Error {
	name := diag.Quote(c.Name)
	if c.Missing {
		return diag.New(diag.NotFound, "the working copy of %s is gone: %s has no %s", c.Name, c.Path, skill.FileName).For(c.Name).
			WithHint("name its new place with `skillpm dev %s PATH`, or go back to the installed skill with `skillpm dev %[1]s --off`", name)
	}
	return diag.New(diag.CheckFailed, "%s comes from the working copy at %s, which the lock does not cover", c.Name, c.Path).For(c.Name).
		WithHint("go back to the installed skill with `skillpm dev %s --off`", name)
}

// devNotices returns the Notice of each working copy.
func (w *Workspace) devNotices() (notices diag.Errors) {
	for _, c := range WorkingCopies(w.FS) {
		notices = append(notices, c.Notice())
	}
	return notices
}

func hasDocument(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, skill.FileName))
	return err == nil && info.Mode().IsRegular()
}

// Dev makes agents use a working copy of the named skill. The absolute path dir
// is the skill's folder, or a repository that has it.
func Dev(ctx context.Context, w *Workspace, name, dir string, opts Options) (WorkingCopy, *Result, error) {
	if err := w.loadLock(ctx, asLocked); err != nil {
		return WorkingCopy{}, nil, err
	}
	if _, isLocked := w.lock.Skills[name]; !isLocked && (skill.CheckFolderName(name) != nil || !w.isOwn(name)) {
		return WorkingCopy{}, nil, w.errNotManaged(name)
	}
	if audiences(w.Manifest, w.lock.Lock)[name].reach == disabled {
		return WorkingCopy{}, nil, diag.New(diag.Conflict, "%s is disabled, so no agent would use its working copy", name).WithHint("run `skillpm enable %s` first", diag.Quote(name))
	}
	dir, err := w.findWorkingCopy(ctx, name, dir)
	if err != nil {
		return WorkingCopy{}, nil, err
	}
	result, err := w.apply(ctx, w.devRequest(name, dir, opts))
	if into := w.Manifest.Index.Into; err == nil && len(into) > 0 {
		w.ui.Warn(diag.New(diag.Warning, "the index in %s is committed, so it still leads to the installed %s", diag.Abridge(into, 3), name))
	}
	return WorkingCopy{Name: name, Path: dir}, result, err
}

// DevOff makes agents use the installed skill again. It returns the working copy that they had.
func DevOff(ctx context.Context, w *Workspace, name string, opts Options) (WorkingCopy, *Result, error) {
	if err := w.loadLock(ctx, asLocked); err != nil {
		return WorkingCopy{}, nil, err
	}
	dir, ok := w.FS.DevCopies()[name]
	if !ok {
		return WorkingCopy{}, nil, diag.New(diag.SkillNotFound, "%s has no working copy", name).WithHint("see those in use with `skillpm dev`")
	}
	result, err := w.apply(ctx, w.devRequest(name, "", opts))
	return WorkingCopy{Name: name, Path: dir}, result, err
}

// devRequest takes the lock as it is, even if it is stale, since it will not be written.
func (w *Workspace) devRequest(name, dir string, opts Options) *request {
	req := newRequest(opts, modeDev)
	req.dev, req.shrinks = WorkingCopy{Name: name, Path: dir}, true
	req.next = &resolution{Result: &resolve.Result{Skills: w.lock.Skills}, manifest: w.Manifest}
	return req
}

// devTarget returns the working copies as a request leaves them.
func (w *Workspace) devTarget(req *request, m *manifest.Manifest) install.Dev {
	dev := install.Dev{Copies: w.FS.DevCopies()}
	if delete(dev.Copies, req.dev.Name); req.dev.Path != "" {
		dev.Copies[req.dev.Name], dev.Starting = req.dev.Path, req.dev.Name
	}
	for _, agent := range m.AllAgents() {
		if t, _ := agent.Target(); t.NeedsCopy {
			dev.Linkless = append(dev.Linkless, w.agentFolders([]manifest.Agent{agent})...)
		}
	}
	return dev
}

// findWorkingCopy returns the real path of the named skill's folder in dir.
func (w *Workspace) findWorkingCopy(ctx context.Context, name, dir string) (string, error) {
	if filepath.Base(dir) == skill.FileName {
		dir = filepath.Dir(dir)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", diag.New(diag.NotFound, "there is no folder at %s", dir).WithHint("name the skill's folder, or a checkout of its repository")
	}
	e := w.lock.Skills[name]
	upstreamName := cmp.Or(e.UpstreamName, name)
	if locked := filepath.Join(dir, e.Path); hasDocument(locked) {
		dir = locked
	} else if !hasDocument(dir) {
		snapshot, err := new(dirsource.Reader).Source(manifest.Location(filepath.ToSlash(dir)), w.Root, w.SkillsDir()).Open(ctx, "")
		if err != nil {
			return "", err
		}
		listing, err := snapshot.List(ctx)
		if err != nil {
			return "", err
		}
		choice, err := listing.Choose(upstreamName, w.chosenAgent(nil))
		if err != nil {
			return "", err
		}
		dir = filepath.Join(dir, choice.Path)
	}
	dir = paths.Real(dir)

	written := []string{w.Manifest.Dir, fstxn.StateDir}
	for _, agent := range w.layout(w.Manifest).Agents {
		written = append(written, agent.Folder)
	}
	for _, folder := range written {
		if other := paths.Real(filepath.Join(w.Root, folder)); paths.Contains(dir, other) || paths.Contains(other, dir) {
			return "", diag.New(diag.InvalidSource, "%s is, holds or lies inside %s, where skillpm writes", dir, w.FS.Show(folder)).WithHint("keep the working copy somewhere else")
		}
	}
	file := filepath.Join(dir, skill.FileName)
	info, err := os.Stat(file)
	if err != nil {
		return "", err
	}
	// A working copy may be broken for now, so these are only warnings.
	if doc, err := (skill.Files{skill.DiskFile(skill.FileName, file, info)}).Document(); err != nil {
		w.ui.Warn(diag.New(diag.InvalidSkill, "agents may not load %s: %v", file, err).WithHint("see what is wrong with `skillpm lint %s`", diag.Quote(dir)))
	} else if doc.Name != "" && doc.Name != name {
		w.ui.Warn(diag.New(diag.Warning, "%s has the name %s, so some agents will list it by that name, and not as %s", file, doc.Name, name))
	}
	return dir, nil
}
