package pin

import (
	"maps"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// CheckClaims fails if files can do more than their entry admits, or if the
// entry brings in a skill that they do not ask for. The lock is what a reviewer
// read, and what installs without a question.
func CheckClaims(e lockfile.Entry, files skill.Files) error {
	found, err := files.Inspect()
	if err != nil {
		return err
	}
	for _, c := range found.Capabilities {
		if !slices.Contains(e.Capabilities, c) {
			return diag.New(diag.HashMismatch, "it has the capability %q, which the lock does not list", c).WithHint(relockHint)
		}
	}
	// A patch or a local folder is the team's own, and may say what it likes.
	if len(e.Requires) == 0 || e.Patch != nil || e.IsFolder() {
		return nil
	}
	doc, err := files.Document()
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(e.Requires)) {
		if !slices.ContainsFunc(doc.Requires, func(item string) bool { return asksFor(item, e, name) }) {
			return diag.New(diag.HashMismatch, "the lock says that it requires %s, but its SKILL.md does not", name).WithHint(relockHint)
		}
	}
	return nil
}

// asksFor reports whether an item of a skill's list can account for the named
// requirement of its entry.
func asksFor(item string, e lockfile.Entry, name string) bool {
	locked := e.Requires[name]
	if bare, selector, ok := cutBareName(item); ok && selector == "" {
		// A sibling that is asked for by its folder installs under its own name.
		_, taken := e.Requires[bare]
		return locked.Source == "" && (bare == name || !taken)
	} else if ok {
		item = string(e.Source) + "@" + item
	}
	src, err := manifest.ParseSource(item)
	return err == nil && src.Location.Full() == locked.Source && src.Version == locked.Version && src.Ref == locked.Ref &&
		(src.Path == "" || src.Path == locked.Path)
}
