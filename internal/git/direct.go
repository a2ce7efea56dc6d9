package git

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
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
		return into.unpack(pack)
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
