package skill

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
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

	Plugin         Capability = "plugin"          // it is also a plugin, and has some other part that is not known to be inert
	EncodedCommand Capability = "encoded-command" // it has a command that decodes text and runs the result
)

// Capabilities lists every capability.
func Capabilities() []Capability {
	return []Capability{Scripts, AllowedTools, InlineShell, Hooks, Servers, HiddenUnicode, Plugin, EncodedCommand}
}

// NeedsApproval reports whether c needs approval: it takes effect without anyone
// choosing it, or a person who reads the skill cannot see what it does.
func (c Capability) NeedsApproval() bool {
	return slices.Contains([]Capability{InlineShell, Hooks, Servers, HiddenUnicode, Plugin, EncodedCommand}, c)
}

// Describe says what a skill with such a capability does, as words that
// follow the name of one of its files.
func (c Capability) Describe() string {
	switch c {
	case InlineShell:
		return "runs a command as it loads"
	case Hooks:
		return "has hooks, which run on the agent's events"
	case Servers:
		return "has servers, which the agent starts"
	case HiddenUnicode:
		return "has hidden Unicode"
	case Plugin:
		return "has a plugin component, which the agent may load or run by itself"
	case EncodedCommand:
		return "decodes text and runs it"
	}
	return string(c)
}

// A Trigger is one use of a capability that needs approval.
type Trigger struct {
	Capability   Capability
	File         string
	Line, Column int
	Text         string // what to show: the command, the settings, or the hidden text decoded

	// ID stays the same between versions while the trigger is unchanged, even if it
	// moves within File. It also covers the skill's files that the trigger names,
	// and the programs that those name.
	ID string
}

// An Inspection is what a skill's content says that it can do.
type Inspection struct {
	Capabilities []Capability // sorted
	Triggers     []Trigger    // by file and line
}

// Inspect finds the skill's capabilities. It reads each text file once. If a
// file cannot be parsed, Inspect searches its raw text, and prefers a false
// alarm to a miss.
func (fs Files) Inspect() (Inspection, error) {
	plugins, err := fs.readPlugins()
	if err != nil {
		return Inspection{}, err
	}
	in := inspector{files: fs, plugins: plugins, commandFiles: sync.OnceValue(func() *commandFiles { return newCommandFiles(fs) })}
	for i, f := range fs {
		if err := in.inspect(i); err != nil {
			return Inspection{}, fmt.Errorf("cannot inspect %s: %w", f.Path, err)
		}
	}
	if err := in.recordComponents(); err != nil {
		return Inspection{}, fmt.Errorf("cannot inspect the plugin: %w", err)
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
	files        Files
	plugins      plugins
	commandFiles func() *commandFiles // built for the first thing that runs

	components []int // the files of plugins that are not known to be inert, and that no reader understands
}

func (in *inspector) can(c Capability) {
	if !slices.Contains(in.Capabilities, c) {
		in.Capabilities = append(in.Capabilities, c)
	}
}

var wholeFiles = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (in *inspector) inspect(i int) error {
	f := in.files[i]
	if f.hasScriptName() || f.Executable && f.extension() == "" {
		in.can(Scripts)
	}
	folded := Fold(f.Path)
	var readers []reader
	if read := in.readerOf(folded); read != nil {
		if err := CheckDocumentSize(f.Path, f.Size); err != nil {
			return err
		}
		readers = append(readers, read)
	}
	more, needsApproval := in.plugins.classify(f, folded, len(readers) > 0)
	readers = append(readers, more...)
	if needsApproval {
		in.components = append(in.components, i)
	}

	whole := wholeFiles.Get().(*bytes.Buffer)
	defer wholeFiles.Put(whole)
	whole.Reset()
	var encoded encodedScan
	hidden, hiddenInName := hiddenScan{file: f.Path}, hiddenScan{file: f.Path}
	hiddenInName.scan([]byte(f.Path), 1)
	err := f.decoded().ScanText(func(piece []byte, line int) {
		if line == 1 && bytes.HasPrefix(piece, []byte("#!")) {
			in.can(Scripts)
		}
		if len(readers) > 0 {
			whole.Write(piece)
		}
		hidden.scan(piece, line)
		encoded.scan(piece, line)
	})
	if err != nil {
		return err
	}
	in.Triggers = append(append(in.Triggers, hiddenInName.triggers...), hidden.triggers...)
	for _, read := range readers {
		for _, r := range read(whole.Bytes()) {
			named, err := in.commandFiles().digest(r.text)
			if err != nil {
				return err
			}
			in.record(f.Path, r, named)
		}
	}
	if len(encoded.runners) == 0 {
		return nil
	}
	// The text to decode may be anywhere in the file, or in a file named nearby.
	named, err := in.commandFiles().digest(encoded.context.String(), i)
	for _, r := range encoded.runners {
		in.record(f.Path, r, named)
	}
	return err
}

// A runner is something in a file that runs by itself.
type runner struct {
	capability   Capability
	line, column int
	text         string // all of it, in a form that does not depend on line ends
}

// A reader finds the runners in the whole text of a file. It must not keep data.
type reader func(data []byte) []runner

// readerOf returns the reader for a file that may have inline shell, hooks or
// servers under those capabilities' names, or nil. Existing locks depend on
// this list: if it grew, their capabilities would seem to be understated.
func (in *inspector) readerOf(folded string) reader {
	dir, base := path.Dir(folded), path.Base(folded)
	inPlugin := in.plugins.withManifest[path.Dir(dir)]
	switch folder := path.Base(dir); {
	case base == "skill.md", inPlugin && (folder == "commands" || folder == "agents") && path.Ext(base) == ".md":
		return in.documentRunners
	case base == "mcp.json", base == ".mcp.json", base == ".lsp.json" && in.plugins.withManifest[dir]:
		return serverRunners
	case isPluginManifest(folded):
		return manifestRunners
	case inPlugin && folder == "hooks" && base == "hooks.json":
		return hookRunners
	}
	return nil
}

// record adds a trigger. The digest named identifies the files that r may run.
func (in *inspector) record(file string, r runner, named string) {
	in.Triggers = append(in.Triggers, Trigger{
		Capability: r.capability,
		File:       file,
		Line:       r.line,
		Column:     r.column,
		Text:       r.text,
		ID:         digest(string(r.capability), file, r.text, named),
	})
}
