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

// httpBackend speaks protocol v2 over HTTP, without the git program.
//
// It assumes that the server speaks v2 and supports filters, and so skips the
// handshake. If a request is refused, it does the handshake and asks again.
type httpBackend struct {
	http         *httpClient
	base         string
	didHandshake bool
	noFilter     bool
}

func (d *httpBackend) refs(ctx context.Context) (refs *Refs, err error) {
	err = d.command(ctx, encodeListRefs, func(p *response) (err error) {
		refs, err = p.refs()
		return err
	})
	return refs, err
}

func (d *httpBackend) fetch(ctx context.Context, req request, into *store) error {
	return d.pack(ctx, req, into.unpack)
}

// isAncestor asks for what commit has that of lacks. The pack's header says
// whether that is nothing, so the rest goes unread.
func (d *httpBackend) isAncestor(ctx context.Context, commit, of ID) (is bool, err error) {
	err = d.pack(ctx, request{wants: []ID{commit}, haves: []ID{of}, filter: onlyCommits}, func(pack io.Reader) error {
		_, count, err := packfile.NewScanner(pack).Header()
		is = err == nil && count == 0
		return err
	})
	return is, err
}

func (d *httpBackend) pack(ctx context.Context, req request, read func(io.Reader) error) error {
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

func (d *httpBackend) command(ctx context.Context, encode func() ([]byte, error), read func(*response) error) error {
	body, err := encode()
	if err != nil {
		return err
	}
	err = d.http.do(ctx, http.MethodPost, d.base+"/git-upload-pack", body, func(resp *http.Response) error {
		return read(newResponse(resp.Body))
	})
	if d.didHandshake || !errors.Is(err, errRefused) && !errors.Is(err, errWebPage) {
		return err
	}
	if err := d.handshake(ctx); err != nil {
		return err
	}
	return d.command(ctx, encode, read)
}

// handshake learns the server's capabilities, and follows any redirect.
func (d *httpBackend) handshake(ctx context.Context) error {
	const suffix = "/info/refs?service=git-upload-pack"
	d.didHandshake = true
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
