package skill

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/text/printable"
	"github.com/skillpm/skillpm/internal/text/yamlnode"
)

// A role is what a file is to the plugin that holds it. Claude Code loads a
// skill that has a plugin manifest as a plugin, and keeps adding kinds of
// component. So a file needs approval unless it is known to be inert, or can be
// read and shown to start nothing. Where two roles apply, the later one wins.
type role int

const (
	inert         role = iota // not loaded by the agent itself
	strayDocument             // Markdown in a folder of unknown purpose
	otherManifest             // the plugin's manifest for another agent
	unknown                   // any other file of unknown purpose
	command                   // the Markdown of a command or a subagent
	hookConfig                // JSON that the manifest's hooks or monitors point to
	serverConfig              // JSON that the manifest's servers point to
	component                 // loaded or run by the agent, whatever it holds
)

// What a plugin may hold without approval. All names are folded.
var (
	// Folders at the plugin's root that agents read only when a skill says so.
	// Each SKILL.md in them is still inspected.
	contentFolders = strings.Fields(`skills references reference resources scripts assets templates examples
		docs doc data rules src lib tests test evals themes .github`)

	// Text, pictures and fonts.
	contentExtensions = strings.Fields(`.txt .rst .csv .tsv .pdf .html .css .png .jpg .jpeg .gif .webp .svg .ico
		.mp4 .ttf .otf .woff .woff2 .bak .backup .example`)

	// The ordinary files of a repository. Claude Code installs the packages of
	// package.json only for a plugin from a marketplace, and runs none of their scripts.
	repositoryFiles = strings.Fields(`license licence notice copying authors codeowners version makefile citation.cff
		.gitignore .gitattributes .gitkeep .editorconfig .npmignore .prettierrc .prettierignore
		package.json package-lock.json tsconfig.json pyproject.toml uv.lock`)

	// The frontmatter keys of a command or a subagent that start nothing.
	// The key hooks is reported as a runner.
	commandKeys = strings.Fields(`name description when_to_use argument-hint arguments model effort color icon
		tools allowed-tools disallowed-tools disallowedtools disable-model-invocation user-invocable
		context agent maxturns skills memory background isolation paths shell
		version author license category tags metadata hooks`)
)

// plugins describes the plugins in a skill. All paths are folded.
type plugins struct {
	withManifest map[string]bool // the folders that have Claude Code's manifest
	roots        map[string]bool // those, and the folders that a marketplace lists
	declared     map[string]role // the files and folders that manifests point to
}

func (fs Files) readPlugins() (plugins, error) {
	p := plugins{map[string]bool{}, map[string]bool{}, map[string]role{}}
	for _, f := range fs {
		folded := Fold(f.Path)
		if !strings.HasSuffix(folded, ".json") || f.Size > MaxDocumentSize || !isMarketplace(folded) && !anyManifest().MatchString(folded) {
			continue
		}
		data, err := f.decoded().Bytes()
		if err != nil {
			return p, fmt.Errorf("cannot inspect %s: %w", f.Path, err)
		}
		root := path.Dir(path.Dir(folded))
		if isMarketplace(folded) {
			p.addMarketplace(root, data)
			continue
		}
		members, _ := jsonMembers(data)
		p.add(root, members)
		if isPluginManifest(folded) {
			p.withManifest[root] = true
			p.declareConfigs(root, members)
		}
	}
	return p, nil
}

func (p plugins) addMarketplace(root string, data []byte) {
	m, _ := parseMarketplace(data)
	for _, entry := range m.entries {
		if source, ok := localSource(entry); ok {
			p.add(Fold(path.Join(root, source)), entry)
			p.add(Fold(path.Join(root, m.pluginRoot, source)), entry)
		}
	}
}

// add records a plugin, and the paths that its manifest points to.
func (p plugins) add(root string, manifest map[string]json.RawMessage) {
	p.roots[root] = true
	for key, value := range manifest {
		switch {
		case key == "skills", key == "source", slices.Contains(descriptiveKeys, key):
		case key == "commands", key == "agents":
			p.declare(root, value, command, 2) // as in {"name": {"source": "./file.md"}}
		case capabilityOfKey(key) == Plugin:
			p.declare(root, value, component, 1) // as in {"monitors": "./file.json"}
		default:
			p.declare(root, value, unknown, 0)
		}
	}
}

// declareConfigs records the files that hold the hooks and servers of Claude
// Code's manifest. They have the same capability as the key that points to them.
func (p plugins) declareConfigs(root string, manifest map[string]json.RawMessage) {
	for key, value := range manifest {
		if c := capabilityOfKey(key); c == Hooks {
			p.declare(root, value, hookConfig, 0)
		} else if c == Servers {
			p.declare(root, value, serverConfig, 0)
		}
	}
}

// declare gives a role to the paths in value, looking depth objects deep.
func (p plugins) declare(root string, value json.RawMessage, r role, depth int) {
	paths, _ := jsonStrings(value) // of a mixed list, the strings
	for _, declared := range paths {
		if declared != "" {
			at := Fold(path.Join(root, strings.ReplaceAll(declared, `\`, "/")))
			p.declared[at] = max(p.declared[at], r)
		}
	}
	if depth > 0 {
		members, _ := jsonMembers(value)
		for _, member := range members {
			p.declare(root, member, r, depth-1)
		}
	}
}

// roleOf returns the strictest role that any plugin gives to a file.
func (p plugins) roleOf(folded string) role {
	r, isNearest := inert, true
	for at := folded; len(p.roots) > 0; at = path.Dir(at) {
		r = max(r, declaredRole(p.declared[at], folded, at == folded))
		if p.roots[at] && at != folded {
			// What is unknown to an outer plugin is for the inner one to check.
			if byPlace := roleByPlace(strings.TrimPrefix(folded, at+"/")); isNearest || byPlace > unknown {
				r = max(r, byPlace)
			}
			isNearest = false
		}
		if at == path.Dir(at) {
			break
		}
	}
	return r
}

// declaredRole returns the role of a file that a manifest points to, either
// directly or through one of its folders.
func declaredRole(r role, folded string, isDirect bool) role {
	switch ext := path.Ext(folded); {
	case r == inert, r == command && ext == ".md", r != command && ext == ".json":
		return r
	case r == command && !isDirect:
		return inert
	}
	return component
}

// roleByPlace returns the role of a file by its path from the plugin's root.
func roleByPlace(file string) role {
	folder, _, inFolder := strings.Cut(file, "/")
	if !inFolder {
		folder = ""
	}
	isMarkdown := File{Path: file}.IsMarkdown()
	switch {
	case folder == "bin", folder == "output-styles", folder == "workflows" && !isMarkdown:
		return component
	case isMarkdown && (folder == "commands" || folder == "agents"):
		return command
	case slices.Contains(contentFolders, folder), isMarkdown && !inFolder, file == PolicyFile:
		return inert
	case isMarkdown:
		return strayDocument
	case anyManifest().MatchString(file):
		return otherManifest
	case slices.Contains(contentExtensions, path.Ext(file)), slices.Contains(repositoryFiles, path.Base(file)):
		return inert
	}
	return unknown
}

// classify returns the further readers that a file needs as part of a plugin, or
// reports that the file needs approval as a whole. If isRead, the file
// already has a reader from [inspector.readerOf].
func (p plugins) classify(f File, folded string, isRead bool) (readers []reader, needsApproval bool) {
	r := p.roleOf(folded)
	switch {
	case r == inert && !isMarketplace(folded):
		return nil, false
	case r == component, f.Size > MaxDocumentSize:
		return nil, true
	case isMarketplace(folded):
		return []reader{marketplaceRunners}, false
	case isRead && r == command:
		return []reader{unknownKeyRunners}, false
	case isRead:
		return nil, false
	case r == command:
		return []reader{unknownKeyRunners, asPlugin(new(inspector).documentRunners)}, false
	case r == strayDocument:
		return []reader{asPlugin(new(inspector).documentRunners)}, false
	case r == otherManifest:
		return []reader{asPlugin(manifestRunners)}, false
	case r == hookConfig:
		return []reader{hookRunners}, false
	case r == serverConfig:
		return []reader{serverRunners}, false
	}
	return nil, true
}

// asPlugin returns a reader that reports what read finds as [Plugin].
func asPlugin(read reader) reader {
	return func(data []byte) []runner {
		runners := read(data)
		for i := range runners {
			runners[i].capability = Plugin
		}
		return runners
	}
}

// unknownKeyRunners reports the frontmatter keys of a command or a subagent
// that are not known to be inert, or all of a frontmatter that cannot be parsed.
func unknownKeyRunners(data []byte) []runner {
	d, err := Parse(data)
	if errors.Is(err, ErrNoFrontmatter) {
		return nil
	} else if err != nil {
		block, _, _ := strings.Cut(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n"+fence+"\n")
		return unparsedConfig(Plugin, []byte(block))
	}
	var runners []runner
	for _, f := range yamlnode.Fields(d.YAML.Root) {
		if !slices.Contains(commandKeys, strings.ToLower(f.Key.Value)) {
			runners = append(runners, runner{Plugin, f.Key.Line, f.Key.Column, canonical(f.Key) + ": " + canonical(f.Value)})
		}
	}
	return runners
}

// recordComponents adds a trigger for each plugin file that needs approval as a
// whole. A folder with many such files gets one trigger, which names them.
func (in *inspector) recordComponents() error {
	const mostShownApart = 5
	byFolder := map[string][]int{}
	for _, i := range in.components {
		f := in.files[i]
		if (f.IsScript() || f.hasScriptName()) && in.commandFiles().covers(i) && in.plugins.roleOf(Fold(f.Path)) == unknown {
			continue // the script is approved with the hook or the server that names it
		}
		top, _, _ := strings.Cut(f.Path, "/")
		byFolder[top] = append(byFolder[top], i)
	}
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		size := len(byFolder[folder])
		if size <= mostShownApart {
			size = 1
		}
		for group := range slices.Chunk(byFolder[folder], size) {
			text, err := in.describeComponents(group)
			if err != nil {
				return err
			}
			named, err := in.commandFiles().digest("", group...)
			if err != nil {
				return err
			}
			in.record(in.files[group[0]].Path, runner{Plugin, 1, 1, text}, named)
		}
	}
	return nil
}

// describeComponents returns the start of one file's text, or the paths of several.
func (in *inspector) describeComponents(group []int) (string, error) {
	const most = 1000
	if len(group) > 1 {
		var paths []string
		for _, i := range group[1:] {
			paths = append(paths, in.files[i].Path)
		}
		return printable.Clip(fmt.Sprintf("this file and %d more: %s", len(paths), strings.Join(paths, ", ")), most), nil
	}
	text := "(binary or empty)"
	err := in.files[group[0]].decoded().ScanText(func(piece []byte, line int) {
		if line == 1 && len(piece) > 0 {
			text = printable.Clip(strings.Join(strings.Fields(string(piece)), " "), most)
		}
	})
	return text, err
}
