package install

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/fail"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/skill"
)

// An obstacle is a reason to refuse a change.
type obstacle int

const (
	none     obstacle = iota
	occupied          // the place is someone else's
	edited            // the user's work would be lost
)

// decide turns a comparison into ops, or into an obstacle.
func (p *Plan) decide(ctx context.Context, j *folderJob) error {
	j.outcome = Outcome{Name: j.Name, Found: j.report(p.disk, j.diffs, j.Keep), Files: j.content, Verified: j.content != nil}
	j.remembered = j.target
	switch {
	case j.hash == "":
		p.decideRemoval(ctx, j)
	case j.namesake != "":
		j.obstacle = occupied
		p.leave(j)
	case j.found.isAbsent():
		j.outcome.Status, j.outcome.Found = Installed, []Edit{{Missing, p.disk.Show(j.name)}}
		return p.write(j)
	case !p.isOurs(j) && p.Force:
		j.outcome.Status = Installed
		p.add(evictOp(j.place, j.found.stamp(), true), j.putWhole())
	case !p.isOurs(j):
		j.obstacle = occupied
		p.leave(j)
	case len(j.edits()) > 0:
		return p.decideEdited(ctx, j)
	default:
		return p.write(j)
	}
	return nil
}

// isOurs tells a managed skill, edited or not, from another's folder.
func (p *Plan) isOurs(j *folderJob) bool {
	switch {
	case !j.found.isFolder():
		return false
	case j.record.Hash != "":
		return true
	case len(j.Before) == 0:
		return !j.NoAdopt && j.target.Hash != "" && len(j.edits()) == 0 && !j.has(Added)
	}
	return j.matches > 0 || j.listed && p.Vendor || j.target.Hash == ""
}

func (j *folderJob) putWhole() *op {
	o := putOp(j.place)
	o.folder = j.content
	return o
}

// write plans to make the folder right. What stood against that is settled.
func (p *Plan) write(j *folderJob) error {
	clearAdded := p.Force && j.Reset
	for _, e := range j.outcome.Found {
		if e.Kind == Added && !clearAdded {
			j.outcome.Left = append(j.outcome.Left, e)
		}
	}
	var ops []*op
	var err error
	switch {
	case j.content == nil: // only in a survey
		if len(j.outcome.Found) == len(j.outcome.Left) {
			j.outcome.Found = append(j.outcome.Found, Edit{Modified, p.disk.Show(j.name)})
		}
		j.outcome.Status, j.outcome.Files = cmp.Or(j.outcome.Status, Restored), j.found.files(j.found.names())
		return nil
	case j.found.info == nil:
		ops = []*op{j.putWhole()}
	case !j.intact || clearAdded:
		ops, err = j.mend(p.disk, clearAdded)
	}
	switch {
	case j.outcome.Status != "":
	case len(ops) == 0:
		j.outcome.Status = Unchanged
	case j.isOtherVersion():
		j.outcome.Status = Replaced
	default:
		j.outcome.Status = Restored
	}
	p.add(ops...)
	return err
}

// isOtherVersion reports whether what was last put in the folder, by skillpm
// or by git, may be another version than the wanted one.
func (j *folderJob) isOtherVersion() bool {
	return j.record.Hash != "" && j.record.Hash != j.hash || j.has(Stale) || j.lockMoves()
}

func (j *folderJob) lockMoves() bool {
	return slices.ContainsFunc(j.Before, func(e lockfile.Entry) bool { return e.Hash != j.hash })
}

func (p *Plan) decideEdited(ctx context.Context, j *folderJob) error {
	mustChange := j.isOtherVersion() && !p.gitDelivered(ctx, j)
	switch {
	case p.Force && (j.Reset || mustChange && j.Targeted):
		return p.write(j)
	case mustChange && j.Targeted:
		j.obstacle = edited
	}
	p.leave(j)
	if !mustChange {
		j.remembered = j.target
	}
	return nil
}

// gitDelivered reports whether the edits were made to the wanted version,
// which a pull or a branch switch brought in skillpm's absence.
func (p *Plan) gitDelivered(ctx context.Context, j *folderJob) bool {
	if j.lockMoves() || j.has(Stale) || j.has(Missing) {
		return false
	}
	return !slices.ContainsFunc(j.edits(), func(e Edit) bool {
		tracked, ok := p.trackedSum(ctx, path.Join(j.place, e.Path))
		return !ok || tracked != j.target.Files[e.Path]
	})
}

func (p *Plan) trackedSum(ctx context.Context, place string) (sum, bool) {
	data, ok := git.Tracked(ctx, p.disk.root.Name(), place)
	s, _ := sumOf(skill.NewFile("", data, false))
	return s, ok
}

func (p *Plan) leave(j *folderJob) {
	if len(j.outcome.Found) == 0 || j.obstacle == occupied {
		j.outcome.Found = []Edit{{InTheWay, p.disk.Show(cmp.Or(j.namesake, j.name))}}
	}
	j.outcome.Status, j.outcome.Left = LeftAlone, j.outcome.Found
	j.outcome.Files, j.outcome.Verified = j.found.files(j.found.names()), false
	j.remembered = j.record
}

func (p *Plan) decideRemoval(ctx context.Context, j *folderJob) {
	j.outcome.Status, j.outcome.Found = Released, nil
	switch edits := j.edits(); {
	case j.found.info == nil:
		j.outcome.Status = Removed
	case j.Release, !j.found.isFolder():
	case len(j.Before) == 0 && !j.listed && p.isTracked(ctx, j):
		// A teammate's `remove --keep`, or a branch on which it is an own skill.
	case len(edits) > 0 && j.record.Hash == "" && j.matches == 0 && !j.listed:
		// It was locked but never installed, and this folder is someone else's.
	case len(edits) > 0 && !(p.Force && j.Targeted):
		j.outcome.Found = j.report(p.disk, edits, nil)
		if p.leave(j); j.Targeted {
			j.obstacle = edited
		}
	default:
		j.outcome.Status, j.outcome.Found = Removed, []Edit{{Stale, p.disk.Show(j.name)}}
		p.add(evictOp(j.place, j.found.stamp(), len(edits) > 0))
	}
}

func (p *Plan) isTracked(ctx context.Context, j *folderJob) bool {
	_, ok := p.trackedSum(ctx, path.Join(j.place, skill.FileName))
	return ok
}

// refusal explains the obstacles, or returns nil.
func (p *Plan) refusal(jobs []*folderJob) error {
	if p.Survey {
		return nil
	}
	const orForce = "pass --force to move %s to " + StateDir + "/backup"
	var names, details []string
	var first *folderJob
	for _, j := range jobs {
		if j.obstacle == occupied {
			err := fail.New(fail.Occupied, "the skill %s cannot go to %s: %s is there already, and is not skillpm's",
				j.Name, p.disk.Show(j.name), p.disk.Show(cmp.Or(j.namesake, j.name)))
			if err.Skills = []string{j.Name}; j.Entry != nil {
				err.Details = []string{"wanted from " + string(j.Entry.Source)}
			}
			if j.namesake != "" || j.Entry == nil {
				return err.WithHint("rename one of them")
			}
			return err.WithHint("install the skill under another name with `skillpm add --as NAME`, or "+orForce, "what is there")
		}
		if j.obstacle == edited {
			first, names = cmp.Or(first, j), append(names, j.Name)
			for _, e := range j.report(p.disk, j.diffs, nil) {
				if e.Kind == Modified || e.Kind == Added || e.Kind == InTheWay {
					details = append(details, e.String())
				}
			}
		}
	}
	if first == nil {
		return nil
	}
	subject := strings.Join(names, ", ") + " has"
	if len(names) > 1 {
		subject = strings.Join(names, ", ") + " have"
	}
	err := fail.New(fail.LocalEdits, "%s local edits that would be lost", subject).WithDetails(details...)
	switch {
	case first.isCopy:
		return err.WithHint("that is a copy: make the edits in %s, and "+orForce, p.disk.Show(path.Join(p.Dir, first.Name)), "these")
	case first.hash == "":
		return err.WithHint("see them with `skillpm diff %s`, keep it as your own skill with `skillpm remove %[1]s --keep`, or "+
			"pass --force to move them to %[2]s/backup", fail.Quote(first.Name), StateDir)
	}
	return err.WithHint("see them with `skillpm diff %s`, keep them with `skillpm patch %[1]s`, or pass --force to move them to %[2]s/backup", fail.Quote(first.Name), StateDir)
}
