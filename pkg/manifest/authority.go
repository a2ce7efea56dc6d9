package manifest

import (
	"errors"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/skillpm/skillpm/internal/text/lazy"
)

var errCredentials = errors.New("it holds a password or token; remove that, and use a git credential helper, an ssh key, or GH_TOKEN for GitHub")

// splitAuthority divides a URL into its scheme and host, and the rest. head
// is empty for owner/repo and for a path.
func splitAuthority(text string) (head, rest string, err error) {
	if Location(text[:strings.IndexAny(text+"#", "@#")]).IsLocal() {
		return "", text, nil
	}
	first := text[:strings.IndexAny(text+"/", "/")]
	colon := strings.Index(first, ":")
	switch scheme, after, isURL := strings.Cut(text, "://"); {
	case strings.Contains(first, "::") && !strings.Contains(first, "["):
		return "", "", errors.New("git's remote helpers, such as ext::, are not allowed")
	case isURL && len(scheme) == colon:
		if scheme = strings.ToLower(scheme); scheme == "git+ssh" || scheme == "ssh+git" {
			scheme = "ssh" // git takes these for the same
		}
		return splitURL(scheme, after)
	case colon > 0:
		return splitSCP(text[:colon], text[colon+1:])
	case strings.Contains(first, ".") && first != text:
		return splitURL("https", text)
	}
	return "", text, nil
}

// splitSCP checks ssh's short form, [user@]host:path.
func splitSCP(authority, rest string) (head, _ string, err error) {
	// In user:password@host/path, a host follows the @ where a skill or range would.
	first, _, hasSlash := strings.Cut(rest[:strings.Index(rest+"#", "#")], "/")
	_, afterAt, hasAt := strings.Cut(first, "@")
	hostFollows := hasSlash || strings.Contains(afterAt, ":") || strings.Contains(afterAt, ".") && !looksLikeRange(afterAt) && !strings.Contains(afterAt, "@")
	switch {
	case strings.EqualFold(authority, "https"), strings.EqualFold(authority, "http"):
		return "", "", errors.New(`its scheme must be followed by "://"`)
	case hasAt && hostFollows && !strings.Contains(authority, "@"):
		return "", "", errCredentials
	case strings.Contains(authority, "@-"):
		return "", "", errors.New("its host starts with a hyphen")
	case strings.ContainsAny(authority, " ?#"):
		return "", "", errors.New("it has no valid host")
	}
	return authority + ":", rest, nil
}

// hostInPath matches @host.name/, and not the @1.2.0/ of a tag or the @scope/ of a folder.
var hostInPath = lazy.Regexp(`@[\w.-]+\.[A-Za-z]+(:\d+)?/`)

func splitURL(scheme, after string) (head, rest string, err error) {
	authority := after[:strings.Index(after+"/", "/")]
	rest = after[len(authority):]
	at := strings.LastIndex(authority, "@")
	user, host := authority[:max(at, 0)], authority[at+1:]
	// A slash in a password ends the authority early, and leaves the real host in the path.
	_, port, _ := strings.Cut(host[strings.LastIndex(host, "]")+1:], ":")
	badPort := strings.Trim(port, "0123456789") != ""
	cutShort := badPort && strings.Contains(rest, "@") || strings.ContainsAny(authority, ":@") && hostInPath().MatchString(rest)
	// A token often stands alone as the user. A user that is also the owner in
	// the path is no secret, and stays, since locks already hold such addresses.
	isSecret := at >= 0 && strings.HasPrefix(scheme, "http") && !strings.HasPrefix(rest, "/"+user+"/")
	if isSecret && isAccountName(user, strings.ToLower(host), rest) {
		isSecret, authority = false, host // it differs for each teammate
	}
	switch {
	case !slices.Contains([]string{"https", "http", "ssh", "git", "file"}, scheme):
		return "", "", errors.New("its scheme is not one of https, http, ssh, git and file")
	case strings.Contains(user, ":"), cutShort:
		return "", "", errCredentials
	case isSecret:
		return "", "", errCredentials
	case strings.HasPrefix(host, "-"), strings.HasPrefix(user, "-"):
		return "", "", errors.New("its host starts with a hyphen")
	case host == "" && scheme != "file", strings.ContainsAny(host, " ?#"), badPort:
		return "", "", errors.New("it has no valid host")
	}
	return scheme + "://" + authority, rest, nil
}

// CutAccount takes the user name out of an HTTP(S) source that a user has typed.
// The name differs for each teammate and may be a token, so it serves only to
// log in. Any other source is returned as it is, for [ParseSource] to judge: one
// with a password, for example, or one whose user is also the owner in its path.
func CutAccount(typed string) (source, account string) {
	scheme, after, _ := strings.Cut(strings.TrimSpace(typed), "://")
	end := strings.IndexAny(after+"/", "/?#")
	at := strings.LastIndex(after[:end], "@")
	if at <= 0 || !strings.EqualFold(scheme, "https") && !strings.EqualFold(scheme, "http") {
		return typed, ""
	}
	user, rest := after[:at], after[end:]
	account, err := url.PathUnescape(user)
	if err != nil || strings.Contains(account, ":") || strings.ContainsFunc(account, unicode.IsControl) ||
		strings.HasPrefix(rest, "/"+user+"/") || hostInPath().MatchString(rest) {
		return typed, ""
	}
	return scheme + "://" + after[at+1:], account
}

// maxAccountName is Bitbucket's limit. Its tokens and Azure DevOps's are longer.
const maxAccountName = 30

// isAccountName reports whether user is the name that Bitbucket or Azure DevOps
// puts in the address that it offers for cloning.
func isAccountName(user, host, path string) bool {
	isBitbucket := strings.HasPrefix(host, "bitbucket.") || strings.HasPrefix(path, "/scm/") || strings.HasPrefix(path, "/bitbucket/scm/")
	return len(user) <= maxAccountName && (isBitbucket || strings.Contains(path, "/_git/"))
}
