package install

import (
	"context"
	"maps"

	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/skill"
)

// Remember records the installed skills whose entries are about to leave the
// lock, for a change that installs nothing. Otherwise the next install could
// not tell their files from the user's.
func (p *Plan) Remember(ctx context.Context, specs []Spec) error {
	jobs, err := p.skillJobs(ctx, specs)
	if err != nil {
		return err
	}
	p.next.Skills = map[string]record{}
	maps.Copy(p.next.Skills, p.state.Skills)
	for _, j := range jobs {
		if j.Release {
			delete(p.next.Skills, j.name)
		}
		for _, entry := range j.Before {
			files, err := p.installedAs(ctx, j, entry)
			if err != nil {
				return err
			}
			if files == nil {
				continue
			}
			if p.next.Skills[j.name], err = recordOf(entry.Hash, files); err != nil {
				return err
			}
		}
	}
	return nil
}

// installedAs returns entry's files if they are what the folder was given, and
// neither the next lock nor the state says so.
func (p *Plan) installedAs(ctx context.Context, j *folderJob, entry lockfile.Entry) (files skill.Files, err error) {
	if entry.Hash == j.hash || entry.Hash == j.record.Hash {
		return nil, nil
	}
	j.found, err = p.disk.scan(j.place)
	if err != nil || j.found.isAbsent() || !j.found.isFolder() {
		return nil, err
	}
	files, err = j.matching(entry.Hash)
	if files != nil || err != nil || j.record.exists() || !j.listed || !p.Vendor {
		return files, err
	}
	// git brought a version, and the user has edited it.
	if old, ok := p.committedEntry(ctx, j.name); ok && old.Hash != entry.Hash {
		return nil, nil
	}
	contents, _ := p.Load(ctx, []lockfile.Pin{{Name: j.Name, Entry: entry}})
	return contents[0], nil
}
