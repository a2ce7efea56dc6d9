package git

import (
	"net/url"
	"strings"
)

// SetAccount names the user who logs in to the HTTP(S) repository at remote, as
// user@ in its URL would. The name may be a token, so no message shows it.
func (c *Client) SetAccount(remote, user string) {
	u, ok := parseHTTP(remote)
	if !ok {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.accounts == nil {
		c.accounts = map[string]string{}
	}
	c.accounts[accountKey(u)] = user
}

// accountFor returns the user that SetAccount has named for u, or "".
func (c *Client) accountFor(u *url.URL) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.accounts[accountKey(u)]
}

// accountKey is the same for a repository with and without ".git", since the
// lock may spell it the other way.
func accountKey(u *url.URL) string {
	return origin(u) + strings.TrimSuffix(strings.TrimSuffix(u.Path, "/"), ".git")
}
