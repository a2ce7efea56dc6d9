package main

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"text/tabwriter"
)

const megabyte = 1e6

// A report prints results as they come, and keeps the score.
type report struct {
	w                    io.Writer
	met, missed, skipped int
}

func (r *report) header(o options) {
	fmt.Fprintf(r.w, "%s/%s, %d cores, %s; medians of %d runs; %v before each answer\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), o.runs, o.delay)
}

func (r *report) section(title string) { fmt.Fprintf(r.w, "\n%s\n", title) }

func (r *report) notef(format string, args ...any) { fmt.Fprintf(r.w, "  "+format+"\n", args...) }

func (r *report) table(trials []trial, medians []figures) {
	w := tabwriter.NewWriter(r.w, 0, 0, 2, ' ', 0)
	for i, f := range medians {
		fmt.Fprintf(w, "  %s\t%8.1f ms\t%3.0f requests\t%8.3f MB sent\t%4.0f MB peak\n",
			trials[i].name, f.seconds*1000, f.requests, f.bytes/megabyte, f.memory/megabyte)
	}
	_ = w.Flush()
}

func (r *report) atMost(what string, got, limit float64) {
	r.check(got <= limit, fmt.Sprintf("%s: %.3g, at most %g", what, got, limit))
}

func (r *report) atLeast(what string, got, limit float64) {
	r.check(got >= limit, fmt.Sprintf("%s: %.3g, at least %g", what, got, limit))
}

func (r *report) check(met bool, target string) {
	if met {
		r.met++
		r.notef("met      %s", target)
	} else {
		r.missed++
		r.notef("MISSED   %s", target)
	}
}

func (r *report) skip(target, why string) {
	r.skipped++
	r.notef("skipped  %s: %s", target, why)
}

// memory checks a figure that comes from f's peak memory, where that is known.
func (r *report) memory(what string, f figures, unit, limit float64) {
	if f.memory == 0 {
		r.skip(what, "not measured on "+runtime.GOOS)
		return
	}
	r.atMost(what, f.memory/unit, limit)
}

// finish prints the score, and returns an error if a target was missed.
func (r *report) finish() error {
	fmt.Fprintf(r.w, "\n%d met, %d missed, %d skipped\n", r.met, r.missed, r.skipped)
	if r.missed > 0 {
		return fmt.Errorf("%d of %d targets missed", r.missed, r.met+r.missed)
	}
	return nil
}

func commandLine(args []string) string { return "skillpm " + strings.Join(args, " ") }
