package git

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
)

// This file is the part of protocol version 0 that differs from version 2: see
// gitprotocol-pack(5). go-git's packp is not used, since its ids are SHA-1 only.

// advertisementV0 reads a list of refs, of which line is the first. That line
// also carries the capabilities.
func (p *response) advertisementV0(line string) (_ *advertisement, err error) {
	line, capabilities, _ := strings.Cut(line, "\x00")
	a := &advertisement{capabilities: strings.Fields(capabilities), refs: newRefs()}
	a.sha256 = a.has(sha256Format)
	for ; err == nil && line != ""; line, err = p.line() {
		switch id, name, _ := strings.Cut(line, " "); {
		case ID(id).Valid():
			a.refs.set(name, ID(id))
		case id != "shallow":
			return nil, errNoRefs
		}
	}
	return a, err
}

// canServe reports whether a server of protocol v0 may be asked for ids.
func (a *advertisement) canServe(ids []ID) bool {
	_, listed := a.refs.asListed(ids)
	return listed || a.has("allow-reachable-sha1-in-want")
}

func (a *advertisement) encodeFetchV0(req request) ([]byte, error) {
	switch {
	case !a.has("side-band-64k"):
		return nil, fmt.Errorf("%w: the server has no side band", errUnsupported)
	case len(req.haves) > 0 || !a.canServe(req.wants):
		return nil, fmt.Errorf("%w: it serves only its branches and tags", errRefused)
	}
	// Azure DevOps turns away a client without multi_ack.
	capabilities := []string{"multi_ack_detailed", "multi_ack", "side-band-64k", "ofs-delta", "no-progress", "shallow", "filter", sha256Format}
	capabilities = slices.DeleteFunc(capabilities, func(c string) bool { return !a.has(c) })

	var lines []string
	wants, _ := a.refs.asListed(req.wants)
	for _, id := range wants {
		lines = append(lines, "want "+string(id)+"\n")
	}
	lines[0] = "want " + string(wants[0]) + " " + strings.Join(capabilities, " ") + "\n"
	if req.shallow {
		lines = append(lines, "deepen 1\n")
	}
	if req.filter != everything {
		lines = append(lines, "filter "+string(req.filter)+"\n")
	}
	var buf bytes.Buffer
	err := pktline.NewEncoder(&buf).EncodeString(append(lines, pktline.FlushString, "done\n")...)
	return buf.Bytes(), err
}
