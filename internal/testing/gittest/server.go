package gittest

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const movedPrefix = "/moved"

// A Server serves the repositories below a folder with git http-backend.
type Server struct {
	URL  string // with no slash at its end
	Root string // the repository at URL/a/b is Root/a/b.git

	git           string
	main, other   *httptest.Server
	closing       chan struct{}
	secure, proxy *httptest.Server // nil until StartProxy

	mu         sync.Mutex
	behaviour  Behaviour
	faults     int // answers spoiled since Set
	handshakes map[string]bool
	traffic    Traffic
	repos      map[string]*Repo
}

// Traffic is what a Server has seen since its last Reset.
type Traffic struct {
	Requests []Request
	Bytes    int64 // of response bodies
}

// A Request is the record of one request.
type Request struct {
	Method, Path  string
	Authorization string
	UserAgent     string
	OtherHost     bool // it reached the target of ToOtherHost
}

// IsBuiltIn reports whether a User-Agent is that of skillpm itself, and not of git.
func IsBuiltIn(userAgent string) bool { return strings.Contains(userAgent, "skillpm") }

// NewServer starts a server for the repositories below root.
func NewServer(root string) (*Server, error) {
	git, err := exec.LookPath("git")
	if err != nil {
		return nil, err
	}
	s := &Server{Root: root, git: git, closing: make(chan struct{}), handshakes: map[string]bool{}, repos: map[string]*Repo{}}
	s.other = httptest.NewServer(s.handler(true))
	s.main = httptest.NewServer(s.handler(false))
	s.URL = s.main.URL
	return s, nil
}

// Close ends stalled requests and stops the server.
func (s *Server) Close() {
	close(s.closing)
	s.main.Close()
	s.other.Close()
	if s.proxy != nil {
		s.proxy.Close()
		s.secure.Close()
	}
}

// Repo returns the repository at URL/name, which the first call creates.
func (s *Server) Repo(name string) (*Repo, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	dir := s.dirOf(name)
	if s.repos[dir] == nil {
		repo, err := Init(dir)
		if err != nil {
			return nil, err
		}
		s.repos[dir] = repo
	}
	return s.repos[dir], nil
}

func (s *Server) dirOf(name string) string {
	return filepath.Join(s.Root, filepath.FromSlash(strings.TrimSuffix(name, ".git")+".git"))
}

// Set replaces the server's behaviour, and calls Reset.
func (s *Server) Set(b Behaviour) {
	s.mu.Lock()
	s.behaviour, s.faults = b, 0
	s.mu.Unlock()
	s.Reset()
}

// Reset forgets the traffic so far, handshakes included.
func (s *Server) Reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.traffic = Traffic{}
	clear(s.handshakes)
}

// Traffic returns what has been asked and sent since the last Reset.
func (s *Server) Traffic() Traffic {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Traffic{slices.Clone(s.traffic.Requests), s.traffic.Bytes}
}

// Handler returns what answers at URL, for a caller that puts its own server in front.
func (s *Server) Handler() http.Handler { return s.handler(false) }

func (s *Server) handler(otherHost bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		b := s.behaviour
		s.traffic.Requests = append(s.traffic.Requests, Request{r.Method, r.URL.Path, r.Header.Get("Authorization"), r.UserAgent(), otherHost})
		s.mu.Unlock()
		w = &countingWriter{w, s}

		body, err := readBody(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		time.Sleep(b.Delay)
		moved := otherHost || strings.HasPrefix(r.URL.Path, movedPrefix+"/")
		mayBeAnonymous := b.User == "" || otherHost || (b.Throttle || b.Public) && r.Header.Get("Authorization") == "" ||
			IsLFS(r.URL.Path) && r.Header.Get("Authorization") == LFSToken
		if parts := strings.Split(r.URL.Path, "/"); b.PerRepo && len(parts) > 2 {
			b.Password += "-" + strings.TrimSuffix(parts[2], ".git")
		}
		switch user, password, _ := r.BasicAuth(); {
		case b.Fault != NoFault && !b.Fault.hitsPack() && s.takeFault(b):
			s.spoil(w, r, b)
		case b.OnlyGit && IsBuiltIn(r.UserAgent()):
			webPage(w)
		case !mayBeAnonymous && (user != b.User || password != b.Password):
			w.Header().Set("WWW-Authenticate", `Basic realm="gittest"`)
			if b.Negotiate {
				w.Header().Add("WWW-Authenticate", "Negotiate")
			}
			http.Error(w, "Invalid username or token.", http.StatusUnauthorized)
		case b.Echo:
			echo(w, r, "bad token "+password)
		case b.SingleSignOn:
			http.Error(w, "The organization has enabled SAML SSO.\nVisit https://git.example/orgs/acme/sso to authorize your token.", http.StatusForbidden)
		case b.Redirect != NoRedirect && !moved:
			http.Redirect(w, r, s.redirectBase(b.Redirect)+r.URL.RequestURI(), cmp.Or(b.RedirectStatus, http.StatusMovedPermanently))
		case IsLFS(r.URL.Path):
			s.serveLFS(w, r, b.LFS, body, otherHost)
		case s.serveSite(w, r, b):
		default:
			s.serveGit(w, r, b, body)
		}
	}
}

// redirectBase changes the host's name as well as its port, because net/http
// takes two ports of one name for the same host.
func (s *Server) redirectBase(to Redirect) string {
	if to == ToOtherHost {
		return strings.Replace(s.other.URL, "127.0.0.1", "localhost", 1)
	}
	return movedPrefix
}

// A countingWriter counts bytes before it sends them, so that a client that
// has its answer also sees it counted.
type countingWriter struct {
	http.ResponseWriter
	server *Server
}

func (w *countingWriter) Write(p []byte) (int, error) {
	w.server.mu.Lock()
	w.server.traffic.Bytes += int64(len(p))
	w.server.mu.Unlock()
	return w.ResponseWriter.Write(p)
}

func (w *countingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
