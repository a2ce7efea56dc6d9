package lint

import (
	"bytes"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// A secretFormat is a credential that its issuer marks with a prefix. Secrets
// with no such mark are left to dedicated scanners, which guess by entropy.
type secretFormat struct {
	what    string
	prefix  string
	pattern string // what follows the prefix; its group is the secret part
}

var secretFormats = []secretFormat{
	{"a GitHub token", "gh", `[pousr]_([A-Za-z0-9]{36,})`},
	{"a GitHub token", "github_pat_", `(\w{82,})`},
	{"a GitLab token", "glpat-", `([\w.-]{20,})`},
	{"an Anthropic key", "sk-", `ant-[a-z]+\d\d-([\w-]{80,})`},
	{"an OpenAI key", "sk-", `(?:proj-|svcacct-|admin-)?([\w-]{20,120}T3BlbkFJ[\w-]{20,})`},
	{"an OpenRouter key", "sk-", `or-v1-([0-9a-f]{64})`},
	{"an AWS access key", "AKIA", `([A-Z2-7]{16})\b`},
	{"an AWS access key", "ASIA", `([A-Z2-7]{16})\b`},
	{"a Slack token", "xox", `[bpar]-\d{8,}-\d{8,}-([A-Za-z0-9-]{20,})`},
	{"a Slack token", "xapp-", `\d-[A-Z0-9]{8,}-\d{8,}-([0-9a-f]{64})`},
	{"a Slack webhook", "hooks.slack.com/", `services/T[A-Z0-9]{8,}/B[A-Z0-9]{8,}/([A-Za-z0-9]{24})`},
	{"a Stripe key", "sk_live_", `([A-Za-z0-9]{24,})`},
	{"a Stripe key", "rk_live_", `([A-Za-z0-9]{24,})`},
	{"an npm token", "npm_", `([A-Za-z0-9]{36})\b`},
	{"a PyPI token", "pypi-", `AgEIcHlwaS5vcmc([\w-]{50,})`},
	{"a Hugging Face token", "hf_", `([A-Za-z]{34})\b`},
	{"a private key", "-----BEGIN ", `[A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn])+([A-Za-z0-9+/]{60}(?:[A-Za-z0-9+/=]|\\[rn])*)`},
}

var secretPatterns = sync.OnceValue(func() []*regexp.Regexp {
	var patterns []*regexp.Regexp
	for _, format := range secretFormats {
		patterns = append(patterns, regexp.MustCompile(`^`+format.pattern))
	}
	return patterns
})

// A secret is the place of a credential in a text.
type secret struct {
	what             string
	start, part, end int // the secret part is text[part:end]
}

var secretStarts = sync.OnceValue(func() *wordStarts {
	starts := new(wordStarts)
	for _, format := range secretFormats {
		starts.add(format.prefix)
	}
	return starts
})

func findSecrets(text []byte) iter.Seq[secret] {
	return func(yield func(secret) bool) {
		starts := secretStarts()
		for at := starts.next(text, 0); at < len(text); at = starts.next(text, at+1) {
			if continuesWord(text[:at]) {
				continue
			}
			if found, ok := secretAt(text, at); ok {
				at = found.end - 1
				if !isMadeUp(string(text[found.part:found.end])) && !yield(found) {
					return
				}
			}
		}
	}
}

func secretAt(text []byte, start int) (secret, bool) {
	const longest = 8 << 10
	for i, format := range secretFormats {
		if rest, ok := bytes.CutPrefix(text[start:min(len(text), start+longest)], []byte(format.prefix)); ok {
			if m := secretPatterns()[i].FindSubmatchIndex(rest); m != nil {
				at := start + len(format.prefix)
				return secret{format.what, start, at + m[2], at + m[3]}, true
			}
		}
	}
	return secret{}, false
}

// continuesWord reports whether what follows before is the middle of a word, or
// of encoded data.
func continuesWord(before []byte) bool {
	if len(before) == 0 || endsInEscape(before) {
		return false
	}
	b := before[len(before)-1]
	return b == '+' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

// endsInEscape reports whether text ends in an escape such as \n or %20.
func endsInEscape(text []byte) bool {
	n := len(text)
	return n >= 2 && text[n-2] == '\\' || n >= 3 && text[n-3] == '%'
}

// isMadeUp recognizes the keys of examples, which spell a word, repeat or count.
func isMadeUp(key string) bool {
	const stripeSample = "4ec39hqlyjwdar" // from Stripe's manual, and widely copied
	key = strings.ToLower(key[:min(len(key), 100)])
	return slices.ContainsFunc([]string{"example", "xxxxx", "00000", "aaaaaaaaaaaa", "12345", "abcdef", "your_", "your-", stripeSample}, func(mark string) bool {
		// An OpenSSH key starts with a header that is mostly zeros, which are A in base64.
		return strings.Contains(key, mark) && !strings.HasPrefix(key, "b3blbnnzac1rzxkt")
	})
}

// Redact returns text with an asterisk for each byte of a secret that
// [LeakedSecret] would report. Call it before cutting text short.
func Redact(text string) string {
	redacted := []byte(text)
	for s := range findSecrets([]byte(text)) {
		copy(redacted[s.part:], strings.Repeat("*", s.end-s.part))
	}
	return string(redacted)
}

// checkSecrets searches whole lines of a file, the first of which is line.
func (c *checker) checkSecrets(file string, piece []byte, line int) {
	if c.cfg.IsOff(LeakedSecret) {
		return
	}
	for s := range findSecrets(piece) {
		if c.counts[LeakedSecret] > maxPerRule {
			return
		}
		before := piece[:s.start]
		at := position{file, line + bytes.Count(before, []byte("\n")), 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])}
		c.add(LeakedSecret, at, "this looks like %s: revoke it, and have the skill read it from the environment", s.what)
	}
}
