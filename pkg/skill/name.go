package skill

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxNameLength is the most code points that a name may have.
const MaxNameLength = 64

// CheckName reports why name breaks the specification's rule: 1 to 64
// lower-case letters, digits and hyphens, with no hyphen first, last or
// doubled. Letters and digits of any script count.
func CheckName(name string) error {
	switch n := utf8.RuneCountInString(name); {
	case n == 0:
		return errors.New("it is empty")
	case n > MaxNameLength:
		return fmt.Errorf("it has %d characters, over the limit of %d", n, MaxNameLength)
	case name != strings.ToLower(name):
		return errors.New("it has upper-case letters")
	case name[0] == '-' || name[len(name)-1] == '-':
		return errors.New("it starts or ends with a hyphen")
	case strings.Contains(name, "--"):
		return errors.New("it has two hyphens in a row")
	}
	for _, r := range name {
		if r != '-' && !unicode.IsLetter(r) && !unicode.IsNumber(r) {
			return fmt.Errorf("it holds %q, which is not a letter, digit or hyphen", r)
		}
	}
	return nil
}
