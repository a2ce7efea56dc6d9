package project

import (
	"encoding/json"
	"path/filepath"

	"github.com/skillpm/skillpm/internal/cache"
	"github.com/skillpm/skillpm/internal/filestamp"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// manySkills is the number of skills from which parsing the manifest and the lock
// takes a noticeable part of a command that is about one skill.
const manySkills = 50

// Remember calls ReadManifest, and returns what derive makes of the manifest and
// the lock. For a project with many skills it keeps the result in a memo under
// name. While their files are unchanged it returns that, and does not read them.
func Remember[T any](p *Project, name string, derive func() (T, error)) (value T, err error) {
	type memo struct {
		Files       []string
		Fingerprint string // of Files, from before they were read
		Value       T
	}
	memos, key := cache.New().Memos(), name+" "+p.Root
	var old memo
	if json.Unmarshal(memos.Get(key), &old) != nil {
		old = memo{Files: p.ownFiles()}
	}
	now := filestamp.Fingerprint(old.Files...)
	if now != "" && now == old.Fingerprint {
		return old.Value, nil
	}
	if err = p.ReadManifest(); err == nil {
		value, err = derive()
	}
	if err != nil || len(p.Manifest.Skills) < manySkills {
		return value, err
	}
	// A fingerprint names its files. So if these are others than old's, the next call reads them again.
	files := p.ownFiles()
	for _, parent := range p.Manifest.Inheritance.Parents {
		if parent.Repository == "" {
			files = append(files, filepath.Join(p.Root, parent.Name))
		}
	}
	if data, err := json.Marshal(memo{files, now, value}); err == nil {
		memos.Put(key, data)
	}
	return value, nil
}

func (p *Project) ownFiles() []string {
	return []string{filepath.Join(p.Root, manifest.FileName), filepath.Join(p.Root, lockfile.FileName)}
}
