package skill

import (
	"fmt"
	"strings"
)

// Limits on one skill.
const (
	MaxFiles           = 10_000
	MaxSize            = 256 << 20
	MaxFileSize        = 100 << 20
	MaxDepth           = 32
	MaxDocumentSize    = 1 << 20
	MaxFrontmatterSize = 64 << 10
)

// A LimitError reports content beyond one of the limits.
type LimitError struct {
	What  string // what is too large
	Limit string // the limit, with its unit
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("%s is over the limit of %s", e.What, e.Limit)
}

// The errors for the limits on a skill's files.
var (
	ErrTooManyFiles = &LimitError{"the skill", "10,000 files"}
	ErrTooLarge     = &LimitError{"the skill", "256 MiB"}
)

// CheckDocumentSize refuses a file that is too large to parse as a whole.
func CheckDocumentSize(name string, size int64) error {
	if size > MaxDocumentSize {
		return &LimitError{name, "1 MiB"}
	}
	return nil
}

// CheckLimits returns a *LimitError if the files are too many or too large.
func (fs Files) CheckLimits() error {
	if len(fs) > MaxFiles {
		return ErrTooManyFiles
	}
	var total int64
	for _, f := range fs {
		total += f.Size
		switch err := CheckDocumentSize(f.Path, f.Size); {
		case f.Path == FileName && err != nil:
			return err
		case f.Size > MaxFileSize:
			return &LimitError{f.Path, "100 MiB a file"}
		case total > MaxSize:
			return ErrTooLarge
		case strings.Count(f.Path, "/") > MaxDepth:
			return &LimitError{f.Path, "32 folders deep"}
		}
	}
	return nil
}
