package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillpm/skillpm/internal/fail"
)

// system is the back end that lets the user's git do the talking, with all
// of their set-up. Each fetch goes into a new, empty repository, so git has
// nothing to negotiate and no missing object to fetch lazily.
type system struct {
	client    *Client
	remote    string // as the user gave it: git applies insteadOf itself
	resolved  string // after insteadOf
	withToken bool
	mustAsk   bool // the login takes the terminal
}

// tokenHelper keeps the token out of argument lists. Git asks a helper anew
// for each host, whereas it would send an extra header after a redirect.
const tokenHelper = `!f() { echo username=x-access-token; echo "password=${GH_TOKEN:-$GITHUB_TOKEN}"; }; f`

func (s *system) refs(ctx context.Context) (*Refs, error) {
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

func (s *system) fetch(ctx context.Context, req request, into *store) error {
	digits := len(req.wants[0])
	dir, err := s.emptyRepository(digits)
	if err != nil {
		return diskError{err}
	}
	defer os.RemoveAll(dir)

	args := []string{"-c", "remote.origin.url=" + s.remote, "-c", "fetch.unpackLimit=1", "-c", "core.bigFileThreshold=8m",
		"-c", "core.hooksPath=" + os.DevNull,
		"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc", "--stdin"}
	if req.shallow {
		args = append(args, "--depth=1")
	}
	if req.filter != everything {
		args = append(args, "--filter="+string(req.filter))
	}
	if isLocal(s.resolved) {
		args = append(args, "--upload-pack=git -c uploadpack.allowFilter=true upload-pack")
	}
	var wants strings.Builder
	for _, id := range req.wants {
		wants.WriteString(string(id) + "\n")
	}
	env := []string{"GIT_DIR=" + dir}
	if _, err := s.talk(ctx, Command{Args: append(args, "origin"), Env: env}, wants.String()); err != nil {
		return err
	}

	r, w := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		args := []string{"-c", "core.bigFileThreshold=8m", "cat-file", "--batch", "--batch-all-objects", "--unordered", "--buffer"}
		_, err := Command{Args: args, Env: env, Stdout: w}.Run(ctx)
		w.CloseWithError(err)
	}()
	err = into.addBatch(r, sizeOf(dir))
	r.Close()
	<-done
	return err
}

// isAncestor is a question that git has no command to ask.
func (*system) isAncestor(context.Context, ID, ID) (bool, error) { return false, errRefused }

func isLocal(remote string) bool {
	return strings.HasPrefix(remote, "file://") || filepath.IsAbs(remote)
}

func (s *system) emptyRepository(digits int) (string, error) {
	scratch, err := s.client.Scratch()
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(scratch, "fetch")
	if err != nil {
		return "", err
	}
	config := "[core]\nrepositoryformatversion = 1\nbare = true\n"
	if digits == sha256Digits {
		config += "[extensions]\nobjectformat = sha256\n"
	}
	return dir, errors.Join(
		os.Mkdir(filepath.Join(dir, "objects"), 0o700),
		os.Mkdir(filepath.Join(dir, "refs"), 0o700),
		os.WriteFile(filepath.Join(dir, "HEAD"), []byte("ref: refs/heads/none\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "config"), []byte(config), 0o600),
	)
}

func sizeOf(dir string) (total int64) {
	_ = filepath.WalkDir(dir, func(_ string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := d.Info()
		if err == nil {
			total += info.Size()
		}
		return err
	})
	return total
}

// addBatch adds the objects that `git cat-file --batch` prints.
func (s *store) addBatch(batch io.Reader, downloaded int64) error {
	r := bufio.NewReaderSize(batch, 64<<10)
	allowance := allowance{received: func() int64 { return downloaded }}
	for {
		header, err := r.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		var id, name string
		var size int64
		if _, err := fmt.Sscan(header, &id, &name, &size); err != nil {
			return fmt.Errorf("git cat-file printed %q: %w", header, err)
		}
		kind, err := plumbing.ParseObjectType(name)
		if err != nil {
			return err
		}
		if err := allowance.charge(size); err != nil {
			return err
		}
		if _, _, err := s.add(kind, size, len(id), func(w io.Writer) error {
			_, err := io.CopyN(w, r, size)
			return err
		}); err != nil {
			return err
		}
		if _, err := r.Discard(len("\n")); err != nil {
			return err
		}
	}
}

// talk runs a git command that reaches the remote. Questions from parallel
// fetches would garble each other, so git gets the terminal, and gets it
// alone, only once it has failed without.
func (s *system) talk(ctx context.Context, cmd Command, stdin string) ([]byte, error) {
	idle := max(1, int(s.client.idleTimeout().Seconds()))
	options := []string{"-c", "http.lowSpeedLimit=1", "-c", fmt.Sprint("http.lowSpeedTime=", idle)}
	if s.withToken {
		// The empty value drops the user's helpers, which would save the token.
		const key = "credential.https://github.com.helper="
		options = append(options, "-c", key, "-c", key+tokenHelper)
	}
	cmd.Args = slices.Concat(options, cmd.Args)
	run := func(cmd Command) ([]byte, error) {
		cmd.Stdin = strings.NewReader(stdin)
		out, err := cmd.Run(ctx)
		if exit, ok := errors.AsType[*ExitError](err); ok {
			err = s.explain(exit)
		}
		return out, err
	}

	if !s.mustAsk {
		quiet := cmd
		if !s.client.settings(ctx).choosesSSH() {
			quiet.Env = append(quiet.Env, fmt.Sprintf("GIT_SSH_COMMAND=ssh -o BatchMode=yes -o ConnectTimeout=%d -o ServerAliveInterval=%[1]d", idle))
		}
		out, err := run(quiet)
		if s.mustAsk = s.client.Interactive && fail.CodeOf(err) == fail.AccessDenied; !s.mustAsk {
			return out, err
		}
	}
	s.client.terminal.Lock()
	defer s.client.terminal.Unlock()
	s.client.Progress.Pause()
	defer s.client.Progress.Resume()
	cmd.Interactive = true
	return run(cmd)
}

// explain sorts git's complaint by what the user, or the caller, can do next.
func (s *system) explain(exit *ExitError) error {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(strings.ToLower(exit.Stderr), p) })
	}
	switch {
	case says("authentication failed", "could not read username", "could not read password", "permission denied", "host key verification", "error: 401"):
		if s.withToken {
			return errUnsupported
		}
		return fail.New(fail.AccessDenied, "%s refused access: it needs a login, or does not exist", s.remote).WithDetails(exit.lines()...).
			WithHint("check the address; if it is private, set up a git credential helper or ssh key so that `git ls-remote` works for it")
	case says("' not found", "repository not found", "does not appear to be a git repository", "could not be found"):
		if s.withToken {
			return errUnsupported
		}
		return fail.New(fail.RepoNotFound, "no git repository was found at %s", s.remote).WithDetails(exit.lines()...).
			WithHint("check the address, and that you have access to it")
	case says("no space left"):
		return diskError{exit}
	case says("could not resolve", "connection refused", "connection reset", "failed to connect", "timed out", "too slow", "error: 429", "error: 50", "certificate", "early eof"):
		return exit
	}
	return fmt.Errorf("%w: %w", errRefused, exit)
}
