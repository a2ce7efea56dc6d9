package catalog

import (
	"fmt"
	"iter"
	"slices"

	"github.com/skillpm/skillpm/pkg/skill"
)

// maxListed bounds the files listed after a skill's instructions. Some skills
// have over a thousand.
const maxListed = 100

// forms yields the renderings of what opts asks for, longest first. Each is
// made only if the one before was over the budget.
func (s *Skill) forms(opts LoadOptions) (iter.Seq[page], error) {
	if opts.File == "" && (opts.Section != "" || opts.Contents) {
		return textForms(page{Name: s.Name, Body: s.Document.Body}, s.Document.Body, opts)
	}
	files, err := s.readFiles()
	if err != nil {
		return nil, err
	}
	if opts.File != "" {
		return s.fileForms(files, opts)
	}
	whole := s.top()
	whole.Body = s.Document.Body
	return func(yield func(page) bool) {
		for p := range listingForms(whole, resources(files, "."), maxListed) {
			if !yield(p) {
				return
			}
		}
		if yield(whole) {
			contentsForms(whole, contentsOf(whole.Body), overBudget)(yield)
		}
	}, nil
}

func (s *Skill) fileForms(files skill.Files, opts LoadOptions) (iter.Seq[page], error) {
	name, err := cleanPath(opts.File)
	if err != nil {
		return nil, err
	}
	f, isFile := files.Find(name)
	within := resources(files, name)
	switch {
	case !isFile && len(within) == 0 && name != ".":
		return nil, notFound(KindFile, name, files.Paths())
	case !f.IsMarkdown() && (opts.Section != "" || opts.Contents):
		return nil, fmt.Errorf("%s has no sections: it is not a Markdown file", name)
	case !isFile:
		return listingForms(s.top(), within, len(within)), nil
	}
	p, err := s.filePage(f)
	if err != nil {
		return nil, err
	}
	if !f.IsMarkdown() {
		return slices.Values([]page{p}), nil
	}
	return textForms(p, withoutFrontmatter(p.Body), opts)
}

// listingForms yields p with shorter and shorter lists of files.
func listingForms(p page, files []skill.File, most int) iter.Seq[page] {
	return func(yield func(page) bool) {
		for n := min(most, len(files)); yield(p.listing(files, n)) && n > 0; {
			n /= 2
		}
	}
}

// textForms yields the part of p that opts asks for, and then its table of
// contents.
func textForms(p page, markdown string, opts LoadOptions) (iter.Seq[page], error) {
	sections := contentsOf(markdown)
	if opts.Section != "" {
		var err error
		if sections, err = sections.section(opts.Section); err != nil {
			return nil, err
		}
		p.Body = sections[0].text
	}
	if opts.Contents {
		if len(sections) == 0 {
			return slices.Values([]page{{Name: p.Name, File: p.File, Note: "It has no headings, so load it whole."}}), nil
		}
		return contentsForms(p, sections, ""), nil
	}
	return func(yield func(page) bool) {
		if yield(p) && len(sections) > 1 {
			contentsForms(p, sections, overBudget)(yield)
		}
	}, nil
}

const overBudget = "Over the budget. Load a section by its number or title:"

// contentsForms yields p's table of contents, with fewer and fewer levels of
// headings.
func contentsForms(p page, sections contents, note string) iter.Seq[page] {
	return func(yield func(page) bool) {
		p.Body, p.Note = "", note
		for shown := sections.withTokens(); len(shown) > 0; {
			p.Sections = shown
			if !yield(p) {
				return
			}
			deepest := slices.MaxFunc(shown, func(a, b heading) int { return a.Depth - b.Depth }).Depth
			shown = shown.matching(func(h heading) bool { return h.Depth < deepest })
		}
	}
}
