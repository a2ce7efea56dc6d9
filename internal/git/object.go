package git

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// An ID names an object, in lower-case hexadecimal. go-git's own hash type
// and object decoders know only SHA-1, and a remote may use SHA-256.
type ID string

const (
	sha1Digits   = 40
	sha256Digits = 64
)

// Valid reports whether id is a whole object name.
func (id ID) Valid() bool {
	return (len(id) == sha1Digits || len(id) == sha256Digits) && isHex(string(id))
}

// Short abbreviates id for messages.
func (id ID) Short() string { return string(id[:min(len(id), 12)]) }

func isHex(s string) bool { return strings.Trim(s, "0123456789abcdef") == "" }

// A Commit is the part of a commit object that skillpm needs.
type Commit struct {
	Tree    ID
	Parents []ID
	Time    time.Time // the committer's
	Subject string    // the first line of its message
}

// lastSecond ends the year 9999, the last that a pseudo-version can spell.
const lastSecond = 253402300799

func parseCommit(id ID, data []byte) (Commit, error) {
	var c Commit
	header, message, _ := bytes.Cut(data, []byte("\n\n"))
	subject, _, _ := bytes.Cut(bytes.TrimSpace(message), []byte("\n"))
	c.Subject = string(bytes.TrimSpace(subject))
	for line := range strings.SplitSeq(string(header), "\n") {
		switch key, value, _ := strings.Cut(line, " "); {
		case key == "tree" && c.Tree == "":
			c.Tree = ID(value)
		case key == "parent" && ID(value).Valid():
			c.Parents = append(c.Parents, ID(value))
		case key == "committer":
			when, _, _ := strings.Cut(strings.TrimSpace(value[strings.LastIndex(value, ">")+1:]), " ")
			seconds, _ := strconv.ParseInt(when, 10, 64)
			c.Time = time.Unix(min(max(seconds, 0), lastSecond), 0).UTC()
		}
	}
	if !c.Tree.Valid() {
		return Commit{}, fmt.Errorf("commit %s is malformed", id.Short())
	}
	return c, nil
}

// An Entry is one name in a tree.
type Entry struct {
	Name string
	Mode filemode.FileMode // Dir, Regular, Executable, Symlink or Submodule
	ID   ID
}

// IsFile reports whether e is a regular file, executable or not.
func (e Entry) IsFile() bool { return e.Mode == filemode.Regular || e.Mode == filemode.Executable }

func parseTree(id ID, data []byte) ([]Entry, error) {
	width := len(id) / 2
	entries := make([]Entry, 0, len(data)/(width+len("100644 name.ext\x00")))
	for len(data) > 0 {
		head, rest, _ := bytes.Cut(data, []byte{0})
		digits, name, _ := strings.Cut(string(head), " ")
		mode, err := filemode.New(digits)
		if err != nil || name == "" || len(rest) < width {
			return nil, fmt.Errorf("tree %s is malformed", id.Short())
		}
		entries = append(entries, Entry{name, canonical(mode), ID(hex.EncodeToString(rest[:width]))})
		data = rest[width:]
	}
	return entries, nil
}

// canonical reads odd modes, such as old git's 100664, as git does.
func canonical(mode filemode.FileMode) filemode.FileMode {
	switch kind := mode &^ 0o7777; {
	case kind == filemode.Dir, kind == filemode.Symlink:
		return kind
	case kind != filemode.Regular&^0o7777:
		return filemode.Submodule
	case mode&0o100 != 0:
		return filemode.Executable
	}
	return filemode.Regular
}
