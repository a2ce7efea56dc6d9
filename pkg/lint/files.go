package lint

import (
	"path"
	"strings"

	"github.com/skillpm/skillpm/internal/text/lazy"
	"github.com/skillpm/skillpm/pkg/skill"
)

func (c *checker) checkLayout() {
	top := startOf(skill.FileName)
	if err := c.files.CheckPaths(); err != nil {
		c.add(UnsafePath, top, "%v: rename it, or the skill cannot be installed", err)
	}
	misnamed := ""
	for _, f := range c.files {
		if err := skill.CheckWindowsPath(f.Path); err != nil && skill.CheckPath(f.Path) == nil {
			c.add(UnsafePath, startOf(f.Path), "%v: rename it, or the skill cannot be installed there", err)
		}
		if _, ok := f.LFSPointer(); ok {
			c.add(LFSPointer, startOf(f.Path), "this is a Git LFS pointer, not the file that it stands for: run `git lfs pull`, or `skillpm update` for an installed skill")
		}
		switch {
		case f.Path == skill.FileName:
		case strings.EqualFold(f.Path, skill.FileName):
			misnamed = f.Path
		case path.Base(f.Path) == skill.FileName:
			c.add(NestedSkill, startOf(f.Path), "Codex and OpenCode load this as one more skill: rename the file, or move its folder out")
		}
	}
	if _, ok := c.files.Find(skill.FileName); ok {
		return
	}
	if misnamed != "" {
		c.add(SkillFile, startOf(misnamed), "agents do not read %s: rename it to %s", misnamed, skill.FileName)
	} else {
		c.add(SkillFile, top, "there is no %s: add one, as a regular file that git does not ignore", skill.FileName)
	}
}

// checkFile applies the rules about any text file.
func (c *checker) checkFile(f skill.File) error {
	if f.Path == skill.FileName {
		c.checkPipes(f.Path, c.data, 1)
		c.checkSecrets(f.Path, c.data, 1)
		return nil
	}
	var markdown strings.Builder
	hasLinks := f.IsMarkdown() && f.Size <= skill.MaxDocumentSize && c.checksLinks()
	first := true
	err := f.ScanText(func(piece []byte, line int) {
		if first && !f.Executable && shebang().Match(piece[:min(len(piece), 8)]) && !c.runsThroughInterpreter(f.Path) {
			c.add(ScriptNotExecutable, startOf(f.Path), "this script has a shebang but cannot be run directly: `chmod +x` it, or drop the shebang")
		}
		first = false
		if hasLinks {
			markdown.Write(piece)
		}
		c.checkPipes(f.Path, piece, line)
		c.checkSecrets(f.Path, piece, line)
	})
	c.checkLinks(f.Path, markdown.String(), 1)
	return err
}

var (
	shebang     = lazy.Regexp(`^#! ?/`)
	interpreter = lazy.Regexp(`\b(?:python[\d.]*|(?:ba|z)?sh|node|ruby|perl|php|bun|tsx|ts-node|source|run) +(?:-\S+ +)*\S*$`)
	directly    = lazy.Regexp(`(?:^|[\s\x60])\./\S*$`)
)

// runsThroughInterpreter reports whether SKILL.md has the script run as in
// "python script", and never as in "./script". Then its mode does not matter.
func (c *checker) runsThroughInterpreter(script string) bool {
	found := false
	mentions := strings.Split(c.text, path.Base(script))
	for _, before := range mentions[:len(mentions)-1] {
		before = before[max(strings.LastIndexByte(before, '\n')+1, len(before)-200):]
		if interpreter().MatchString(before) {
			found = true
		} else if directly().MatchString(before) {
			return false
		}
	}
	return found
}
