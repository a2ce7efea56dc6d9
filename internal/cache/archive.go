package cache

import (
	"archive/zip"
	"bufio"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/skillpm/skillpm/pkg/skill"
)

// modeSum returns a checksum of the file modes, which the content hash does not
// cover. It is stored as the archive's comment.
func modeSum(files skill.Files) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(files.Executables(), "\n"))))
}

// readArchive returns files that read straight from f.
func readArchive(f *os.File) (skill.Files, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(f, info.Size())
	if err != nil {
		return nil, err
	}
	var files skill.Files
	for _, member := range archive.File {
		offset, err := member.DataOffset()
		size := int64(member.UncompressedSize64)
		if err != nil || size < 0 || size > info.Size()-offset {
			return nil, zip.ErrFormat
		}
		files = append(files, skill.SectionFile(member.Name, io.NewSectionReader(f, offset, size), member.Mode()&0o100 != 0))
	}
	files.Sort()
	if archive.Comment != modeSum(files) {
		return nil, zip.ErrChecksum
	}
	return files, nil
}

func writeArchive(w io.Writer, files skill.Files) error {
	buffered := bufio.NewWriterSize(w, 64<<10)
	archive := zip.NewWriter(buffered)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.Path, Method: zip.Store}
		header.SetMode(0o644)
		if f.Executable {
			header.SetMode(0o755)
		}
		member, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := f.WriteTo(member); err != nil {
			return err
		}
	}
	return cmp.Or(archive.SetComment(modeSum(files)), archive.Close(), buffered.Flush())
}
