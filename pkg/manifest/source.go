package manifest

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/skillpm/skillpm/internal/text/printable"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Source says where to get a skill. Its grammar is
//
//	LOCATION [//PATH] [@SKILL] [@RANGE | #REF]
//
// where a LOCATION of owner/repo may also be followed by /PATH. The address
// of a folder's web page on a git host is a Source too.
type Source struct {
	Location Location
	Type     Type   // from the entry's "type"; the grammar has none
	Path     string // the skill's folder; "." is the root, and "" is to find it by name
	Skill    string // a skill's name, from @SKILL
	Version  string // a semver range, or Latest
	Ref      string // a branch, tag or commit
	Page     string // a page's REF/PATH, which only the remote's refs can divide

	// Plugin has keys of its own in the manifest, and is not part of the grammar.
	Plugin Plugin
}

// ParseSource reads a source as a user types it. Its errors never repeat
// text that could hold a secret.
func ParseSource(text string) (Source, error) {
	s, err := parseSource(strings.TrimSpace(text))
	if err == nil {
		err = s.Location.checkStandsAlone()
	}
	switch {
	case err == nil:
		return s, nil
	case strings.ContainsAny(text, "@?"):
		return Source{}, fmt.Errorf("invalid source: %w", err)
	}
	return Source{}, fmt.Errorf("invalid source %q: %w", text, err)
}

// checkStandsAlone refuses a location that would parse differently when it is
// read back from the manifest or the lock.
func (l Location) checkStandsAlone() error {
	if alone, err := parseSource(strings.TrimSpace(string(l))); err != nil || alone != (Source{Location: l}) {
		return errors.New(`the end of its address would be taken for a path, skill or range; rename it, or name its parent and write the rest after "//"`)
	}
	return nil
}

func parseSource(text string) (Source, error) {
	switch {
	case text == "":
		return Source{}, errors.New("it is empty")
	case strings.ContainsFunc(text, printable.NeedsEscape):
		return Source{}, errors.New("it holds a control character")
	case text[0] == '-':
		return Source{}, errors.New("it starts with a hyphen")
	}
	head, rest, err := splitAuthority(text)
	if err != nil {
		return Source{}, err
	}
	if strings.HasPrefix(head, "https://") || strings.HasPrefix(head, "http://") {
		if page, ok, err := parsePage(head, rest); ok || err != nil {
			return page, err
		}
		if rest, err = dropQuery(head, rest); err != nil {
			return Source{}, err
		}
	}
	var s Source
	if rest, err = s.cutSuffixes(rest); err != nil {
		return Source{}, err
	}
	rest, s.Path, _ = strings.Cut(rest, "//")
	switch location := Location(head + rest); {
	case location.IsLocal():
		if s.Location = cleanLocal(string(location)); s.Location == "/" {
			return Source{}, errors.New("it is the whole filesystem")
		}
	case head != "" && strings.Trim(rest, "/") == "" && (!Location(head).IsHTTP() || head == github || head == gitlab):
		return Source{}, errors.New("it names a host but no repository")
	case head != "":
		s.Location = Location(strings.TrimSuffix(string(location), "/"))
	default:
		if err := s.readShorthand(rest); err != nil {
			return Source{}, err
		}
	}
	if s.Path, err = CleanPath(s.Path); err != nil {
		return Source{}, err
	}
	return s, s.checkSelector()
}

// cutSuffixes takes #REF, @RANGE and @SKILL off the end of text.
func (s *Source) cutSuffixes(text string) (string, error) {
	text, ref, hasRef := strings.Cut(text, "#")
	s.Ref = ref
	if hasRef && ref == "" {
		return "", errors.New(`no ref follows "#"`)
	}
	for {
		at := strings.LastIndex(text, "@")
		word := strings.TrimSpace(text[at+1:])
		// A folder's name may start with @, but a shell's completion also leaves ./repo/@^1.
		if at <= 0 || strings.ContainsAny(word, `/\`) || strings.ContainsAny(text[at-1:at], `/\`) && !looksLikeRange(word) {
			return text, nil
		}
		switch {
		case word == "":
			return "", errors.New(`no range or skill follows "@"`)
		case looksLikeRange(word) && s.Version == "":
			s.Version = word
		case !looksLikeRange(word) && s.Skill == "":
			s.Skill = word
		default:
			return "", errors.New(`it has too many "@" parts`)
		}
		text = text[:at]
	}
}

func looksLikeRange(word string) bool {
	digit := strings.TrimPrefix(word, "v")
	return word == Latest || strings.IndexAny(word, "^~<>=*") == 0 || digit != "" && '0' <= digit[0] && digit[0] <= '9'
}

func (s *Source) readShorthand(text string) error {
	parts := strings.SplitN(strings.TrimSuffix(text, "/"), "/", 3)
	odd := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	}
	if len(parts) < 2 || strings.ContainsFunc(parts[0]+parts[1], odd) || strings.Trim(parts[1], ".") == "" {
		return errors.New("write owner/repo, a git URL or ./folder, with @ before a range and # before a branch")
	}
	s.Location = Location(parts[0] + "/" + strings.TrimSuffix(parts[1], ".git"))
	if len(parts) == 3 {
		s.Path = strings.TrimSuffix(parts[2]+"/"+s.Path, "/")
	}
	return nil
}

// CleanPath returns the canonical form of a folder's path in a source.
func CleanPath(p string) (string, error) {
	if p == "" {
		return "", nil
	}
	if slices.Contains(strings.Split(p, "/"), "..") {
		return "", fmt.Errorf(`the path %q holds ".."`, p)
	}
	if p = path.Clean(p); path.Base(p) == skill.FileName {
		p = path.Dir(p)
	}
	if err := skill.CheckPath(p); err != nil && p != "." {
		return "", fmt.Errorf("the path %q is not safe: %w", p, err)
	}
	return p, nil
}

func (s Source) checkSelector() error {
	switch {
	case s.Type != "" && s.Version+s.Ref+s.Page+s.Plugin.Name != "":
		return fmt.Errorf("a %s has no versions or refs, and no marketplace can pin it", s.Type)
	case s.Version != "" && s.Ref+s.Page != "", s.Ref != "" && s.Page != "":
		return errors.New("it has both a version and a ref; keep one")
	case strings.HasPrefix(s.Ref, "-") || strings.ContainsAny(s.Ref, " ~^:?*[\\") || strings.ContainsFunc(s.Ref, unicode.IsControl):
		return fmt.Errorf("%q is not the name of a branch, tag or commit", s.Ref)
	case s.Version != "":
		_, err := ParseRange(s.Version)
		return err
	}
	return nil
}

// String returns s in the form that ParseSource reads.
func (s Source) String() string {
	text := string(s.Location)
	switch {
	case s.Page != "":
		return pageURL(s.Location, s.Page)
	case s.Path != "" && s.Path != "." && s.Location.isShorthand():
		text += "/" + s.Path
	case s.Path != "":
		text += "//" + s.Path
	case s.Location.IsHost() && s.Version+s.Ref != "":
		text += "/" // or the rest would be read as part of the host
	}
	if strings.LastIndex(s.Path, "@") > strings.LastIndex(s.Path, "/") || strings.TrimSpace(s.Path) != s.Path {
		text += "/." // or the end of the path would be read as a skill, or trimmed
	}
	for _, suffix := range [][2]string{{"@", s.Skill}, {"@", s.Version}, {"#", s.Ref}} {
		if suffix[1] != "" {
			text += suffix[0] + suffix[1]
		}
	}
	return text
}
