package git

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
)

// netrcLogin returns the login for u in the user's .netrc, which git reads
// through curl. It is anonymous if there is none.
func netrcLogin(u *url.URL) login {
	data, err := os.ReadFile(filepath.Join(homeDir(), ".netrc"))
	if err != nil && runtime.GOOS == "windows" {
		data, _ = os.ReadFile(filepath.Join(homeDir(), "_netrc"))
	}
	words := netrcWords(string(data))
	var applies bool
	var user, password string
	for i := 0; i+1 < len(words); i += 2 {
		switch value := words[i+1]; words[i] {
		case "default":
			applies, user, password = true, "", ""
			i-- // it takes no value
		case "machine":
			applies, user, password = strings.EqualFold(value, u.Hostname()), "", ""
		case "login":
			user = value
		case "password":
			password = value
		}
		if applies && user != "" && password != "" && (u.User == nil || u.User.Username() == user) {
			return basicLogin(fromNetrc, user, password)
		}
	}
	return login{}
}

// netrcWords splits a .netrc into words, without comments, macros or quotes.
func netrcWords(text string) (words []string) {
	token := regexp.MustCompile(`(?m)^\s*#.*|\bmacdef\s(?s:.*?)(?:\n\r?\n|\z)|("(?:[^"\\]|\\.)*"|\S+)`)
	for _, match := range token.FindAllStringSubmatch(text, -1) {
		if unquoted, err := strconv.Unquote(match[1]); err == nil && match[1][0] == '"' {
			words = append(words, unquoted)
		} else if match[1] != "" {
			words = append(words, match[1])
		}
	}
	return words
}
