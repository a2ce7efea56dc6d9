package install

import (
	"context"

	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/skill"
)

// investigate compares each folder with what is wanted, loading no more
// content than it takes to tell whose each file is.
func (p *Plan) investigate(ctx context.Context, jobs []*folderJob) error {
	if len(jobs) == 0 {
		return nil
	}
	if err := parallel.Each(ctx, jobs, p.consultState); err != nil {
		return err
	}
	if err := p.loadWanted(ctx, jobs); err != nil {
		return err
	}
	if err := parallel.Each(ctx, jobs, p.consultContent); err != nil {
		return err
	}
	if err := parallel.Each(ctx, jobs, func(j *folderJob) error { return p.consultHistory(ctx, j) }); err != nil {
		return err
	}
	return p.consultEarlier(ctx, jobs)
}

// consultState finds out what it can without any content.
func (p *Plan) consultState(j *folderJob) (err error) {
	if j.found == nil {
		if j.found, err = p.scan(j.place); err != nil {
			return err
		}
	}
	if err := j.checkIntact(p.disk); err != nil {
		return err
	}
	if j.intact || !j.isWanted() || j.record.Hash != j.hash {
		return nil
	}
	j.target = j.record
	return j.compare(p.disk)
}

func (p *Plan) loadWanted(ctx context.Context, jobs []*folderJob) error {
	var waiting []*folderJob
	var pins []lockfile.Pin
	for _, j := range jobs {
		if p.needsContent(j) {
			waiting = append(waiting, j)
			pins = append(pins, lockfile.Pin{Name: j.Name, Entry: *j.Entry})
		}
	}
	contents, errs := p.Load(ctx, pins)
	for i, j := range waiting {
		if errs[i] != nil && !p.Survey {
			return errs[i]
		}
		j.content = contents[i]
	}
	return nil
}

func (p *Plan) needsContent(j *folderJob) bool {
	if j.Entry == nil || j.content != nil {
		return false
	}
	if p.Survey {
		return !j.found.isAbsent()
	}
	staysEdited := len(j.edits()) > 0 && !p.Force && len(j.otherVersions()) == 0
	return !staysEdited
}

func (p *Plan) consultContent(j *folderJob) (err error) {
	if j.intact || j.isWanted() && j.content == nil {
		return nil
	}
	if j.isWanted() {
		if j.target, err = recordOf(j.hash, j.content); err != nil {
			return err
		}
	}
	return j.compare(p.disk)
}

// consultEarlier checks unexplained files against what the lock had before.
// Content that cannot be had explains nothing, so such files stay the user's.
func (p *Plan) consultEarlier(ctx context.Context, jobs []*folderJob) error {
	explain := func(j *folderJob, hash string, files skill.Files) error {
		if files == nil {
			return nil
		}
		if err := j.learn(hash, files); err != nil {
			return err
		}
		return j.compare(p.disk)
	}
	var waiting []*folderJob
	var pins []lockfile.Pin
	for _, j := range jobs {
		for _, entry := range j.otherVersions() {
			files, err := j.matching(entry.Hash)
			if err != nil {
				return err
			}
			if files == nil && !j.Release {
				waiting = append(waiting, j)
				pins = append(pins, lockfile.Pin{Name: j.Name, Entry: entry})
			}
			if err := explain(j, entry.Hash, files); err != nil {
				return err
			}
		}
	}
	contents, _ := p.Load(ctx, pins)
	for i, files := range contents {
		if err := explain(waiting[i], pins[i].Hash, files); err != nil {
			return err
		}
	}
	return ctx.Err()
}
