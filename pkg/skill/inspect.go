package skill

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

// A Capability is something that a skill can do besides being read.
type Capability string

// The capabilities.
const (
	Scripts       Capability = "scripts"        // it ships programs, which the model may choose to run
	AllowedTools  Capability = "allowed-tools"  // it lets the model use tools without asking
	InlineShell   Capability = "inline-shell"   // it has commands that run as it loads
	Hooks         Capability = "hooks"          // it has commands that run on the agent's events
	Servers       Capability = "servers"        // it has MCP or language servers that the agent starts
	HiddenUnicode Capability = "hidden-unicode" // it has text that the model reads and a person does not see
)

// Gated reports whether c takes effect without anyone choosing it, and so
// needs approval.
func (c Capability) Gated() bool {
	return c == InlineShell || c == Hooks || c == Servers || c == HiddenUnicode
}

// A Trigger is one use of a gated capability.
type Trigger struct {
	Capability   Capability
	File         string
	Line, Column int
	Text         string // what to show: the command, the settings, or the hidden text decoded

	// ID is the same in two versions of a skill if the thing is unchanged,
	// wherever in File it has moved. It covers the skill's files that the
	// thing names, and the programs that those name in turn.
	ID string
}

// An Inspection is what a skill's content says that it can do.
type Inspection struct {
	Capabilities []Capability // sorted
	Triggers     []Trigger    // by file and line
}

// Inspect finds the skill's capabilities. It streams each text file once, and
// errs towards reporting: what it cannot parse, it judges by the raw text.
func (fs Files) Inspect() (Inspection, error) {
	in := inspector{files: fs, plugins: fs.pluginFolders()}
	for _, f := range fs {
		if err := in.inspect(f); err != nil {
			return Inspection{}, fmt.Errorf("cannot inspect %s: %w", f.Path, err)
		}
	}
	for _, t := range in.Triggers {
		in.can(t.Capability)
	}
	slices.Sort(in.Capabilities)
	slices.SortStableFunc(in.Triggers, func(a, b Trigger) int {
		return cmp.Or(strings.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return in.Inspection, nil
}

type inspector struct {
	Inspection
	files   Files
	plugins map[string]bool // folded paths of the folders with a plugin manifest
	reach   *reach          // built for the first thing that runs
}

func (in *inspector) can(c Capability) {
	if !slices.Contains(in.Capabilities, c) {
		in.Capabilities = append(in.Capabilities, c)
	}
}

func (in *inspector) inspect(f File) error {
	if f.hasScriptName() || f.Executable && f.extension() == "" {
		in.can(Scripts)
	}
	read := in.readerOf(Fold(f.Path))
	if err := CheckDocumentSize(f.Path, f.Size); read != nil && err != nil {
		return err
	}
	var whole []byte
	hidden, hiddenInName := hiddenScan{file: f.Path}, hiddenScan{file: f.Path}
	hiddenInName.scan([]byte(f.Path), 1)
	err := f.decoded().ScanText(func(piece []byte, line int) {
		if line == 1 && bytes.HasPrefix(piece, []byte("#!")) {
			in.can(Scripts)
		}
		if read != nil {
			whole = append(whole, piece...)
		}
		hidden.scan(piece, line)
	})
	in.Triggers = append(append(in.Triggers, hiddenInName.triggers...), hidden.triggers...)
	if err != nil || read == nil {
		return err
	}
	for _, r := range read(whole) {
		if err := in.record(f, r); err != nil {
			return err
		}
	}
	return nil
}

// A runner is something in a file that runs by itself.
type runner struct {
	capability   Capability
	line, column int
	text         string // all of it, in a form that does not depend on line ends
}

// readerOf returns what finds the runners in the file at a folded path, or
// nil if agents give that file no special meaning.
func (in *inspector) readerOf(folded string) func([]byte) []runner {
	dir, base := path.Dir(folded), path.Base(folded)
	inPlugin := in.plugins[path.Dir(dir)]
	switch folder := path.Base(dir); {
	case base == "skill.md", inPlugin && (folder == "commands" || folder == "agents") && path.Ext(base) == ".md":
		return in.documentRunners
	case base == "mcp.json", base == ".mcp.json", base == ".lsp.json" && in.plugins[dir]:
		return serverRunners
	case isPluginManifest(folded):
		return pluginRunners
	case inPlugin && folder == "hooks" && base == "hooks.json":
		return hookRunners
	}
	return nil
}

func (in *inspector) record(f File, r runner) error {
	if in.reach == nil {
		in.reach = newReach(in.files)
	}
	named, err := in.reach.digest(r.text)
	in.Triggers = append(in.Triggers, Trigger{
		Capability: r.capability,
		File:       f.Path,
		Line:       r.line,
		Column:     r.column,
		Text:       r.text,
		ID:         digest(string(r.capability), f.Path, r.text, named),
	})
	return err
}
