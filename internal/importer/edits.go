package importer

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/lineends"
	"github.com/skillpm/skillpm/pkg/skill"
)

// Edits are what the user did to a copy since it was installed.
type Edits struct {
	// Files are the skill's files with the user's changes and deletions.
	Files   skill.Files
	Changed bool // Files are not upstream's
	// Added holds what upstream lacks.
	Added *Copy
}

// IsEmpty reports whether the copy is as it was installed.
func (e Edits) IsEmpty() bool { return !e.Changed && len(e.Added.Files)+len(e.Added.Links) == 0 }

// Same reports whether two copies of one revision have the same edits.
func (e Edits) Same(other Edits) bool {
	return sameFiles(e.Files, other.Files) && e.Added.Same(other.Added)
}

// Edits compares a copy with the revision that m found. What tools do as they
// install is no edit: they convert line ends, lose modes, leave out some files,
// mishandle symlinks and rewrite frontmatter.
func (m *Match) Edits(c *Copy) (Edits, error) {
	e := Edits{Added: &Copy{Name: c.Name, Dir: c.Dir, Links: maps.Clone(c.Links)}}
	isShipped := map[string]bool{}
	for _, original := range m.Files {
		for name := original.Path; name != "."; name = path.Dir(name) {
			isShipped[name] = true
		}
		edited, exists, err := m.editedFile(c, original)
		if err != nil {
			return Edits{}, err
		}
		switch {
		case edited != nil:
			e.Files = append(e.Files, skill.NewFile(original.Path, edited, original.Executable))
			e.Changed = true
		case exists:
			e.Files = append(e.Files, original)
		default:
			e.Changed = true
		}
	}
	e.Added.Files = c.Files.Filter(func(f skill.File) bool { return !isShipped[f.Path] })
	e.Added.Opaque = slices.DeleteFunc(slices.Clone(c.Opaque), func(name string) bool { return isShipped[name] || name == ".git" })
	maps.DeleteFunc(e.Added.Links, func(name, _ string) bool { return isShipped[name] })
	return e, nil
}

// editedFile returns the copy's text for one of upstream's files, or nil if that
// is upstream's. It reports false if the user deleted the file.
func (m *Match) editedFile(c *Copy, original skill.File) (edited []byte, exists bool, err error) {
	name := original.Path
	if link, ok := m.links[name]; ok && slices.Contains(c.blobs[name], link) {
		return nil, true, nil // the tool wrote the symlink's target as text
	}
	if isAtOrBelow(c.Links, name) && !isAtOrBelow(m.links, name) {
		return nil, false, diag.New(diag.LocalEdits, "a symlink has taken the place of its file %s, and a patch cannot hold that", name).
			WithHint("replace the symlink with what it leads to")
	}
	file, ok := c.Files.Find(name)
	if !ok {
		return nil, name == skill.FileName || isLeftOut(name) || isAtOrBelow(m.links, name), nil
	}
	if _, isPointer := file.LFSPointer(); isPointer {
		return nil, true, nil
	}
	theirs, err := original.Bytes()
	if err != nil {
		return nil, false, err
	}
	if edited, err = file.Bytes(); err != nil {
		return nil, false, err
	}
	if name == skill.FileName {
		if _, ok := c.GhRecord(); ok {
			edited = undoGh(edited, theirs)
		}
	}
	if edited = lineends.Like(theirs, edited); bytes.Equal(edited, theirs) {
		return nil, true, nil
	}
	return append([]byte{}, edited...), true, nil
}

func isAtOrBelow[V ~string](links map[string]V, name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if links[name] != "" {
			return true
		}
	}
	return false
}

// IsUnrelated reports whether the copy shares neither its description nor any
// line of its body with the revision that m found.
func (m *Match) IsUnrelated(c *Copy) bool {
	ours, errOurs := c.Files.Document()
	theirs, errTheirs := m.Files.Document()
	if errOurs != nil || errTheirs != nil || ours.Description == theirs.Description {
		return false
	}
	lines := map[string]bool{}
	for line := range strings.Lines(theirs.Body) {
		line = strings.TrimSpace(line)
		lines[line] = line != ""
	}
	return !slices.ContainsFunc(strings.Split(ours.Body, "\n"), func(line string) bool { return lines[strings.TrimSpace(line)] })
}
