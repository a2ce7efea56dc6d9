// Package scripttest is the environment and the commands of the scripts in
// testdata/script, whose README describes them.
package scripttest

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillpm/skillpm/internal/testing/gittest"
)

// A command is the implementation of one word of a script.
type command = func(ts *testscript.TestScript, neg bool, args []string)

// Params returns the parameters that run the scripts in dir. Each of vars is a
// NAME=VALUE that is added to their environment.
func Params(dir string, vars ...string) testscript.Params {
	return testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, vars...)
			return setup(env)
		},
		RequireUniqueNames: true,
		Cmds: map[string]command{
			"commit":   commit,
			"graft":    graft,
			"repeat":   repeat,
			"upstream": upstream,
			"publish":  publish,
			"lfs":      storeInLFS,

			"server":      server,
			"reset":       reset,
			"requests":    counter("requests", requestCount),
			"served":      counter("served", servedBytes),
			"logins":      counter("logins", loginCount),
			"leaked":      counter("leaked", leakCount),
			"bygit":       counter("bygit", gitCount),
			"lfsrequests": counter("lfsrequests", lfsCount),
			"proxy":       proxy,
			"await":       await,

			"skill":   writeSkill,
			"write":   write,
			"append":  appendText,
			"replace": replace,
			"forge":   forge,
			"crlf":    crlf,
			"bom":     bom,
			"noise":   noise,
			"words":   words,
			"pack":    pack,
			"unpack":  unpack,

			"status":     status,
			"link":       link,
			"executable": executable,
			"json":       jsonValue,
			"snapshot":   snapshot,
			"unchanged":  unchanged,
			"same":       same,
			"schema":     schema,
			"shown":      runShown,
			"terminal":   onTerminal,

			"addedtokens": addedTokens,
			"mockagents":  mockAgents,
		},
	}
}

// A state is what one script's commands share.
type state struct {
	server    *gittest.Server
	snapshots map[string]folderSnapshot
}

type stateKey struct{}

func stateOf(ts *testscript.TestScript) *state { return ts.Value(stateKey{}).(*state) }

// gitConfig sends every https URL to the script's server. The longer prefix wins.
const gitConfig = `[user]
	name = Test
	email = test@skillpm.invalid
[init]
	defaultBranch = main
[gc]
	auto = 0
[maintenance]
	auto = false
[url "%[1]s/"]
	insteadOf = https://github.com/
	insteadOf = https://
`

// setup keeps the home, the cache and the server's repositories beside $WORK
// rather than in it, so that $WORK can itself be a project.
func setup(env *testscript.Env) error {
	outside := env.WorkDir + ".env"
	home, repos := filepath.Join(outside, "home"), filepath.Join(outside, "repos")
	if err := os.MkdirAll(home, 0o777); err != nil {
		return err
	}
	env.Defer(func() { removeAll(outside) })
	root, err := os.Getwd()
	if err != nil {
		return err
	}
	srv, err := gittest.NewServer(repos)
	if err != nil {
		return err
	}
	env.Defer(srv.Close)
	env.Values[stateKey{}] = &state{server: srv, snapshots: map[string]folderSnapshot{}}

	for name, value := range map[string]string{
		"ROOT":                    root,
		"CORPUS":                  os.Getenv("SKILLPM_TEST_CORPUS"),
		"SERVER":                  srv.URL,
		"SITE":                    srv.SiteDir(),
		"REPOS":                   repos,
		"HOME":                    home,
		"USERPROFILE":             home,
		"XDG_CONFIG_HOME":         filepath.Join(home, ".config"),
		"XDG_CACHE_HOME":          filepath.Join(home, ".cache"),
		"AppData":                 filepath.Join(home, ".config"),
		"LocalAppData":            filepath.Join(home, ".cache"),
		"SKILLPM_CACHE_DIR":       filepath.Join(outside, "cache"),
		"GIT_CONFIG_NOSYSTEM":     "1",
		"GIT_CEILING_DIRECTORIES": filepath.Dir(env.WorkDir),
		"GIT_SSH_COMMAND":         SSHName,
		"GIT_SSH_VARIANT":         "ssh",
		"SSH_LOG":                 filepath.Join(outside, "ssh.log"),
	} {
		env.Setenv(name, value)
	}
	return os.WriteFile(filepath.Join(home, ".gitconfig"), fmt.Appendf(nil, gitConfig, srv.URL), 0o666)
}

// removeAll removes dir even if a script has made part of it read-only.
func removeAll(dir string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o777)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}

// need ends the script with a command's usage unless ok.
func need(ts *testscript.TestScript, ok bool, usage string) {
	if !ok {
		ts.Fatalf("usage: %s", usage)
	}
}

// expect ends the script unless holds is true, or with neg, false.
func expect(ts *testscript.TestScript, neg, holds bool, found string) {
	if holds == neg {
		ts.Fatalf("%s", found)
	}
}
