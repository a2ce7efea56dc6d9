package main

import (
	"fmt"
	"io"
	"runtime"
	"strings"
)

const megabyte = 1e6

// A report prints results in Markdown as they come, and keeps the score.
type report struct {
	w            io.Writer
	inList       bool // the last line was an item of a list
	met, skipped int
	missed       []string
}

func (r *report) header(o options) {
	skills := "generated"
	if o.corpus != "" {
		skills = "real"
	}
	fmt.Fprintf(r.w, "%s/%s, %d cores, %s; %s skills; medians of up to %d runs.\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), skills, o.runs)
}

func (r *report) paragraph(text string) {
	r.inList = false
	fmt.Fprintf(r.w, "\n%s\n", text)
}

func (r *report) section(title string) { r.paragraph("### " + title) }

func (r *report) itemf(format string, args ...any) {
	if !r.inList {
		fmt.Fprintln(r.w)
	}
	r.inList = true
	fmt.Fprintf(r.w, "- "+format+"\n", args...)
}

func (r *report) table(headings ...string) {
	r.paragraph("| " + strings.Join(headings, " | ") + " |\n" + strings.Repeat("|---", len(headings)) + "|")
}

func (r *report) row(cells ...string) { fmt.Fprintf(r.w, "| %s |\n", strings.Join(cells, " | ")) }

func (r *report) comparison(trials []trial, medians []figures) {
	r.table("Command", "Wall, ms", "CPU, ms", "Requests", "MB sent", "Peak MB")
	for i, f := range medians {
		r.row(trials[i].name, millis(f.seconds), millis(f.cpu), fmt.Sprintf("%.0f", f.requests),
			fmt.Sprintf("%.2f", f.bytes/megabyte), fmt.Sprintf("%.0f", f.memory/megabyte))
	}
}

func millis(seconds float64) string {
	if seconds < 0.01 {
		return fmt.Sprintf("%.1f", seconds*1000)
	}
	return fmt.Sprintf("%.0f", seconds*1000)
}

// score counts a target. It returns text, marked if the target was missed.
func (r *report) score(met bool, subject, text string) string {
	if met {
		r.met++
		return text
	}
	r.missed = append(r.missed, subject+": "+text)
	return "**" + text + ": missed**"
}

func (r *report) atMost(what string, got, limit float64) {
	r.itemf("%s: %s", what, r.score(got <= limit, what, fmt.Sprintf("%.3g (at most %g)", got, limit)))
}

func (r *report) atLeast(what string, got, limit float64) {
	r.itemf("%s: %s", what, r.score(got >= limit, what, fmt.Sprintf("%.3g (at least %g)", got, limit)))
}

func (r *report) check(met bool, target string) {
	r.itemf("%s: %s", target, r.score(met, target, fmt.Sprint(met)))
}

func (r *report) skip(target, why string) {
	r.skipped++
	r.itemf("%s: skipped, %s", target, why)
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
	r.section("Targets")
	r.paragraph(fmt.Sprintf("%d met, %d missed, %d skipped.", r.met, len(r.missed), r.skipped))
	for _, target := range r.missed {
		r.itemf("%s", target)
	}
	if len(r.missed) > 0 {
		return fmt.Errorf("%d of %d targets missed", len(r.missed), r.met+len(r.missed))
	}
	return nil
}

func commandLine(args []string) string { return "`skillpm " + strings.Join(args, " ") + "`" }
