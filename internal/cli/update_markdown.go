package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/internal/text/printable"
)

func updatesAsMarkdown(items []updateItem, presets []ops.PresetChange, stuck []ops.Skipped) string {
	if len(items)+len(presets)+len(stuck) == 0 {
		return "Every skill is up to date.\n"
	}
	var b strings.Builder
	b.WriteString("## Skill updates\n")
	for _, p := range presets {
		fmt.Fprintf(&b, "\n### Preset %s\n", codeSpan(describePreset(p)))
	}
	for _, item := range items {
		fmt.Fprintf(&b, "\n### %s %s\n\n- Tokens: %s\n", codeSpan(item.Name), codeSpan(item.versions()), item.tokenChange())
		if len(item.Gained) > 0 {
			fmt.Fprintf(&b, "- **Capabilities gained: %s**\n", join(item.Gained))
		}
		if text, changed := item.licenseChange(); changed {
			fmt.Fprintf(&b, "- **Licence** %s\n", codeSpan(text))
		} else if text != "" {
			fmt.Fprintf(&b, "- Licence: %s\n", codeSpan(text))
		}
		if item.Deprecated != nil {
			fmt.Fprintf(&b, "- **Deprecated** %s\n", codeSpan(cmp.Or(item.Deprecated.String(), "no reason given")))
		}
		if item.NewSource != "" {
			fmt.Fprintf(&b, "- **Now from** %s\n", codeSpan(item.NewSource))
		}
		fmt.Fprintf(&b, "- Files changed: %d\n", len(item.Files))
		for _, f := range item.Files {
			fmt.Fprintf(&b, "  - %s %s\n", f.Kind, codeSpan(f.Path))
		}
	}
	if len(stuck) > 0 {
		b.WriteString("\n### Behind upstream\n\n")
	}
	for _, s := range stuck {
		fmt.Fprintf(&b, "- %s\n", codeSpan(s.Err.Error()))
	}
	return b.String()
}

// codeSpan keeps text from being a link, a mention or markup.
func codeSpan(text string) string {
	text, fence := printable.Line(text), "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}
