package patch

import (
	"bytes"
	"compress/zlib"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/rogpeppe/go-internal/diff"

	"github.com/skillpm/skillpm/pkg/skill"
)

// Diff returns the patch that turns before into after. It is empty if they
// are the same.
func Diff(before, after skill.Files) ([]byte, error) {
	if err := after.CheckPaths(); err != nil {
		return nil, err
	}
	return render("", before, after, func(out *bytes.Buffer, d fileDiff) error {
		if d.binary || bytes.ContainsAny(d.hunks, "\r\x00") || bytes.Contains(d.hunks, []byte("$Id")) {
			return d.writeBinary(out)
		}
		d.writeHunks(out)
		return nil
	})
}

// Preview is Diff for people to read: its paths lie below prefix, and binary
// files are only named.
func Preview(prefix string, before, after skill.Files) (string, error) {
	text, err := render(prefix, before, after, func(out *bytes.Buffer, d fileDiff) error {
		if d.binary {
			fmt.Fprintf(out, "Binary files %s and %s differ\n", d.label("a/", d.before), d.label("b/", d.after))
		}
		d.writeHunks(out)
		return nil
	})
	return string(text), err
}

// A fileDiff is the change to one file. If only its mode changed, it is not
// binary and has no hunks.
type fileDiff struct {
	path          string
	before, after *skill.File
	binary        bool
	hunks         []byte
}

func render(prefix string, before, after skill.Files, writeBody func(*bytes.Buffer, fileDiff) error) ([]byte, error) {
	changes, err := Changes(before, after)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	for _, c := range changes {
		d := fileDiff{path: path.Join(prefix, c.Path), before: find(before, c.Path), after: find(after, c.Path)}
		if err := d.compare(); err != nil {
			return nil, err
		}
		d.writeHeader(&out)
		if err := writeBody(&out, d); err != nil {
			return nil, err
		}
	}
	return out.Bytes(), nil
}

func (d *fileDiff) compare() error {
	same, err := sameBytes(d.before, d.after)
	if same || err != nil {
		return err
	}
	if d.binary, err = anyBinary(d.before, d.after); d.binary || err != nil {
		return err
	}
	before, after, err := d.contents()
	if err != nil {
		return err
	}
	// The first three lines are a header, which is not git's.
	if lines := bytes.SplitN(diff.Diff("a", before, "b", after), []byte("\n"), 4); len(lines) == 4 {
		d.hunks = lines[3]
	}
	return nil
}

func (d *fileDiff) contents() (before, after []byte, err error) {
	if before, err = content(d.before); err == nil {
		after, err = content(d.after)
	}
	return before, after, err
}

func (d *fileDiff) writeHeader(out *bytes.Buffer) {
	fmt.Fprintf(out, "diff --git %s %s\n", quote("a/"+d.path), quote("b/"+d.path))
	switch {
	case d.before == nil:
		fmt.Fprintf(out, "new file mode %o\n", modeOf(d.after))
	case d.after == nil:
		fmt.Fprintf(out, "deleted file mode %o\n", modeOf(d.before))
	case d.before.Executable != d.after.Executable:
		fmt.Fprintf(out, "old mode %o\nnew mode %o\n", modeOf(d.before), modeOf(d.after))
	}
}

func (d *fileDiff) writeHunks(out *bytes.Buffer) {
	if len(d.hunks) == 0 {
		return
	}
	end := "\n"
	if strings.Contains(d.path, " ") {
		end = "\t\n" // or the name's last word could be read as a date
	}
	out.WriteString("--- " + d.label("a/", d.before) + end + "+++ " + d.label("b/", d.after) + end)
	out.Write(d.hunks)
}

func (d *fileDiff) writeBinary(out *bytes.Buffer) error {
	before, after, err := d.contents()
	if err != nil {
		return err
	}
	var zipped bytes.Buffer
	w := zlib.NewWriter(&zipped)
	_, err = w.Write(after)
	if err := errors.Join(err, w.Close()); err != nil {
		return err
	}
	fragment := gitdiff.BinaryFragment{Method: gitdiff.BinaryPatchLiteral, Size: int64(len(after)), RawData: zipped.Bytes()}
	fmt.Fprintf(out, "index %s..%s\nGIT binary patch\n%s", blobID(d.before, before), blobID(d.after, after), &fragment)
	return nil
}

func (d *fileDiff) label(side string, f *skill.File) string {
	if f == nil {
		return "/dev/null"
	}
	return quote(side + d.path)
}

var escaper = strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`)

// quote writes a name as git does with core.quotePath off.
func quote(name string) string {
	if escaped := escaper.Replace(name); escaped != name {
		return `"` + escaped + `"`
	}
	return name
}

const (
	regularMode    fs.FileMode = 0o100644
	executableMode fs.FileMode = 0o100755
)

func modeOf(f *skill.File) fs.FileMode {
	if f.Executable {
		return executableMode
	}
	return regularMode
}

// blobID returns git's id for f, which holds data.
func blobID(f *skill.File, data []byte) string {
	if f == nil {
		return plumbing.ZeroHash.String()
	}
	return plumbing.ComputeHash(plumbing.BlobObject, data).String()
}
