package git

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// An httpConnection is git's smart HTTP transport: see gitprotocol-http(5).
type httpConnection struct {
	remote     *httpRemote
	base       string // the repository's URL, after any redirect
	redirected func(from, to *url.URL)
}

const (
	refsPath  = "/info/refs"
	refsQuery = "?service=git-upload-pack"
)

// handshake also follows a redirect, which git does for no other request.
func (c *httpConnection) handshake(ctx context.Context) (server *advertisement, err error) {
	req := httpRequest{gitCanSend: true, method: http.MethodGet, url: c.base + refsPath + refsQuery, header: http.Header{"Git-Protocol": {"version=2"}}}
	err = c.remote.do(ctx, req, func(resp *http.Response) error {
		if err := checkGitData(resp); err != nil {
			return err
		}
		base, ok := strings.CutSuffix(resp.Request.URL.String(), refsPath+refsQuery)
		to, valid := parseHTTP(base)
		if !ok || !valid {
			return fmt.Errorf("%w: it redirects to an address that is not a repository's", errNotGit)
		}
		if server, err = newResponse(resp.Body).advertisement(); err != nil {
			return err
		}
		c.base = baseURL(to)
		c.redirected(c.remote.home.auth.url, to)
		return nil
	})
	return server, err
}

func (c *httpConnection) send(ctx context.Context, body []byte, read func(*response) error) error {
	req := httpRequest{gitCanSend: true, method: http.MethodPost, url: c.base + "/git-upload-pack", body: body, header: http.Header{
		"Content-Type": {"application/x-git-upload-pack-request"},
		"Accept":       {"application/x-git-upload-pack-result"},
	}}
	if isV2Request(body) {
		req.header.Set("Git-Protocol", "version=2")
	}
	return c.remote.do(ctx, req, func(resp *http.Response) error {
		if err := checkGitData(resp); err != nil {
			return err
		}
		return read(newResponse(resp.Body))
	})
}

func isV2Request(body []byte) bool { return bytes.HasPrefix(body[len(delimiter):], []byte("command=")) }

func (*httpConnection) servesOneFetch() bool { return false }
func (*httpConnection) close()               {}

func checkGitData(resp *http.Response) error {
	switch kind := resp.Header.Get("Content-Type"); {
	case strings.HasPrefix(kind, "application/x-git-upload-pack-"):
		return nil
	case strings.HasPrefix(kind, "text/html"):
		return fmt.Errorf("%w: it answered with a web page", errNotGit)
	}
	return fmt.Errorf("%w: it answered with a plain file", errNotGit)
}
