package git

import (
	"context"
	"encoding/base64"
	"net/url"
	"os"
)

// A login is what a request says about who sends it.
type login struct {
	source         loginSource
	header         string // the value of Authorization; "" adds none
	user, password string // "" unless it is a basic login
}

// A loginSource is a place to get a login from.
type loginSource int

const (
	anonymous   loginSource = iota
	fromHeader              // http.extraHeader sets Authorization
	fromURL                 // insteadOf put it in the URL
	fromToken               // GH_TOKEN or GITHUB_TOKEN
	fromAccount             // the user name in a typed URL, taken for a token
	fromNetrc
	fromGit // a credential helper, an askpass program or a prompt
)

func basicLogin(source loginSource, user, password string) login {
	return login{source, "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password)), user, password}
}

// describe names the source in a message, and gives the hint for its refusal.
func (s loginSource) describe() (name, hint string) {
	switch s {
	case fromHeader:
		return "the login in http.extraHeader", "renew the login in git's http.extraHeader setting, or remove it"
	case fromURL:
		return "the login in an insteadOf setting", "renew the login in git's url.<base>.insteadOf setting"
	case fromToken:
		return "the token in " + tokenVariable(), "the token may have expired, or lack access to this repository; renew " + tokenVariable() + ", or unset it"
	case fromAccount:
		return "the user name in the address", "store that user's password in a git credential helper; if the name is a token, renew it"
	case fromNetrc:
		return "the login in .netrc", "renew the login in your .netrc file, or remove it"
	case fromGit:
		return "your login", "the password or token may be wrong, have expired, or lack access to this repository; renew it and try again"
	}
	return "a request without a login", needsLoginHint
}

func tokenVariable() string {
	if os.Getenv("GH_TOKEN") != "" {
		return "GH_TOKEN"
	}
	return "GITHUB_TOKEN"
}

// tokenFor returns the GitHub token of the environment, if u may have it.
func tokenFor(u *url.URL) string {
	if origin(u) != "https://github.com:443" {
		return ""
	}
	return os.Getenv(tokenVariable())
}

// An authenticator chooses the login for one repository on one site. It starts
// with one that costs nothing to find, and moves on when the server refuses it.
type authenticator struct {
	client  *Client
	url     *url.URL
	account string // the user name that was typed in the URL, or ""
	current login
	untried []loginSource
	stored  *credential  // behind current, if that is fromGit
	failure *deniedError // the most telling refusal so far

	unasked    []loginSource // if the server has not asked for current, what untried was before
	declined   bool          // the server has refused such a login
	worked     bool          // the server has accepted current
	challenges []string      // of the 401 that left the repository to git
}

// newAuthenticator returns the authenticator for the repository at u.
// rewritten says whether an insteadOf setting produced u. Only then may a user
// name with no password be a token.
func newAuthenticator(c *Client, u *url.URL, options httpOptions, rewritten bool) *authenticator {
	a := &authenticator{client: c, url: u, account: c.accountFor(u), untried: []loginSource{fromAccount, fromNetrc, fromGit}}
	switch password, hasPassword := u.User.Password(); {
	case options.header.Get("Authorization") != "":
		a.current, a.untried = login{source: fromHeader, header: options.header.Get("Authorization")}, nil
	case hasPassword:
		a.current, a.untried = basicLogin(fromURL, u.User.Username(), password), []loginSource{anonymous}
	case u.User != nil && rewritten:
		a.current, a.untried = basicLogin(fromURL, u.User.Username(), ""), append(a.untried, anonymous)
	case tokenFor(u) != "" && a.account == "":
		// A public repository refuses an expired token too.
		a.current, a.untried = basicLogin(fromToken, "x-access-token", tokenFor(u)), append([]loginSource{anonymous}, a.untried...)
	}
	return a
}

// loginURL returns the URL for which a stored login is looked up.
func (a *authenticator) loginURL() *url.URL {
	u := *a.url
	if a.account != "" {
		u.User = url.User(a.account)
	}
	return &u
}

// accepted notes that the current login worked.
func (a *authenticator) accepted(ctx context.Context) {
	a.worked, a.unasked = true, nil
	if a.current.source == fromGit {
		a.stored.report(ctx, approve)
	}
}

// refused notes that the current login did not work, and reports whether there
// is another to try. It may prompt the user.
func (a *authenticator) refused(ctx context.Context, status *statusError) bool {
	if a.unasked != nil {
		// The repository may be public, so this is no reason to fail or to erase the login.
		a.current, a.untried, a.unasked, a.declined = login{}, a.unasked, nil, true
		return true
	}
	if a.current.source == fromGit && mannerOf(ctx) != asVisitor {
		a.reject(ctx)
	}
	if a.failure == nil || a.current.source != anonymous {
		a.failure = &deniedError{a.current.source, status}
	}
	return a.advance(ctx, status.challenges, a.client.mayPrompt(ctx))
}

// reject has the helpers forget the current login, unless it was asked for on
// behalf of another repository. That repository's answer decides.
func (a *authenticator) reject(ctx context.Context) {
	if a.stored.url == a.loginURL().String() {
		a.stored.report(ctx, reject)
	}
}

// askAgain replaces a login that several repositories share with one for this
// repository alone, and reports whether git had a different one.
func (a *authenticator) askAgain(ctx context.Context, challenges []string, mayPrompt bool) bool {
	if a.current.source != fromGit || a.worked || !a.stored.shared.Load() {
		return false
	}
	own := a.client.credentials.own(a.loginURL())
	next := own.fill(ctx, a.client, challenges, mayPrompt)
	if next.source != fromGit || next == a.current {
		return false
	}
	a.stored, a.current = own, next
	return true
}

// mayLackAccess reports whether the current login may be for other repositories,
// so that a 403 or a 404 is a reason to try the next.
func (a *authenticator) mayLackAccess() bool {
	return a.current.source == fromToken || a.current.source == fromAccount || a.unasked != nil
}

// identify replaces an anonymous login with one that the user has stored, and
// reports whether it did. It never prompts. If the server refuses that login,
// requests become anonymous again.
func (a *authenticator) identify(ctx context.Context) bool {
	untried := a.untried
	if a.current.source != anonymous || a.declined || !a.advance(ctx, nil, false) {
		return false
	}
	a.unasked = untried
	return true
}

func (a *authenticator) advance(ctx context.Context, challenges []string, mayPrompt bool) bool {
	for i, source := range a.untried {
		var next login
		switch source {
		case fromAccount:
			if a.account != "" {
				next = basicLogin(fromAccount, a.account, "")
			}
		case fromNetrc:
			next = netrcLogin(a.loginURL())
		case fromGit:
			a.stored = a.client.credentials.of(a.client.settings(ctx), a.loginURL())
			next = a.stored.fill(ctx, a.client, challenges, mayPrompt)
		}
		if next.source == source {
			a.current, a.untried, a.worked = next, a.untried[i+1:], false
			return true
		}
	}
	return a.askAgain(ctx, challenges, mayPrompt)
}

// forbidden returns the error for a 403, which no other login is tried for.
func (a *authenticator) forbidden(status *statusError) error {
	if a.failure != nil && a.failure.source != anonymous && a.current.source == anonymous {
		return a.failure
	}
	return &deniedError{a.current.source, status}
}

// A deniedError is a server's refusal of a login.
type deniedError struct {
	source loginSource
	status *statusError
}

func (e *deniedError) Error() string { return e.status.Error() }
