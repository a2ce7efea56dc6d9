package skill

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/skillpm/skillpm/internal/text/lazy"
	"github.com/skillpm/skillpm/internal/text/textpos"
)

// A ReferenceKind says why a path in a skill's text does not lead to one of its files.
type ReferenceKind string

// The kinds of unresolved reference.
const (
	// OutsideFolder is a path that leaves the skill's folder, as in ../other/SKILL.md.
	OutsideFolder ReferenceKind = "outside-folder"
	// UnderPluginRoot is a path that starts with ${CLAUDE_PLUGIN_ROOT}, in a
	// skill that is not the root of a plugin. Once installed, nothing sets the variable.
	UnderPluginRoot ReferenceKind = "plugin-root"
	// Absent is a path inside the folder at which there is no file. Many of these
	// name a file of the user's project, so they matter only with other evidence.
	Absent ReferenceKind = "absent"
	// ThroughOwnName is a path that reaches one of the skill's files through the
	// name of its folder, as in skills/pdf/scripts/fill.py. Renaming the skill breaks it.
	ThroughOwnName ReferenceKind = "own-name"
)

// A Reference is a path in a skill's text that does not lead to one of its files.
type Reference struct {
	Kind   ReferenceKind
	File   string // the Markdown file that has the path
	Line   int
	Target string // the path as written

	// Path is the target, cleaned. It is relative to the plugin's root for
	// UnderPluginRoot, and to the skill's folder for the other kinds.
	Path string
}

// Sibling returns the folder beside the skill's own that r points into, if any.
func (r Reference) Sibling() (string, bool) {
	if r.Kind != OutsideFolder {
		return "", false
	}
	return siblingOf(r.Path, r.Target)
}

// UnresolvedReferences lists, by file and line, the paths that the skill's
// instructions refer to and that are not among its files. The instructions are
// SKILL.md and the Markdown files that it mentions, directly or through others.
// A path is listed once for each file. The name of the skill's folder at its
// source is folder.
func (fs Files) UnresolvedReferences(folder string) ([]Reference, error) {
	r := referenceResolver{folder: folder, present: map[string]bool{".": true}}
	for _, f := range fs {
		r.isPlugin = r.isPlugin || Fold(f.Path) == ".claude-plugin/plugin.json"
		for p := f.Path; !r.present[p] && p != "/"; p = path.Dir(p) {
			r.present[p] = true
		}
	}
	var found []Reference
	unread := map[string]Files{} // by the word that mentions them
	var queue Files
	for _, f := range fs.Filter(File.isParsableMarkdown) {
		if base := path.Base(f.Path); f.Path == FileName {
			queue = append(queue, f)
		} else if words := markdownName().FindAllString(base, -1); len(words) > 0 && base != FileName {
			unread[words[0]] = append(unread[words[0]], f)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		data, err := queue[0].Bytes()
		if err != nil {
			return nil, err
		}
		if queue[0].Path == FileName {
			r.teachesPlugins = sync.OnceValue(func() bool { return len(pluginHeading().FindAllIndex(data, 2)) == 2 })
		}
		found = append(found, r.unresolved(queue[0].Path, data)...)
		for field := range bytes.FieldsSeq(data) {
			if len(unread) == 0 {
				break
			} else if !bytes.Contains(field, []byte(".m")) {
				continue
			}
			for _, word := range markdownName().FindAllString(string(field), -1) {
				queue = append(queue, unread[word]...)
				delete(unread, word)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b Reference) int { return strings.Compare(a.File, b.File) })
	return found, nil
}

// LinkedSiblings lists, sorted, the folders beside the skill's own that its
// Markdown points into, as "../other/…" in a link or a code span.
func (fs Files) LinkedSiblings() ([]string, error) {
	var siblings []string
	for _, f := range fs.Filter(File.isParsableMarkdown) {
		data, err := f.Bytes()
		if err != nil {
			return nil, err
		}
		if !bytes.Contains(data, []byte("../")) {
			continue
		}
		for _, m := range mentions(data) {
			if name, ok := siblingOf(path.Join(path.Dir(f.Path), m.target), m.target); ok && m.form <= inSpan {
				siblings = append(siblings, name)
			}
		}
	}
	slices.Sort(siblings)
	return slices.Compact(siblings), nil
}

func (f File) isParsableMarkdown() bool { return f.IsMarkdown() && f.Size <= MaxDocumentSize }

func siblingOf(resolved, target string) (string, bool) {
	outside, leaves := strings.CutPrefix(resolved, "../")
	name, _, isFolder := strings.Cut(outside, "/")
	isFolder = isFolder || strings.HasSuffix(target, "/") || path.Ext(name) == ""
	return name, leaves && isFolder && CheckFolderName(name) == nil
}

// A mention is something in Markdown that looks like a path.
type mention struct {
	form   mentionForm
	target string
	offset int
}

type mentionForm int

const (
	inLink mentionForm = iota
	inSpan
	inBlock
	afterVariable // anywhere in the text, since Claude Code substitutes it anywhere
)

var (
	markdownName  = lazy.Regexp(`[^\s/\\\x60"'()\[\]<>*:@=,，：（、]+\.(?:md|markdown|mdx)`)
	variablePath  = lazy.Regexp(`\$\{?CLAUDE_(PLUGIN_ROOT|SKILL_DIR)\}?"?/([\pL\pN_./@+-]*)([*<{$\[]?)`)
	pluginHeading = lazy.Regexp(`(?im)^#+ .*\bplugins?\b`)
	plainPath     = lazy.Regexp(`^[\pL\pN_./@+-]+$`)
	fileEnding    = lazy.Regexp(`[^./]\.[a-zA-Z][a-zA-Z0-9]{0,4}$`)

	// A path in code may be relative to anything. These are the ones that a
	// skill's own repository is likely to have.
	skillMaterial = lazy.Regexp(`\.md$|/(?:scripts|references?|assets|templates|_?shared|skills)/`)
)

func endsCodeWord(r rune) bool { return r <= ' ' || strings.ContainsRune("\"'=()`,;|&", r) }

// mentions lists the links of markdown, the words of its code, and its paths
// that start with one of Claude Code's variables, in order.
func mentions(markdown []byte) []mention {
	links, code := parseMarkdown(markdown)
	var found []mention
	for _, link := range links {
		if !strings.Contains(link.Target, "CLAUDE_") {
			found = append(found, mention{inLink, link.Target, link.Offset})
		}
	}
	for _, c := range code {
		form := inBlock
		if c.isSpan {
			form = inSpan
		}
		for _, word := range strings.FieldsFunc(c.text, endsCodeWord) {
			if word, _, _ = strings.Cut(word, "#"); strings.ContainsAny(word, "./") && !strings.Contains(word, "CLAUDE_") {
				found = append(found, mention{form, strings.TrimPrefix(word, "@"), c.offset})
			}
		}
	}
	for _, m := range variablePath().FindAllIndex(markdown, -1) {
		found = append(found, mention{afterVariable, strings.TrimRight(string(markdown[m[0]:m[1]]), "."), m[0]})
	}
	slices.SortStableFunc(found, func(a, b mention) int { return cmp.Compare(a.offset, b.offset) })
	return found
}

// A referenceResolver matches mentions with the files of one skill.
type referenceResolver struct {
	folder   string
	isPlugin bool            // the skill's folder is the root of a plugin
	present  map[string]bool // its files and folders

	// teachesPlugins reports whether SKILL.md has several headings about plugins. The
	// paths under the plugin's root in such a skill are nearly all examples.
	teachesPlugins func() bool
}

func (r referenceResolver) unresolved(file string, markdown []byte) []Reference {
	var found []Reference
	cursor, seen := textpos.NewCursor(string(markdown), 1), map[Reference]bool{}
	for _, m := range mentions(markdown) {
		kind, resolved := r.resolve(path.Dir(file), m)
		if key := (Reference{Kind: kind, Path: resolved}); kind != "" && !seen[key] {
			seen[key] = true
			line, _ := cursor.At(m.offset)
			found = append(found, Reference{kind, file, line, m.target, resolved})
		}
	}
	return found
}

// resolve classifies a mention in a file of the folder dir. The kind is "" if the
// mention leads to a file, or is probably no reference to one.
func (r referenceResolver) resolve(dir string, m mention) (ReferenceKind, string) {
	if m.form == afterVariable {
		return r.resolveVariable(m.target)
	}
	// Authors write a path from the file that holds it, or from the skill's folder.
	fromFile, fromTop := path.Join(dir, m.target), path.Clean(m.target)
	if r.present[fromFile] || r.present[fromTop] || strings.Contains(m.target, "://") {
		return "", ""
	}
	if own, ok := r.throughOwnName(m.target); ok {
		return ThroughOwnName, own
	}
	isFile := fileEnding().MatchString(m.target)
	switch {
	case m.form == inLink && leavesFolder(fromFile):
		if _, isSibling := siblingOf(fromFile, m.target); isFile || isSibling || strings.HasSuffix(m.target, "/") {
			return OutsideFolder, fromFile
		}
	case m.form == inLink:
		return Absent, fromFile
	case !plainPath().MatchString(m.target) || path.IsAbs(m.target):
	case leavesFolder(fromFile):
		if skillMaterial().MatchString(m.target) {
			return OutsideFolder, fromFile
		}
	case leavesFolder(fromTop):
		return Absent, fromFile
	case isFile || strings.HasSuffix(m.target, "/") || strings.HasPrefix(fromTop, "scripts/"):
		return Absent, fromTop
	}
	return "", ""
}

func (r referenceResolver) resolveVariable(target string) (ReferenceKind, string) {
	parts := variablePath().FindStringSubmatch(target)
	variable, resolved, isPattern := parts[1], path.Clean(parts[2]), parts[3] != ""
	if isPattern { // as in scripts/<name>.py, where only the folder is certain
		resolved = path.Dir(parts[2])
	}
	switch {
	case resolved == ".":
		return "", ""
	case variable == "PLUGIN_ROOT" && !r.isPlugin:
		if _, isOwn := r.throughOwnName(resolved); !isOwn && r.teachesPlugins() {
			return "", ""
		}
		return UnderPluginRoot, resolved
	case r.present[resolved]:
		return "", ""
	case !leavesFolder(resolved):
		return Absent, resolved
	}
	if own, ok := r.throughOwnName(resolved); ok {
		return ThroughOwnName, own
	}
	return OutsideFolder, resolved
}

// throughOwnName returns the file or folder of the skill that target names
// after the name of the skill's folder.
func (r referenceResolver) throughOwnName(target string) (string, bool) {
	_, rest, ok := strings.Cut("/"+target, "/"+r.folder+"/")
	own := path.Clean(rest)
	return own, ok && own != "." && r.present[own]
}

func leavesFolder(cleaned string) bool { return cleaned == ".." || strings.HasPrefix(cleaned, "../") }
