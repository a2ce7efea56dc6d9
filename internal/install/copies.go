package install

import (
	"cmp"
	"context"
	"path"
	"slices"

	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A copy in an agent's folder is planned as a managed skill is, so an edit to
// it is as safe. What is wanted there is the skill as the plan leaves it.

// addCopy queues a copy to be made or, given a link, to give way to that.
func (l *linker) addCopy(ctx context.Context, j *folderJob, link *op) (err error) {
	l.addLeftover(j)
	var files skill.Files
	if source := l.jobs[j.Name]; source != nil {
		files = source.outcome.Files
	} else if files, err = l.OwnFiles(j.Name); err != nil {
		l.notef("%s is not copied to %s: %v", j.Name, l.disk.Show(path.Dir(j.name)), err)
	}
	if _, ok := files.Find(skill.FileName); !ok {
		l.copies = l.copies[:len(l.copies)-1]
		if j.record.Hash != "" {
			l.next.Copies[j.name] = j.record
		}
		return nil
	}
	hash, err := files.Hash()
	if err != nil {
		return err
	}
	if link != nil {
		current, err := recordOf(hash, files)
		j.earlier, l.linkFor[j] = append(j.earlier, current), link
		return err
	}
	j.hash, j.content, j.executables = hash, files, files.Executables()
	if j.listed && j.found.isFolder() && j.record.Hash != hash {
		l.trustCommitted(ctx, j)
	}
	return nil
}

// addLeftover queues a copy, which is to go unless it is given content.
func (l *linker) addLeftover(j *folderJob) {
	j.Name, j.isCopy, j.record = path.Base(j.name), true, l.state.Copies[j.name]
	if source := cmp.Or(l.jobs[j.Name], l.departed[j.Name]); source != nil {
		j.Keep, j.Targeted, j.Reset, j.NoAdopt = source.Keep, source.Targeted, source.Reset, source.NoAdopt
		j.earlier = slices.Concat(source.earlier, []record{source.record, source.target})
	}
	j.Reset = j.Reset || l.Sweep
	l.copies = append(l.copies, j)
}

// trustCommitted knows a copy's files by git's version of the originals, for
// when the skill was edited in a checkout that has no state.
func (l *linker) trustCommitted(ctx context.Context, j *folderJob) {
	if files, _ := j.matching(j.hash); files != nil {
		return
	}
	committed := record{Hash: "committed", Files: map[string]sum{}}
	for _, name := range j.found.names() {
		if s, ok := l.trackedSum(ctx, path.Join(l.dir, j.Name, name)); ok {
			committed.Files[name] = s
		}
	}
	j.earlier = append(j.earlier, committed)
}

func (l *linker) planCopies(ctx context.Context) error {
	if err := l.investigate(ctx, l.copies); err != nil {
		return err
	}
	for _, j := range l.copies {
		if j.listed {
			j.Before = []lockfile.Entry{{Hash: j.hash}} // it is known to be skillpm's, as a locked skill is
		}
		if err := l.decide(ctx, j); err != nil {
			return err
		}
		if j.obstacle == occupied && l.jobs[j.Name] == nil {
			j.obstacle = none
			continue
		}
		l.Drift = append(l.Drift, j.outcome.Found...)
		l.EditedCopies = append(l.EditedCopies, j.outcome.Left...)
		if j.outcome.Status == LeftAlone && j.obstacle == none {
			l.notef("%s is a copy, and has edits of its own; it is left alone", l.disk.Show(j.name))
		}
		folder := &l.served[slices.IndexFunc(l.served, func(f servedFolder) bool { return f.place == path.Dir(j.place) })]
		if link := l.linkFor[j]; link != nil && j.outcome.Status == Removed {
			l.add(link)
			folder.links, l.next.Links = append(folder.links, j.Name), append(l.next.Links, j.name)
		} else if j.hash != "" || j.outcome.Status == LeftAlone {
			folder.copies = append(folder.copies, j.Name)
		}
		if j.remembered.Hash != "" {
			l.next.Copies[j.name] = j.remembered
		}
	}
	return l.refusal(l.copies)
}
