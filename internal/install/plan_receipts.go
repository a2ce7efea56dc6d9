package install

import (
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/pkg/skill"
)

// PlanReceipts returns a plan that only writes receipts. It serves a change to
// the lock alone: afterwards nothing else says which version the folders hold.
func (t *Tree) PlanReceipts() *Plan {
	p := t.emptyPlan()
	for _, f := range t.skills.folders {
		p.upkeep = append(p.upkeep, f.receiptOps(f.nextReceipt(false, t.Target))...)
	}
	return p
}

// planReceipts writes and removes the receipts of d.
func (p *Plan) planReceipts(d *directory) {
	t := p.tree
	var ops []fstxn.Op
	var created skill.Files
	ignored, anyLeft := "", false
	for _, f := range d.folders {
		if !p.holdsFiles(f) {
			if d.hasReceipt(f.skill) && (f.found.Exists() || f.lockChanges() || t.Receipts != KeepReceipts) {
				ops = append(ops, f.removeReceiptOp())
			}
			continue
		}
		next := f.nextReceipt(f.isReplaced() || p.isStandIn(f) || t.private.has(f.skill), t.Target)
		if next != nil {
			created = append(created, skill.NewFile(f.skill+receiptSuffix, next.receipt(), false))
			ops = append(ops, f.receiptOps(next)...)
		} else if record := t.legacyRecord(d, f.skill); record.Files != nil && f.receipt == nil && d == t.skills {
			p.state.Skills[f.name()] = record
		} else if record.Files != nil && f.receipt == nil {
			p.state.Copies[f.name()] = record
		}
		if anyLeft = anyLeft || next != nil || d.hasReceipt(f.skill); t.private.has(f.skill) || !t.vendors(f.skill) {
			ignored += "/" + escapeGlob(f.skill) + receiptSuffix + "\n"
		}
	}

	// This .gitignore ignores itself, so no committed file names a private skill.
	var ignoreText []byte
	if !t.Vendor && anyLeft {
		ignoreText = []byte("*\n")
	} else if ignored != "" {
		ignoreText = []byte("/.gitignore\n" + ignored)
	}
	if !d.receipts.Exists() && len(created) > 0 {
		if created.Sort(); ignoreText != nil {
			created = created.With(skill.NewFile(".gitignore", ignoreText, false))
		}
		ops = []fstxn.Op{fstxn.PutFolder(d.path.Join(receiptsDir), created)} // one rename for them all
	} else if op, ok := d.receiptsIgnoreFile.Write(ignoreText); ok {
		op.PruneTo = d.path
		ops = append(ops, op)
	}
	if p.upkeep = append(p.upkeep, ops...); len(ops) > 0 && t.Vendor && d == t.skills {
		p.Receipts = t.show(path.Join(d.name, receiptsDir))
	}
}

// isReplaced reports whether the plan puts a new version in the folder.
func (f *folder) isReplaced() bool {
	return f.decide() == overwrite || f.writes() && (f.found.IsEmpty() || f.isOtherVersion() && !f.isIntact())
}

// nextReceipt returns the version to write the folder's receipt for, or nil to
// leave the receipt as it is.
func (f *folder) nextReceipt(required bool, t Target) *version {
	switch {
	case f.want == nil, !f.writes() && (f.decide() != leave || f.isOtherVersion()), !required && f.found.IsEmpty():
		return nil
	case f.receipt != nil && f.receipt.Hash == f.want.Hash && slices.Equal(f.receipt.Executables, f.want.Executables):
		return nil
	case f.role == copiedOwn && f.receipt != nil && len(f.changes) == 0 && !slices.ContainsFunc(compare(f.disk, nil, f.receipt), isMoreThanLineEnds):
		return nil // git converted the original, and nothing else differs
	case required, !t.vendors(f.skill), t.Receipts == AddReceipts, t.Receipts == RepairReceipts && f.dir.hasReceipt(f.skill):
		return f.want
	}
	return nil
}

func isMoreThanLineEnds(c Change) bool { return c.Kind != LineEnds && c.Kind != WrongMode }

func (f *folder) receiptPath() fstxn.Path {
	return f.dir.path.Join(receiptsDir).Join(f.skill + receiptSuffix)
}

func (f *folder) removeReceiptOp() fstxn.Op {
	op := fstxn.Remove(f.receiptPath(), f.dir.receipts.Stamp(f.skill+receiptSuffix))
	op.PruneTo = f.dir.path
	return op
}

// receiptOps returns the ops that write v's receipt, or none if v is nil.
func (f *folder) receiptOps(v *version) []fstxn.Op {
	if v == nil {
		return nil
	}
	put := fstxn.PutFile(f.receiptPath(), skill.NewFile("", v.receipt(), false))
	if f.dir.hasReceipt(f.skill) {
		return []fstxn.Op{f.removeReceiptOp(), put}
	}
	return []fstxn.Op{put}
}

// ReceiptPath returns the path of a skill's receipt, relative to the folder that the skill is in.
func ReceiptPath(name string) string { return path.Join(receiptsDir, name+receiptSuffix) }
