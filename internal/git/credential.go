package git

import (
	"context"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// credentials holds the answers of `git credential fill`, so that the
// repositories of one host ask the user once between them.
type credentials struct {
	mu  sync.Mutex
	all map[string]*credential
}

// A credential is one login from git's credential system: see git-credential(1).
type credential struct {
	url    string      // of the first repository that needed it
	byPath bool        // it is for that repository alone, as with credential.useHttpPath
	shared atomic.Bool // another repository has needed it too

	mu              sync.Mutex
	asked, prompted bool
	answer          string // as git printed it
	login           login
	verdict         verdict
}

// A verdict tells the credential helpers to keep a login or to forget it.
type verdict string

const (
	approve verdict = "approve"
	reject  verdict = "reject"
)

// of returns the credential for the repository at u. Two repositories share
// one if git would look up the same login for both.
func (c *credentials) of(config settings, u *url.URL) *credential {
	key, path := origin(u)+"\n"+u.User.Username(), ""
	for _, s := range config {
		// Unlike http.*, every credential.* setting that matches applies.
		if _, ok := matchURL(s.subsection, u); s.section == "credential" && (ok || !strings.Contains(s.subsection, "://")) {
			key += "\n" + s.subsection
			if s.key == "usehttppath" && isTrue(s.value) {
				path = u.Path
			}
		}
	}
	return c.lookUp(key+"\n"+path, u, false)
}

// own returns a credential that the repository at u shares with no other. Git's
// prompt then names the repository, and a helper stores it apart from the host's.
func (c *credentials) own(u *url.URL) *credential { return c.lookUp(u.String(), u, true) }

func (c *credentials) lookUp(key string, u *url.URL, byPath bool) *credential {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.all[key] == nil {
		if c.all == nil {
			c.all = map[string]*credential{}
		}
		c.all[key] = &credential{url: u.String(), byPath: byPath}
	} else if c.all[key].url != u.String() {
		c.all[key].shared.Store(true)
	}
	return c.all[key]
}

// command returns the run of `git credential` for an action.
func (c *credential) command(action, input string) Command {
	cmd := Command{Args: []string{"credential", action}, Env: []string{noRepository}, Stdin: strings.NewReader(input)}
	if c.byPath {
		return cmd.withSetting("credential.useHttpPath", "true")
	}
	return cmd
}

// fill returns the login, or an anonymous one if git has none. Git is asked at
// most once without a prompt and once with one.
func (c *credential) fill(ctx context.Context, client *Client, challenges []string, mayPrompt bool) login {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.answer != "" || c.prompted || c.asked && !mayPrompt {
		return c.login
	}
	c.asked, c.prompted = true, mayPrompt

	question := "capability[]=authtype\nurl=" + c.url + "\n"
	for _, challenge := range challenges {
		question += "wwwauth[]=" + challenge + "\n"
	}
	cmd := c.command("fill", question)
	cmd.Interactive = mayPrompt
	var out []byte
	var err error
	if mayPrompt {
		cmd.showStderr = true // a helper may print where to sign in
		client.onTerminal(func() { out, err = cmd.Run(ctx) })
	} else {
		cmd.Idle = client.processIdleTimeout()
		out, err = cmd.Run(ctx)
	}
	if err != nil {
		return c.login
	}

	fields := map[string]string{}
	for line := range strings.SplitSeq(string(out), "\n") {
		key, value, _ := strings.Cut(line, "=")
		fields[key] = value
	}
	c.answer, c.login = string(out), basicLogin(fromGit, fields["username"], fields["password"])
	if fields["authtype"] != "" && fields["credential"] != "" {
		c.login = login{source: fromGit, header: fields["authtype"] + " " + fields["credential"]}
	}
	return c.login
}

// report passes a verdict on to the credential helpers. A login that has worked
// for one repository is not rejected because another refuses it.
func (c *credential) report(ctx context.Context, v verdict) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.verdict == v || c.verdict == approve {
		return
	}
	c.verdict = v
	// The answer may lack the path, by which git chooses the helpers.
	cmd := c.command(string(v), "url="+c.url+"\n"+c.answer)
	cmd.Idle = time.Minute
	// As in git, a helper's failure to store a login does not fail the fetch.
	_, _ = cmd.Run(ctx)
}
