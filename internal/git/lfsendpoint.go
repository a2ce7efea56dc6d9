package git

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/skillpm/skillpm/internal/diag"
)

// An lfsEndpoint is the base address of a repository's Git LFS server.
type lfsEndpoint struct {
	lfsLink
	ExpiresIn int64     `json:"expires_in"` // seconds
	ExpiresAt time.Time `json:"expires_at"`

	guessedAfter *ExitError // why git-lfs-authenticate did not give the address
}

const lfsPath = "/info/lfs"

// lfsEndpoint finds the server as git-lfs does in a fresh clone: in the user's
// settings, then in .lfsconfig, and otherwise from the repository's address.
func (r *Repo) lfsEndpoint(ctx context.Context, declaredURL string) (*lfsEndpoint, error) {
	config := r.client.settings(ctx)
	resolved := config.rewrite(r.remote)
	home, isHTTP := parseHTTP(resolved)
	own := cmp.Or(config.get("lfs", "url"), config.getIn("remote", "origin", "lfsurl"))
	switch named := cmp.Or(own, declaredURL); {
	case named == "" && isLocal(resolved):
		return nil, diag.New(diag.MissingFiles, "it is not in the lfs/objects folder of %s", r.remote).WithHint(pushLFSHint)
	case r.client.Offline:
		return nil, diag.New(diag.Offline, "--offline forbids the network").WithHint("run it without --offline")
	case named != "":
		// A repository may not send its users to a less secure server than its own.
		allowsPlain := own != "" || isHTTP && home.Scheme == "http"
		u, ok := parseHTTP(config.rewriteToHTTP(named))
		if !ok || u.Scheme == "http" && !allowsPlain {
			return nil, diag.New(diag.InvalidSource, "the Git LFS server %.200q is not an HTTPS address", Redact(named)).
				WithHint("set git's lfs.url to the server's HTTPS address for this command")
		}
		return &lfsEndpoint{lfsLink: lfsLink{Href: u.String()}}, nil
	case isHTTP:
		return endpointBelow(baseURL(cmp.Or(r.location, home))), nil
	}
	if address, ok := parseSSH(resolved); ok {
		return r.lfsEndpointOverSSH(ctx, address)
	}
	if u, err := url.Parse(resolved); err == nil && u.Scheme == "git" {
		return config.guessEndpoint(u.Hostname(), u.Path), nil
	}
	return nil, diag.New(diag.InvalidSource, "the address %s has no known Git LFS server", r.remote).WithHint("use the repository's HTTPS address")
}

func endpointBelow(repository string) *lfsEndpoint {
	return &lfsEndpoint{lfsLink: lfsLink{Href: strings.TrimSuffix(strings.TrimSuffix(repository, "/"), ".git") + ".git" + lfsPath}}
}

// guessEndpoint assumes that the host also serves the repository over HTTPS.
func (s settings) guessEndpoint(host, path string) *lfsEndpoint {
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	u := url.URL{Scheme: "https", Host: host, Path: "/" + strings.TrimPrefix(path, "/")}
	return endpointBelow(s.rewriteToHTTP(u.String()))
}

// rewriteToHTTP applies insteadOf, unless that leads away from HTTP.
func (s settings) rewriteToHTTP(address string) string {
	if u, ok := parseHTTP(s.rewrite(address)); ok {
		return u.String()
	}
	return address
}

// lfsEndpointOverSSH asks the server for an address and a token, unless its
// last answer is still good.
func (r *Repo) lfsEndpointOverSSH(ctx context.Context, address sshAddress) (*lfsEndpoint, error) {
	if e := r.lfs.fromSSH; e != nil && (e.ExpiresAt.IsZero() || time.Until(e.ExpiresAt) > 5*time.Second) {
		return e, nil
	}
	conn, ok := r.conn.(*sshConnection)
	if !ok {
		conn = &sshConnection{client: r.client, remote: r.remote, address: address}
		defer conn.close()
	}
	// git-lfs does not quote the path, so a server may not expect that.
	path := address.path
	if !regexp.MustCompile(`^[\w/][\w/.-]*$`).MatchString(path) {
		path = shellQuote(path)
	}
	out, err := conn.run(ctx, "git-lfs-authenticate "+path+" download")
	e := &lfsEndpoint{}
	switch exit, _ := errors.AsType[*ExitError](err); {
	case exit != nil && exit.Status != sshFailed:
		e = r.client.settings(ctx).guessEndpoint(address.host[strings.LastIndex(address.host, "@")+1:], address.path)
		e.guessedAfter = exit
	case err != nil:
		return nil, fmt.Errorf("git-lfs-authenticate failed: %w", err)
	case json.Unmarshal(out, e) != nil || e.Href == "":
		return nil, errors.New("git-lfs-authenticate answered with no address")
	case e.ExpiresIn != 0:
		e.ExpiresAt = time.Now().Add(time.Duration(e.ExpiresIn) * time.Second)
	}
	r.lfs.fromSSH = e
	return e, nil
}

// lfsRemote returns the sender of Git LFS requests. For a repository on HTTP it
// is the one that git's requests use, so it has the same login.
func (r *Repo) lfsRemote(ctx context.Context) *httpRemote {
	if r.lfs.http == nil {
		r.lfs.http = newHomelessRemote(r.client, r.client.settings(ctx))
	}
	return r.lfs.http
}
