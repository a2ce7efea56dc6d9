package ops

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/internal/importer"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/project"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// An agentDir is a real folder that agents load skills from.
type agentDir struct {
	name string // relative to the project
	path fstxn.Path
	// missingAgents holds the agent that the manifest needs for skillpm to link there, if any.
	missingAgents []manifest.Agent
	isSkillsDir   bool
}

// A place is a skill's folder, or a link to one, in an agentDir.
type place struct {
	dir    *agentDir
	path   fstxn.Path
	target string // the real folder's absolute path
	isLink bool
}

func (a *arrival) placeOf(c *importer.Copy) place {
	return a.places[slices.IndexFunc(a.places, func(p place) bool { return !p.isLink && p.target == c.Dir })]
}

func (w *Workspace) showPlaces(places []place) (names []string) {
	for _, p := range places {
		names = append(names, w.FS.ShowPath(p.path))
	}
	return names
}

var errKeptElsewhere = errors.New("you keep it elsewhere")

// find fills in the arrivals of those names, or all of them.
func (im *importation) find(ctx context.Context, names []string) error {
	dirs, err := im.agentDirs()
	if err == nil {
		err = im.loadLock(ctx, mayCreate)
	}
	if err != nil {
		return err
	}
	// In the home folder, personal skills would be taken for those of a new project.
	if home, _ := os.UserHomeDir(); !im.Personal && paths.Real(home) == im.Root && !im.HasManifest() && len(im.lock.Foreign) == 0 {
		return diag.New(diag.NoProject, "this is your home folder, and not a project").WithHint("import your personal skills with `skillpm import -g`")
	}
	byFolder := map[string]*arrival{}
	at := func(folder string) *arrival {
		if byFolder[folder] == nil {
			byFolder[folder] = &arrival{folder: folder, name: folder}
		}
		return byFolder[folder]
	}
	records := importer.NpxRecords(im.lock.Foreign)
	im.ledgers = importer.ReadLedgers(im.FS, im.Personal)
	for _, l := range im.ledgers {
		records = append(records, l.Records...)
	}
	for _, r := range records {
		at(r.Folder).records = append(at(r.Folder).records, r)
	}
	for _, dir := range dirs {
		for _, p := range im.placesIn(dir, byFolder) {
			at(p.path.Base()).places = append(at(p.path.Base()).places, p)
		}
	}

	unknown := map[string]bool{}
	for _, name := range names {
		unknown[name] = true
	}
	var known []string
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		a := byFolder[folder]
		if len(a.places) == 0 && im.lock.Entries(folder) == nil && !slices.ContainsFunc(a.records, func(r importer.Record) bool { return !r.MayBeElsewhere }) {
			continue
		}
		if known = append(known, a.label()); len(names) == 0 || unknown[folder] || unknown[a.label()] {
			im.arrivals = append(im.arrivals, a)
		}
		delete(unknown, folder)
		delete(unknown, a.label())
	}
	if len(unknown) > 0 {
		return diag.New(diag.SkillNotFound, "there is no skill named %s to import", slices.Min(slices.Collect(maps.Keys(unknown)))).WithDetails(known...)
	}

	parallel.For(ctx, len(im.arrivals), func(i int) { im.arrivals[i].err = im.read(im.arrivals[i]) })
	for _, l := range im.ledgers {
		if l.Err == nil {
			continue
		}
		im.skipped = append(im.skipped, Skipped{string(l.Tool), l.Err})
		// Such a skill must not pass for a hand copy.
		for _, a := range im.arrivals {
			if l.Mentions(a.folder) {
				a.err = l.Err
			}
		}
	}
	return ctx.Err()
}

// agentDirs lists the folders that agents read and that exist, and makes them
// writable along with the other tools' files. Call it before loadLock.
func (im *importation) agentDirs() ([]*agentDir, error) {
	linked := map[string]bool{im.realSkillsDir: true}
	for _, folder := range im.agentFolders(im.Manifest.Agents) {
		linked[paths.Real(filepath.Join(im.Root, folder))] = true
	}
	var writable []manifest.Agent
	if im.Personal {
		// Each is allowed as a custom folder is, so that a later command can recover this one.
		for _, file := range importer.PersonalFiles() {
			writable = append(writable, im.customFolder(file))
		}
	}
	var dirs []*agentDir
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(im.agentsByFolder(im.Manifest))) {
		actual := paths.Real(filepath.Join(im.Root, name))
		if info, err := os.Stat(actual); err != nil || !info.IsDir() || seen[actual] || im.LeadsOutside(name) {
			continue
		}
		dir := &agentDir{name: name, isSkillsDir: actual == im.realSkillsDir}
		if !linked[actual] {
			dir.missingAgents = []manifest.Agent{im.agentLinkedAt(name)}
		}
		dirs, writable, seen[actual] = append(dirs, dir), append(writable, dir.missingAgents...), true
	}
	err := im.AllowAgents(writable)
	for i := 0; err == nil && i < len(dirs); i++ {
		dirs[i].path, err = im.FS.Resolve(dirs[i].name)
	}
	return dirs, err
}

// agentLinkedAt returns the agent whose links go to the folder. A skill's text
// may name its own path, so a link goes back even to an agent that also reads
// another folder.
func (w *Workspace) agentLinkedAt(folder string) manifest.Agent {
	if folder == w.AgentFolder(manifest.SharedAgent) {
		return manifest.SharedAgent
	}
	for _, t := range manifest.Targets() {
		if w.AgentFolder(t.Agent) == folder {
			return t.Agent
		}
	}
	return w.customFolder(filepath.Join(w.Root, folder))
}

// placesIn lists the skills in dir that are not skillpm's. What the skills
// folder has is an own skill, unless another tool has recorded it.
func (im *importation) placesIn(dir *agentDir, recorded map[string]*arrival) (places []place) {
	names, ours := im.unmanagedIn(dir.name), install.Recorded(im.FS, dir.name)
	// What a tool has recorded may have lost its SKILL.md, or be a link that leads nowhere.
	entries, _ := im.FS.ReadDir(dir.path) // the plan reports a folder that cannot be read
	for _, e := range entries {
		name := e.Name()
		if e.Type().IsRegular() || strings.HasPrefix(name, ".") {
			continue
		}
		p := place{dir: dir, path: dir.path.Join(name)}
		p.target = paths.Real(im.FS.Abs(p.path))
		p.isLink = !e.IsDir()
		_, isUnmanaged := slices.BinarySearch(names, name)
		_, isOurs := slices.BinarySearch(ours, name)
		isOurs = isOurs || p.isLink && p.target == paths.Real(im.FS.Abs(im.FS.DevPath().Join(name)))
		// A folder in the skills folder can be another tool's only if that is also an agent's folder.
		isToolsToo := filepath.Dir(p.target) != im.realSkillsDir || project.IsAgentsOnly(im.Manifest.Dir) && im.lock.Entries(name) == nil
		if isUnmanaged || !isOurs && isToolsToo && recorded[name] != nil && len(recorded[name].records) > 0 {
			places = append(places, p)
		}
	}
	return places
}

// read reads the arrival's folders, and the record that `gh skill` keeps in them.
func (im *importation) read(a *arrival) error {
	for _, p := range a.places {
		if p.isLink {
			_, dangles := os.Stat(im.FS.Abs(p.path))
			if dangles == nil && !slices.ContainsFunc(a.places, func(other place) bool { return !other.isLink && other.target == p.target }) {
				return fmt.Errorf("%w: %s is a link to %s", errKeptElsewhere, im.FS.ShowPath(p.path), p.target)
			}
			continue
		}
		if info, err := os.Lstat(filepath.Join(p.target, ".git")); err == nil && !info.IsDir() {
			return fmt.Errorf("%w: %s is a git submodule or work tree", errKeptElsewhere, im.FS.ShowPath(p.path))
		}
		c, err := importer.ReadCopy(p.target)
		if err != nil {
			return err
		}
		a.copies = append(a.copies, c)
		if r, ok := c.GhRecord(); ok && (len(a.records) == 0 || a.records[0].Tool != importer.Gh) {
			a.records = slices.Insert(a.records, 0, r)
		}
	}
	return nil
}

// checkFolders leaves out the arrivals that would make skillpm link into a
// folder where something else has the name of a managed skill.
func (im *importation) checkFolders() {
	blocked := map[*agentDir]string{}
	leaving := map[fstxn.Path]bool{}
	var dirs []*agentDir
	for _, a := range im.arrivals {
		for _, p := range a.places {
			if leaving[p.path] = a.err == nil; p.dir.missingAgents != nil && !slices.Contains(dirs, p.dir) {
				dirs = append(dirs, p.dir)
			}
		}
	}
	for _, dir := range dirs {
		for _, name := range im.unmanagedIn(dir.name) {
			if im.lock.Entries(name) != nil && !leaving[dir.path.Join(name)] {
				blocked[dir] = im.FS.Show(path.Join(dir.name, name))
			}
		}
	}
	for _, a := range im.arrivals {
		for _, p := range a.places {
			if a.err == nil && blocked[p.dir] != "" {
				a.err = diag.New(diag.Occupied, "skillpm cannot link skills into %s while %s has the name of a managed skill", im.FS.Show(p.dir.name), blocked[p.dir]).
					WithHint("rename or delete that folder, then import again")
			}
		}
	}
}
