// Package git gets refs and objects from a remote, and no more of them than
// the caller asks for.
//
// There are two back ends. For plain HTTP(S) it speaks protocol v2 itself,
// which takes one request for a locked install. For anything else, or when
// that is refused, the system's git fetches. Both fill the same temporary
// store, which lasts as long as the Client.
package git

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"time"
)

// Progress is told about downloads. Its methods may be called concurrently.
type Progress interface {
	// Fetching announces a request to remote; done is called at its end.
	Fetching(remote string) (done func())
	Received(bytes int)
	// Pause and Resume surround anything that may ask on the terminal.
	Pause()
	Resume()
}

// A Client opens remotes. Nothing is read or started until one is used.
type Client struct {
	Scratch     func() (string, error) // returns a folder for temporary files
	Offline     bool                   // refuse every remote that is not on this machine
	Interactive bool                   // git and ssh may ask on the terminal
	Progress    Progress

	terminal sync.Mutex

	once   sync.Once
	config settings
	http   *httpClient

	mu    sync.Mutex
	repos map[string]*Repo
}

// Open returns the repository at remote, a URL or an absolute path.
func (c *Client) Open(remote string) *Repo {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.repos[remote] == nil {
		if c.repos == nil {
			c.repos = map[string]*Repo{}
		}
		c.repos[remote] = &Repo{client: c, remote: remote, asked: map[ID]bool{}}
	}
	return c.repos[remote]
}

// Close releases all that was fetched. The scratch folder is the caller's.
func (c *Client) Close() error {
	var err error
	for _, r := range c.repos {
		if s := r.store.Load(); s != nil {
			err = errors.Join(err, s.file.Close())
		}
	}
	return err
}

func (c *Client) settings(ctx context.Context) settings {
	c.once.Do(func() {
		c.config = loadSettings(ctx)
		c.http = newHTTPClient(c.idleTimeout(), c.Progress.Received)
	})
	return c.config
}

func (c *Client) idleTimeout() time.Duration {
	if d, err := time.ParseDuration(os.Getenv("SKILLPM_IDLE_TIMEOUT")); err == nil && d > 0 {
		return d
	}
	return 20 * time.Second
}

// backends lists the ways to reach remote, best first.
func (c *Client) backends(ctx context.Context, remote string) []backend {
	config := c.settings(ctx)
	resolved := config.rewrite(remote)
	if c.Offline && !isLocal(resolved) {
		return nil
	}
	var all []backend
	if u, ok := config.plainHTTP(resolved); ok {
		all = append(all, &httpBackend{http: c.http, base: strings.TrimSuffix(u.String(), "/")})
	}
	// A token may be for another repository, so the user's own login is next.
	if tokenFor(resolved) != "" {
		all = append(all, &systemBackend{client: c, remote: remote, resolved: resolved, withToken: true})
	}
	return append(all, &systemBackend{client: c, remote: remote, resolved: resolved})
}
