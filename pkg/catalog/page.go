package catalog

import (
	"fmt"
	"path"
	"strings"

	"github.com/skillpm/skillpm/internal/text/printable"
)

// A page is one level of one skill, ready to be written in any format.
type page struct {
	Name        string  `json:"name"`
	Score       float64 `json:"score,omitempty"`
	Description string  `json:"description,omitempty"`
	WhenToUse   string  `json:"when_to_use,omitempty"`
	Location    string  `json:"location,omitempty"`
	Folder      string  `json:"folder,omitempty"`
	Source      string  `json:"source,omitempty"` // in place of both, for a skill that is not installed
	File        string  `json:"file,omitempty"`

	Note     string    `json:"note,omitempty"` // why there is no body
	Body     string    `json:"body,omitempty"`
	Sections []heading `json:"sections,omitempty"`

	Files     []string `json:"files,omitempty"`
	Scripts   []string `json:"scripts,omitempty"`
	MoreFiles int      `json:"more_files,omitempty"`
}

func (s *Skill) folder() string { return path.Dir(s.Location) }

// top returns a page that says only where the skill is.
func (s *Skill) top() page {
	if s.source != "" {
		return page{Name: s.Name, Source: s.source}
	}
	return page{Name: s.Name, Folder: s.folder()}
}

func formatPages(format Format, pages ...page) string {
	if format == JSON {
		return document[page]{Skills: pages}.String()
	}
	texts := make([]string, len(pages))
	for i, p := range pages {
		texts[i] = p.markdown()
	}
	return strings.Join(texts, "\n")
}

// markdown writes a section or a file bare, with nothing around it.
func (p page) markdown() string {
	var blocks []string
	block := func(lines ...string) {
		for i := range lines {
			lines[i] = printable.Line(lines[i])
		}
		if len(lines) > 0 {
			blocks = append(blocks, strings.Join(lines, "\n")+"\n")
		}
	}
	block(p.header()...)
	if p.Note != "" {
		block(p.Note)
	}
	if p.Body != "" {
		blocks = append(blocks, printedBody(p.Body))
	}
	block(outline(p.Sections)...)
	block(bullets("Files, to read only when needed:", p.Files)...)
	block(bullets("Scripts, to run rather than read:", p.Scripts)...)
	if p.MoreFiles > 0 {
		block(fmt.Sprintf("Files not listed: %d. Ask for a folder, or \".\", to list it.", p.MoreFiles))
	}
	return strings.Join(blocks, "\n")
}

func printedBody(body string) string {
	return strings.TrimSuffix(printable.Text(body), "\n") + "\n"
}

func (p page) header() []string {
	if p.Folder != "" {
		return []string{"Skill: " + p.Name, "Folder: " + p.Folder + " (its paths start here)"}
	}
	if p.Source != "" && p.Description == "" {
		return []string{"Skill: " + p.Name, "Source: " + p.Source}
	}
	if p.Location+p.Source == "" {
		return nil
	}
	lines := []string{"name: " + p.Name}
	if p.Description != "" {
		lines = append(lines, "description: "+oneLine(p.Description))
	}
	if p.WhenToUse != "" {
		lines = append(lines, "when_to_use: "+oneLine(p.WhenToUse))
	}
	if p.Source != "" {
		return append(lines, "source: "+p.Source)
	}
	return append(lines, "location: "+p.Location)
}

func bullets(title string, items []string) []string {
	if len(items) == 0 {
		return nil
	}
	lines := []string{title}
	for _, item := range items {
		lines = append(lines, "- "+item)
	}
	return lines
}
