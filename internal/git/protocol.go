package git

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"

	"github.com/skillpm/skillpm/internal/diag"
)

// This file is git's wire protocol, version 2: see gitprotocol-v2(5).

// delimiter separates the sections of a message. go-git's pktline predates it.
const delimiter = "0001"

const (
	maxResponseLines = 1_000_000
	maxResponseText  = 128 << 20
)

func encodeCommand(name string, args []string) ([]byte, error) {
	var buf bytes.Buffer
	enc := pktline.NewEncoder(&buf)
	err := enc.EncodeString("command=" + name + "\n")
	buf.WriteString(delimiter)
	for _, arg := range args {
		err = errors.Join(err, enc.EncodeString(arg+"\n"))
	}
	err = errors.Join(err, enc.Flush())
	return buf.Bytes(), err
}

func encodeListRefs() ([]byte, error) {
	return encodeCommand("ls-refs", []string{"peel", "ref-prefix HEAD", "ref-prefix refs/heads/", "ref-prefix refs/tags/"})
}

func encodeFetch(req request) ([]byte, error) {
	args := []string{"ofs-delta", "no-progress"}
	for _, id := range req.wants {
		args = append(args, "want "+string(id))
	}
	for _, id := range req.haves {
		args = append(args, "have "+string(id))
	}
	if req.shallow {
		args = append(args, "deepen 1")
	}
	if req.filter != everything {
		args = append(args, "filter "+string(req.filter))
	}
	return encodeCommand("fetch", append(args, "done"))
}

// A response is a server's answer, read a line at a time.
type response struct {
	r     *bufio.Reader
	lines *pktline.Scanner
	count int
	size  int
}

func newResponse(body io.Reader) *response {
	r := bufio.NewReader(body)
	return &response{r: r, lines: pktline.NewScanner(r)}
}

// line returns the next line, or "" at a flush. A server that does not like
// a request says so, or just hangs up; both are errRefused.
func (p *response) line() (string, error) {
	if next, _ := p.r.Peek(len(delimiter)); string(next) == delimiter {
		_, _ = p.r.Discard(len(delimiter))
	}
	if p.count++; p.count > maxResponseLines || p.size > maxResponseText {
		return "", diag.New(diag.Limit, "the server's answer is over the limit of 1,000,000 refs or 128 MiB")
	}
	if p.lines.Scan() {
		p.size += len(p.lines.Bytes())
		return strings.TrimSuffix(string(p.lines.Bytes()), "\n"), nil
	}
	err := p.lines.Err()
	if _, said := errors.AsType[*pktline.ErrorLine](err); said {
		return "", fmt.Errorf("%w: %w", errRefused, err)
	}
	if p.count == 1 && (err == nil || errors.Is(err, pktline.ErrInvalidPktLen)) {
		return "", errRefused
	}
	if err == nil {
		err = io.ErrUnexpectedEOF
	}
	return "", err
}

// capabilities reads the handshake, and reports whether the server filters.
func (p *response) capabilities() (filters bool, err error) {
	line, err := p.line()
	for err == nil && (line == "" || strings.HasPrefix(line, "# service=")) {
		line, err = p.line()
	}
	if err == nil && line != "version 2" {
		return false, fmt.Errorf("%w: the server does not speak protocol version 2", errUnsupported)
	}
	for ; err == nil && line != ""; line, err = p.line() {
		switch key, value, _ := strings.Cut(line, "="); {
		case key == "fetch":
			filters = slices.Contains(strings.Fields(value), "filter")
		case key == "object-format" && value != "sha1":
			return false, fmt.Errorf("%w: the repository uses %s", errUnsupported, value)
		}
	}
	return filters, err
}

func (p *response) refs() (*Refs, error) {
	refs := newRefs()
	for {
		line, err := p.line()
		if line == "" {
			return refs, err
		}
		fields := strings.Split(line, " ")
		id := ID(fields[0])
		for _, attribute := range fields[1:] {
			if peeled, ok := strings.CutPrefix(attribute, "peeled:"); ok {
				id = ID(peeled)
			}
		}
		if len(fields) < 2 || !id.Valid() {
			return nil, fmt.Errorf("%w: it did not list its refs", errRefused)
		}
		refs.set(fields[1], id)
	}
}

// pack skips to the pack in the answer to a fetch.
func (p *response) pack() (io.Reader, error) {
	for {
		switch line, err := p.line(); {
		case err != nil:
			return nil, err
		case line == "":
			return nil, fmt.Errorf("%w: it sent no pack", errRefused)
		case line == "packfile":
			return serverFaults{sideband.NewDemuxer(sideband.Sideband64k, p.r)}, nil
		}
	}
}

// serverFaults turns an error that the server sends during a pack into
// errRefused, to tell it from a dropped connection. A server sends one when it
// lacks an object.
type serverFaults struct{ r io.Reader }

func (s serverFaults) Read(p []byte) (int, error) {
	n, err := s.r.Read(p)
	if err != nil {
		if said, ok := strings.CutPrefix(err.Error(), "unexpected error: "); ok {
			err = fmt.Errorf("%w: %s", errRefused, strings.TrimSpace(said))
		}
	}
	return n, err
}
