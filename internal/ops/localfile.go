package ops

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// asLocalFile puts "./" before the name of an archive or a SKILL.md that is here.
func (w *Workspace) asLocalFile(typed string) string {
	if location := manifest.Location(typed); location.HasFileName() && !location.IsLocal() {
		if info, err := os.Stat(filepath.Join(w.dir, typed)); err == nil && info.Mode().IsRegular() {
			return "./" + typed
		}
	}
	return typed
}

// The folders in which unrelated files collect, and the files that a skill
// often has without mentioning them. The names are in lower case, without extensions.
var (
	sharedFolders = []string{"downloads", "desktop", "documents", "tmp", "temp"}
	usualNames    = []string{"", "skill", "scripts", "references", "assets", "agents", "examples", "templates", "license", "readme", "changelog"}
)

// standsForFolder reports whether the path of a SKILL.md means its whole folder.
// It does not if the folder may hold files that are no part of the skill, as
// ~/Downloads does. Those would be copied into the project and committed.
func (w *Workspace) standsForFolder(file string) bool {
	dir := filepath.Dir(file)
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() || info.Size() > skill.MaxDocumentSize {
		return true // opening the folder says what is wrong
	}
	home, _ := os.UserHomeDir()
	if slices.Contains(sharedFolders, strings.ToLower(filepath.Base(dir))) || paths.Real(dir) == paths.Real(home) || paths.Contains(paths.Real(dir), paths.Real(w.Root)) {
		return false
	}
	document := skill.DiskFile(skill.FileName, file, info)
	if doc, err := (skill.Files{document}).Document(); err == nil && strings.EqualFold(doc.Name, filepath.Base(dir)) {
		return true
	}
	text, _ := document.Bytes()
	entries, _ := os.ReadDir(dir)
	return !slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		stem := strings.ToLower(strings.TrimSuffix(e.Name(), filepath.Ext(e.Name())))
		mention := e.Name()
		if e.IsDir() {
			mention += "/"
		}
		isUsual := slices.Contains(usualNames, stem) && (stem != "" || strings.HasPrefix(e.Name(), ".git"))
		return !isUsual && !skill.IsToolArtifact(e.Name()) && !bytes.Contains(text, []byte(mention))
	})
}
