// Package git gets refs and objects from a remote, and no more of them than
// the caller asks for.
//
// There are two back ends. The built-in one speaks git's protocol itself, over
// HTTP(S) or over the user's ssh, and takes one request for a locked install.
// For anything else, or when that fails, the system's git fetches. Both fill
// the same temporary store, which lasts as long as the Client.
//
// Files in Git LFS come through a built-in client of its batch API, whichever
// back end fetched their pointers.
package git

import (
	"context"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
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
	Warn        func(error) // may be nil
	// Allow, if set, may refuse a remote, a download or the target of a redirect
	// before it gets a request. It is not asked about Git LFS or insteadOf.
	Allow func(address string) error

	terminal    sync.Mutex
	transports  transports
	credentials credentials
	secrets     secrets

	once      sync.Once
	config    settings
	configErr error

	mu       sync.Mutex
	repos    map[string]*Repo
	opened   []*Repo           // also those that SetAllow has forgotten
	verdicts map[string]bool   // of Allow, on each download and redirect
	accounts map[string]string // by accountKey
}

// Open returns the repository at remote, a URL or an absolute path.
func (c *Client) Open(remote string) *Repo {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.repos[remote] == nil {
		if c.repos == nil {
			c.repos = map[string]*Repo{}
		}
		c.repos[remote] = &Repo{client: c, remote: remote, asked: map[ID]bool{}, trees: map[ID]filter{}}
		c.opened = append(c.opened, c.repos[remote])
	}
	return c.repos[remote]
}

// Close ends every connection and releases all that was fetched. The scratch
// folder is the caller's.
func (c *Client) Close() error {
	// The repositories are closed together, since one ssh may be carrying the
	// sessions of the others, and then waits for them.
	var all errgroup.Group
	for _, r := range c.opened {
		all.Go(r.close)
	}
	return all.Wait()
}

// settings returns the user's git settings. They are empty if checkSettings fails.
func (c *Client) settings(ctx context.Context) settings {
	c.once.Do(func() { c.config, c.configErr = loadSettings(ctx) })
	return c.config
}

// checkSettings fails if git cannot read its settings. No request may be sent then.
func (c *Client) checkSettings(ctx context.Context) error {
	c.settings(ctx)
	return c.configErr
}

// onTerminal runs ask, which may prompt the user, while nothing else does.
func (c *Client) onTerminal(ask func()) {
	c.terminal.Lock()
	c.onLockedTerminal(ask)
}

// onLockedTerminal is onTerminal for a caller that holds c.terminal. It unlocks it.
func (c *Client) onLockedTerminal(ask func()) {
	defer c.terminal.Unlock()
	c.Progress.Pause()
	defer c.Progress.Resume()
	ask()
}

func (c *Client) idleTimeout() time.Duration {
	if d, err := time.ParseDuration(os.Getenv("SKILLPM_IDLE_TIMEOUT")); err == nil && d > 0 {
		return d
	}
	return 20 * time.Second
}

// processIdleTimeout is idleTimeout for git and ssh. It allows for git's
// progress meter, which ticks once a second.
func (c *Client) processIdleTimeout() time.Duration { return max(c.idleTimeout(), 2*time.Second) }

// backends lists the ways to reach r, best first.
func (c *Client) backends(ctx context.Context, r *Repo) []backend {
	config := c.settings(ctx)
	resolved := config.rewrite(r.remote)
	system := &systemBackend{client: c, remote: r.remote, resolved: resolved, redirected: r.noteRedirect}
	switch u, isHTTP := parseHTTP(resolved); {
	case isLocal(resolved):
	case c.Offline:
		return nil
	case isHTTP:
		remote := newHTTPRemote(c, config, u, resolved != r.remote)
		system.http, system.auth, r.lfs.http = remote, remote.home.auth, remote
		if config.allows(u.Scheme) && remote.home.options.supported && u.RawQuery == "" {
			r.conn = &httpConnection{remote: remote, base: baseURL(u), redirected: r.noteRedirect}
			return []backend{&builtinBackend{conn: r.conn, mayGuess: true}, system}
		}
	case config.allows("ssh"):
		if address, ok := parseSSH(resolved); ok {
			r.conn = &sshConnection{client: c, remote: r.remote, address: address}
			return []backend{&builtinBackend{conn: r.conn}, system}
		}
	}
	return []backend{system}
}
