package usage

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/segmentio/encoding/json"

	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// A search is a query, prepared for reading many logs.
type search struct {
	Query
	names
	quotedRoots [][]byte // as they stand in JSON
}

func newSearch(q Query) *search {
	s := &search{Query: q, names: newNames(q.Skills)}
	for _, root := range q.Roots {
		s.quotedRoots = append(s.quotedRoots, []byte(strings.ReplaceAll(root, `\`, `\\`)))
	}
	return s
}

// namesRoot reports whether a line has the path of a root, or of something in one.
func (s *search) namesRoot(line []byte) bool {
	for _, root := range s.quotedRoots {
		for _, rest, ok := bytes.Cut(line, root); ok; _, rest, ok = bytes.Cut(rest, root) {
			if len(rest) > 0 && strings.IndexByte(`/\" `, rest[0]) >= 0 {
				return true
			}
		}
	}
	return false
}

// A place says whether a session's working folder belongs to the query.
type place int

const (
	unplaced place = iota // the log has not named a folder yet
	inside
	outside
	nearby // above a root; or gone, so that it may have been a worktree
)

func (s *search) placeOf(dir string) place {
	resolved := paths.Real(dir)
	if len(s.Roots) == 0 || slices.ContainsFunc(s.Roots, func(root string) bool { return paths.Contains(root, resolved) }) {
		return inside
	}
	_, err := os.Stat(dir)
	if errors.Is(err, fs.ErrNotExist) || slices.ContainsFunc(s.Roots, func(root string) bool { return paths.Contains(resolved, root) }) {
		return nearby
	}
	return outside
}

// A log is one file, and what has been read from it so far.
type log struct {
	*search
	agent manifest.Agent
	file  string

	line     int
	now      time.Time // of the current record
	dir      string
	place    place
	relevant bool // the current record belongs to the query
	unknowns int  // records of unknown types
	session  string
	codex    codexState

	spans   []span
	loads   map[string]load // by the id of the call or message
	doubts  map[string]Doubt
	problem *Problem
	lost    bool // the problem may hide a load of any skill
}

// A span is a run of requests that listed the same skills.
type span struct {
	listing  map[string]string // each skill's line; nil if the log does not say
	requests []request
}

type request struct {
	id   string
	time time.Time
}

type load struct {
	skills map[string]bool
	time   time.Time
}

func (s *search) newLog(agent manifest.Agent, file string) *log {
	return &log{search: s, agent: agent, file: file, spans: make([]span, 1), loads: map[string]load{}, doubts: map[string]Doubt{}}
}

// errUnknownRecord is for valid JSON of a type that this package does not know.
var errUnknownRecord = errors.New("unknown record")

func (l *log) readLine(whole []byte) {
	line := bytes.TrimSpace(bytes.TrimPrefix(whole, []byte("\uFEFF")))
	// Most logs are of other projects. Such a session can still reach into this
	// one, but only by naming its path.
	l.relevant = l.place == inside || l.namesRoot(line)
	if len(line) == 0 || l.place == outside && !l.relevant {
		return
	}
	read := l.readClaude
	if l.agent == Codex {
		read = l.readCodex
	}
	// A decoder's error quotes the line, so it goes no further.
	switch err := read(line); {
	case err == nil:
	case errors.Is(err, errUnknownRecord):
		l.unknowns++
		if mentionsSkill(line) && len(l.within(string(line))) > 0 {
			l.doubt(line, "a record of an unknown type names a skill")
		}
	case json.Valid(line):
		l.lose("the record has an unknown form")
	case l.place != unplaced && !bytes.HasSuffix(whole, []byte("\n")):
		l.doubt(line, "the last line is not complete")
	default:
		l.lose("the line is not JSON")
	}
}

func (l *log) report(reason string) {
	l.problem = &Problem{File: l.file, Line: l.line, Reason: reason}
}

// lose records a problem that may hide a load of any skill.
func (l *log) lose(reason string) {
	if !l.lost && (l.relevant || l.place == inside || l.place == unplaced) {
		l.report(reason)
		l.lost = true
	}
}

// doubt records a problem that may hide a load of the skills that line names.
func (l *log) doubt(line []byte, reason string) {
	if l.problem == nil {
		l.report(reason)
	}
	for _, name := range l.within(string(line)) {
		l.doubts[name] = Unreadable
	}
}

// checkVersion distrusts a log from a later major version than newest.
func (l *log) checkVersion(version string, newest int) {
	major, _, _ := strings.Cut(version, ".")
	if n, err := strconv.Atoi(major); version != "" && (err != nil || n > newest) {
		l.lose(fmt.Sprintf("it is from a version of %s that is newer than %d.x, or unknown", l.agent, newest))
	}
}

// setDir follows the working folder. A session that has been inside stays so,
// because the agent keeps the skills that it has found.
func (l *log) setDir(dir string) {
	if dir == "" || dir == l.dir {
		return
	}
	l.dir = dir
	if l.place != inside {
		l.place = l.placeOf(filepath.Clean(dir))
		l.relevant = l.relevant || l.place == inside
	}
}

func (l *log) setTime(t time.Time) {
	if !t.IsZero() {
		l.now = t
	}
}

// addLoad records that a call or message loaded those of names that are skills.
func (l *log) addLoad(id string, names ...string) {
	if l.now.Before(l.Since) {
		return
	}
	id = cmp.Or(id, fmt.Sprint(l.file, l.line))
	for _, name := range names {
		switch name, ok := l.folders[name]; {
		case !ok:
		case l.relevant:
			if l.loads[id].skills == nil {
				l.loads[id] = load{map[string]bool{}, l.now}
			}
			l.loads[id].skills[name] = true
		case l.place == nearby:
			l.doubts[name] = OtherFolder
		case l.place == unplaced:
			l.lose("it does not say in which folder the session ran")
		}
	}
}

func (l *log) addRequest(id string) {
	if l.place == inside && !l.now.Before(l.Since) {
		s := &l.spans[len(l.spans)-1]
		s.requests = append(s.requests, request{cmp.Or(id, fmt.Sprint(l.file, l.line)), l.now})
	}
}

// addListing records the skills that the agent lists from now on, each as a line
// "- NAME: description". A partial listing adds to the one before.
func (l *log) addListing(text string, partial bool) {
	listing := map[string]string{}
	if partial {
		maps.Copy(listing, l.spans[len(l.spans)-1].listing)
	}
	for item := range strings.SplitSeq("\n"+text, "\n- ") {
		name, _, _ := strings.Cut(item, ": ")
		if name, ok := l.folders[strings.TrimSpace(name)]; ok {
			listing[name] = "- " + strings.TrimSpace(item) + "\n"
		}
	}
	l.spans = append(l.spans, span{listing: listing})
}

// decode is json.Unmarshal, except that a RawMessage shares the bytes of data.
func decode[T any](data []byte, value *T) error {
	rest, err := json.Parse(data, value, json.DontCopyRawMessage)
	if err == nil && len(rest) > 0 {
		return errors.New("text after the value")
	}
	return err
}
