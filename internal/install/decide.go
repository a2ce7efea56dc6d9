package install

import (
	"cmp"
	"context"
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/git"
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
	case !j.isWanted():
		p.decideRemoval(j)
	case j.namesake != "":
		p.refuse(j, occupied)
	case j.found.isAbsent():
		j.outcome.Status, j.outcome.Found = Installed, []Edit{{Missing, p.disk.Show(j.name)}}
		return p.write(j)
	case !p.isOurs(j) && p.Force && !j.isOwnCopy:
		j.outcome.Status = Installed
		p.add(evictOp(j.place, j.found.stamp(), true), j.putWhole())
	case !p.isOurs(j):
		p.refuse(j, occupied)
	case len(j.edits()) > 0:
		return p.decideEdited(ctx, j)
	default:
		return p.write(j)
	}
	return nil
}

// isOurs tells a managed skill, edited or not, from another's folder.
func (p *Plan) isOurs(j *folderJob) bool {
	switch isLocked := len(j.Before) > 0 || j.isCopy && j.listed; {
	case !j.found.isFolder():
		return false
	case j.record.exists():
		return true
	case !isLocked:
		return !j.NoAdopt && j.target.exists() && len(j.edits()) == 0 && !j.has(Added)
	case j.isWanted() && !j.target.exists():
		return true // a survey that has nothing to compare with
	case j.listed:
		// Unless skills are committed, the list can be here before they are.
		return p.Vendor || j.matches > 0
	}
	// Unrelated skills may share other files, such as a licence.
	isTheirs := func(e Edit) bool { return e.Path == skill.FileName && (e.Kind.isUsers() || e.Kind == Missing) }
	return j.matches > 0 && !slices.ContainsFunc(j.diffs, isTheirs)
}

func (j *folderJob) putWhole() *op {
	o := putOp(j.place)
	o.folder = j.content
	return o
}

// write plans to make the folder right. What stood against that is settled.
func (p *Plan) write(j *folderJob) (err error) {
	// Even a reset leaves what the journal could not name, such as a .git.
	stays := func(e Edit) bool {
		return e.Kind == Added && (!p.Force || !j.Reset || j.Keep.Match(e.Path) || skill.CheckPath(e.Path) != nil)
	}
	staying := slices.DeleteFunc(slices.Clone(j.diffs), func(e Edit) bool { return !stays(e) })
	j.outcome.Left = j.report(p.disk, staying, j.Keep)

	var ops []*op
	switch {
	case j.content == nil:
		p.surmise(j)
		return nil
	case j.found.info == nil:
		ops = []*op{j.putWhole()}
	case len(staying) < len(j.diffs):
		ops, err = j.mend(p.disk, stays)
	}
	switch {
	case j.outcome.Status == Installed:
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

// surmise describes, for a survey, a folder that lacks the locked hash when
// there is no content to say how.
func (p *Plan) surmise(j *folderJob) {
	if len(j.outcome.Found) == len(j.outcome.Left) {
		j.outcome.Found = append(j.outcome.Found, Edit{Modified, p.disk.Show(j.name)})
	}
	j.outcome.Status = cmp.Or(j.outcome.Status, Restored)
	j.outcome.Files = j.found.files(j.found.names())
}

func (p *Plan) decideEdited(ctx context.Context, j *folderJob) error {
	mustChange := j.isOtherVersion() && !p.gitDelivered(ctx, j)
	switch {
	case p.Force && (j.Reset || mustChange && j.Targeted):
		return p.write(j)
	case mustChange && j.Targeted:
		p.refuse(j, edited)
	case mustChange:
		p.leave(j)
	default:
		p.leave(j)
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

// leave plans nothing for a folder that is not as it should be. What the user
// added, which may be private, does not become part of the skill.
func (p *Plan) leave(j *folderJob) {
	added := map[string]bool{}
	for _, e := range j.diffs {
		added[e.Path] = e.Kind == Added && e.Path != skill.FileName
	}
	j.outcome.Files = j.found.files(slices.DeleteFunc(j.found.names(), func(name string) bool { return added[name] }))
	j.outcome.Status, j.outcome.Left, j.outcome.Verified = LeftAlone, j.outcome.Found, false
	j.remembered = j.record
}

func (p *Plan) refuse(j *folderJob, why obstacle) {
	j.obstacle = why
	if why == occupied {
		j.outcome.Found = []Edit{{InTheWay, p.disk.Show(cmp.Or(j.namesake, j.name))}}
		j.outcome.Blocked = p.errOccupied(j).Hint
	}
	p.leave(j)
}

func (p *Plan) decideRemoval(j *folderJob) {
	edits := j.edits()
	j.outcome.Found = nil
	switch {
	case j.found.info == nil:
		j.outcome.Status = Removed
	case j.Release, !j.found.isFolder(), len(edits) > 0 && !p.isOurs(j):
		j.outcome.Status = Released
	case len(edits) == 0, p.Force && j.Targeted:
		j.outcome.Status, j.outcome.Found = Removed, []Edit{{Stale, p.disk.Show(j.name)}}
		// A changed file that upstream has among droppings is no edit, but may be work.
		p.add(evictOp(j.place, j.found.stamp(), len(edits) > 0 || j.has(Modified)))
	default:
		j.outcome.Found = j.report(p.disk, edits, nil)
		p.leave(j)
		if j.Targeted {
			j.obstacle = edited
		}
	}
}
