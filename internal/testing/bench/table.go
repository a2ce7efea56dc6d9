package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A row is something that is measured at each size.
type row struct {
	line, note string
	via        door
	in         place
	mode       mode
	before     func(attempt) error // not timed
	want       func(attempt) error
	mayFail    bool // exit status 1 is an answer

	growth growth
	within time.Duration // if set, the most wall time at up to 3,000 skills
	trips  float64       // if set, the most round trips in series
}

// A door is one of skillpm's interfaces.
type door int

const (
	commandDoor door = iota
	mcpDoor
	apiDoor
)

// A mode says what a row needs afresh for each run.
type mode int

const (
	reads   mode = 0
	writes  mode = 1 // a copy of its place
	fetches mode = 2 // an empty cache

	fetchesAndWrites = fetches | writes
)

// A growth is how a row's cost may grow with the number of skills.
type growth int

const (
	linear growth = iota // ten times the skills take at most 12 times the CPU
	flat                 // at most twice the time at the smallest size
)

func (r row) name() string {
	if r.note == "" {
		return "`" + r.line + "`"
	}
	return "`" + r.line + "`, " + r.note
}

// expand splits a line into arguments, and fills in its placeholders.
func (w *world) expand(line string) (args []string) {
	values := map[string][]string{
		"REPOS": w.urls(), "REPO": {w.url(sharedTags)}, "CHAIN": {w.url(noTags)},
		"SITE": {w.b.host.web.URL + "/" + w.name}, "TASK": {probeTask},
	}
	for word := range strings.FieldsSeq(line) {
		if value, ok := values[word]; ok {
			args = append(args, value...)
		} else {
			args = append(args, word)
		}
	}
	return args
}

func (b *bench) trial(r row, size int, l link) (trial, error) {
	w, err := b.world(size)
	if err != nil {
		return trial{}, err
	}
	from, err := w.dir(r.in)
	if err != nil {
		return trial{}, err
	}
	dir, cache := from, w.path("cache")
	if r.mode&writes != 0 {
		dir = w.path("copy")
	}
	if r.mode&fetches != 0 {
		cache = w.path("empty-cache")
	}
	a := attempt{world: w, job: b.skillpmJob(dir, cache, w.expand(r.line)...)}
	a.job.Env, a.job.MayFail = append(a.job.Env, "CLAUDE_CONFIG_DIR="+w.path("claude")), r.mayFail
	t := trial{name: fmt.Sprintf("%s, %d skills, %v", r.name(), size, l), link: l}
	switch r.via {
	case commandDoor:
	case apiDoor:
		a.job.Env, a.job.Commands[0][0] = append(a.job.Env, roleVariable+"="+apiRole), b.self
	case mcpDoor:
		t.call = func() (outcome, error) { return w.callMCP(a.job, r.line) }
	}
	prepared := false
	t.job, t.prepare = a.job, func() (err error) {
		if r.mode&writes != 0 {
			err = errors.Join(emptyDir(dir), copyInto(dir, from+string(filepath.Separator)+"."))
		}
		if r.mode&fetches != 0 {
			err = errors.Join(err, emptyDir(cache))
		}
		if err == nil && r.before != nil && (!prepared || r.mode != reads) {
			prepared, err = true, r.before(a)
		}
		return err
	}
	t.check = func(o outcome) error {
		a.output = o.Stdout + o.Stderr
		return r.want(a)
	}
	return t, nil
}

func (b *bench) selected(rows []row) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !b.only.MatchString(strings.ReplaceAll(r.name(), "`", "")) })
}

// measureSizes prints a table of the rows at each size, over HTTP with no latency.
func (b *bench) measureSizes(rows []row) error {
	headings := []string{"Wall (CPU), ms"}
	for _, size := range b.sizes {
		headings = append(headings, fmt.Sprint(size, " skills"))
	}
	b.report.table(append(headings, "Requests", "Growth")...)
	var errs []error
	for _, r := range b.selected(rows) {
		cells, err := b.measureRow(r)
		if err != nil {
			cells, errs = []string{"**failed**"}, append(errs, err)
		}
		b.report.row(append([]string{r.name()}, cells...)...)
	}
	return errors.Join(errs...)
}

func (b *bench) measureRow(r row) (cells []string, err error) {
	trials := make([]trial, len(b.sizes))
	for i, size := range b.sizes {
		if trials[i], err = b.trial(r, size, link{}); err != nil {
			return nil, err
		}
	}
	patience := b.patience
	// A server's first answer may be slow at one size alone, and must not stand for the later ones.
	if r.growth == flat || r.within > 0 || r.via == mcpDoor {
		patience *= 5
	}
	m, err := b.medians(patience, trials)
	if err != nil {
		return nil, err
	}
	for i, f := range m {
		cell := millis(f.seconds)
		if f.cpu > 0 {
			cell += " (" + millis(f.cpu) + ")"
		}
		if r.within > 0 && b.sizes[i] <= 3000 {
			cell = b.report.score(f.seconds < r.within.Seconds(), fmt.Sprintf("%s, under %v", trials[i].name, r.within), cell)
		}
		cells = append(cells, cell)
	}
	return append(cells, fmt.Sprintf("%.0f", m[len(m)-1].requests), b.checkGrowth(r, m)), nil
}

// checkGrowth scores the worst step between sizes, scaled to ten times the
// skills. For a flat row, it scores the largest size against the smallest.
func (b *bench) checkGrowth(r row, m []figures) string {
	if len(m) < 2 {
		return ""
	}
	if r.growth == flat {
		ratio := m[len(m)-1].seconds / m[0].seconds
		return b.report.score(ratio <= 2, r.name(), fmt.Sprintf("%.1f in all", ratio))
	}
	var worst float64
	for i := 1; i < len(m); i++ {
		ratio := m[i].seconds / m[i-1].seconds
		if m[i-1].cpu > 0 {
			ratio = m[i].cpu / m[i-1].cpu
		}
		worst = max(worst, ratio*10*float64(b.sizes[i-1])/float64(b.sizes[i]))
	}
	return b.report.score(worst <= 12, r.name(), fmt.Sprintf("%.1f", worst))
}

// network prints, for each size, the rows that use the network on each link. To
// save time, larger sizes get only the rows that have a limit, which take the
// slow links in turn. From the third size on, a row's variants are left out too.
func network(b *bench) error {
	var links []link
	for _, delay := range []time.Duration{0, b.delay} {
		links = append(links, link{plainHTTP, delay}, link{withLogin, delay}, link{overSSH, delay})
	}
	rows := slices.DeleteFunc(b.selected(slices.Concat(commandCases, apiCases)), func(r row) bool { return r.mode&fetches == 0 || r.before != nil })
	b.report.paragraph("Each cell has the wall time in ms, the requests, and the round trips in series for one repository. Those across all are in brackets.")
	var errs []error
	for i, size := range b.sizes {
		if i == 1 && !b.everyLink {
			links, rows = links[3:], slices.DeleteFunc(rows, func(r row) bool { return r.trips == 0 })
		}
		if i == 2 && !b.everyLink {
			rows = slices.DeleteFunc(rows, func(r row) bool { return r.note != "" || r.in == monorepo || r.in == site })
		}
		headings := []string{fmt.Sprint(size, " skills")}
		for _, l := range links {
			headings = append(headings, l.String())
		}
		b.report.table(headings...)
		for j, r := range rows {
			cells := []string{r.name()}
			for k, l := range links {
				var cell string
				var err error
				if b.everyLink || i == 0 || (i+j)%len(links) == k {
					cell, err = b.measureLink(r, size, l)
				}
				cells, errs = append(cells, cell), append(errs, err)
			}
			b.report.row(cells...)
		}
	}
	return errors.Join(errs...)
}

func (b *bench) measureLink(r row, size int, l link) (string, error) {
	if r.in == site && l.transport != plainHTTP {
		return "", nil // a site has no other transport
	}
	t, err := b.trial(r, size, l)
	if err != nil {
		return "**failed**", err
	}
	f, err := b.sample(t)
	if err != nil {
		return "**failed**", fmt.Errorf("%s: %w", t.name, err)
	}
	cell := fmt.Sprintf("%s, %.0f, %.0f", millis(f.seconds), f.requests, f.repoSeries)
	if l.delay == 0 { // without latency, parallel requests need not overlap
		return cell, nil
	}
	if cell += fmt.Sprintf(" (%.0f)", f.series); r.trips == 0 {
		return cell, nil
	}
	return b.report.score(f.repoSeries <= r.trips && f.series <= r.overall(), t.name, cell), nil
}

// overall returns the most round trips in series across all repositories.
func (r row) overall() float64 {
	if r.in == inherits {
		return 2 * r.trips // the other repositories wait for the preset, whose policy may forbid them
	}
	return r.trips
}
