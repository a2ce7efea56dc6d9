package install

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/skillpm/skillpm/pkg/skill"
)

// A stamp changes whenever anything but a dropping is written at a place. It
// survives a rename. Nothing there has the empty stamp.
type stamp string

func (s *scan) stamp() stamp {
	if !s.isFolder() {
		return s.stampOf(".", s.info)
	}
	h := sha256.New()
	for _, name := range s.names() {
		if !skill.IsToolArtifact(name) {
			fmt.Fprintln(h, name, s.stampOf(name, s.items[name]))
		}
	}
	return stamp(hex.EncodeToString(h.Sum(nil)[:16]))
}

// stampOf stamps the item at name. A link goes by its target, since its time
// cannot be carried to another filesystem.
func (s *scan) stampOf(name string, info fs.FileInfo) stamp {
	switch {
	case info == nil:
		return ""
	case info.Mode()&fs.ModeSymlink != 0:
		target, _ := os.Readlink(filepath.Join(s.abs, name))
		return stamp(strconv.Quote(target))
	}
	return stamp(fmt.Sprint(info.Size(), "@", info.ModTime().UnixNano()))
}

func (d *Disk) stamp(place string) (stamp, error) {
	s, err := d.scan(place)
	if err != nil {
		return "", err
	}
	return s.stamp(), nil
}
