package scripttest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillpm/skillpm/internal/testing/gittest"
)

func server(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg, "server [SETTING...]")
	var b gittest.Behaviour
	for _, arg := range args {
		if err := applySetting(&b, arg); err != nil {
			ts.Fatalf("server: %s: %v", arg, err)
		}
	}
	stateOf(ts).server.Set(b)
}

var faults = map[string]gittest.Fault{
	"stall":      gittest.Stall,
	"html":       gittest.HTML,
	"429":        gittest.TooManyRequests,
	"503":        gittest.Unavailable,
	"stall-pack": gittest.StallPack,
	"cut-pack":   gittest.CutPack,
	"short-pack": gittest.ShortPack,
}

var refusals = map[string]gittest.Refusal{
	"502":     gittest.BadGateway,
	"401":     gittest.Unauthorized,
	"403":     gittest.Forbidden,
	"hang-up": gittest.HangUp,
	"cut":     gittest.CutAnswer,
	"html":    gittest.WebPage,
}

var lfsModes = map[string]gittest.LFSMode{
	"other-host":  gittest.LFSOtherHost,
	"redirect":    gittest.LFSRedirect,
	"http":        gittest.LFSPlainHTTP,
	"damaged":     gittest.LFSDamaged,
	"oversized":   gittest.LFSOversized,
	"quota":       gittest.LFSOverQuota,
	"stale-token": gittest.LFSStaleToken,
}

func applySetting(b *gittest.Behaviour, setting string) (err error) {
	switch name, value, _ := strings.Cut(setting, "="); {
	case setting == "no-filter":
		b.NoFilter = true
	case setting == "v0":
		b.V0 = true
	case setting == "tips-only":
		b.V0, b.TipsOnly = true, true
	case setting == "no-trees":
		b.RefuseTrees = true
	case setting == "no-blobs":
		b.RefuseBlobs = true
	case setting == "handshake":
		b.NeedHandshake = true
	case name == "refusal" && refusals[value] != gittest.ErrLine:
		b.Refusal = refusals[value]
	case setting == "dumb":
		b.Dumb = true
	case setting == "only-git":
		b.OnlyGit = true
	case setting == "throttle":
		b.Throttle = true
	case setting == "sso":
		b.SingleSignOn = true
	case setting == "negotiate":
		b.Negotiate = true
	case setting == "per-repo":
		b.PerRepo = true
	case setting == "public":
		b.Public = true
	case setting == "echo":
		b.Echo = true
	case setting == "redirect=path":
		b.Redirect = gittest.ToOtherPath
	case setting == "redirect=host":
		b.Redirect = gittest.ToOtherHost
	case name == "redirect-status":
		b.RedirectStatus, err = strconv.Atoi(value)
	case name == "lfs" && lfsModes[value] != gittest.LFSPlain:
		b.LFS = lfsModes[value]
	case name == "login":
		b.User, b.Password, _ = strings.Cut(value, ":")
	case name == "delay":
		b.Delay, err = time.ParseDuration(value)
	case name == "fault" && faults[value] != gittest.NoFault:
		b.Fault = faults[value]
	case setting == "label-gzip":
		b.LabelGzip = true
	case name == "missing":
		b.Missing, err = strconv.Atoi(value)
	case name == "times":
		b.FaultCount, err = strconv.Atoi(value)
	case name == "retry-after":
		b.RetryAfter, err = strconv.Atoi(value)
	default:
		err = errors.New("unknown setting")
	}
	return err
}

func reset(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) == 0, "reset")
	stateOf(ts).server.Reset()
}

// proxy starts the server's proxy, and sets $PROXY and $CA_FILE.
func proxy(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) == 0, "proxy")
	url, authority, err := stateOf(ts).server.StartProxy()
	ts.Check(err)
	file := filepath.Join(ts.Getenv("HOME"), "ca.pem")
	ts.Check(os.WriteFile(file, authority, 0o666))
	ts.Setenv("PROXY", url)
	ts.Setenv("CA_FILE", file)
}

// gitCount counts the requests that the git program made.
func gitCount(t gittest.Traffic) int {
	return len(slices.DeleteFunc(slices.Clone(t.Requests), func(r gittest.Request) bool { return gittest.IsBuiltIn(r.UserAgent) }))
}

func lfsCount(t gittest.Traffic) int {
	return len(slices.DeleteFunc(slices.Clone(t.Requests), func(r gittest.Request) bool { return !gittest.IsLFS(r.Path) }))
}

func requestCount(t gittest.Traffic) int { return len(t.Requests) }
func servedBytes(t gittest.Traffic) int  { return int(t.Bytes) }
func loginCount(t gittest.Traffic) int   { return authorized(t, false) }
func leakCount(t gittest.Traffic) int    { return authorized(t, true) }

func authorized(t gittest.Traffic, otherHost bool) int {
	n := 0
	for _, r := range t.Requests {
		if r.Authorization != "" && r.OtherHost == otherHost {
			n++
		}
	}
	return n
}

// counter returns a command that compares one measure of the traffic with a bound.
func counter(name string, measure func(gittest.Traffic) int) command {
	return func(ts *testscript.TestScript, neg bool, args []string) {
		usage := name + " [<|<=|>|>=]N"
		need(ts, len(args) == 1, usage)
		number := strings.TrimLeft(args[0], "<=>")
		traffic := stateOf(ts).server.Traffic()
		got, bound := measure(traffic), parseCount(ts, number)
		holds, ok := map[string]bool{
			"": got == bound, "<": got < bound, "<=": got <= bound, ">": got > bound, ">=": got >= bound,
		}[strings.TrimSuffix(args[0], number)]
		need(ts, ok, usage)

		found := fmt.Sprintf("%s is %d, after:", name, got)
		for _, r := range traffic.Requests {
			found += "\n\t" + r.Method + " " + r.Path
		}
		expect(ts, neg, holds, found)
	}
}

func await(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) == 1, "await N")
	want, deadline := parseCount(ts, args[0]), time.Now().Add(time.Minute)
	for requestCount(stateOf(ts).server.Traffic()) < want {
		if time.Now().After(deadline) {
			ts.Fatalf("request %d never came", want)
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// parseCount reads a number that may end in K or M, for 1024 and its square.
func parseCount(ts *testscript.TestScript, text string) int {
	unit := 1
	if digits, ok := strings.CutSuffix(text, "K"); ok {
		text, unit = digits, 1<<10
	} else if digits, ok := strings.CutSuffix(text, "M"); ok {
		text, unit = digits, 1<<20
	}
	n, err := strconv.Atoi(text)
	ts.Check(err)
	return n * unit
}
