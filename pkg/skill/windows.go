package skill

import (
	"errors"
	"fmt"
	"strings"

	"github.com/skillpm/skillpm/internal/text/lazy"
)

// windowsDevice matches the names that Windows keeps for devices. It ignores
// letter case, any extension, and spaces before the extension. COM0 and LPT0
// are included because Explorer or git for Windows refuses them.
var windowsDevice = lazy.Regexp(`(?i)^(CON|CONIN\$|CONOUT\$|PRN|AUX|NUL|(?:COM|LPT)[0-9¹²³]) *(?:\.|$)`)

// CheckWindowsPath reports why Windows cannot write a file at the
// slash-separated path. The answer is the same on every system.
func CheckWindowsPath(path string) error {
	for elem := range strings.SplitSeq(path, "/") {
		if i := strings.IndexFunc(elem, func(r rune) bool { return r < ' ' || strings.ContainsRune(`<>:"|?*\`, r) }); i >= 0 {
			return fmt.Errorf("a name on Windows cannot hold %q", elem[i])
		}
		if strings.HasSuffix(elem, ".") || strings.HasSuffix(elem, " ") {
			return errors.New("a name on Windows cannot end with a dot or a space")
		}
		if device := windowsDevice().FindStringSubmatch(elem); device != nil {
			return fmt.Errorf("%s is the name of a device on Windows", device[1])
		}
	}
	return nil
}
