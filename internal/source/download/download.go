// Package download saves files from web servers in a scratch folder.
package download

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Client downloads files. It is safe for concurrent use.
type Client struct {
	// Get passes the answer to read if its status is 200. It may call read again
	// after a failure. A 404 or 410 is an error with the code diag.NotFound.
	Get func(ctx context.Context, address *url.URL, read func(*http.Response) error) error
	// Scratch returns a folder that lasts as long as the command.
	Scratch func() (string, error)
}

// A File is a finished download.
type File struct {
	Path      string   // in the scratch folder
	URL       *url.URL // after redirects
	Digest    source.ID
	IsWebPage bool // both the server and the content say that it is HTML
}

// Save downloads address. It stops with an error after limit bytes, which is a
// whole number of MiB.
func (c Client) Save(ctx context.Context, address *url.URL, limit int64) (File, error) {
	dir, err := c.Scratch()
	if err != nil {
		return File{}, err
	}
	var file File
	var size int64
	err = c.Get(ctx, address, func(resp *http.Response) error {
		out, err := os.CreateTemp(dir, "download")
		if err != nil {
			return err
		}
		sum := sha256.New()
		size, err = io.Copy(io.MultiWriter(out, sum), io.LimitReader(resp.Body, limit+1))
		file = File{out.Name(), resp.Request.URL, source.ID(fmt.Sprintf("sha256:%x", sum.Sum(nil))), isWebPage(resp, out)}
		if err = errors.Join(err, out.Close()); err != nil {
			_ = os.Remove(out.Name())
		}
		return err
	})
	if err == nil && size > limit {
		_ = os.Remove(file.Path)
		return File{}, &skill.LimitError{What: Show(address), Limit: fmt.Sprintf("%d MiB", limit>>20)}
	}
	return file, err
}

func isWebPage(resp *http.Response, content io.ReaderAt) bool {
	start := make([]byte, 1024)
	n, _ := content.ReadAt(start, 0)
	start = bytes.ToLower(bytes.TrimLeft(start[:n], "\ufeff \t\r\n"))
	hasRoot := bytes.Contains(start, []byte("<!doctype html")) || bytes.Contains(start, []byte("<html")) || bytes.Contains(start, []byte("<head>"))
	return strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html") && bytes.HasPrefix(start, []byte("<")) && hasRoot
}

// Show returns address without the parts that may hold a secret.
func Show(address *url.URL) string {
	return address.Scheme + "://" + address.Host + address.EscapedPath()
}
