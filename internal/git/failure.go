package git

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
)

// This file reads the words of git, ssh and servers, and explains a failure to the user.

const needsLoginHint = "check the address; if it is private, set up a git credential helper or ssh key so that `git ls-remote` works for it, or set GH_TOKEN for GitHub"

func saysAny(text string, phrases ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(text, p) })
}

func saysLoginFailed(text string) bool {
	return saysAny(text, "authentication failed", "could not read username", "could not read password", "permission denied",
		"host key verification", "too many authentication failures", "in batch mode", "error: 401", "saml sso")
}

func saysNoRepository(text string) bool {
	return saysAny(text, "' not found", "repository not found", "does not appear to be a git repository", "could not be found",
		"repository not exported", "cannot find repository")
}

// saysThrottled reports whether a git server's own message is about a rate
// limit, and not about a failed login or a missing repository.
func saysThrottled(text string) bool {
	return saysAny(text, "temporarily limiting", "rate limit", " rate-limit", "too many requests", "being throttled") &&
		!saysLoginFailed(text) && !saysNoRepository(text)
}

// isThrottled reports whether git failed because of a rate limit. Only the lines
// that git relays from the server count, and not an sshd's banner.
func (e *ExitError) isThrottled() bool {
	switch says := func(phrases ...string) bool { return saysAny(e.Stderr, phrases...) }; {
	case says("error: 429", "http 429"):
		return true
	case saysLoginFailed(e.Stderr), saysNoRepository(e.Stderr), says("returned error: ") && !says("error: 403", "error: 503"):
		return false
	}
	return slices.ContainsFunc(e.lines(), func(line string) bool {
		return (strings.HasPrefix(line, "remote: ") || strings.HasPrefix(line, "fatal: remote error: ")) && saysThrottled(line)
	})
}

// classifyExit classifies a failure of git or ssh by what the user or the
// caller can do next.
func classifyExit(remote string, exit *ExitError, local bool) error {
	says := func(phrases ...string) bool { return saysAny(exit.Stderr, phrases...) }
	switch {
	case !local && exit.isThrottled():
		return transientError{error: exit, cause: throttled}
	case !local && (saysLoginFailed(exit.Stderr) || says("error: 403")):
		return diag.New(diag.AccessDenied, "%s refused access: it needs a login, or does not exist", remote).WithDetails(exit.lines()...).
			WithHint("%s", cmp.Or(hintFor(exit.Stderr), needsLoginHint))
	case saysNoRepository(exit.Stderr):
		return diag.New(diag.RepoNotFound, "no git repository was found at %s", remote).WithDetails(exit.lines()...).
			WithHint("check the address, and that you have access to it")
	case says("no space left"):
		return diskError{exit}
	case says("attempting to allocate"):
		return diag.New(diag.Limit, "the download holds an object that is over the limit of 128 MiB in memory")
	case says("not our ref", "unadvertised object", "repository corruption"):
		// A server that lacks an object hangs up too, but has said why.
	case says("error: 503"):
		return transientError{error: exit, cause: busy}
	case says("error: 408", "error: 50", "connection reset", "early eof", "unexpected disconnect", "transfer closed"):
		return transientError{error: exit}
	case says("could not resolve", "connection refused", "failed to connect", "unreachable", "no route", "timed out", "too slow", "certificate", "is this a git repository"):
		return exit
	}
	return mayBeRefusal{exit}
}

// A mayBeRefusal is a failure of no known kind. It matches errRefused so that
// a broader request is tried, but keeps its own message.
type mayBeRefusal struct{ error }

func (mayBeRefusal) Is(target error) bool { return target == errRefused }

// hintFor returns the hint for the cause that a message shows, or "".
func hintFor(text string) string {
	says := func(phrases ...string) bool { return saysAny(text, phrases...) }
	switch {
	case says("single sign-on", "single sign on", " saml", " sso", "/sso?"):
		return "the organization uses single sign-on; authorize your token or key for it, as the server describes"
	case says("host key verification"):
		return "connect once with ssh to check the host's key and add it to known_hosts"
	case says("(publickey"):
		return "check that the server has your ssh key; without a terminal, a key with a passphrase must be in ssh-agent"
	case says("proxyconnect", "socks connect", "the proxy ", "from proxy", "resolve proxy", "connect tunnel", "error: 407", "proxy authentication"):
		return "check the proxy and its login in git's http.proxy setting, or in HTTPS_PROXY, ALL_PROXY and NO_PROXY"
	case says("certificate required", "bad certificate", "http.sslcert", "client certificate", "required ssl certificate"):
		return "the server wants a client certificate; check git's http.sslCert and http.sslKey settings"
	case says("certificate is valid for", "certificate has expired", "certificate is not valid for"):
		return "the server's certificate has expired or is for another host; check the address and this machine's clock"
	case says("x509:", "certificate verif", "ssl certificate", "http.sslcainfo"):
		return "if you trust the server's certificate authority, name its file with `git config --global http.sslCAInfo FILE`"
	case says("only git supports http."):
		return "skillpm sends this request itself; unset that setting, or limit it to other hosts with http.<url>.<key>"
	case says("a web page"):
		return "check the address; a sign-in page of your network or proxy may also be in the way"
	}
	return ""
}

// describeFailure returns the user's error for a remote that has failed for
// good. earlier, if not nil, is why the built-in back end gave way to git.
// Causes are flattened, so that no caller takes one for a refusal and asks again.
func describeFailure(remote string, err, earlier error) error {
	denied, ok := errors.AsType[*deniedError](err)
	if !ok && (diag.CodeOf(err) == diag.AccessDenied || errors.Is(err, ErrNotInstalled)) {
		denied, ok = errors.AsType[*deniedError](earlier) // unlike git, it knows which login was sent
	}
	switch {
	case ok:
		return denied.describe(remote)
	case diag.CodeOf(err) != diag.Failed:
		return err
	case earlier != nil && errors.Is(err, ErrNotInstalled):
		err, earlier = fmt.Errorf("%s, and %w", earlier.Error(), err), nil
	}
	text := Redact(err.Error())
	failure := diag.New(diag.Unreachable, "cannot fetch from %s: %s", remote, text)
	if earlier != nil {
		failure.WithDetails("before git was tried, " + Redact(earlier.Error()))
	}
	if isTransient(err, throttled) {
		return failure.WithHint("wait and try again; a login gets higher limits, so set GH_TOKEN for GitHub, or set up a git credential helper")
	}
	return failure.WithHint("%s", cmp.Or(hintFor(text+"\n"+strings.Join(failure.Details, "\n")), "check the address and your connection, then try again"))
}

func (e *deniedError) describe(remote string) error {
	name, hint := e.source.describe()
	failure := diag.New(diag.AccessDenied, "%s refused %s", remote, name)
	if e.source == anonymous {
		failure = diag.New(diag.AccessDenied, "%s refused access: it needs a login, or does not exist", remote)
	}
	if e.status.code != 0 {
		failure.WithDetails("the server answered " + e.status.status())
	}
	return failure.WithDetails(e.status.words...).WithHint("%s", cmp.Or(hintFor(strings.Join(e.status.words, "\n")), hint))
}
