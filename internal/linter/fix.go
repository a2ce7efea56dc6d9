package linter

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/atomicfile"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/lint"
	"github.com/skillpm/skillpm/pkg/skill"
)

// fix repairs the folder's SKILL.md, which holds data, and returns what the
// file then holds.
func (r *run) fix(f *folder, data []byte) ([]byte, error) {
	repaired, rules := lint.Fix(data, f.config)
	if len(rules) == 0 {
		return data, nil
	}
	file := paths.Real(filepath.Join(f.dir, skill.FileName))
	area, ok := r.writableArea(f, file)
	switch {
	case r.inManaged(file):
		f.result.NotFixed = "it is managed, so the repair belongs upstream or in a patch"
		return data, nil
	case r.Lock.Foreign[filepath.Base(f.dir)] != nil && filepath.Base(filepath.Dir(f.dir)) == "skills":
		f.result.NotFixed = "`npx skills` installed it, so the repair belongs upstream"
		return data, nil
	case !ok:
		f.result.NotFixed = "it is outside the project"
		return data, nil
	case r.DryRun:
		f.result.Fixed = rules
		return data, nil
	}

	root, err := os.OpenRoot(area)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	name, _ := paths.Below(area, file)
	info, err := root.Stat(name)
	if err != nil {
		return nil, err
	}
	if now, err := root.ReadFile(name); err != nil || !bytes.Equal(now, data) {
		f.result.NotFixed = "it changed while it was being checked"
		return now, err
	}
	f.result.Fixed = rules
	return repaired, atomicfile.Write(root, name, repaired, info.Mode().Perm())
}

// writableArea returns the folder inside which file may be written. That is the
// project or, without a manifest, the tree or skill that the user named.
func (r *run) writableArea(f *folder, file string) (string, bool) {
	areas := []string{r.Root}
	if !r.HasManifest {
		for _, typed := range r.Paths {
			areas = append(areas, paths.Real(typed))
		}
		if f.named {
			areas = append(areas, f.dir)
		}
	}
	i := slices.IndexFunc(areas, func(area string) bool { return area != file && paths.Contains(area, file) })
	if i < 0 {
		return "", false
	}
	return areas[i], true
}
