package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillpm/skillpm/internal/diag"
)

// systemBackend runs the user's git, with all of their configuration. Each
// fetch goes into a new, empty repository, so git has nothing to negotiate.
type systemBackend struct {
	client    *Client
	remote    string // as the user gave it: git applies insteadOf itself
	resolved  string // after insteadOf
	withToken bool
	mustAsk   bool // the login takes the terminal
}

// shortestIdle allows for git's progress meter, which ticks once a second.
const shortestIdle = 2 * time.Second

// noLazyFetch keeps git from fetching the commits at which a shallow remote
// ends, since each such fetch would start another.
const noLazyFetch = "GIT_NO_LAZY_FETCH=1"

// tokenHelper keeps the token out of argument lists. Git asks a helper anew
// for each host, whereas it would send an extra header after a redirect.
const tokenHelper = `!f() { echo username=x-access-token; echo "password=${GH_TOKEN:-$GITHUB_TOKEN}"; }; f`

func (s *systemBackend) refs(ctx context.Context) (*Refs, error) {
	out, err := s.talk(ctx, Command{
		Args: []string{"ls-remote", "--end-of-options", s.remote, "HEAD", "refs/heads/*", "refs/tags/*"},
		Env:  []string{"GIT_DIR=" + os.DevNull},
	}, "")
	refs := newRefs()
	for line := range strings.Lines(string(out)) {
		if id, name, _ := strings.Cut(strings.TrimSpace(line), "\t"); ID(id).Valid() {
			refs.set(name, ID(id))
		}
	}
	return refs, err
}

func (s *systemBackend) fetch(ctx context.Context, req request, into *store) error {
	scratch, err := s.client.Scratch()
	if err != nil {
		return diskError{err}
	}
	// The remote needs a name to be filtered, and the user's settings for "origin" are not meant for it.
	args := []string{"-c", "remote.skillpm.url=" + s.remote, "-c", "fetch.unpackLimit=1", "-c", streamBigFiles,
		"-c", "core.hooksPath=" + os.DevNull,
		"fetch", "--progress", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc", "--update-shallow", "--stdin"}
	if req.shallow {
		args = append(args, "--depth=1")
	}
	if req.filter != everything {
		args = append(args, "--filter="+string(req.filter))
	}
	if isLocal(s.resolved) {
		// The flag serves this fetch, and the setting fails a lazy one where git is too old for noLazyFetch.
		args = slices.Concat([]string{"-c", "remote.skillpm.uploadpack=false"}, args, []string{"--upload-pack=git -c uploadpack.allowFilter=true upload-pack"})
	}
	var wants strings.Builder
	for _, id := range req.wants {
		wants.WriteString(string(id) + "\n")
	}
	repo, err := newTempRepo(scratch, len(req.wants[0]))
	defer os.RemoveAll(string(repo))
	if err != nil {
		return diskError{err}
	}
	if _, err := s.talk(ctx, Command{Args: append(args, "skillpm"), Env: append(repo.env(), noLazyFetch)}, wants.String()); err != nil {
		return err
	}
	return repo.copyTo(ctx, into)
}

// isAncestor is a question that git has no command to ask.
func (*systemBackend) isAncestor(context.Context, ID, ID) (bool, error) { return false, errRefused }

func isLocal(remote string) bool {
	return strings.HasPrefix(remote, "file://") || filepath.IsAbs(remote)
}

// talk runs a git command that reaches the remote. Questions from parallel
// fetches would garble each other, so git gets the terminal, and gets it
// alone, only once it has failed without.
func (s *systemBackend) talk(ctx context.Context, cmd Command, stdin string) ([]byte, error) {
	if s.withToken {
		// The empty value drops the user's helpers, which would save the token.
		const key = "credential.https://github.com.helper="
		cmd.Args = append([]string{"-c", key, "-c", key + tokenHelper}, cmd.Args...)
	}
	if !s.mustAsk {
		out, err := s.run(ctx, s.unattended(ctx, cmd), stdin)
		if s.mustAsk = s.client.Interactive && diag.CodeOf(err) == diag.AccessDenied; !s.mustAsk {
			return out, err
		}
	}
	s.client.terminal.Lock()
	defer s.client.terminal.Unlock()
	s.client.Progress.Pause()
	defer s.client.Progress.Resume()
	cmd.Interactive = true
	return s.run(ctx, cmd, stdin)
}

// unattended keeps cmd from waiting on a person, or on a silent server. The
// packet trace and the progress meter show that a server is not silent.
func (s *systemBackend) unattended(ctx context.Context, cmd Command) Command {
	if isLocal(s.resolved) {
		return cmd
	}
	cmd.Idle = max(s.client.idleTimeout(), shortestIdle)
	cmd.Env = append(slices.Clip(cmd.Env), "GIT_TRACE_PACKET=2", "GIT_TRACE_BARE=0")
	if s.client.Interactive {
		cmd.Env = append(cmd.Env, "GIT_ASKPASS=") // a dialog must wait for the run that has no time-out
	}
	if !s.client.settings(ctx).choosesSSH() {
		cmd.Env = append(cmd.Env, "GIT_SSH_COMMAND=ssh -o BatchMode=yes")
	}
	return cmd
}

func (s *systemBackend) run(ctx context.Context, cmd Command, stdin string) (out []byte, err error) {
	err = retry(ctx, func() error {
		cmd.Stdin = strings.NewReader(stdin)
		out, err = cmd.Run(ctx)
		if exit, ok := errors.AsType[*ExitError](err); ok {
			return s.explain(exit)
		}
		return err
	})
	return out, err
}

// explain classifies git's error by what the user or the caller can do next.
func (s *systemBackend) explain(exit *ExitError) error {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(strings.ToLower(exit.Stderr), p) })
	}
	denied := !isLocal(s.resolved) &&
		says("authentication failed", "could not read username", "could not read password", "permission denied", "host key verification", "error: 401", "error: 403")
	missing := says("' not found", "repository not found", "does not appear to be a git repository", "could not be found", "repository not exported")
	switch {
	case (denied || missing) && s.withToken:
		return errUnsupported
	case denied:
		return diag.New(diag.AccessDenied, "%s refused access: it needs a login, or does not exist", s.remote).WithDetails(exit.lines()...).
			WithHint("check the address; if it is private, set up a git credential helper or ssh key so that `git ls-remote` works for it")
	case missing:
		return diag.New(diag.RepoNotFound, "no git repository was found at %s", s.remote).WithDetails(exit.lines()...).
			WithHint("check the address, and that you have access to it")
	case says("no space left"):
		return diskError{exit}
	case says("attempting to allocate"):
		return diag.New(diag.Limit, "the download holds an object that is over the limit of 128 MiB in memory")
	case says("not our ref", "unadvertised object", "repository corruption"):
		// A server that lacks an object hangs up too, but has said why.
	case says("error: 429", "error: 408", "error: 50", "connection reset", "early eof", "unexpected disconnect", "transfer closed"):
		return transientError{error: exit}
	case says("could not resolve", "connection refused", "failed to connect", "unreachable", "no route", "timed out", "too slow", "certificate", "is this a git repository"):
		return exit
	}
	return mayBeRefusal{exit}
}

// A mayBeRefusal is an error from git of no known kind. It matches errRefused
// so that a broader request is tried, but keeps git's own message.
type mayBeRefusal struct{ error }

func (mayBeRefusal) Is(target error) bool { return target == errRefused }
