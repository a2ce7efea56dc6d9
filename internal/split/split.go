// Package split plans how to move sections of a SKILL.md into files of their
// own. It writes nothing.
//
// A section moves whole, with its subsections. Its heading stays in SKILL.md,
// above a one-line pointer. The only text that changes is the destination of a
// link, in any Markdown file of the skill, so that it leads where it did. A file
// that uses a footnote or a link definition from another part gets a copy.
package split

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/pkg/catalog"
	"github.com/skillpm/skillpm/pkg/lint"
	"github.com/skillpm/skillpm/pkg/skill"
	"github.com/skillpm/skillpm/pkg/tokens"
)

// Folder is where the sections go.
const Folder = "references"

const maxHeadings = 2000

// Options say what to move.
type Options struct {
	Limit    int      // the most tokens that a body may have
	Sections []string // titles or numbers; if there are none, New chooses
	Taken    []string // the names of everything in Folder
}

// A Plan is the outcome of a split. It has no edits if there is nothing to do.
type Plan struct {
	Before, After int // the body's tokens
	Moves         []Move
	Edits         []Edit
}

// A Move is one section that gets its own file.
type Move struct {
	Number int    `json:"number"` // as in the table of contents
	Title  string `json:"title"`
	Tokens int    `json:"tokens"`
	File   string `json:"file"`
}

// An Edit is the new content of one file. Old is nil for a new file.
type Edit struct {
	Path     string
	Old, New []byte
}

type planner struct {
	*body
	files skill.Files
	taken map[string]bool // folded names in Folder
}

// New plans the split of a skill. If it is to choose the sections, it fails
// unless the body ends up within the limit.
func New(files skill.Files, opts Options) (*Plan, error) {
	doc, err := files.Document()
	if err != nil {
		return nil, diag.New(diag.InvalidSkill, "%w", err).WithHint("see what is wrong with `skillpm lint`")
	}
	plan := &Plan{Before: doc.Tokens().Body}
	plan.After = plan.Before
	if plan.Before <= opts.Limit && len(opts.Sections) == 0 {
		return plan, nil
	}
	file, _ := files.Find(skill.FileName)
	data, err := file.Bytes()
	if err != nil {
		return nil, err
	}
	p, err := newPlanner(string(data), files, opts.Taken)
	if err != nil {
		return nil, err
	}
	var chosen selection
	if len(opts.Sections) > 0 {
		chosen, err = p.named(doc.Body, opts.Sections)
	} else {
		chosen, err = p.fit(plan.Before, opts.Limit)
	}
	if err != nil || len(chosen) == 0 {
		return plan, err
	}

	l := p.layOut(chosen)
	plan.After, plan.Edits = l.tokens(), []Edit{{skill.FileName, data, []byte(l.document())}}
	for i, s := range l.moved {
		plan.Moves = append(plan.Moves, Move{s.number, lint.Redact(s.Title), s.tokens, l.paths[i]})
		plan.Edits = append(plan.Edits, Edit{Path: l.paths[i], New: []byte(l.file(i))})
	}
	others, err := l.editsToOtherFiles()
	plan.Edits = append(plan.Edits, others...)
	return plan, err
}

func newPlanner(data string, files skill.Files, taken []string) (*planner, error) {
	doc, err := skill.Parse([]byte(data))
	if err != nil {
		return nil, err
	}
	p := &planner{body: readBody(data, doc), files: files, taken: map[string]bool{}}
	if len(p.Headings) > maxHeadings {
		return nil, &skill.LimitError{What: skill.FileName, Limit: "2,000 headings"}
	}
	for _, name := range taken {
		p.taken[skill.Fold(name)] = true
	}
	for _, s := range p.sections {
		s.tokens = countTokens(p.text[s.start:s.end])
	}
	p.classify()
	return p, p.findObstacles(doc)
}

// countTokens counts text as [skill.Document.Tokens] counts a body.
func countTokens(text string) int {
	return tokens.Count(strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")))
}

func (l *layout) tokens() int { return countTokens(l.document()[len(l.frontmatter):]) }

// named returns the sections that the user chose, without those that have moved already.
func (p *planner) named(markdown string, names []string) (selection, error) {
	var chosen selection
	for _, name := range names {
		number, err := catalog.SectionNumber(markdown, name)
		if err != nil {
			return nil, diag.New(diag.NotFound, "%w", err)
		}
		if number == 0 || number > len(p.sections) {
			return nil, diag.New(diag.CheckFailed, "cannot move the opening text")
		}
		switch s := p.sections[number-1]; {
		case p.isPointer(s):
		case s.end == s.End:
			return nil, diag.New(diag.CheckFailed, "cannot move %q: it is empty", s.Title)
		case s.obstacle != "":
			return nil, diag.New(diag.CheckFailed, "cannot move %q: %s", s.Title, s.obstacle).WithHint("choose another section, or one of its subsections")
		default:
			chosen = chosen.with(s)
		}
	}
	return chosen, nil
}

// fit chooses sections that leave a tenth of the limit free. It would rather
// give up that room, or write a few more files, than move a rule.
func (p *planner) fit(before, limit int) (selection, error) {
	goal, after := limit-limit/10, before
	var best selection
	for _, worst := range []kind{topic, rule} {
		var chosen selection
		// What pointers cost is known only afterwards, so a choice can fall short.
		for need := before - goal; ; need = chosen.saving() + after - goal {
			chosen = p.choose(need, worst)
			if after = p.layOut(chosen).tokens(); after <= goal || chosen.saving() < need {
				break
			}
		}
		if after <= limit && (best == nil || chosen.cost() < best.cost()) {
			best = chosen
		}
	}
	if best != nil {
		return best, nil
	}
	return nil, diag.New(diag.CheckFailed, "moving sections cannot bring the body from %d tokens to the limit of %d: %d would remain", before, limit, after).
		WithDetails(p.whatStays(after)...).WithHint("nothing was changed; shorten the text that must stay, or divide it with more headings")
}

// whatStays describes the heaviest parts that cannot move, out of the tokens that remain.
func (p *planner) whatStays(remain int) []string {
	if len(p.sections) == 0 {
		return []string{"the body has no headings"}
	}
	type part struct {
		title, reason string
		tokens        int
	}
	parts := []part{{"the opening text", "it always stays", countTokens(p.text[:p.sections[0].start])}}
	small := part{"short sections", "a pointer would save too little", 0}
	for _, s := range p.sections {
		own := s.tokens
		for _, child := range s.children {
			own -= child.tokens
		}
		if s.obstacle != "" {
			parts = append(parts, part{fmt.Sprintf("%q", s.Title), s.obstacle, own})
		} else if s.tokens < minTokens && (s.parent == nil || s.parent.obstacle != "") {
			small.tokens += s.tokens
		}
	}
	parts = append(parts, small)
	for _, part := range parts {
		remain -= part.tokens
	}
	parts = append(parts, part{"headings and pointers", "each section that moves leaves them", remain})
	slices.SortStableFunc(parts, func(a, b part) int { return cmp.Compare(b.tokens, a.tokens) })
	var lines []string
	for _, part := range parts[:min(len(parts), 5)] {
		if part.tokens > 1 {
			lines = append(lines, fmt.Sprintf("%s (%d tokens): %s", part.title, part.tokens, part.reason))
		}
	}
	return lines
}

// editsToOtherFiles corrects the links from the skill's other Markdown files into SKILL.md.
func (l *layout) editsToOtherFiles() ([]Edit, error) {
	var edits []Edit
	for _, f := range l.files {
		if f.Path == skill.FileName || !f.IsMarkdown() {
			continue
		}
		data, err := f.Bytes()
		if err != nil {
			return nil, err
		}
		text := string(data)
		if !strings.Contains(text, skill.FileName+"#") {
			continue
		}
		if err := skill.CheckDocumentSize(f.Path, f.Size); err != nil {
			return nil, err
		}
		if edited := readPage(text).rewrite(span{0, len(text)}, l.relinker(f.Path, f.Path)); edited != text {
			edits = append(edits, Edit{f.Path, data, []byte(edited)})
		}
	}
	return edits, nil
}

// Moved returns those of the added files that hold nothing but text from the
// SKILL.md of original, as a split leaves it.
func Moved(original, added skill.Files) skill.Files {
	// A split changes relative destinations, so those are not compared.
	linesOf := func(f skill.File) (lines []string) {
		if f.Size > skill.MaxDocumentSize {
			return nil
		}
		data, _ := f.Bytes() // a file that cannot be read has not moved
		text := readPage(string(data)).rewrite(span{0, len(data)}, func(written string) string {
			if _, isRelative := skill.LinkTarget(written); isRelative || strings.HasPrefix(written, "#") {
				return ""
			}
			return written
		})
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); line != "" {
				lines = append(lines, line)
			}
		}
		return lines
	}
	added = added.Filter(func(f skill.File) bool { return path.Dir(f.Path) == Folder && path.Ext(f.Path) == ".md" })
	document, ok := original.Find(skill.FileName)
	if !ok || len(added) == 0 {
		return nil
	}
	known := map[string]bool{}
	for _, line := range linesOf(document) {
		known[line] = true
	}
	return added.Filter(func(f skill.File) bool {
		lines := linesOf(f)
		return len(lines) > 0 && !slices.ContainsFunc(lines, func(line string) bool { return !known[line] })
	})
}
