package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// direct is the fast back end: protocol v2 over HTTP, with no git program.
//
// It skips the handshake, on the bet that the server speaks v2 and filters.
// Only when a request is turned down does it shake hands and ask again.
type direct struct {
	http       *httpClient
	base       string
	shookHands bool
	noFilter   bool
}

func (d *direct) refs(ctx context.Context) (refs *Refs, err error) {
	err = d.command(ctx, encodeListRefs, func(p *response) (err error) {
		refs, err = p.refs()
		return err
	})
	return refs, err
}

func (d *direct) fetch(ctx context.Context, req request, into *store) error {
	return d.pack(ctx, req, into.unpack)
}

// isAncestor asks for what commit has that of lacks. The pack's header says
// whether that is nothing, so the rest goes unread.
func (d *direct) isAncestor(ctx context.Context, commit, of ID) (is bool, err error) {
	err = d.pack(ctx, request{wants: []ID{commit}, haves: []ID{of}, filter: onlyCommits}, func(pack io.Reader) error {
		_, count, err := packfile.NewScanner(pack).Header()
		is = err == nil && count == 0
		return err
	})
	return is, err
}

func (d *direct) pack(ctx context.Context, req request, read func(io.Reader) error) error {
	encode := func() ([]byte, error) {
		if d.noFilter {
			req.filter = everything
		}
		return encodeFetch(req)
	}
	return d.command(ctx, encode, func(p *response) error {
		pack, err := p.pack()
		if err != nil {
			return err
		}
		return read(pack)
	})
}

func (d *direct) command(ctx context.Context, encode func() ([]byte, error), read func(*response) error) error {
	body, err := encode()
	if err != nil {
		return err
	}
	err = d.http.do(ctx, http.MethodPost, d.base+"/git-upload-pack", body, func(resp *http.Response) error {
		return read(newResponse(resp.Body))
	})
	if d.shookHands || !errors.Is(err, errRefused) && !errors.Is(err, errWebPage) {
		return err
	}
	if err := d.shakeHands(ctx); err != nil {
		return err
	}
	return d.command(ctx, encode, read)
}

// shakeHands learns what the server can do, and where it has moved to.
func (d *direct) shakeHands(ctx context.Context) error {
	const suffix = "/info/refs?service=git-upload-pack"
	d.shookHands = true
	err := d.http.do(ctx, http.MethodGet, d.base+suffix, nil, func(resp *http.Response) error {
		base, ok := strings.CutSuffix(resp.Request.URL.String(), suffix)
		if !ok {
			return errRefused
		}
		filters, err := newResponse(resp.Body).capabilities()
		d.base, d.noFilter = base, !filters
		return err
	})
	if errors.Is(err, errRefused) {
		return fmt.Errorf("%w: %s", errUnsupported, err.Error())
	}
	return err
}
