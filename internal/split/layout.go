package split

import (
	"cmp"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/pkg/lint"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A layout says which file each part of a body goes to. A moved section's
// heading is in two files: its own, and SKILL.md.
type layout struct {
	*body
	files   skill.Files
	moved   selection                 // in order
	paths   []string                  // the file of each of moved
	kept    []span                    // what stays; a pointer follows each but the last
	targets map[string]int            // the offset of each anchor before the move
	anchors map[string]map[int]string // the anchors after the move, by file and offset
}

func (p *planner) layOut(moved selection) *layout {
	l := &layout{body: p.body, files: p.files, targets: map[string]int{}, anchors: map[string]map[int]string{}}
	l.moved = slices.SortedFunc(slices.Values(moved), func(a, b *section) int { return cmp.Compare(a.start, b.start) })
	taken, at := maps.Clone(p.taken), 0
	for _, s := range l.moved {
		name := fileName(lint.Redact(s.Title), taken)
		taken[skill.Fold(name)] = true
		file := path.Join(Folder, name)
		l.paths, l.kept, at = append(l.paths, file), append(l.kept, span{at, s.End}), s.end
		l.anchors[file] = l.page.anchors([]span{s.span})
	}
	l.kept = append(l.kept, span{at, len(l.text)})
	l.anchors[skill.FileName] = l.page.anchors(l.kept)
	before := l.page.anchors([]span{{0, len(l.text)}})
	for _, at := range slices.Backward(slices.Sorted(maps.Keys(before))) {
		l.targets[before[at]] = at
	}
	return l
}

// document returns the new SKILL.md.
func (l *layout) document() string {
	var out strings.Builder
	out.WriteString(l.frontmatter)
	relink, language, borrowed := l.relinker(skill.FileName, skill.FileName), languageOf(l.Prose), l.borrowed(l.kept)
	for i, part := range l.kept {
		out.WriteString(l.rewrite(part, relink))
		if i == len(l.moved) {
			break
		}
		s := l.moved[i]
		out.WriteString(l.eol + language.pointer(s, l.paths[i]) + l.eol)
		out.WriteString(l.copies(slices.DeleteFunc(slices.Clone(borrowed), func(d definition) bool { return !s.has(d.start) }), relink))
		// Without a blank line, what follows could join the pointer's paragraph.
		if rest := l.text[s.end:]; rest != "" && rest[0] != '\r' && rest[0] != '\n' {
			out.WriteString(l.eol)
		}
	}
	return out.String()
}

// file returns the content of the file of the section moved[i].
func (l *layout) file(i int) string {
	relink := l.relinker(skill.FileName, l.paths[i])
	text := l.rewrite(l.moved[i].span, relink)
	if !strings.HasSuffix(text, "\n") {
		text += l.eol
	}
	return text + l.copies(l.borrowed([]span{l.moved[i].span}), relink)
}

func (l *layout) copies(definitions []definition, relink func(string) string) string {
	var out strings.Builder
	for _, d := range definitions {
		out.WriteString(l.eol + l.rewrite(d.span, relink) + l.eol)
	}
	return out.String()
}

// relinker returns the function that corrects a destination which was written
// in the file from, and ends up in the file to.
func (l *layout) relinker(from, to string) func(string) string {
	return func(written string) string {
		address, fragment, _ := strings.Cut(written, "#")
		target, isRelative := skill.LinkTarget(address)
		if address == "" && from == skill.FileName || isRelative && l.isDocument(from, target) {
			if file, anchor, ok := l.follow(fragment, to); ok && (file != skill.FileName || anchor != fragment || from != to) {
				return relative(to, file) + "#" + anchor
			}
		}
		if from == to || !isRelative || l.isPlaceholder(target) {
			return written
		}
		return "../" + strings.TrimPrefix(written, "./")
	}
}

// isDocument reports whether a link in the file from leads to SKILL.md. The
// specification lets a path start at the skill's folder, whichever file has it.
func (l *layout) isDocument(from, target string) bool {
	fromFile := path.Join(path.Dir(from), target)
	_, exists := l.files.Find(fromFile)
	return fromFile == skill.FileName || !exists && path.Clean(target) == skill.FileName
}

// isPlaceholder recognizes the targets of examples, such as "url" or "{{link}}".
func (l *layout) isPlaceholder(target string) bool {
	exists := slices.ContainsFunc(l.files, func(f skill.File) bool { return strings.HasPrefix(f.Path+"/", path.Clean(target)+"/") })
	return !exists && (!strings.ContainsAny(target, "./") || strings.ContainsAny(target, "{}<>$…") || strings.Contains(target, "..."))
}

// follow returns where an anchor of the old SKILL.md is now. It prefers the file near.
func (l *layout) follow(fragment, near string) (file, anchor string, ok bool) {
	name, err := url.PathUnescape(fragment)
	if err != nil {
		name = fragment
	}
	at, ok := l.targets[name]
	if !ok {
		name = strings.ToLower(name)
		if at, ok = l.targets[name]; !ok {
			return "", "", false
		}
	}
	for _, file := range slices.Concat([]string{near, skill.FileName}, l.paths) {
		if anchor, ok := l.anchors[file][at]; ok && anchor == name {
			return file, fragment, true
		} else if ok {
			return file, anchor, true
		}
	}
	return "", "", false
}

// relative returns the path that leads from one file of a skill to another.
func relative(from, to string) string {
	if from == to {
		return ""
	}
	up := ""
	for dir := path.Dir(from); dir != "."; dir = path.Dir(dir) {
		if rest, ok := strings.CutPrefix(to, dir+"/"); ok {
			return up + rest
		}
		up += "../"
	}
	return up + to
}
