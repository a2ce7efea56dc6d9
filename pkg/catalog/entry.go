package catalog

import (
	"strings"

	"github.com/skillpm/skillpm/pkg/skill"
)

// An Entry is what an index says of one skill.
type Entry struct {
	Name        string `json:"name"` // the name of its folder
	Description string `json:"description"`
	WhenToUse   string `json:"when_to_use,omitempty"`
	Location    string `json:"location,omitempty"` // slash path of SKILL.md, as it is to be printed

	// DisableModelInvocation marks a skill that only a person may ask for.
	// It is in no index and matches no task.
	DisableModelInvocation bool `json:"disable_model_invocation,omitempty"`
}

// NewEntry describes the skill in the named folder, whose SKILL.md is doc.
func NewEntry(folder string, doc *skill.Document, location string) Entry {
	return Entry{
		Name:                   folder,
		Description:            strings.TrimSpace(doc.Description),
		WhenToUse:              strings.TrimSpace(doc.WhenToUse),
		Location:               location,
		DisableModelInvocation: doc.DisableModelInvocation,
	}
}

// summary joins the description and when_to_use on one line.
func (e Entry) summary() string {
	if e.WhenToUse == "" {
		return oneLine(e.Description)
	}
	return oneLine(e.Description + " When to use: " + e.WhenToUse)
}

// width returns the total width of the text that shortened can cut.
func (e Entry) width() int { return textWidth(e.Description) + textWidth(e.WhenToUse) }

// shortened cuts the description and when_to_use to a total of width.
func (e Entry) shortened(width int) Entry {
	e.WhenToUse = shorten(e.WhenToUse, width-textWidth(e.Description))
	e.Description = shorten(e.Description, width)
	return e
}
