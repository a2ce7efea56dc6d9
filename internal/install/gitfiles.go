package install

import (
	"path"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/guide"
	"github.com/skillpm/skillpm/internal/marked"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// exactBytes turns off every git attribute that changes a file's content: line
// ends, $Id$, filters such as LFS, encodings, and substitution in archives.
const exactBytes = "-text -ident -filter !working-tree-encoding -export-subst"

// planGitFiles plans the marked blocks in d's .gitattributes and .gitignore.
// The first keeps git from changing installed files. The second keeps them out
// of git when skills are not vendored. Neither names a private skill, and
// neither depends on whether this machine can make symlinks.
func (p *Plan) planGitFiles(d *directory) error {
	t := p.tree
	var attributes, ignored []string
	if d == t.skills {
		ignored = append(ignored, "/"+IndexFile+"\n")
	}
	if d == t.skills && len(t.OnDemand) > 0 {
		ignored = append(ignored, "/"+guide.ListFile+"\n")
	} else if d.guide.text != "" {
		ignored = append(ignored, "/"+d.guide.skill+"\n")
	}
	if t.Vendor {
		ignored = nil
	}
	for _, f := range d.folders {
		if t.private.has(f.skill) {
			continue
		}
		if p.holdsFiles(f) && !p.isStandIn(f) || t.isLive(f) && d.link == manifest.Copy {
			line := attributeLine(f.skill, legacyAttributes)
			if !d.attributes[line] || t.Receipts == AddReceipts {
				line = attributeLine(f.skill, exactBytes)
			}
			attributes = append(attributes, line+"\n")
		}
		if !t.vendors(f.skill) && (p.holdsFiles(f) || f.role == linked && !f.isServedByUser()) {
			ignored = append(ignored, "/"+escapeGlob(f.skill)+"\n")
		}
	}
	ignored = append(ignored, t.ignoredUntilInit(d, ignored)...)
	slices.Sort(attributes)
	slices.Sort(ignored)
	if err := p.writeBlock(path.Join(d.name, ".gitattributes"), d.attributesFile, marked.Hash, strings.Join(attributes, "")); err != nil {
		return err
	}
	return p.writeBlock(path.Join(d.name, ".gitignore"), d.ignoreFile, marked.Hash, strings.Join(ignored, ""))
}

// ignoredUntilInit returns the lines that keep links to working copies out of a
// repository that is yet to be made, which has no index to hide them in. If the
// .gitignore exists only for those lines, it ignores itself too.
func (t *Tree) ignoredUntilInit(d *directory, others []string) (lines []string) {
	if _, isInGit := t.git.Top(); isInGit || t.Personal {
		return nil
	}
	for _, f := range d.folders {
		if t.isLive(f) && t.vendors(f.skill) {
			lines = append(lines, "/"+escapeGlob(f.skill)+"\n")
		}
	}
	const itself = "/.gitignore\n"
	if old := d.ignoreFile.Data; len(lines) > 0 && len(others) == 0 && (old == nil || strings.Contains(string(old), "\n"+itself)) {
		lines = append(lines, itself)
	}
	return lines
}

func attributeLine(name, attributes string) string {
	return strings.ReplaceAll("/"+escapeGlob(name)+"/**", " ", "[[:space:]]") + " " + attributes
}

// escapeGlob escapes the only special character that a skill's name can hold.
func escapeGlob(name string) string { return strings.ReplaceAll(name, "[", `\[`) }
