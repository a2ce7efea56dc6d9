package install

import (
	"cmp"
	"context"
	"path"
	"slices"

	"github.com/skillpm/skillpm/pkg/skill"
)

// A copyJob is a copy in an agent's folder. It is planned as a managed skill
// is, so an edit to it is as safe. What is wanted there is the skill as the
// plan leaves it.
type copyJob struct {
	*folderJob
	slot slot
	link *op // takes the copy's place, if set
}

func (l *linker) isOurCopy(s slot) bool {
	return l.state.Copies[s.name].exists() || l.listings.has(s.place)
}

// newCopyJob returns the job of removing a copy.
func (l *linker) newCopyJob(s slot) *copyJob {
	j := &folderJob{
		name: s.name, place: s.place, found: s.found,
		record: l.state.Copies[s.name], listed: l.listings.has(s.place), isCopy: true,
	}
	if source := cmp.Or(l.jobs[s.skill], l.departed[s.skill]); source != nil {
		j.Spec = Spec{Keep: source.Keep, Targeted: source.Targeted, Reset: source.Reset, NoAdopt: source.NoAdopt}
		j.sourceMoves = source.outcome.Status == Replaced
		j.earlier = slices.Concat(source.earlier, []record{source.record, source.target})
	}
	j.Name = s.skill
	j.Reset = j.Reset || l.Sweep
	j.isOwnCopy = l.jobs[s.skill] == nil
	return &copyJob{folderJob: j, slot: s}
}

// addCopy queues a copy to be made or, given a link, to give way to that.
func (l *linker) addCopy(ctx context.Context, s slot, link *op) error {
	j := l.newCopyJob(s)
	files := l.sourceFiles(s)
	if _, ok := files.Find(skill.FileName); !ok {
		if l.isOurCopy(s) {
			l.noteCopy(s, j.record)
		}
		return nil
	}
	hash, err := files.Hash()
	if err != nil {
		return err
	}
	l.copies = append(l.copies, j)
	if j.listed && j.found.isFolder() && j.record.Hash != hash {
		l.trustCommitted(ctx, j, hash)
	}
	if link != nil {
		j.link = link
		return j.learn(hash, files)
	}
	j.hash, j.content, j.executables = hash, files, files.Executables()
	return nil
}

func (l *linker) sourceFiles(s slot) skill.Files {
	if source := l.jobs[s.skill]; source != nil {
		return source.outcome.Files
	}
	files, err := l.OwnFiles(s.skill)
	if err != nil {
		l.notef("%s is not copied to %s: %v", s.skill, l.disk.Show(s.folder.name), err)
	}
	return files
}

// trustCommitted knows a copy's files by git's version of the originals, for
// when git brought the copy and the original has been edited since. It runs
// git only if the copy is neither as wanted nor as the state has it.
func (l *linker) trustCommitted(ctx context.Context, j *copyJob, wanted string) {
	for _, hash := range []string{wanted, j.record.Hash} {
		if files, _ := j.matching(hash); files != nil {
			return
		}
	}
	committed := record{Files: map[string]sum{}}
	for _, name := range j.found.names() {
		if s, ok := l.trackedSum(ctx, path.Join(l.dir, j.Name, name)); ok {
			committed.Files[name] = s
		}
	}
	j.earlier = append(j.earlier, committed)
}

func (l *linker) planCopies(ctx context.Context) error {
	var jobs []*folderJob
	for _, j := range l.copies {
		// If agents went on seeing a copy that was to go, success would be false.
		j.Targeted = j.Targeted || !j.isWanted() && (l.Sweep || l.Disabled(j.Name))
		jobs = append(jobs, j.folderJob)
	}
	if err := l.settle(ctx, jobs); err != nil {
		return err
	}
	for _, j := range l.copies {
		if j.obstacle == occupied && j.isOwnCopy {
			j.obstacle = none // an own skill yields to whatever is there
			continue
		}
		l.Drift = append(l.Drift, j.outcome.Found...)
		l.EditedCopies = append(l.EditedCopies, j.outcome.Left...)
		if len(j.outcome.Left) > 0 {
			l.notef("%s is a copy that differs from its skill, and is left alone in case that is an edit", l.disk.Show(j.name))
		}
		if j.link != nil && j.outcome.Status == Removed {
			l.add(j.link)
			l.noteLink(j.slot)
		} else if j.isWanted() || j.outcome.Status == LeftAlone {
			l.noteCopy(j.slot, j.remembered)
		}
	}
	return l.refusal(jobs)
}

func (l *linker) noteCopy(s slot, r record) {
	if !l.Private(s.skill) {
		s.folder.copies = append(s.folder.copies, s.skill)
	}
	if r.exists() {
		l.next.Copies[s.name] = r
	}
}
