package install

import (
	"bytes"
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/internal/guide"
	"github.com/skillpm/skillpm/internal/lineends"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A guideFolder is the place of the guide skill in an agent's folder.
//
// The guide is a generated file, as the index is, and a marker in it shows that
// it is skillpm's. It has no receipt, whose hash would conflict in every merge.
// It is never a link, because each folder has its own on-demand skills.
type guideFolder struct {
	*folder
	text string // "" if the folder should have no guide
	data []byte // the SKILL.md that is there, if it is a guide
}

// readGuides examines the guide's place in each folder that is or was an agent's.
func (t *Tree) readGuides() error {
	for _, d := range t.others {
		g := guideFolder{folder: &folder{dir: d, skill: t.Guide.Name()}}
		g.text = t.Guide.Text(slices.DeleteFunc(slices.Clone(t.OnDemand), func(name string) bool { return !d.serves(t.Skills[name]) }))
		if err := t.scan(g.folder); err != nil {
			return err
		}
		if file, ok := g.found.File(skill.FileName); ok && skill.CheckDocumentSize(file.Path, file.Size) == nil {
			data, err := file.Bytes()
			if err != nil {
				return err
			}
			if guide.IsGenerated(data) {
				g.data = data
			}
		}
		d.guide = g
	}
	return nil
}

// planGuide writes, replaces or removes the guide of an agent's folder.
func (p *Plan) planGuide(g guideFolder) error {
	t, there := p.tree, g.found
	name, file := path.Join(g.name(), skill.FileName), g.path().Join(skill.FileName)
	if g.text != "" {
		p.state.Links = append(p.state.Links, g.name())
	}
	if string(lineends.ToLF(bytes.TrimPrefix(g.data, []byte(byteOrderMark)))) == g.text {
		return nil
	}
	kind := Stale
	switch {
	case g.data != nil:
		op := fstxn.Remove(file, there.Stamp(skill.FileName))
		if op.Backup = guide.IsEdited(g.data); g.text == "" {
			op.PruneTo = g.dir.path
		}
		p.ops = append(p.ops, op)
	case there.IsEmpty() && (g.dir.folder(g.skill) == nil || g.dir.folder(g.skill).role == unwanted):
		kind = Missing
	default:
		kind = InTheWay
		if err := t.errGuideOccupied(g); err != nil && t.Mode != Inspect {
			return err
		}
		p.ops = append(p.ops, fstxn.BackUp(g.path()))
	}
	p.Drift = append(p.Drift, Change{kind, t.show(name)})
	if content := skill.NewFile(skill.FileName, []byte(g.text), false); kind == InTheWay {
		p.ops = append(p.ops, fstxn.PutFolder(g.path(), skill.Files{content}))
	} else if g.text != "" {
		p.ops = append(p.ops, fstxn.PutFile(file, content))
	}
	return nil
}

// errGuideOccupied returns an error, unless what is in the guide's place may go to a backup.
func (t *Tree) errGuideOccupied(g guideFolder) error {
	err := diag.New(diag.Occupied, "the skill that leads agents to on-demand skills cannot go to %s", t.show(g.name()))
	if g.dir.folder(g.skill) != nil {
		return err.WithDetails("the project has a skill of that name").WithHint("give %s another name, or remove it", t.show(path.Join(t.Dir, g.skill)))
	}
	if t.Force {
		return nil
	}
	return err.WithDetails("something that is not skillpm's is there").WithHint("move it away, %s", orForce("it"))
}
