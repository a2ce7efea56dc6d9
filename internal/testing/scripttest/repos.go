package scripttest

import (
	"flag"
	"fmt"
	"os"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillpm/skillpm/internal/testing/gittest"
)

func repoOf(ts *testscript.TestScript, name string) *gittest.Repo {
	repo, err := stateOf(ts).server.Repo(name)
	ts.Check(err)
	return repo
}

func commit(ts *testscript.TestScript, neg bool, args []string) {
	var c gittest.Commit
	flags := flag.NewFlagSet("commit", flag.ContinueOnError)
	flags.StringVar(&c.Branch, "b", "", "branch")
	flags.StringVar(&c.Parent, "parent", "", "parent")
	flags.BoolVar(&c.Orphan, "orphan", false, "no parent")
	flags.BoolVar(&c.Annotated, "a", false, "annotated tags")
	ts.Check(flags.Parse(args))
	need(ts, !neg && flags.NArg() >= 2, "commit [-a] [-b BRANCH] [-parent REV | -orphan] DIR REPO [TAG...]")

	files, err := gittest.ReadDir(ts.MkAbs(flags.Arg(0)))
	ts.Check(err)
	c.Files, c.Tags = files, flags.Args()[2:]
	id, err := repoOf(ts, flags.Arg(1)).Commit(c)
	ts.Check(err)
	ts.Setenv("COMMIT", id)
}

func graft(ts *testscript.TestScript, neg bool, args []string) {
	const usage = "graft REPO file|executable|symlink|submodule PATH TEXT"
	need(ts, !neg && len(args) == 4, usage)
	mode, ok := map[string]gittest.Mode{
		"file":       gittest.Regular,
		"executable": gittest.Executable,
		"symlink":    gittest.Symlink,
		"submodule":  gittest.Submodule,
	}[args[1]]
	need(ts, ok, usage)
	id, err := repoOf(ts, args[0]).Graft(gittest.File{Path: unescape(ts, args[2]), Mode: mode, Data: []byte(unescape(ts, args[3]))})
	ts.Check(err)
	ts.Setenv("COMMIT", id)
}

func upstream(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) >= 2, "upstream REPO GIT-ARG...")
	out, err := repoOf(ts, args[0]).Git(args[1:]...)
	ts.Check(err)
	fmt.Fprintln(ts.Stdout(), out)
	ts.Setenv("OUT", out)
}

// storeInLFS moves files into a repository's Git LFS store, and leaves pointers.
func storeInLFS(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) >= 2, "lfs REPO FILE...")
	for _, name := range args[1:] {
		pointer, err := repoOf(ts, args[0]).StoreInLFS([]byte(ts.ReadFile(name)))
		ts.Check(err)
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(pointer), 0o666))
	}
}
