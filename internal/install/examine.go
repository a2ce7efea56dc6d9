package install

import (
	"context"
	"crypto/sha256"
	"slices"

	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/skill"
)

// scan reads what is at the folder's path, and its receipt.
func (t *Tree) scan(f *folder) (err error) {
	f.found, f.disk = &fstxn.Snapshot{}, map[string]diskFile{}
	if f.dir.entries[f.skill] != nil {
		if f.found, err = t.root.Scan(f.path()); err != nil {
			return err
		}
	}
	if file, ok := f.dir.receipts.File(f.skill + receiptSuffix); ok && file.Size <= maxReceiptSize {
		text, err := file.Bytes()
		if err != nil {
			return err
		}
		f.receipt = parseReceipt(text)
	}
	if f.base = f.receipt; f.base == nil {
		f.base = t.legacyRecord(f.dir, f.skill).version()
	}
	if f.base != nil {
		f.known = []*version{f.base}
	}
	return nil
}

// examine compares each scanned folder with what is wanted there. It loads no
// more content than it takes to write a folder, or to tell whose its files are.
func (t *Tree) examine(ctx context.Context, folders []*folder) error {
	if err := parallel.Each(ctx, folders, t.compareOffline); err != nil {
		return err
	}
	recovered, err := t.recoverRecords(ctx, folders)
	if err == nil {
		err = parallel.Each(ctx, recovered, t.compare)
	}
	if err != nil {
		return err
	}
	if err := t.loadWanted(ctx, folders); err != nil {
		return err
	}
	if err := t.findIgnored(ctx, folders); err != nil {
		return err
	}
	// Each step looks only at folders that still have unexplained files.
	for _, step := range []func(context.Context, []*folder) error{t.loadEarlier, t.readStaged} {
		unexplained := slices.DeleteFunc(slices.Clone(folders), func(f *folder) bool {
			return f.Intent == Release || !f.hasUnexplained() || f.isIntact() && f.receipt != nil && !f.isOtherVersion()
		})
		if err := step(ctx, unexplained); err != nil {
			return err
		}
	}
	return parallel.Each(ctx, folders, t.findExposed)
}

// compareOffline finds the wanted version in the receipt or on the disk. For an
// intact skill that is all the work there is, and each byte is read once.
func (t *Tree) compareOffline(f *folder) (err error) {
	if f.Saved != nil {
		saved, err := newVersion(header{}, f.Saved)
		if err != nil {
			return err
		}
		f.known = append(f.known, saved)
	}
	if f.role == installed {
		if f.receipt != nil && f.receipt.Hash == f.Entry.Hash {
			f.want = &version{header: headerOf(*f.Entry), sums: f.receipt.sums}
		} else if f.want, err = f.recognize(*f.Entry); err != nil {
			return err
		}
	}
	if err := t.compareUnlessKnown(f); err != nil {
		return err
	}
	if f.role == installed && f.isIntact() {
		f.want.files = f.diskFiles(f.want.paths())
		for i, file := range f.want.files {
			f.want.files[i].Executable = f.want.isExecutable(file.Path)
		}
	}
	return nil
}

// compare hashes the files that some version has, and brings f.changes up to date.
func (t *Tree) compare(f *folder) error {
	known := f.known
	if f.want != nil && slices.ContainsFunc(f.Previous, func(e lockfile.Entry) bool { return e.Hash == f.want.Hash }) && f.base == nil {
		known = append(slices.Clip(known), f.want) // with no receipt, the lock is the best guess
	}
	versions := known
	if f.want != nil {
		versions = append(slices.Clip(known), f.want)
	}
	// A skill may ship files inside node_modules and the like.
	err := f.found.Enter(func(skipped string) bool {
		return slices.ContainsFunc(versions, func(v *version) bool {
			return slices.ContainsFunc(v.paths(), func(name string) bool { return paths.Within(skipped, name) })
		})
	})
	if err != nil {
		return err
	}
	for name := range f.found.Files {
		onDisk := f.disk[name]
		if file, ok := f.found.File(name); ok {
			onDisk.executable = file.Executable
			if err := onDisk.hash(file, versions); err != nil {
				return err
			}
		}
		f.disk[name] = onDisk
	}
	f.changes = slices.DeleteFunc(compare(f.disk, known, f.want), func(c Change) bool {
		// Git may convert an own skill and not its copy.
		return c.Kind == WrongMode && !t.root.HasModes() || c.Kind == LineEnds && f.role == copiedOwn
	})
	return nil
}

// recognize returns e's version if the folder holds it exactly, apart from
// files that the skill keeps for itself. Otherwise it returns nil.
func (f *folder) recognize(e lockfile.Entry) (*version, error) {
	all := slices.DeleteFunc(f.found.Names(), skill.IsToolArtifact)
	candidates := [][]string{all, slices.DeleteFunc(slices.Clone(all), f.Keep.Match)}
	isRecorded := f.base != nil && f.base.Hash == e.Hash
	if isRecorded || f.base == nil {
		candidates = append(candidates, nil)
	}
	for _, names := range candidates {
		if names == nil && len(all) > 0 {
			// The skill may ship tool artifacts of its own.
			if err := f.found.Enter(func(string) bool { return true }); err != nil {
				return nil, err
			}
			if names = f.found.Names(); isRecorded {
				names = f.base.paths()
			}
		}
		if v, err := f.versionOnDisk(headerOf(e), names); err != nil || v.isValid() {
			return v, err
		}
	}
	return nil, nil
}

// versionOnDisk returns the named files as a version, or nil if they cannot be a skill.
func (f *folder) versionOnDisk(h header, names []string) (*version, error) {
	files := f.diskFiles(names)
	if len(files) == 0 || files.CheckLimits() != nil {
		return nil, nil //nolint:nilerr // past a limit, they are no locked version
	}
	v := &version{header: h, sums: map[string][]sum{}}
	for _, file := range files {
		onDisk := f.disk[file.Path]
		if err := onDisk.hashExactly(file); err != nil {
			return nil, err
		}
		f.disk[file.Path], v.sums[file.Path] = onDisk, onDisk.sums[:1:1]
	}
	return v, nil
}

// loadWanted gets the content of the skills that are not intact. One that is
// going to be left alone is not worth a download.
func (t *Tree) loadWanted(ctx context.Context, folders []*folder) error {
	var left, needed []*folder
	for _, f := range folders {
		switch {
		case f.role != installed || f.isIntact():
		case f.want != nil && f.decide() == leave:
			left = append(left, f)
		default:
			needed = append(needed, f)
		}
	}
	if err := t.loadInto(ctx, left, t.content.Cached); err != nil {
		return err
	}
	return t.loadInto(ctx, needed, t.load)
}

type loadFunc func(context.Context, []lockfile.Pin) ([]skill.Files, []error)

func (t *Tree) load(ctx context.Context, pins []lockfile.Pin) ([]skill.Files, []error) {
	if t.Mode == Inspect {
		return t.content.Cached(ctx, pins)
	}
	return t.content.Load(ctx, pins)
}

func (t *Tree) loadInto(ctx context.Context, folders []*folder, load loadFunc) error {
	pins := make([]lockfile.Pin, len(folders))
	for i, f := range folders {
		pins[i] = lockfile.Pin{Name: f.skill, Entry: *f.Entry}
	}
	contents, errs := load(ctx, pins)
	var loaded []int
	for i, f := range folders {
		if f.loadErr = errs[i]; f.loadErr == nil {
			loaded = append(loaded, i)
		}
	}
	return parallel.Each(ctx, loaded, func(i int) (err error) {
		f := folders[i]
		if f.want, err = f.versionOfContent(*f.Entry, contents[i]); err != nil {
			return err
		}
		return t.compare(f)
	})
}

// versionOfContent hashes loaded files, in whichever forms it takes to match the disk.
func (f *folder) versionOfContent(e lockfile.Entry, files skill.Files) (*version, error) {
	v, err := newVersion(headerOf(e), files)
	for _, c := range f.changes {
		if err == nil && c.Kind != Missing {
			err = v.addLFSum(c.Path)
		}
	}
	return v, err
}

// loadEarlier checks unexplained files against the previous lock, and against
// the skill without its patch. Content that cannot be loaded explains nothing,
// so those files stay the user's.
func (t *Tree) loadEarlier(ctx context.Context, folders []*folder) error {
	var waiting []*folder
	var pins []lockfile.Pin
	for _, f := range folders {
		for _, e := range f.earlierEntries() {
			v, err := f.recognize(e)
			if err == nil && v != nil {
				err = t.learn(f, v)
			} else {
				waiting, pins = append(waiting, f), append(pins, lockfile.Pin{Name: f.skill, Entry: e})
			}
			if err != nil {
				return err
			}
		}
	}
	contents, _ := t.load(ctx, pins)
	for i, f := range waiting {
		if contents[i] == nil {
			continue
		}
		v, err := f.versionOfContent(pins[i].Entry, contents[i])
		if err == nil {
			err = t.learn(f, v)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (f *folder) earlierEntries() []lockfile.Entry {
	entries := slices.Clone(f.Previous)
	for _, e := range f.Previous {
		if e.Patch != nil {
			e.Hash, e.Patch = e.Patch.Base, nil
			entries = append(entries, e)
		}
	}
	return slices.DeleteFunc(entries, func(e lockfile.Entry) bool {
		return f.want != nil && f.want.Hash == e.Hash || slices.ContainsFunc(f.known, func(v *version) bool { return v.Hash == e.Hash })
	})
}

func (t *Tree) learn(f *folder, v *version) error {
	f.known = append(f.known, v)
	return t.compare(f)
}

// readStaged checks unexplained files against git's index. After
// `git checkout -- FOLDER` they match the receipt there, not the one on disk.
// A legacy copy has no receipt, so it is checked against its original there.
// If git fails, the files stay the user's.
func (t *Tree) readStaged(ctx context.Context, folders []*folder) error {
	stagedName := func(f *folder, file string) string { return t.root.Name(t.skills.path.Join(f.skill).Join(file)) }
	receiptName := func(f *folder) string { return t.root.Name(f.dir.path.Join(receiptsDir).Join(f.skill + receiptSuffix)) }
	isLegacyCopy := func(f *folder) bool { return f.receipt == nil && f.holds == ourCopy }

	var names []string
	for _, f := range folders {
		if isLegacyCopy(f) {
			for _, file := range f.found.Names() {
				names = append(names, stagedName(f, file))
			}
		} else if f.receipt != nil {
			names = append(names, receiptName(f))
		}
	}
	staged, _ := t.git.Staged(ctx, slices.DeleteFunc(names, func(name string) bool { return skill.CheckPath(name) != nil }))
	for _, f := range folders {
		v := parseReceipt(staged[receiptName(f)])
		if isLegacyCopy(f) {
			v = &version{sums: map[string][]sum{}}
			for _, file := range f.found.Names() {
				if data, ok := staged[stagedName(f, file)]; ok {
					v.sums[file] = []sum{sha256.Sum256(data)}
				}
			}
		}
		if v == nil {
			continue
		}
		if err := t.learn(f, v); err != nil {
			return err
		}
	}
	return ctx.Err()
}
