package git

import (
	"errors"
	"net/url"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
)

// This file applies [Client.Allow].

// SetAllow sets c.Allow. No request may be under way. If allow gives another answer
// for an earlier download or redirect, the client forgets its repositories and
// returns true. The caller must then drop whatever it has kept from the client.
func (c *Client) SetAllow(allow func(address string) error) (forgot bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.Allow = allow
	for address, wasAllowed := range c.verdicts {
		if isAllowed := c.allow(address) == nil; isAllowed != wasAllowed {
			c.repos, c.verdicts = nil, nil
			return true
		}
	}
	return false
}

func (c *Client) allow(address string) error {
	if c.Allow == nil {
		return nil
	}
	return c.Allow(address)
}

// allowAndRecord is allow for an address that a source may have led to, so that
// a check of the source alone would not cover it.
func (c *Client) allowAndRecord(address string) error {
	err := c.allow(address)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.verdicts == nil {
		c.verdicts = map[string]bool{}
	}
	c.verdicts[address] = err == nil
	return err
}

// allowRedirect is allow for a redirect. One that keeps the host and the path, apart
// from ".git", passes, because from may be a mirror that insteadOf has chosen.
func (c *Client) allowRedirect(from, to *url.URL) error {
	repository := func(u *url.URL) string { return strings.TrimSuffix(strings.TrimSuffix(baseURL(u), refsPath), ".git") }
	if repository(from) == repository(to) {
		return nil
	}
	err := c.allowAndRecord(repository(to))
	if refusal, ok := errors.AsType[*diag.Error](err); ok {
		refusal.WithDetails(repository(from) + " redirects there")
	}
	return err
}
