package git

import (
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
)

// systemBackend runs the user's git, with all of their configuration. Each
// fetch goes into a new, empty repository, so git has nothing to negotiate.
type systemBackend struct {
	client   *Client
	remote   string // as the user gave it: git applies insteadOf itself
	resolved string // after insteadOf
	mustAsk  bool   // the login takes the terminal

	// These serve only HTTP remotes.
	http       *httpRemote
	auth       *authenticator
	upFront    bool     // the server throttles anonymous requests, so it never asks for the login
	movedTo    *url.URL // where the redirects that git may not follow have led, or nil
	redirects  int      // how many of those there were
	redirected func(from, to *url.URL)
}

// noLazyFetch keeps git from fetching the commits at which a shallow remote
// ends, since each such fetch would start another.
const noLazyFetch = "GIT_NO_LAZY_FETCH=1"

func (s *systemBackend) refs(ctx context.Context) (*Refs, error) {
	out, err := s.talk(ctx, Command{
		Args: []string{"ls-remote", "--end-of-options", s.remote, "HEAD", "refs/heads/*", "refs/tags/*"},
		Env:  []string{noRepository},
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
	_, err = s.talk(ctx, Command{Args: append(args, "skillpm"), Env: append(repo.env(), noLazyFetch)}, wants.String())
	if isTransient(err, garbled) || isTransient(err, busy) && req.scope == partOfCommit {
		return mayBeRefusal{err}
	} else if err != nil {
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
func (s *systemBackend) talk(ctx context.Context, cmd Command, stdin string) (out []byte, err error) {
	if !s.mustAsk {
		out, err = s.run(ctx, s.unattended(ctx, cmd), stdin)
		if s.mustAsk = s.client.mayPrompt(ctx) && diag.CodeOf(err) == diag.AccessDenied; !s.mustAsk {
			return out, err
		}
	}
	cmd.Interactive = true
	s.client.onTerminal(func() { out, err = s.run(ctx, cmd, stdin) })
	return out, err
}

// unattended keeps cmd from waiting on a person, or on a silent server. The
// packet trace and the progress meter show that a server is not silent.
func (s *systemBackend) unattended(ctx context.Context, cmd Command) Command {
	if isLocal(s.resolved) {
		return cmd
	}
	cmd.Idle = s.client.processIdleTimeout()
	cmd.Env = append(slices.Clip(cmd.Env), "GIT_TRACE_PACKET=2", "GIT_TRACE_BARE=0")
	if s.client.Interactive {
		cmd.Env = append(cmd.Env, "GIT_ASKPASS=") // a dialog must wait for the run that has no time-out
	}
	if s.client.settings(ctx).sshCommand() == "" {
		cmd.Env = append(cmd.Env, "GIT_SSH_COMMAND=ssh -o BatchMode=yes")
	}
	return cmd
}

func (s *systemBackend) run(ctx context.Context, cmd Command, stdin string) (out []byte, err error) {
	err = retry(ctx, func() error {
		for {
			var stderr stderrTail
			cmd.Stdin = strings.NewReader(stdin)
			out, err = s.withRedirectGuard(s.withLogin(cmd)).run(ctx, &stderr)
			exit, failed := errors.AsType[*ExitError](err)
			if failed {
				err = classifyExit(s.remote, exit, isLocal(s.resolved))
			}
			switch {
			case s.auth == nil:
			case err == nil:
				s.auth.accepted(ctx)
				s.noteRedirect(stderr.String())
			case failed && s.guardsRedirects() && s.http.home.options.followsRedirects && stderr.location != "" && saysAny(exit.Stderr, "error: 30"):
				if err = s.followRedirect(stderr.location); err == nil {
					continue
				}
			case isTransient(err, throttled):
				s.upFront = s.auth.identify(ctx) || s.auth.current.header != ""
			case failed && !cmd.Interactive:
				if err = s.nextLogin(ctx, exit, err); err == nil {
					continue
				}
			}
			return err
		}
	})
	return out, err
}
