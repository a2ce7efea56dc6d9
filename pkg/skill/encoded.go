package skill

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/skillpm/skillpm/internal/text/lazy"
	"github.com/skillpm/skillpm/internal/text/printable"
	"github.com/skillpm/skillpm/internal/text/textpos"
)

// Parts of the patterns for encoded commands, which match lower-case text.
const (
	// A shell command that decodes, with its options up to the one that says so.
	decodingCommand = `\b(?:g?base(?:64|32|nc)(?:\.exe)?["']?(?:[ \t]+[^\s|\x60]+){0,4}?[ \t]+(?:-i?d[a-z]?|--d[a-z]*)\b` +
		`|xxd(?:[ \t]+[^\s|\x60]+){0,4}?[ \t]+-p?r` +
		`|openssl[ \t]+[^|\x60\n]*[ \t]-d\b|uudecode\b|b64decode\b|certutil(?:\.exe)?[ \t]+(?:-\w+[ \t]+)*[-/]decode` +
		`|(?:printf|echo)[ \t][^|\x60\n]*?(?:\\(?:x[0-9a-f]{2}|[01][0-7]{2,3})){3})`
	// A function of a programming language that decodes.
	decodingCall = `(?:b(?:64|32|16|85)decode|base64_decode|decode_base64|decode64|frombase64string|\batob|fromhex|unhexlify|hex2bin)\s*\(` +
		`|(?:buffer\.from|codecs\.decode)\([^\n]*?["'](?:base64|hex|rot.?13)`
	decoder = `(?:` + decodingCommand + `|` + decodingCall + `)`

	launchers   = `(?:(?:sudo|doas|exec|command|nohup|busybox|xargs|\S*env|-[\w{}]+|\w+=\S*)[ \t]+)*["']?(?:[\w./]*/)?`
	shells      = `(?:(?:ba|z|da|k|a|c|tc|fi|pw)?sh|powershell|cmd|iex|invoke-expression|\$\{?(?:shell|0)\}?)(?:\.exe)?`
	languages   = `(?:python[\d.]*|node|perl|ruby|php|osascript)`
	evaluators  = `(?:` + shells + `|` + languages + `|eval|source)`
	endOfWord   = `(?:$|[^\w.-]|\.(?:$|\s))`
	readsStdin  = `(?:` + shells + endOfWord + `|` + languages + `(?:[ \t]+-(?:$|[\s\x60"');])|[ \t]*(?:$|[\x60"');&#>]))|(?:source|\.)[ \t]+/dev/stdin)`
	startsWords = `(?:^|[\s\x60;&|("'])`
)

// A guardedPattern is tried only on text that has a word from each of its lists.
// Looking for words is a hundred times faster than matching.
type guardedPattern struct {
	words   [][]string
	pattern func() *regexp.Regexp
}

// guard takes a pattern for lower-case text, and lists of words separated by commas.
func guard(pattern string, lists ...string) guardedPattern {
	g := guardedPattern{pattern: lazy.Regexp(pattern)}
	for _, list := range lists {
		g.words = append(g.words, strings.Split(list, ","))
	}
	return g
}

func (g guardedPattern) find(text string) []int {
	for _, list := range g.words {
		if !slices.ContainsFunc(list, func(word string) bool { return strings.Contains(text, word) }) {
			return nil
		}
	}
	return g.pattern().FindStringSubmatchIndex(text)
}

// Every match of decodingCommand, and of decodingCall, has one of these words.
const (
	commandWords = " -d,\t-d,--d, -id,xxd ,xxd\t,uudecode,b64decode,certutil,\\x,\\0,\\1"
	callWords    = "b64decode,b32decode,b16decode,b85decode,base64_decode,decode_base64,decode64,codecs.decode,frombase64,atob(,fromhex,unhexlify,hex2bin,buffer.from"
	decoderWords = commandWords + "," + callWords
)

// decodesAndRuns holds the ways to decode text and run it in one command.
var decodesAndRuns = []guardedPattern{
	// base64 -d | sh
	guard(decoder+`(?:[^\x60]*?[^\x60|])?\|&?[\s\\]*`+launchers+readsStdin, "|", decoderWords),
	// eval "$(… | base64 -d)", sh <(…), bash <<< "$(…)"
	guard(`(?:\b`+evaluators+`|(?:^[ \t]*|[;&][ \t]*)\.)[ \t]+(?:-\w+[ \t]+|<<<[ \t]*|<[ \t]+)*["']?(?:[$<]?\([^\x60]*?|\x60[^\x60]*\|[ \t]*)`+decoder,
		"$(,<(, (, `,\"`", decoderWords),
	// $(… | base64 -d) where a command belongs
	guard(`(?:^[ \t]*|(?:;|&&)[ \t]*)\$\([^)\x60]*`+decodingCommand, "$(", commandWords),
	// exec(base64.b64decode(…))
	guard(`\b(?:eval|exec|execsync|system|popen|shell_exec|subprocess\.\w+|new function|iex|invoke-expression|scriptblock\]::create)[ \t]*\([^\x60;]*?(?:`+decodingCall+`)`,
		"eval,exec,system,popen,subprocess,function,iex,invoke-,scriptblock", callWords),
	// powershell -EncodedCommand …, which may be abbreviated down to -e
	guard(`\b(?:powershell|pwsh)(?:\.exe)?["']?[ \t,][^|\x60]*?[-/](?:ec?|en[codeman]*)["']?[ \t,]+["']?(?:[a-z0-9+/]{8}|\$)`, "-e,/e", "powershell,pwsh"),
	// the same in words: "decode this base64 and pipe it to a shell"
	guard(`(?:\bdecode\b[^.]*\b(?:base64|hex)\b|\b(?:base64|hex)\b[^.]*\bdecode\b)[^.]*`+
		`\b(?:(?:pipe|feed|pass) (?:it|that|the \w+(?: \w+)?) (?:in)?to (?:a |the |your )?\x60?(?:shell|`+evaluators+`)|(?:run|execute) (?:it|the (?:result|output|decoded)))\b`,
		"pipe ,feed ,pass ,run ,execute ", "decode"),
}

// decodesAndStores holds the ways to decode text into a variable or a file,
// whose name is the pattern's group.
var decodesAndStores = []guardedPattern{
	guard(`(\w+)=["']?(?:\$\(|\x60).*?`+decodingCommand, "$(,`", "=", commandWords),
	guard(`(\w+)[ \t]*=[^=].*?(?:`+decodingCall+`)`, "=", callWords),
	guard(`certutil.*?decode\w*[ \t]+\S+[ \t]+["']?([^\s"'\x60;&|]+)`, "certutil"),
	guard(decodingCommand+`(?:[^\x60;&\n]*?[^2])?(?:>+|[ \t]-o(?:ut)?[ \t]|\|[ \t]*tee[ \t])[ \t]*["']?([^\s"'\x60;&|>]+)`, ">,-o,tee", commandWords),
}

// runsName matches a command that runs a variable or a file, whose name is in a group.
var runsName = sync.OnceValue(func() *regexp.Regexp {
	const name = `([^\s"'\x60;&|()]+)`
	return regexp.MustCompile(`(?m)` + startsWords + `(?:/[\w/]*/)?(?:` + evaluators + `|chmod[ \t]+(?:\w*\+x|7\d\d)|\.)[ \t]+(?:-\w+[ \t]+|<+[ \t]*)*["']?` + name +
		`|(?:^|[^.\w]|os\.)(?:eval|exec|execsync|system)\([ \t]*(\w+)` +
		`|\b(?:cat|echo)[ \t]+["']?` + name + `["']?[ \t]*\|[ \t]*` + launchers + readsStdin +
		`|(?:^[ \t]*|(?:;|&&)[ \t]*)(\.?/[\w./-]+)`)
})

// encodedKeywords holds one word of every encoded command, in lower case.
var encodedKeywords = strings.Fields(`base64 base32 basenc xxd openssl decode atob( fromhex unhexlify hex2bin buffer.from powershell pwsh`)

// keywordStarts is a set of hashes of the first bytes of each keyword, in
// either case. It lets one fast pass over a file find all of the keywords.
var keywordStarts = func() (starts [1 << 14]bool) {
	escapes := strings.Fields(`\x2 \x6 \x7 \01 \04 \14 \15 \16`) // of a space or a small letter
	for _, word := range slices.Concat(encodedKeywords, escapes) {
		starts[hashStart(uint64(binary.LittleEndian.Uint32([]byte(word+" "))))] = true
	}
	return starts
}()

// hashStart hashes the three low bytes of w, whatever their letter case.
func hashStart(w uint64) uint32 { return (uint32(w) | 0x202020) * 0x3779B100 >> 18 }

// indexKeyword returns the offset of the first keyword in text, or of the first
// character that is written as an escape such as \x65. It returns -1 if there is none.
func indexKeyword(text []byte) int {
	for at := 0; at < len(text); at++ {
		at += skipPlainText(text[at:])
		if at+4 <= len(text) && keywordStarts[hashStart(uint64(binary.LittleEndian.Uint32(text[at:])))] && startsWithKeyword(text[at:]) {
			return at
		}
	}
	return -1
}

// skipPlainText returns a length of text in which no keyword starts. It tests
// six offsets for each load, because every byte of every skill passes through it.
func skipPlainText(text []byte) int {
	rest, starts := text, &keywordStarts
	for ; len(rest) >= 8; rest = rest[6:] {
		w := binary.LittleEndian.Uint64(rest)
		if starts[hashStart(w)] || starts[hashStart(w>>8)] || starts[hashStart(w>>16)] ||
			starts[hashStart(w>>24)] || starts[hashStart(w>>32)] || starts[hashStart(w>>40)] {
			break
		}
	}
	return len(text) - len(rest)
}

func startsWithKeyword(text []byte) bool {
	if text[0] == '\\' {
		return text[1] == 'x' || text[1] == '0' || text[1] == '1'
	}
	return slices.ContainsFunc(encodedKeywords, func(keyword string) bool {
		return text[0]|0x20 == keyword[0] && len(text) >= len(keyword) && bytes.EqualFold(text[:len(keyword)], []byte(keyword))
	})
}

// An encodedScan finds the commands in one file that decode text and run it.
type encodedScan struct {
	runners []runner
	context strings.Builder // the pieces of the file that hold them
}

// scan searches a piece of the file, which starts on the given line.
func (s *encodedScan) scan(piece []byte, line int) {
	var cursor *textpos.Cursor
	for done := 0; ; {
		i := indexKeyword(piece[done:])
		if i < 0 {
			return
		}
		start := done + bytes.LastIndexByte(piece[done:done+i], '\n') + 1
		done = continuedLineEnd(piece, done+i)
		at, found := findEncodedCommand(piece[start:done], piece[done:])
		if !found {
			continue
		}
		if cursor == nil {
			cursor = textpos.NewCursor(string(piece), line)
			s.context.Write(piece)
		}
		const most = 500
		shown := piece[start:done]
		if at > most/2 {
			shown = append([]byte("…"), shown[at-most/2:]...)
		}
		r := runner{capability: EncodedCommand, text: printable.Clip(strings.Join(strings.Fields(strings.ToValidUTF8(string(shown), "")), " "), most)}
		r.line, r.column = cursor.At(start + at)
		s.runners = append(s.runners, r)
	}
}

// continuedLineEnd returns the end of the line that holds at, with the lines
// that follow a backslash or the pipe of an unfinished command.
func continuedLineEnd(piece []byte, at int) int {
	at = bytes.LastIndexByte(piece[:at], '\n') + 1
	for text := range bytes.Lines(piece[at:]) {
		line := bytes.TrimSpace(text)
		isTableRow := bytes.HasPrefix(line, []byte("|"))
		if !bytes.HasSuffix(line, []byte(`\`)) && (isTableRow || !bytes.HasSuffix(line, []byte("|"))) {
			return at + len(bytes.TrimRight(text, " \t\r\n"))
		}
		at += len(text)
	}
	return len(piece)
}

// findEncodedCommand returns where a command decodes text, if that command or
// the next few lines run the result.
func findEncodedCommand(command, following []byte) (at int, found bool) {
	text := lowerASCII(command)
	for _, p := range decodesAndRuns {
		if m := p.find(text); m != nil {
			return m[0], true
		}
	}
	const lookAhead = 500
	for _, p := range decodesAndStores {
		if m := p.find(text); m != nil && runs(text[m[1]:]+lowerASCII(following[:min(len(following), lookAhead)]), text[m[2]:m[3]]) {
			return m[0], true
		}
	}
	return 0, false
}

// runs reports whether text runs the variable or the file of that name.
func runs(text, name string) bool {
	bare := func(word string) string { return strings.Trim(strings.TrimPrefix(word, "./"), "${}.,") }
	name = bare(name)
	for line := range strings.Lines(text) {
		if name != "" && strings.Contains(line, name) && slices.ContainsFunc(runsName().FindAllStringSubmatch(line, -1), func(groups []string) bool {
			return bare(strings.Join(groups[1:], "")) == name
		}) {
			return true
		}
	}
	return false
}

// lowerASCII leaves other letters alone, so that no offset moves.
func lowerASCII(text []byte) string {
	lower := bytes.Clone(text)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] |= 0x20
		}
	}
	return string(lower)
}
