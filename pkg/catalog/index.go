package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/pkg/skill"
)

// briefWidth keeps a line of the brief index, name included, near 20 tokens.
const briefWidth = 72

// IndexOptions shape an index. The zero value gives the whole of it in Markdown.
type IndexOptions struct {
	Format Format
	Brief  bool // only the start of each description
	Budget int  // the most tokens that the whole text may cost; 0 for no limit

	// Tool names the tool with which the agent loads a skill. If it is set,
	// the index says to call that tool, and gives no locations.
	Tool string

	// SearchTool names the tool with which the agent finds the skills that the
	// index has no room for. The default is to run `skillpm match`.
	SearchTool string

	// OnDemand names the skills that the agent has to search for. The index
	// leaves them out, and says how to find them.
	OnDemand []string

	// OnDemandList is the location of a file that lists those skills, if there is one.
	OnDemandList string

	// MaxBytes limits the text's length as Budget limits its cost; 0 for no limit.
	MaxBytes int
}

// FormatIndex writes the index of the entries that a model may invoke, sorted
// by name, after an instruction to load a matching skill before acting. With
// no such entries, Markdown and XML are empty.
//
// To meet a budget, descriptions are shortened evenly. If the names alone do
// not fit, the index lists the first ones and says how to find the rest. If it
// has no room to say that, the error is a [*BudgetError].
func FormatIndex(entries []Entry, opts IndexOptions) (string, error) {
	if err := opts.Format.check(Markdown, XML, JSON); err != nil {
		return "", err
	}
	x := newIndex(entries, opts)
	width := 0
	for _, e := range x.entries {
		width = max(width, e.width())
	}
	if opts.Brief {
		width = min(width, briefWidth)
	}

	b := budget{limit: opts.Budget, bytes: opts.MaxBytes}
	if opts.Brief && x.format != JSON {
		x.shareLocation()
	}
	if whole := x.text(width); b.fits(whole) {
		return whole, nil
	}
	if x.format != JSON && x.format != XML { // programs that read those expect each location
		x.shareLocation()
	}
	if text, ok := b.largest(width, x.text); ok {
		return text, nil
	}
	if text, ok := b.largest(len(x.entries), x.first); ok {
		return text, nil
	}
	return "", b.exceeded("the index")
}

type index struct {
	format      Format
	instruction string
	search      string // how to find a skill that is not listed
	entries     []Entry
	unlisted    int
	more        string // the sentence about on-demand skills, or ""
}

func instruction(how string) string {
	return "Before acting, if a skill below fits the task, " + how + " and follow it."
}

func newIndex(entries []Entry, opts IndexOptions) *index {
	x := &index{format: opts.Format, instruction: instruction("read its file"), search: "run `skillpm match TASK`"}
	if opts.SearchTool != "" {
		x.search = "call " + opts.SearchTool
	}
	x.entries = slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return e.DisableModelInvocation })
	if onDemand := slices.Sorted(slices.Values(opts.OnDemand)); len(onDemand) > 0 {
		x.entries = slices.DeleteFunc(x.entries, func(e Entry) bool {
			_, found := slices.BinarySearch(onDemand, e.Name)
			return found
		})
		// It gives no count, which would change in every branch that adds a skill.
		x.more = " More skills load on demand: if none here fits, " + x.search
		if opts.OnDemandList != "" {
			x.more += " or search " + opts.OnDemandList
		}
		x.more += "."
	}
	slices.SortStableFunc(x.entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	if opts.Tool != "" {
		x.replaceLocations(instruction("load it with " + opts.Tool))
	}
	return x
}

// shareLocation says once where the skills are, if one pattern covers them all.
func (x *index) shareLocation() {
	var parent string
	for i, e := range x.entries {
		prefix, ok := strings.CutSuffix(e.Location, e.Name+"/"+skill.FileName)
		if !ok || i > 0 && prefix != parent {
			return
		}
		parent = prefix
	}
	x.replaceLocations(instruction("read " + parent + "{name}/" + skill.FileName))
	x.search += " or list " + cmp.Or(parent, "./")
}

func (x *index) replaceLocations(instruction string) {
	x.instruction = instruction
	for i := range x.entries {
		x.entries[i].Location = ""
	}
}

// first writes the index with the names of only its first n skills.
func (x *index) first(n int) string {
	part := *x
	if part.entries, part.unlisted = x.entries[:n], len(x.entries)-n; part.unlisted > 0 {
		part.instruction += fmt.Sprintf(" Not listed: %d of %d skills. To find them, %s.", part.unlisted, len(x.entries), x.search)
	}
	return part.text(0)
}

// text writes the index with each description cut to width.
func (x *index) text(width int) string {
	entries := make([]Entry, len(x.entries))
	for i, e := range x.entries {
		entries[i] = e.shortened(width)
	}
	instruction, isEmpty := x.instruction+x.more, len(entries)+x.unlisted == 0 && x.more == ""
	switch {
	case isEmpty && x.format == JSON:
		return document[Entry]{}.String()
	case isEmpty:
		return ""
	case x.format == JSON:
		return document[Entry]{instruction, entries, x.unlisted}.String()
	case x.format == XML:
		return xmlIndex(instruction, entries)
	}
	return markdownIndex(instruction, entries)
}

func markdownIndex(instruction string, entries []Entry) string {
	var b strings.Builder
	b.WriteString(markdownText(instruction) + "\n\n")
	for _, e := range entries {
		line := e.Name
		if e.Location != "" {
			line += " (" + e.Location + ")"
		}
		if summary := e.summary(); summary != "" {
			line += ": " + summary
		}
		b.WriteString("- " + markdownText(line) + "\n")
	}
	return b.String()
}

func xmlIndex(instruction string, entries []Entry) string {
	var b strings.Builder
	element := func(name, text string) {
		if text != "" {
			fmt.Fprintf(&b, "<%s>%s</%[1]s>\n", name, xmlText(text))
		}
	}
	b.WriteString("<available_skills>\n")
	element("instruction", instruction)
	for _, e := range entries {
		b.WriteString("<skill>\n")
		element("name", e.Name)
		element("description", oneLine(e.Description))
		element("when_to_use", oneLine(e.WhenToUse))
		element("location", e.Location)
		b.WriteString("</skill>\n")
	}
	b.WriteString("</available_skills>\n")
	return b.String()
}
