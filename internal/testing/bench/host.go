package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skillpm/skillpm/internal/testing/gittest"
)

// A transport is a way to reach the host.
type transport int

const (
	plainHTTP transport = iota
	withLogin           // HTTP, with a password from a credential helper
	overSSH
)

func (t transport) String() string { return [...]string{"HTTP", "login", "ssh"}[t] }

// A link is a transport, with the time that each round trip on it takes.
type link struct {
	transport transport
	delay     time.Duration
}

func (l link) String() string {
	if l.delay == 0 {
		return l.transport.String()
	}
	return fmt.Sprintf("%v, %d ms", l.transport, l.delay.Milliseconds())
}

const user, password = "bench", "not-a-secret"

// linkEnv returns the git settings that make a command use l.
func (b *bench) linkEnv(l link) []string {
	setting := func(key, value string) []string {
		return []string{"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=" + key, "GIT_CONFIG_VALUE_0=" + value}
	}
	switch l.transport {
	case withLogin:
		return setting("credential.helper", fmt.Sprintf("!echo username=%s; echo password=%s; :", user, password))
	case overSSH:
		return append(setting("url.ssh://127.0.0.1/.insteadOf", b.host.web.URL+"/"), "GIT_SSH_VARIANT=simple",
			fmt.Sprintf("GIT_SSH_COMMAND=env %s=%s '%s' %s", roleVariable, sshRole, b.self, b.host.ssh.Addr()))
	default:
		return nil
	}
}

// A host serves repositories on loopback over each transport, and records the
// round trips that it sees.
type host struct {
	git *gittest.Server
	web *httptest.Server
	ssh net.Listener

	mu    sync.Mutex
	delay time.Duration
	trips []*trip
}

// A trip is a request and its answer. It ends just before the last bytes of the
// answer are sent, so no request that waited for them can overlap it.
type trip struct {
	repo       string
	start, end time.Time
	bytes      int
}

func newHost(root string) (h *host, err error) {
	h = &host{}
	if h.ssh, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return nil, err
	}
	if h.git, err = gittest.NewServer(root); err != nil {
		return nil, err
	}
	h.web = httptest.NewServer(h)
	go func() {
		for conn, err := h.ssh.Accept(); err == nil; conn, err = h.ssh.Accept() {
			go h.serveSSH(conn)
		}
	}()
	return h, nil
}

func (h *host) close() {
	_ = h.ssh.Close()
	h.web.Close()
	h.git.Close()
}

// open makes the host behave as l, and forgets the traffic so far.
func (h *host) open(l link) {
	var b gittest.Behaviour
	if l.transport == withLogin {
		b.User, b.Password = user, password
	}
	h.git.Set(b)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.delay, h.trips = l.delay, nil
}

// begin records a request for path, and waits out the link's latency.
func (h *host) begin(path string) *trip {
	repo, _, _ := strings.Cut(path, ".git")
	repo, _, _ = strings.Cut(repo, "/.well-known/")
	t := &trip{repo: repo, start: time.Now()}
	h.mu.Lock()
	h.trips = append(h.trips, t)
	delay := h.delay
	t.end = t.start.Add(delay)
	h.mu.Unlock()
	time.Sleep(delay)
	return t
}

func (h *host) sending(t *trip, bytes int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	t.end, t.bytes = time.Now(), t.bytes+bytes
}

// traffic sums up the round trips since open.
func (h *host) traffic() figures {
	h.mu.Lock()
	defer h.mu.Unlock()
	f := figures{requests: float64(len(h.trips)), series: inSeries(h.trips)}
	byRepo := map[string][]*trip{}
	for _, t := range h.trips {
		byRepo[t.repo], f.bytes = append(byRepo[t.repo], t), f.bytes+float64(t.bytes)
	}
	for _, trips := range byRepo {
		f.repoSeries = max(f.repoSeries, inSeries(trips))
	}
	return f
}

// inSeries returns the length of the longest chain of trips that do not overlap.
func inSeries(trips []*trip) (length float64) {
	var last time.Time
	for _, t := range slices.SortedFunc(slices.Values(trips), func(a, b *trip) int { return a.end.Compare(b.end) }) {
		if !t.start.Before(last) {
			length, last = length+1, t.end
		}
	}
	return length
}

func (h *host) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.git.Handler().ServeHTTP(tripWriter{w, h, h.begin(r.URL.Path)}, r)
}

type tripWriter struct {
	http.ResponseWriter
	host *host
	trip *trip
}

func (w tripWriter) Write(p []byte) (int, error) {
	w.host.sending(w.trip, len(p))
	return w.ResponseWriter.Write(p)
}

const sshRole = "ssh"

// sshClient stands in for ssh. It sends the remote command to the host at
// address, and then connects its own stdin and stdout to that command.
func sshClient(address, command string) error {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	fmt.Fprintln(conn, command)
	go func() {
		_, _ = io.Copy(conn, os.Stdin)
		_ = conn.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(os.Stdout, conn) // the reader may hang up first
	return nil
}

// serveSSH runs git upload-pack for an sshClient. Connecting is one round trip,
// and so is each request after it.
func (h *host) serveSSH(conn net.Conn) {
	defer conn.Close()
	in := bufio.NewReader(conn)
	command, _ := in.ReadString('\n')
	path := strings.Trim(strings.TrimPrefix(command, "git-upload-pack "), "'\n")
	s := &sshSession{host: h, path: path, in: in, out: conn, trip: h.begin(path)}
	cmd := exec.Command("git", "-c", "uploadpack.allowFilter=true", "-c", "uploadpack.allowAnySHA1InWant=true",
		"upload-pack", filepath.Join(h.git.Root, filepath.Clean("/"+path)))
	cmd.Env = append(gittest.CleanEnv(), "GIT_PROTOCOL=version=2")
	cmd.Stdin, cmd.Stdout, cmd.WaitDelay = s, s, time.Millisecond
	_ = cmd.Run() // the client reports a failure
}

// An sshSession is the stdin and stdout of git upload-pack.
type sshSession struct {
	host *host
	path string
	in   io.Reader
	out  io.Writer

	mu       sync.Mutex
	trip     *trip
	answered bool // so what the client sends next is a new request
}

func (s *sshSession) Read(p []byte) (int, error) {
	n, err := s.in.Read(p)
	s.mu.Lock()
	defer s.mu.Unlock()
	if goodbye := cmp.Or(string(p[:n]), "0000") == "0000"; s.answered && !goodbye {
		s.trip, s.answered = s.host.begin(s.path), false
	}
	return n, err
}

func (s *sshSession) Write(p []byte) (int, error) {
	s.mu.Lock()
	s.answered = true
	s.host.sending(s.trip, len(p))
	s.mu.Unlock()
	return s.out.Write(p)
}
