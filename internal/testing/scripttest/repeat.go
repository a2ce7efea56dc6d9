package scripttest

import (
	"github.com/rogpeppe/go-internal/testscript"
)

// repeat commits a tree that is small in git and huge when walked.
func repeat(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) == 4, "repeat REPO PATH WIDTH DEPTH")
	ts.Check(repoOf(ts, args[0]).Repeat(args[1], parseCount(ts, args[2]), parseCount(ts, args[3])))
}
