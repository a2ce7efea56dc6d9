package lint

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/text/terms"
	"github.com/skillpm/skillpm/internal/text/textpos"
	"github.com/skillpm/skillpm/pkg/skill"
)

// The text that `skillpm new` leaves for the author to replace.
const (
	PlaceholderDescription = "Say what this skill does, and when an agent should use it."
	PlaceholderBody        = "Tell the agent how to do the task, step by step. Keep this file short: move\ndetail into files under references/, and link to them from here."
)

// Trigger returns the text by which an agent chooses the skill. It is "" if only
// the user can invoke the skill, or if the description is yet to be written.
func Trigger(doc *skill.Document) string {
	if doc.DisableModelInvocation || doc.Description == "" || strings.Contains(doc.Description, PlaceholderDescription) || isTemplate(doc.Description) {
		return ""
	}
	return strings.TrimSpace(doc.Description + " " + doc.WhenToUse)
}

// isTemplate recognizes the descriptions that other tools' templates leave.
func isTemplate(description string) bool {
	return strings.HasPrefix(strings.TrimPrefix(description, "["), "TODO:") || strings.HasPrefix(description, "Replace with description of the skill")
}

func (c *checker) checkWording() {
	if strings.Contains(c.doc.Description, PlaceholderDescription) {
		c.add(Placeholder, c.report.descriptionAt, "the description is still the one that `skillpm new` wrote: replace it")
	} else if isTemplate(c.doc.Description) {
		c.add(Placeholder, c.report.descriptionAt, "the description is still a template's: replace it")
	}
	if at := strings.Index(c.doc.Body, PlaceholderBody); at >= 0 {
		line, column := textpos.NewCursor(c.doc.Body, c.doc.BodyLine).At(at)
		c.add(Placeholder, position{skill.FileName, line, column}, "the body still has the text that `skillpm new` wrote: replace it with instructions")
	}
	if trigger := Trigger(c.doc); trigger != "" && !c.cfg.IsOff(DescriptionVague) && isVague(trigger) {
		c.add(DescriptionVague, c.report.descriptionAt, "the description says too little for an agent to choose the skill: name the task, and when to use it")
	}
}

// isVague reports whether a description has under three words other than stop
// words, or only words that fit every task. Five Chinese characters count as
// three words.
func isVague(description string) bool {
	const word, character, enough, longest = 5, 3, 15, 120
	if len(description) > longest {
		return false
	}
	size, isSpecific := 0, false
	for _, t := range terms.Of(description) {
		isSpecific = isSpecific || !t.Weak
		if !t.Unspaced {
			size += word
		} else if len([]rune(t.Text)) == 1 {
			size += character
		}
	}
	return size < enough || !isSpecific
}

// A wording is the terms of a member's trigger, each as a number.
type wording struct {
	Member
	terms []int          // sorted, without repeats
	words map[string]int // how often its trigger has each; counted on demand
}

// Two triggers are alike if this many of every hundred of their terms are in both.
const alikePercent = 80

// isAlike reports whether an agent has little to tell two skills apart by.
func (w *wording) isAlike(other *wording) bool {
	shared := 0
	for _, term := range w.terms {
		if _, ok := slices.BinarySearch(other.terms, term); ok {
			shared++
		}
	}
	return 100*shared >= alikePercent*(len(w.terms)+len(other.terms)-shared) && !w.namesItself(other) && !other.namesItself(w)
}

// namesItself reports whether w's trigger uses a word of its name more often than
// the other's does. Such a word sets apart skills that were written from one
// template, as "Django" does from "Laravel".
func (w *wording) namesItself(other *wording) bool {
	for word := range wordsOf(w.Report.Name) {
		if w.count(word) > other.count(word) {
			return true
		}
	}
	return false
}

func (w *wording) count(word string) int {
	if w.words == nil {
		w.words = map[string]int{}
		for word := range wordsOf(w.Trigger) {
			w.words[word]++
		}
	}
	return w.words[word]
}

// wordsOf yields the words of text that can be part of a portable name.
func wordsOf(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
}

// CheckDescriptions adds a finding to each member whose trigger is nearly that
// of a member with another name.
//
// Two triggers that are alike must share one of their rarest terms, so only those
// are indexed. Each term remembers its latest few members, which bounds the work
// for each member.
func CheckDescriptions(members []Member) {
	const maxPerTerm = 16
	if len(members) < 2 {
		return
	}
	wordings, uses := readWordings(members)
	byTerm, byText := make([][]*wording, len(uses)), map[string]*wording{}
	for _, w := range wordings {
		var candidates []*wording
		if same := byText[w.Trigger]; same != nil {
			candidates = append(candidates, same)
		}
		byText[w.Trigger] = w
		rarest := slices.Clone(w.terms)
		slices.SortStableFunc(rarest, func(a, b int) int { return cmp.Compare(uses[a], uses[b]) })
		for _, term := range rarest[:min(len(rarest), len(rarest)*(100-alikePercent)/100+1)] {
			candidates = append(candidates, byTerm[term][max(0, len(byTerm[term])-maxPerTerm):]...)
			byTerm[term] = append(byTerm[term], w)
		}
		for _, other := range candidates {
			if w.isAlike(other) && skill.Fold(w.Report.Name) != skill.Fold(other.Report.Name) {
				const format = "the description is nearly that of %s, so an agent cannot choose between them: say what sets each apart"
				w.addOnce(DescriptionSimilar, w.Report.descriptionAt, format, other.Path)
				other.addOnce(DescriptionSimilar, other.Report.descriptionAt, format, w.Path)
			}
		}
	}
}

// readWordings also returns how many of the wordings use each term.
func readWordings(members []Member) (wordings []*wording, uses []int) {
	var reader terms.Reader
	var found []terms.Term
	numbers := map[string]int{}
	read := func(text string) []int {
		found = reader.Append(found[:0], text[:min(len(text), 4*maxDescriptionLength)])
		list := make([]int, len(found))
		for i, t := range found {
			n, ok := numbers[t.Text]
			if !ok {
				n, numbers[t.Text], uses = len(uses), len(uses), append(uses, 0)
			}
			list[i] = n
		}
		slices.Sort(list)
		return slices.Compact(list)
	}
	for _, m := range members {
		w := &wording{Member: m, terms: read(m.Trigger)}
		if len(w.terms) == 0 {
			continue
		}
		for _, term := range w.terms {
			uses[term]++
		}
		wordings = append(wordings, w)
	}
	return wordings, uses
}
