// Package preset reads the manifests that a project extends.
//
// The files are merged in the order of a depth-first walk of "extends": each
// comes after those that it extends, and the project's own comes last. A file
// that is reached twice counts once, in its first place. A cycle is an error.
package preset

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// The limits.
const (
	maxDepth = 16
	maxFiles = 100
	maxSize  = 4 << 20 // of one file, and of all the files of one remote preset
)

var (
	errTooDeep  = diag.New(diag.Limit, `"extends" is nested more than %d deep`, maxDepth)
	errTooMany  = diag.New(diag.Limit, `"extends" leads to more than %d files`, maxFiles)
	errTooLarge = diag.New(diag.Limit, "it is larger than %d MiB", maxSize>>20)
)

// A Getter returns a remote preset, or nil if it is not at hand. known holds the
// policies of the files that have been read so far.
type Getter func(p manifest.Preset, known []manifest.Layer) (*lockfile.Preset, error)

// FromLock returns a Getter for the presets of a lock. Where the sides of a merge
// conflict differ, it takes the higher version.
func FromLock(sides ...*lockfile.Lock) Getter {
	version := func(p *lockfile.Preset) *semver.Version {
		v, _ := semver.NewVersion(p.Version)
		return cmp.Or(v, &semver.Version{})
	}
	return func(p manifest.Preset, _ []manifest.Layer) (best *lockfile.Preset, _ error) {
		for _, side := range sides {
			if locked, ok := side.Presets[p.String()]; ok && (best == nil || version(&locked).GreaterThan(version(best))) {
				best = &locked
			}
		}
		return best, nil
	}
}

// Inherit returns own, the manifest in the folder root, on top of all that it
// extends. It also returns the remote presets, as the lock should have them.
func Inherit(root string, own *manifest.Manifest, get Getter) (*manifest.Manifest, map[string]lockfile.Preset, error) {
	if len(own.Extends) == 0 {
		return own, nil, nil
	}
	w, err := walkFrom(root, own, get)
	if err != nil {
		return nil, nil, err
	}
	m, err := own.Inherit(w.found)
	if err != nil {
		return nil, nil, invalid(err)
	}
	return m, w.locked, nil
}

// Policies returns the policies of own and of all that it extends. After an error,
// it still returns those that it has read.
func Policies(root string, own *manifest.Manifest, get Getter) ([]manifest.Layer, error) {
	w, err := walkFrom(root, own, get)
	return w.known, err
}

func walkFrom(root string, own *manifest.Manifest, get Getter) (*walk, error) {
	w := &walk{root: root, get: get, known: slices.Clone(own.Policies), seen: map[string]bool{}, locked: map[string]lockfile.Preset{}}
	top := manifest.Parent{Manifest: own, Origin: manifest.Origin{Name: manifest.FileName}}
	return w, w.visit([]file{{Parent: top, id: paths.Real(filepath.Join(root, manifest.FileName))}})
}

func invalid(err error) *diag.Error {
	if diag.CodeOf(err) != diag.Failed {
		return diag.AsWarning(err) // it keeps the code, the details and the hint
	}
	return diag.New(diag.InvalidManifest, "%w", err).WithHint(`fix that file, or take it out of "extends"`)
}

type walk struct {
	root   string
	get    Getter
	known  []manifest.Layer
	seen   map[string]bool
	found  manifest.Inheritance
	locked map[string]lockfile.Preset
}

// A file is one manifest of the walk.
type file struct {
	manifest.Parent
	id     string           // the same however the file is reached
	remote *lockfile.Preset // nil for a file on this machine
	path   string           // in remote.Files
}

// visit reads what the last file of chain extends. Each file there extends the next.
func (w *walk) visit(chain []file) error {
	from := chain[len(chain)-1]
	for _, p := range from.Extends {
		f, ok, err := w.find(from, p)
		switch {
		case err != nil:
			return invalid(fmt.Errorf("%s extends %s: %w", from.Name, p, err))
		case slices.ContainsFunc(chain, func(other file) bool { return other.id == f.id }):
			var names []string
			for _, link := range chain {
				names = append(names, link.Name)
			}
			return invalid(fmt.Errorf(`"extends" has a cycle: %s -> %s`, strings.Join(names, " -> "), f.Name))
		case !ok || w.seen[f.id]:
			continue
		case len(chain) > maxDepth:
			return errTooDeep
		case len(w.seen) == maxFiles:
			return errTooMany
		}
		w.seen[f.id] = true
		if f.Manifest, err = f.read(); err != nil {
			return invalid(fmt.Errorf("%s: %w", f.Name, err))
		}
		for _, layer := range f.Policies {
			w.known = append(w.known, manifest.Layer{Policy: layer.Policy, Origin: f.Origin})
		}
		if err := w.visit(append(slices.Clip(chain), f)); err != nil {
			return err
		}
		w.found.Parents = append(w.found.Parents, f.Parent)
	}
	return nil
}

// find returns the file that p names in from. ok is false for a remote preset that is not at hand.
func (w *walk) find(from file, p manifest.Preset) (f file, ok bool, err error) {
	switch {
	case p.IsRemote():
		p.Location = from.Rebase(p.Location)
		locked, err := w.remote(p)
		if locked == nil {
			return f, false, err
		}
		return remoteFile(locked, p.Path), true, nil
	case from.remote != nil:
		name, err := beside(from.path, p)
		return remoteFile(from.remote, name), true, err
	}
	abs := from.Rebase(p.Location).Abs(w.root)
	dir, err := filepath.Rel(w.root, filepath.Dir(abs))
	project, _ := filepath.Rel(filepath.Dir(abs), w.root)
	f.id, f.Origin.Dir, f.Project = paths.Real(abs), filepath.ToSlash(dir), filepath.ToSlash(project)
	f.Name = path.Join(f.Origin.Dir, filepath.Base(abs))
	return f, true, err
}

// remote asks for each preset once.
func (w *walk) remote(p manifest.Preset) (*lockfile.Preset, error) {
	if locked, ok := w.locked[p.String()]; ok {
		return &locked, nil
	} else if slices.Contains(w.found.Remote, p) {
		return nil, nil
	} else if len(w.found.Remote) == maxFiles {
		return nil, errTooMany
	}
	w.found.Remote = append(w.found.Remote, p)
	locked, err := w.get(p, w.known)
	if locked == nil || err != nil {
		w.found.Missing = append(w.found.Missing, p)
		return nil, err
	}
	w.locked[p.String()] = *locked
	return locked, nil
}

func remoteFile(in *lockfile.Preset, name string) file {
	origin := manifest.Origin{Name: manifest.Preset{Location: in.Source.Short(), Path: name}.Name(), Repository: in.Source}
	return file{Parent: manifest.Parent{Origin: origin, Project: "."}, id: origin.Name + "#" + in.Commit, remote: in, path: name}
}

// beside returns the path in a repository of the preset p, which the file from names by a relative path.
func beside(from string, p manifest.Preset) (string, error) {
	name := path.Join(path.Dir(from), string(p.Location))
	if _, err := manifest.CleanPath(name); err != nil {
		return "", errors.New("a remote preset cannot extend a file outside its repository")
	}
	return name, nil
}

func (f file) read() (*manifest.Manifest, error) {
	if f.remote != nil {
		if f.remote.Files[f.path] == nil {
			return nil, fmt.Errorf("%s lacks this file", lockfile.FileName)
		}
		return parseRemote(f.remote.Files[f.path])
	}
	data, err := ReadFile(f.id)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, failure.Err // the caller names the file
	} else if err != nil {
		return nil, err
	}
	return manifest.Parse(data)
}

// ReadFile reads a local preset, or a patch that one names.
func ReadFile(name string) ([]byte, error) {
	switch info, err := os.Stat(name); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > maxSize:
		return nil, errTooLarge
	}
	return os.ReadFile(name)
}

func parseRemote(data []byte) (*manifest.Manifest, error) {
	m, err := manifest.Parse(data)
	if err != nil {
		return nil, err
	}
	return m, m.CheckRemote()
}
