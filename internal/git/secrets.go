package git

import (
	"cmp"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/skillpm/skillpm/internal/diag"
)

// minDistinctSecret is the length below which a secret may be part of an ordinary word.
const minDistinctSecret = 6

// secrets holds the passwords and tokens that have been sent. A server may
// repeat one in any message, so errors are redacted as they leave the package.
type secrets struct {
	mu  sync.Mutex
	all []string // longest first, since one may contain another
}

func (s *secrets) add(secret string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if secret != "" && !slices.Contains(s.all, secret) {
		s.all = append(s.all, secret, url.QueryEscape(secret))
		slices.SortFunc(s.all, func(a, b string) int { return len(b) - len(a) })
	}
}

// addLogin adds the secrets in the value of an Authorization header.
func (s *secrets) addLogin(header string) {
	scheme, token, _ := strings.Cut(header, " ")
	s.add(cmp.Or(token, scheme))
	if decoded, err := base64.StdEncoding.DecodeString(token); err == nil && strings.EqualFold(scheme, "basic") {
		user, password, _ := strings.Cut(string(decoded), ":")
		if password == "x-oauth-basic" { // it marks the user name as the token
			password = ""
		}
		s.add(cmp.Or(password, user))
	}
}

// addHeaders adds the logins in header, and the other values that may be tokens.
func (s *secrets) addHeaders(header http.Header) {
	for name, values := range header {
		for _, value := range values {
			if strings.HasSuffix(name, "Authorization") {
				s.addLogin(value)
			} else if name != "Host" && len(value) >= minDistinctSecret {
				s.add(value)
			}
		}
	}
}

func (s *secrets) redactText(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, secret := range s.all {
		if len(secret) >= minDistinctSecret {
			text = strings.ReplaceAll(text, secret, "***")
		} else if word, err := regexp.Compile(`(^|\W)` + regexp.QuoteMeta(secret) + `(\W|$)`); err == nil {
			text = word.ReplaceAllString(text, "${1}***${2}")
		}
	}
	return text
}

// redact returns err without any secret in its message or its details.
func (s *secrets) redact(err error) error {
	if err == nil {
		return nil
	}
	original, ok := errors.AsType[*diag.Error](err)
	if !ok {
		original = &diag.Error{}
	}
	clean := diag.New(diag.CodeOf(err), "%s", s.redactText(err.Error()))
	clean.Hint = original.Hint
	for _, line := range original.Details {
		clean.WithDetails(s.redactText(line))
	}
	if clean.Error() == err.Error() && slices.Equal(clean.Details, original.Details) {
		return err
	}
	return clean
}
