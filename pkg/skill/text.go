package skill

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"path"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

func (f File) extension() string { return strings.ToLower(path.Ext(f.Path)) }

// IsMarkdown reports whether the file's name marks it as Markdown.
func (f File) IsMarkdown() bool {
	ext := f.extension()
	return ext == ".md" || ext == ".markdown" || ext == ".mdx"
}

func (f File) hasScriptName() bool {
	switch f.extension() {
	case ".sh", ".bash", ".zsh", ".fish", ".ps1", ".bat", ".cmd", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php", ".lua":
		return true
	}
	return false
}

// isBinary reports whether a file has a NUL near its start, as git does. A file
// that will be read or run as text is never binary.
func (f File) isBinary(head []byte) bool {
	if bytes.IndexByte(head, 0) < 0 {
		return false
	}
	switch f.extension() {
	case ".txt", ".json", ".yaml", ".yml":
		return false
	}
	return !f.IsMarkdown() && !f.hasScriptName() && !bytes.HasPrefix(head, []byte("#!"))
}

// decoded returns f as a reader that honours a byte order mark sees it.
func (f File) decoded() File {
	open := f.Open
	f.Open = func() (io.ReadCloser, error) {
		file, err := open()
		if err != nil {
			return nil, err
		}
		// The decoder reads in small pieces, so a file that cannot have a mark goes around it.
		buffered := bufio.NewReader(file)
		r := io.Reader(buffered)
		if first, _ := buffered.Peek(1); len(first) == 1 && first[0] >= 0xEF {
			r = transform.NewReader(r, unicode.BOMOverride(transform.Nop))
		}
		return struct {
			io.Reader
			io.Closer
		}{r, file}, nil
	}
	return f
}

const sniffSize = 8000

// ScanText calls visit with each piece of a text file, and the line on which
// that piece starts. A piece is whole lines, unless one is over 64 KiB, and is
// valid only during the call. A binary file has no pieces.
func (f File) ScanText(visit func(piece []byte, line int)) error {
	r, err := f.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	buf := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buf)

	held, ended, err := fill(r, buf[:sniffSize])
	if err != nil || f.isBinary(buf[:held]) {
		return err
	}
	for line := 1; !ended || held > 0; {
		if !ended {
			var n int
			if n, ended, err = fill(r, buf[held:]); err != nil {
				return err
			}
			held += n
		}
		if ended {
			visit(buf[:held], line)
			break
		}
		end := pieceEnd(buf[:held])
		visit(buf[:end], line)
		line += bytes.Count(buf[:end], []byte("\n"))
		held = copy(buf[:], buf[end:held])
	}
	return nil
}

// fill reads until buf is full or r ends. Unlike io.ReadFull, it does not
// mistake a truncated stream for a short one.
func fill(r io.Reader, buf []byte) (n int, ended bool, err error) {
	for n < len(buf) && err == nil {
		var more int
		more, err = r.Read(buf[n:])
		n += more
	}
	if errors.Is(err, io.EOF) {
		return n, true, nil
	}
	return n, false, err
}

// pieceEnd cuts a full buffer after its last line, or else between characters.
func pieceEnd(buf []byte) int {
	if i := bytes.LastIndexByte(buf, '\n'); i >= 0 {
		return i + 1
	}
	end := len(buf) - 1
	for end > len(buf)-utf8.UTFMax && !utf8.RuneStart(buf[end]) {
		end--
	}
	return end
}
