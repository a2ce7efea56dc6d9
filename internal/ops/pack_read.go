package ops

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/lineends"
	"github.com/skillpm/skillpm/internal/pack"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/internal/source/dirsource"
	"github.com/skillpm/skillpm/internal/worktree"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// An author finds and reads the skills that a project publishes.
type author struct {
	*Workspace
	disk         *dirsource.Disk
	outputs      pack.Outputs
	agentFolders map[string][]string
	recorded     map[string][]string // the names with a receipt, by folder
	converted    map[string]bool     // files to which git's checkout added CRs
	modes        worktree.Index      // nil if the disk has the executable bits
}

func (w *Workspace) newAuthor(ctx context.Context) (_ *author, err error) {
	if _, err := w.Lock(ctx); err != nil {
		return nil, err
	}
	a := &author{Workspace: w, disk: dirsource.OpenCheckout(ctx, w.Root), outputs: pack.OutputsBelow(w.Root), agentFolders: w.agentsByFolder(w.Manifest), recorded: map[string][]string{}}
	git := worktree.Open(w.Root)
	if runtime.GOOS == "windows" || !git.TracksModes(ctx) {
		if a.modes, err = git.Tracked(ctx, "."); err != nil {
			return nil, err
		}
	}
	a.converted, err = git.CheckedOutWithCRLF(ctx)
	return a, err
}

// isInstalled reports whether name is, or lies in, a folder that skillpm or
// `npx skills` filled.
func (a *author) isInstalled(name string) bool {
	for ; name != "."; name = path.Dir(name) {
		dir, base := path.Dir(name), path.Base(name)
		if _, ok := a.recorded[dir]; !ok {
			a.recorded[dir] = install.Recorded(a.FS, dir)
		}
		_, hasReceipt := slices.BinarySearch(a.recorded[dir], base)
		_, isLocked := a.lock.Skills[base]
		// A publisher who tries out its own skill with `npx skills` has the original in skills/.
		isForeign := a.lock.Foreign[base] != nil && a.agentFolders[dir] != nil && strings.HasPrefix(dir, ".")
		if hasReceipt || isForeign || isLocked && dir == a.Manifest.Dir {
			return true
		}
	}
	return false
}

// choose returns the named skills, or else those of the author's own that
// `add --all` would take. They are sorted by name. The reasons are about names
// that several skills have.
func (a *author) choose(ctx context.Context, names []string) (chosen []source.Skill, reasons []string, err error) {
	all, err := dirsource.List(ctx, a.Root)
	if err != nil {
		return nil, nil, err
	}
	found := all.Skills
	all.Where, all.Skills = "the project", nil
	own := all
	for _, s := range found {
		file := path.Join(s.Path, skill.FileName)
		isOutput, err := a.outputs.Has(file)
		if err != nil {
			return nil, nil, err
		}
		if !isOutput && !a.isGuide(filepath.Join(a.Root, file)) {
			if all.Skills = append(all.Skills, s); !a.isInstalled(s.Path) && !a.isFromGH(s) {
				own.Skills = append(own.Skills, s)
			}
		}
	}
	if len(names) > 0 {
		return a.named(all, own, names)
	}
	for _, name := range skillsIn(a.SkillsDir()) {
		if a.isOwn(name) && !paths.Contains(a.Root, paths.Real(filepath.Join(a.SkillsDir(), name))) {
			a.ui.Warn(diag.New(diag.MissingFiles, "%s is left out, since it is a symlink to a folder outside the project", name).For(name))
		}
	}
	var withheld []string
	for _, offer := range own.Offers("") {
		switch {
		case offer.Withheld != "":
			withheld = append(withheld, offer.Name+" ("+string(offer.Withheld)+")")
		case offer.Err != nil:
			reasons = append(reasons, "skills that differ have the name "+offer.Name+": "+strings.Join(diag.Split(offer.Err)[0].Details, ", "))
		default:
			chosen = append(chosen, offer.Skill)
		}
	}
	if len(withheld) > 0 {
		a.ui.Notef("Left out unless you name them: %s", diag.Abridge(withheld, 8))
	}
	return chosen, reasons, nil
}

// isFromGH reports whether `gh skill` installed s. It leaves no record but the frontmatter.
func (a *author) isFromGH(s source.Skill) bool {
	if s.Err != nil {
		return false
	}
	data, _ := os.ReadFile(filepath.Join(a.Root, s.Path, skill.FileName)) // reading the skill reports any error
	doc, err := skill.Parse(data)
	return err == nil && doc.YAML.Lookup("metadata", "github-repo") != nil
}

func (a *author) named(all, own source.Listing, names []string) (chosen []source.Skill, reasons []string, err error) {
	for _, name := range names {
		s, err := own.Pick(name)
		if diag.CodeOf(err) == diag.SkillNotFound {
			s, err = all.Pick(name)
		}
		if err != nil {
			rel, _ := paths.Below(a.Root, paths.Real(a.abs(name)))
			at := slices.IndexFunc(all.Skills, func(s source.Skill) bool { return s.Path == rel })
			if at < 0 {
				return nil, nil, diag.Split(err)[0].WithHint("name a skill of this project, or the path of its folder; one that git ignores is never packed")
			}
			s = all.Skills[at]
		}
		chosen = append(chosen, s)
	}
	slices.SortFunc(chosen, func(a, b source.Skill) int { return strings.Compare(a.Label()+"\x00"+a.Path, b.Label()+"\x00"+b.Path) })
	chosen = slices.CompactFunc(chosen, func(a, b source.Skill) bool { return a.Path == b.Path })
	for i := 1; i < len(chosen); i++ {
		if chosen[i].Label() == chosen[i-1].Label() {
			reasons = append(reasons, chosen[i-1].Path+" and "+chosen[i].Path+" have the same name")
		}
	}
	return chosen, reasons, nil
}

// read returns the files of the skill at dir as git would have them on any OS,
// and the paths of those that it left out as secrets.
func (a *author) read(dir string) (files skill.Files, secrets []string, _ error) {
	content, err := dirsource.ReadTree(a.disk, dir, a.installedBelow(dir))
	if err != nil {
		return nil, nil, err
	}
	var badLinks diag.Errors
	for _, link := range content.BadLinks {
		badLinks = append(badLinks, diag.New(diag.UnsafePath, "%w: replace it with a copy of its target", link))
	}
	if len(badLinks) > 0 {
		return nil, nil, badLinks
	}
	for _, warning := range content.Warnings {
		a.ui.Warn(diag.New(diag.MissingFiles, "%s: %s", dir, warning))
	}
	isNamedInstall := a.isInstalled(dir)
	for _, f := range content.Files {
		name := path.Join(dir, f.Path)
		if isOutput, err := a.outputs.Has(name); err != nil {
			return nil, nil, err
		} else if isOutput || !isNamedInstall && a.isInstalled(path.Dir(name)) {
			continue
		}
		// A file that a symlink leads to is judged by its own path.
		name, _ = paths.Below(a.Root, paths.Real(filepath.Join(a.Root, name)))
		if pack.IsSecret(f.Path) || pack.IsSecret(name) {
			secrets = append(secrets, f.Path)
			continue
		}
		if a.modes.Has(name) {
			f.Executable = a.modes.IsExecutable(name)
		}
		if a.converted[name] {
			data, err := f.Bytes()
			if err != nil {
				return nil, nil, err
			}
			f = skill.NewFile(f.Path, lineends.ToLF(data), f.Executable)
		}
		files = append(files, f)
	}
	return files, secrets, files.CheckLimits()
}

// installedBelow returns the agents' folders if dir is the project itself. They
// hold links to other skills.
func (a *author) installedBelow(dir string) (globs manifest.Globs) {
	for folder := range a.agentFolders {
		if dir == "." && strings.HasPrefix(folder, ".") {
			globs = append(globs, folder+"/**")
		}
	}
	return globs
}
