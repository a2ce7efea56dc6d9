package catalog

import (
	"cmp"
	"fmt"
)

// LoadOptions pick the part of a skill to load. The zero value gives its
// instructions, its folder and a list of its files.
type LoadOptions struct {
	// File is a path within the skill, to load in place of the instructions.
	// A binary file is described, and a folder is listed.
	File string

	// Section picks one section, with its subsections, by title or by number.
	Section string

	// Contents gives the headings and the cost of each, in place of the text.
	Contents bool

	Format Format // Markdown or JSON
	Budget int    // the most tokens that the whole text may cost; 0 for no limit
}

// Load returns one part of the named skill. Text that is over the budget
// yields its table of contents, and if that cannot fit either, the error is
// a [*BudgetError]. An unknown skill, section or file is a [*NotFoundError].
func (c *Catalog) Load(name string, opts LoadOptions) (string, error) {
	s, err := c.Skill(name)
	if err != nil {
		return "", err
	}
	return s.Load(opts)
}

// Load is [Catalog.Load] for s.
func (s *Skill) Load(opts LoadOptions) (string, error) {
	if err := cmp.Or(opts.Format.check(Markdown, JSON), checkLength(KindFile, opts.File), checkLength(KindSection, opts.Section)); err != nil {
		return "", err
	}
	forms, err := s.forms(opts)
	if err != nil {
		return "", fmt.Errorf("%s: %w", s.Name, err)
	}
	b := budget{limit: opts.Budget}
	for p := range forms {
		if text := formatPages(opts.Format, p); b.fits(text) {
			return text, nil
		}
	}
	return "", b.exceeded("this part of " + s.Name)
}

// Describe returns what the index says of the named skill: its name,
// description, when to use it, and location. A budget shortens the
// description; 0 is no limit.
func (c *Catalog) Describe(name string, format Format, limit int) (string, error) {
	s, err := c.Skill(name)
	if err != nil {
		return "", err
	}
	return s.Describe(format, limit)
}

// Describe is [Catalog.Describe] for s.
func (s *Skill) Describe(format Format, limit int) (string, error) {
	if err := format.check(Markdown, JSON); err != nil {
		return "", err
	}
	b := budget{limit: limit}
	text, ok := b.largest(s.width(), func(width int) string {
		e := s.shortened(width)
		return formatPages(format, page{Name: e.Name, Description: e.Description, WhenToUse: e.WhenToUse, Location: e.Location, Source: s.source})
	})
	if !ok {
		return "", b.exceeded("the name and location of " + s.Name)
	}
	return text, nil
}
