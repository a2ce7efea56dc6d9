package ops

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// A Step is one of the things that CI does to each project.
type Step string

// The steps, in order.
const (
	StepOpen    Step = "open"
	StepLock    Step = "lock"
	StepPolicy  Step = "policy"
	StepProof   Step = "proof"
	StepVerify  Step = "verify"
	StepInstall Step = "install"
	StepLint    Step = "lint"
)

// A Proof says whether a lock entry is known to be what its source has.
type Proof string

// The states of a proof.
const (
	Proven      Proof = "proven" // by this run
	ProofCached Proof = "cached"
	ProofFailed Proof = "failed"
	NotProven   Proof = "skipped" // the entry is stale, or its source may not be asked
)

// A Failure is one reason that CI fails.
type Failure struct {
	Step Step
	File string // absolute; "" if no file is at fault
	Line int
	Err  *diag.Error
}

// NewFailure returns a failure that no file is at fault for.
func NewFailure(step Step, err error) Failure { return Failure{Step: step, Err: diag.From(err)} }

// An Omission is a step that CI left undone for some skills, and why.
type Omission struct {
	Step   Step     `json:"step"`
	Reason string   `json:"reason"`
	Skills []string `json:"skills,omitempty"`
}

// A Gated is a locked skill in a Report.
type Gated struct {
	Name      string `json:"name"`
	Version   string `json:"version,omitempty"`
	Proof     Proof  `json:"proof"`
	Installed bool   `json:"installed"` // by this run
}

// A Report is what CI found in one project.
type Report struct {
	Root     string
	Skills   []Gated
	Failures []Failure
	Omitted  []Omission
}

// CI checks the project at root, and installs what the project does not commit.
// It installs nothing unless every other check passes, and it never changes a
// committed file. It goes on after a failure, as far as there is anything to check.
func (m *Monorepo) CI(ctx context.Context, root string, dryRun bool) *Report {
	g := &gate{Report: &Report{Root: root}, dryRun: dryRun}
	// A checkout could bring a journal, whose replay would rewrite what is about to be checked.
	access := Gate
	if dryRun {
		access = Read
	}
	w, err := m.Open(ctx, root, access)
	if err != nil {
		g.failAt(StepOpen, manifest.FileName, lineOf(err), err)
		return g.Report
	}
	defer w.Close()
	if g.w = w; w.FS.Interrupted() {
		g.failAt(StepOpen, "", 0, errInterrupted())
	}
	stale, isReadable := g.checkLock(ctx)
	if isReadable {
		g.checkPolicy(ctx)
		g.prove(ctx, stale)
		g.verifyAndInstall(ctx)
	}
	return g.Report
}

// A gate is the run of CI on one project.
type gate struct {
	*Report
	w      *Workspace
	dryRun bool
	lines  map[string]map[string]int // of each skill's entry, by file
}

// checkLock returns why the lock is stale, and whether the other steps can use it.
func (g *gate) checkLock(ctx context.Context) (stale []lockfile.Reason, isReadable bool) {
	stale, err := CheckLock(ctx, g.w)
	if err == nil {
		return nil, true
	}
	failure := diag.From(err)
	if failure.Code != diag.StaleLock {
		g.failAt(StepLock, lockfile.FileName, lineOf(err), err)
		return nil, false
	}
	if !g.w.HasLock() {
		g.failAt(StepLock, manifest.FileName, 1, diag.New(failure.Code, "%s", failure).WithHint("%s", failure.Hint))
		return stale, true
	}
	for _, r := range stale {
		file := lockfile.FileName
		if g.lineOfEntry(manifest.FileName, r.Name) > 0 {
			file = manifest.FileName
		}
		g.failAt(StepLock, file, g.lineOfEntry(file, r.Name), diag.New(failure.Code, "%s: %s", failure, r).WithHint("%s", failure.Hint).For(r.Name))
	}
	return stale, true
}

func (g *gate) checkPolicy(ctx context.Context) {
	w := g.w
	w.prefetchWithPresets(ctx, ForCI, nil)
	violations, err := PolicyViolations(ctx, w)
	if err != nil {
		g.fail(StepPolicy, err)
	}
	for _, violation := range violations {
		// A preset that the lock lacks has been reported.
		if violation.Code != diag.StaleLock || len(g.Failures) == 0 {
			g.fail(StepPolicy, violation)
		}
	}
	if w.git.Offline {
		g.omit(StepPolicy, "--offline cannot prove a preset, or read its newest denials", slices.Collect(maps.Keys(w.Presets)))
		g.omit(StepPolicy, "--offline cannot tell whether a commit is a denied release", slices.DeleteFunc(w.lock.Names(), func(name string) bool {
			return !w.rules.DenialsOf(lockfile.Pin{Name: name, Entry: w.lock.Skills[name]}).HasRanges()
		}))
	}
}

// prove checks each entry that is not stale against its source, unless the cache has a proof.
func (g *gate) prove(ctx context.Context, stale []lockfile.Reason) {
	w, proofs := g.w, map[string]Proof{}
	all := w.allPins()
	// The policy step has failed for a source that may not be asked.
	pins := slices.DeleteFunc(withoutStale(all, stale), func(pin lockfile.Pin) bool {
		return len(g.Failures) > 0 && cmp.Or(w.checkPolicyKnown(), w.rules.CheckSource(pin.Source)) != nil
	})
	for _, pin := range pins {
		proofs[pin.Name] = ProofCached
	}
	r := resolve.New(w.fetcher, w.lock.Lock)
	pins = r.Unproven(w.Manifest, w.lock.Lock, pins, resolve.Full)
	faults := r.Prove(ctx, w.Manifest, w.lock.Lock, pins, resolve.Full)

	var offline []string
	unchecked := map[string]*diag.Error{} // by message, so that a source that is down is one failure
	for _, pin := range pins {
		fault := faults[pin.Name]
		switch proofs[pin.Name] = ProofFailed; {
		case fault.Err == nil:
			proofs[pin.Name] = Proven
		case diag.CodeOf(fault.Err) == diag.Offline:
			proofs[pin.Name], offline = NotProven, append(offline, pin.Name)
		case unchecked[fault.Err.Error()] != nil:
			first := unchecked[fault.Err.Error()]
			first.Skills = append(first.Skills, pin.Name)
		default:
			if g.fail(StepProof, fault.About(pin.Name)); fault.Kind == resolve.Unchecked {
				unchecked[fault.Err.Error()] = g.Failures[len(g.Failures)-1].Err
			}
		}
	}
	g.omit(StepProof, "--offline forbids the network", offline)
	for _, pin := range all {
		g.Skills = append(g.Skills, Gated{Name: pin.Name, Version: pin.Version, Proof: cmp.Or(proofs[pin.Name], NotProven)})
	}
}

// verifyAndInstall fails for each committed file that does not match the lock.
// If all is well, it installs the rest.
func (g *gate) verifyAndInstall(ctx context.Context) {
	w := g.w
	found, err := w.inspectCheckout(ctx)
	var uncached []string
	if err == nil && len(g.Failures) == 0 && len(found.absent) > 0 {
		// The right index is known only once every skill's content is at hand.
		uncached = g.load(ctx, found.absent)
		found, err = w.inspectCheckout(ctx)
	}
	if err != nil {
		g.fail(StepVerify, err)
		return
	}
	for _, warning := range found.warnings {
		w.ui.Warn(warning)
	}
	for _, failure := range found.failures {
		g.fail(StepVerify, failure)
	}
	for _, m := range found.mismatches {
		g.failAt(StepVerify, m.path, 1, m.err)
	}
	switch {
	case !found.needsInstall:
	case len(g.Failures) > 0:
		g.Omitted = append(g.Omitted, Omission{StepInstall, "the project has failed", found.absent})
	case len(uncached) > 0:
		g.omit(StepInstall, "--offline forbids the network, and the cache lacks "+diag.Abridge(uncached, 5), found.absent)
	case g.dryRun:
		g.Omitted = append(g.Omitted, Omission{StepInstall, "this is a dry run", found.absent})
	default:
		g.install(ctx)
	}
}

// load fetches the named skills, and returns those that need the forbidden network.
func (g *gate) load(ctx context.Context, names []string) (uncached []string) {
	pins, _ := g.w.pins(names) // they are all locked
	_, errs := g.w.fetcher.Load(ctx, pins)
	for i, err := range errs {
		if diag.CodeOf(err) == diag.Offline {
			uncached = append(uncached, pins[i].Name)
		} else if err != nil {
			g.fail(StepInstall, err)
		}
	}
	return uncached
}

func (g *gate) install(ctx context.Context) {
	result, err := g.w.apply(ctx, newRequest(Options{}, modeLocked))
	if err != nil {
		g.fail(StepInstall, err)
		return
	}
	changed := map[string]bool{}
	for _, s := range result.Skills {
		changed[s.Name] = s.Outcome != install.Unchanged
	}
	for i, s := range g.Skills {
		g.Skills[i].Installed = changed[s.Name]
	}
}

func (g *gate) omit(step Step, reason string, skills []string) {
	if len(skills) > 0 {
		g.Omitted = append(g.Omitted, Omission{step, reason, slices.Sorted(slices.Values(skills))})
	}
}

// fail records each failure in err, at the lock entry of its skill.
func (g *gate) fail(step Step, err error) {
	failures := diag.Errors{diag.From(err)}
	if all, ok := errors.AsType[diag.Errors](err); ok {
		failures = all
	}
	for _, failure := range failures {
		if len(failure.Skills) > 0 {
			g.failAt(step, lockfile.FileName, g.lineOfEntry(lockfile.FileName, failure.Skills[0]), failure)
		} else {
			g.failAt(step, manifest.FileName, 1, failure)
		}
	}
}

// failAt records a failure in one of the project's files or, if file is "", in none.
func (g *gate) failAt(step Step, file string, line int, err error) {
	failure := NewFailure(step, err)
	if file != "" {
		failure.File, failure.Line = filepath.Join(g.Root, file), max(line, 1)
	}
	g.Failures = append(g.Failures, failure)
}

// lineOfEntry returns the line of a skill in the manifest or the lock, or 0.
func (g *gate) lineOfEntry(file, name string) int {
	if g.lines == nil {
		g.lines = map[string]map[string]int{
			manifest.FileName: manifest.EntryLines(g.w.ManifestFile.Data),
			lockfile.FileName: manifest.EntryLines(g.w.lock.File.Data),
		}
	}
	return g.lines[file][name]
}

// lineOf returns the line that an error in reading a file is about, or 0.
func lineOf(err error) int {
	if conflict, ok := errors.AsType[*lockfile.Conflict](err); ok {
		return conflict.Line
	}
	return manifest.ErrorLine(err)
}
