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

// An advertisement is what a server says first.
type advertisement struct {
	capabilities []string // with v2, the features of its fetch command
	sha256       bool
	refs         *Refs // nil with v2, which lists them on request
}

// capableServer stands in for a server that has not been asked what it can do.
var capableServer = &advertisement{capabilities: []string{"shallow", "filter"}}

func (a *advertisement) isV2() bool { return a.refs == nil }
func (a *advertisement) has(capability string) bool {
	return slices.Contains(a.capabilities, capability)
}

const sha256Format = "object-format=sha256"

func (a *advertisement) encodeCommand(name string, args []string) ([]byte, error) {
	var buf bytes.Buffer
	enc := pktline.NewEncoder(&buf)
	err := enc.EncodeString("command=" + name + "\n")
	if a.sha256 {
		err = errors.Join(err, enc.EncodeString(sha256Format+"\n"))
	}
	buf.WriteString(delimiter)
	for _, arg := range args {
		err = errors.Join(err, enc.EncodeString(arg+"\n"))
	}
	err = errors.Join(err, enc.Flush())
	return buf.Bytes(), err
}

func (a *advertisement) encodeListRefs() ([]byte, error) {
	return a.encodeCommand("ls-refs", []string{"peel", "ref-prefix HEAD", "ref-prefix refs/heads/", "ref-prefix refs/tags/"})
}

// encodeFetch leaves out the parts of req that the server does not support.
func (a *advertisement) encodeFetch(req request) ([]byte, error) {
	req.shallow = req.shallow && a.has("shallow")
	if !a.has("filter") {
		req.filter = everything
	}
	if !a.isV2() {
		return a.encodeFetchV0(req)
	}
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
	return a.encodeCommand("fetch", append(args, "done"))
}

// A response is a server's answer, read a line at a time.
type response struct {
	r     *bufio.Reader
	lines *pktline.Scanner
	count int
	size  int
	data  *packReader // once the pack has begun
}

// errNoAnswer is the refusal of a server that hangs up without a word.
var errNoAnswer = fmt.Errorf("%w without an answer", errRefused)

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
	if said, ok := errors.AsType[*pktline.ErrorLine](err); ok {
		return "", serverError(said.Text)
	}
	if p.count == 1 && (err == nil || errors.Is(err, pktline.ErrInvalidPktLen)) {
		return "", errNoAnswer
	}
	if err == nil {
		err = io.ErrUnexpectedEOF
	}
	return "", err
}

// serverError classifies an error that a server sends within the protocol.
func serverError(text string) error {
	if text = strings.TrimSpace(text); saysThrottled(text) {
		return transientError{error: fmt.Errorf("the server is limiting requests: %s", text), cause: throttled}
	}
	return fmt.Errorf("%w: %s", errRefused, text)
}

// advertisement reads the handshake of either version.
func (p *response) advertisement() (*advertisement, error) {
	line, err := p.line()
	if strings.HasPrefix(line, "# service=") {
		if line, err = p.line(); err == nil && line == "" {
			line, err = p.line()
		}
	}
	if err != nil {
		return nil, err
	}
	if line != "version 2" {
		return p.advertisementV0(line)
	}
	a := &advertisement{}
	for ; err == nil && line != ""; line, err = p.line() {
		if features, ok := strings.CutPrefix(line, "fetch="); ok {
			a.capabilities = strings.Fields(features)
		}
		a.sha256 = a.sha256 || line == sha256Format
	}
	return a, err
}

func (p *response) refs() (*Refs, error) {
	refs := newRefs()
	for {
		line, err := p.line()
		if line == "" {
			return refs, err
		}
		fields := strings.Split(line, " ")
		if len(fields) < 2 || !ID(fields[0]).Valid() {
			return nil, errNoRefs
		}
		refs.set(fields[1], ID(fields[0]))
		for _, attribute := range fields[2:] {
			if peeled, ok := strings.CutPrefix(attribute, "peeled:"); ok {
				if !ID(peeled).Valid() {
					return nil, errNoRefs
				}
				refs.set(fields[1]+"^{}", ID(peeled))
			}
		}
	}
}

var errNoRefs = fmt.Errorf("%w: it did not list its refs", errRefused)

// pack skips to the pack in the answer to a fetch. With v2 the pack follows
// the line "packfile". With v0 it follows "NAK", and a flush may come first.
func (p *response) pack(from *advertisement) (io.Reader, error) {
	for {
		switch line, err := p.line(); {
		case err != nil:
			return nil, err
		case line == "" && from.isV2():
			return nil, fmt.Errorf("%w: it sent no pack", errRefused)
		case line == "packfile", line == "NAK" && !from.isV2():
			p.data = &packReader{r: sideband.NewDemuxer(sideband.Sideband64k, p.r)}
			return p.data, nil
		}
	}
}

// finish reads what is left of a pack, and reports whether the stream is then
// ready for another request.
func (p *response) finish() bool {
	if p.data == nil {
		return true
	}
	_, err := io.CopyN(io.Discard, p.data, maxResponseText)
	return errors.Is(err, io.EOF)
}

// A packReader stops at the end of a pack, even if the stream stays open. It
// tells an error that the server sends during the pack, as when it lacks an
// object, from a dropped connection.
type packReader struct {
	r   io.Reader
	err error
}

func (r *packReader) Read(p []byte) (n int, _ error) {
	if r.err != nil {
		return 0, r.err
	}
	if n, r.err = r.r.Read(p); r.err != nil {
		if said, ok := errors.AsType[*pktline.ErrorLine](r.err); ok {
			r.err = serverError(said.Text)
		} else if said, ok := strings.CutPrefix(r.err.Error(), "unexpected error: "); ok {
			r.err = serverError(said)
		}
	}
	return n, r.err
}
