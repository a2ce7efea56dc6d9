package source

import (
	"errors"
	"strconv"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/pkg/skill"
)

// MaxDepth limits how many folders deep a source is searched for skills.
const MaxDepth = 256

// MaxEntries limits the files and folders that are visited in one source.
const MaxEntries = 2_000_000

// Steps counts the work of listing a skill's files. Symlinks can multiply that
// work without ever reaching a file.
type Steps int

// Take counts one look at path. A long path counts for more.
func (s *Steps) Take(path string) error {
	if *s += Steps(1 + len(path)/32); *s > MaxEntries {
		return &skill.LimitError{What: "the skill, with its symlinks followed,", Limit: "2,000,000 tree entries"}
	}
	return nil
}

// CheckFiles refuses content that is over a limit or unsafe to write.
func CheckFiles(files skill.Files) error {
	if err := files.CheckLimits(); err != nil {
		return err
	}
	if err := files.CheckPaths(); err != nil {
		return UnsafePath(err)
	}
	if _, ok := files.Find(skill.FileName); !ok {
		return errors.New("it has no " + skill.FileName)
	}
	return nil
}

// UnsafePath returns the error for a file whose path cannot be written safely.
func UnsafePath(cause error) error {
	return diag.New(diag.UnsafePath, "%w", cause).WithHint(`ask its author to rename it, or write the entry in skills.json with "exclude"`)
}

// SelfLinkWarning explains why a symlink to a folder around itself is left out.
// Publishers add such a link so that their own agents load the skill.
func SelfLinkWarning(name string) string {
	return name + " is a symlink to a folder that contains it, and is left out"
}

// A BadLink says what is wrong with a symlink, in words that follow its name.
type BadLink string

func (b BadLink) Error() string { return string(b) }

// At returns the error for a skill that has this symlink at the path name.
func (b BadLink) At(name string) error {
	return diag.New(diag.UnsafePath, "the symlink %s %s", name, b).
		WithHint(`ask its author to fix it, or write the entry in skills.json with "exclude": [%q]`, name)
}

// ExcludeSetting returns the "exclude" of a manifest's entry that leaves out
// the named files, for a hint. It names at most ten.
func ExcludeSetting(names []string) string {
	var globs []string
	for _, name := range names[:min(len(names), 10)] {
		// A question mark matches each character that a glob treats specially.
		globs = append(globs, strconv.Quote(strings.Map(func(r rune) rune {
			if strings.ContainsRune(`*[]{}\`, r) {
				return '?'
			}
			return r
		}, name)))
	}
	return `"exclude": [` + strings.Join(globs, ", ") + "]"
}
