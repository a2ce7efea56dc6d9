package pack

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/internal/lineends"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A receipt holds the SHA-256 of each file that pack wrote in a folder, by
// path. On disk it is in the format of sha256sum, with a file for each target.
type receipt map[string]string

const maxReceiptSize = 256 << 20

func (t Target) receiptName() string { return ".skillpm-pack-" + string(t) + ".sum" }

// readReceipt returns nil if dir has no receipt for t.
func (t Target) readReceipt(dir string) (receipt, error) {
	name := filepath.Join(dir, t.receiptName())
	damaged := diag.New(diag.InvalidState, "%s is damaged", name).WithHint("restore it, or delete it together with the files that were packed there")
	if info, _ := os.Lstat(name); info == nil {
		return nil, nil
	} else if !info.Mode().IsRegular() || info.Size() > maxReceiptSize {
		return nil, damaged
	}
	data, err := os.ReadFile(name)
	r := receipt{}
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\uFEFF")) {
		sum, file, ok := strings.Cut(strings.TrimRight(line, "\r\n"), "  ")
		if !ok || len(sum) != 2*sha256.Size || skill.CheckPath(file) != nil {
			return nil, damaged
		}
		r[file] = sum
	}
	return r, err
}

// HasOutput reports whether pack has written the target t to dir.
func (t Target) HasOutput(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, t.receiptName()))
	return err == nil
}

// Outputs tells which files below a folder were written by pack.
type Outputs struct {
	top     string
	written map[string]receipt // by folder; the receipts of all targets together
}

// OutputsBelow returns the Outputs of the absolute path top.
func OutputsBelow(top string) Outputs { return Outputs{top, map[string]receipt{}} }

// Has reports whether pack wrote the file at that slash path.
func (o Outputs) Has(file string) (bool, error) {
	for dir := file; dir != "."; {
		if dir = path.Dir(dir); o.written[dir] == nil {
			o.written[dir] = receipt{}
			for _, t := range Targets() {
				r, err := t.readReceipt(filepath.Join(o.top, dir))
				if err != nil {
					return false, err
				}
				maps.Copy(o.written[dir], r)
				o.written[dir][t.receiptName()] = ""
			}
		}
		if _, ok := o.written[dir][strings.TrimPrefix(file, dir+"/")]; ok {
			return true, nil
		}
	}
	return false, nil
}

// Changes bring an output folder up to date.
type Changes struct {
	Ops              []fstxn.Op
	Written, Removed []string
}

// Plan compares the folder dir with files. It replaces or removes only what the
// last run for this target wrote, and nobody has changed since. If anything else
// is in the way, it fails.
func (t Target) Plan(root *fstxn.Root, dir fstxn.Path, files skill.Files) (Changes, error) {
	old, err := t.readReceipt(root.Abs(dir))
	if err != nil {
		return Changes{}, err
	}
	p := planner{root: root, dir: dir, wanted: receipt{}, removed: map[string]bool{}, current: map[string]bool{}}
	var sums strings.Builder
	for _, f := range files {
		hash := sha256.New()
		if _, err := f.WriteTo(hash); err != nil {
			return Changes{}, err
		}
		p.wanted[f.Path] = fmt.Sprintf("%x", hash.Sum(nil))
		fmt.Fprintf(&sums, "%s  %s\n", p.wanted[f.Path], f.Path)
	}
	for _, name := range slices.Sorted(maps.Keys(old)) {
		f, _ := files.Find(name)
		if err := p.retire(name, old[name], f); err != nil {
			return Changes{}, err
		}
	}
	for _, f := range files {
		p.put(f)
	}
	if len(p.inTheWay) > 0 {
		return Changes{}, diag.New(diag.Occupied, "the output folder has files in the way").WithDetails(p.inTheWay...).
			WithHint("nothing was changed; move them away, or choose another folder with --out")
	}
	file, err := root.ReadFile(root.Name(dir.Join(t.receiptName())))
	if op, changed := file.Write([]byte(sums.String())); changed {
		p.Ops = append(p.Ops, op)
	}
	return p.Changes, err
}

type planner struct {
	Changes
	root     *fstxn.Root
	dir      fstxn.Path
	wanted   receipt
	current  map[string]bool // files to leave as they are
	removed  map[string]bool // by folded path
	inTheWay []string
}

// retire plans to remove a file of the last run, unless it is the same as next.
func (p *planner) retire(name, sum string, next skill.File) error {
	abs := p.root.Abs(p.dir.Join(name))
	info, _ := os.Lstat(abs)
	if info == nil {
		return nil
	}
	var file fstxn.File
	if info.Mode().IsRegular() && paths.Real(abs) == abs {
		var err error
		if file, err = p.root.ReadFile(p.root.Name(p.dir.Join(name))); err != nil {
			return err
		}
	}
	found := fmt.Sprintf("%x", sha256.Sum256(file.Data))
	switch {
	// Git may have checked the file out with other line ends.
	case file.Data == nil, found != sum && fmt.Sprintf("%x", sha256.Sum256(lineends.ToLF(file.Data))) != sum:
		p.inTheWay, p.current[name] = append(p.inTheWay, name+" was changed after pack wrote it"), true
	case found == p.wanted[name] && (runtime.GOOS == "windows" || next.Executable == (info.Mode()&0o100 != 0)):
		p.current[name] = true
	default:
		op, _ := file.Write(nil)
		op.PruneTo = p.dir
		p.Ops, p.removed[skill.Fold(name)] = append(p.Ops, op), true
		if p.wanted[name] == "" {
			p.Removed = append(p.Removed, name)
		}
	}
	return nil
}

func (p *planner) put(f skill.File) {
	abs := p.root.Abs(p.dir.Join(f.Path))
	switch _, err := os.Lstat(abs); {
	case p.current[f.Path]:
	case paths.Real(abs) != abs && !p.removed[skill.Fold(f.Path)]:
		p.inTheWay = append(p.inTheWay, f.Path+" leads through a symlink")
	case !errors.Is(err, fs.ErrNotExist) && !p.removed[skill.Fold(f.Path)]:
		p.inTheWay = append(p.inTheWay, f.Path+" is taken by something that pack did not write")
	default:
		p.Ops, p.Written = append(p.Ops, fstxn.PutFile(p.dir.Join(f.Path), f)), append(p.Written, f.Path)
	}
}
