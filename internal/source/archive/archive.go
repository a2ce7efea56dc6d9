// Package archive reads the skills in a zip file, a tar file or a lone SKILL.md.
//
// The format is told by content. A tar file may be compressed with gzip. If
// everything lies in one folder, that folder is the root. The files that macOS
// adds, __MACOSX and ._NAME, are ignored.
//
// Nothing is written under a name from the archive. The content of every file
// goes into one scratch file, and the limits count the bytes that are really
// read, whatever sizes the archive declares.
package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/pkg/skill"
)

// Limits on a whole archive, which may hold many skills and other files. The
// limits of package skill apply to each skill as well.
const (
	MaxSize         = 512 << 20
	maxUnpacked     = 1 << 30
	maxEntries      = 200_000
	maxZipDirectory = 32 << 20
	maxPathLength   = 4096
)

// ErrUnknownFormat is in the error for a file that is none of the formats.
var ErrUnknownFormat = errors.New("is not a zip file, a tar.gz file or a SKILL.md")

// Unpack reads the file at path into a new file in the folder scratch. where
// names the archive in messages, and rootName is the name of a skill at its root.
func Unpack(ctx context.Context, path, scratch, where, rootName string) (*Tree, error) {
	in, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	spool, err := os.CreateTemp(scratch, "unpacked")
	if err != nil {
		return nil, err
	}
	u := &unpacker{ctx: ctx, tree: NewTree(where, rootName), spool: spool, buffer: make([]byte, 64<<10)}
	err = errors.Join(u.read(in), spool.Close())
	if err == nil {
		u.tree.stripWrapper()
		return u.tree, nil
	}
	_ = os.Remove(spool.Name())
	_, isLocalFault := errors.AsType[*fs.PathError](err)
	switch {
	case errors.Is(err, ErrUnknownFormat):
		return nil, diag.New(diag.InvalidSource, "%s %w", where, ErrUnknownFormat)
	case isLocalFault, ctx.Err() != nil, diag.CodeOf(err) != diag.Failed:
		return nil, err
	}
	return nil, diag.New(diag.InvalidSource, "%s is a damaged archive: %w", where, err)
}

// An unpacker fills a Tree.
type unpacker struct {
	ctx    context.Context
	tree   *Tree
	spool  *os.File
	buffer []byte

	spooled  int64 // bytes in spool
	unpacked int64 // bytes read, including those that were not kept
}

func (u *unpacker) read(in *os.File) error {
	start := make([]byte, 512)
	n, _ := in.ReadAt(start, 0)
	start = start[:n]
	switch {
	case bytes.HasPrefix(start, []byte("PK")):
		return u.readZip(in)
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		r, err := gzip.NewReader(in)
		if err != nil {
			return err
		}
		return u.readTar(r)
	case n == 512 && string(start[257:262]) == "ustar":
		return u.readTar(in)
	case bytes.HasPrefix(bytes.TrimLeft(start, "\ufeff \t\r\n"), []byte("---")):
		return u.addFile(skill.FileName, false, in)
	}
	return ErrUnknownFormat
}

const tarBlock = 512

func (u *unpacker) readTar(r io.Reader) error {
	r = &meteredReader{r, u}
	for entries := tar.NewReader(r); ; {
		start := u.unpacked
		h, err := entries.Next()
		switch {
		case errors.Is(err, io.EOF) && u.unpacked-start < tarBlock:
			return io.ErrUnexpectedEOF // the file is cut between two entries, and has no closing block
		case errors.Is(err, io.EOF):
			_, err = io.Copy(io.Discard, r) // gzip's checksum comes last
			return err
		case err != nil:
			return err
		}
		switch h.Typeflag {
		case tar.TypeXGlobalHeader:
		case tar.TypeDir:
			err = u.tree.add(h.Name, newFolder())
		case tar.TypeReg:
			// The reader invents the holes of a sparse file, so they are metered too.
			before := u.unpacked
			err = u.addFile(h.Name, h.Mode&0o100 != 0, entries)
			if err == nil {
				err = u.count(max(0, min(h.Size, skill.MaxFileSize)-(u.unpacked-before)))
			}
		case tar.TypeSymlink:
			err = u.tree.add(h.Name, &node{kind: symlink, target: h.Linkname})
		case tar.TypeLink:
			err = u.tree.refuse(h.Name, "it is a hard link")
		default:
			err = u.tree.refuse(h.Name, notAFile)
		}
		if err != nil {
			return err
		}
	}
}

const notAFile = "it is a device, a pipe or another special file"

func (u *unpacker) readZip(in *os.File) error {
	info, err := in.Stat()
	if err != nil {
		return err
	}
	// NewReader keeps the whole directory in memory.
	limited := &limitedReaderAt{in, maxZipDirectory, &skill.LimitError{What: "the list of files in " + u.tree.where, Limit: "32 MiB"}}
	r, err := zip.NewReader(limited, info.Size())
	if err != nil {
		return err
	}
	limited.left = 2 * maxUnpacked
	limited.err = &skill.LimitError{What: u.tree.where, Limit: "1 GiB unpacked"}
	for _, f := range r.File {
		if err := u.addZipEntry(f); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) addZipEntry(f *zip.File) error {
	const encrypted = 0x1
	name, mode := strings.ReplaceAll(f.Name, `\`, "/"), f.Mode() // Windows tools write backslashes
	switch {
	case mode.IsDir(), strings.HasSuffix(name, "/"):
		return u.tree.add(name, newFolder())
	case mode.Type()&^fs.ModeSymlink != 0:
		return u.tree.refuse(name, notAFile)
	case f.Flags&encrypted != 0:
		return diag.New(diag.InvalidSource, "%s is protected by a password", u.tree.where).WithHint("unpack it yourself, and add the folder")
	}
	r, err := f.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	content := &meteredReader{r, u}
	if mode.IsRegular() {
		return u.addFile(name, mode&0o100 != 0, content)
	}
	target, err := io.ReadAll(io.LimitReader(content, maxPathLength+1))
	if err != nil {
		return err
	}
	return u.tree.add(name, &node{kind: symlink, target: string(target)})
}

// addFile keeps one byte more of a file than the limit allows. That is enough
// for a skill that has the file to be refused, unless the file is excluded.
func (u *unpacker) addFile(name string, executable bool, content io.Reader) error {
	sum := sha256.New()
	size, err := io.CopyBuffer(io.MultiWriter(u.spool, sum), io.LimitReader(content, skill.MaxFileSize+1), u.buffer)
	if err != nil {
		return err
	}
	spool, offset := u.spool.Name(), u.spooled
	u.spooled += size
	open := func() (io.ReadCloser, error) {
		f, err := os.Open(spool)
		return struct {
			io.Reader
			io.Closer
		}{io.NewSectionReader(f, offset, size), f}, err
	}
	return u.tree.AddFile(skill.File{Path: name, Executable: executable, Size: size, Open: open}, [sha256.Size]byte(sum.Sum(nil)))
}

// count adds n to the bytes that have been unpacked.
func (u *unpacker) count(n int64) error {
	if u.unpacked += n; u.unpacked > maxUnpacked {
		return &skill.LimitError{What: u.tree.where, Limit: "1 GiB unpacked"}
	}
	return u.ctx.Err()
}

// A meteredReader counts what it reads against the unpacker's limit.
type meteredReader struct {
	io.Reader
	unpacker *unpacker
}

func (r *meteredReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if over := r.unpacker.count(int64(n)); over != nil {
		return n, over
	}
	return n, err
}

// A limitedReaderAt fails with err once it has read more than left bytes.
type limitedReaderAt struct {
	io.ReaderAt
	left int64
	err  error
}

func (r *limitedReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	if r.left -= int64(len(p)); r.left < 0 {
		return 0, r.err
	}
	return r.ReaderAt.ReadAt(p, offset)
}
