package gittest

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"path"
	"regexp"
	"strings"
)

// readBody returns the request's body with any compression undone.
func readBody(r *http.Request) ([]byte, error) {
	if r.Header.Get("Content-Encoding") != "gzip" {
		return io.ReadAll(r.Body)
	}
	unzipped, err := gzip.NewReader(r.Body)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(unzipped)
}

// serveGit answers a request that has passed the login and any redirect.
func (s *Server) serveGit(w http.ResponseWriter, r *http.Request, b Behaviour, body []byte) {
	// CGI needs to know a body's length, so it cannot take a chunked one.
	r = r.Clone(r.Context())
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	r.Header.Del("Content-Encoding")
	r.URL.Path = path.Clean(r.URL.Path)
	if rest, ok := strings.CutPrefix(r.URL.Path, movedPrefix+"/"); ok {
		r.URL.Path = "/" + rest
	}
	if b.Dumb {
		http.FileServer(http.Dir(s.Root)).ServeHTTP(w, r)
		return
	}
	if b.V0 {
		r.Header.Del("Git-Protocol")
	}

	dir := s.dirOf(strings.TrimSuffix(strings.TrimSuffix(r.URL.Path, "/info/refs"), "/git-upload-pack"))
	if greeted := s.greet(dir, r.Method == http.MethodGet); b.NeedHandshake && !greeted {
		http.Error(w, "a handshake must come first", http.StatusBadRequest)
		return
	}
	if id := refusedWant(&Repo{Dir: dir}, b, body); id != "" {
		refuse(w, b.Refusal, "upload-pack: not our ref "+id)
		return
	}
	if b.Throttle && r.Header.Get("Authorization") == "" && wantLine.Match(body) {
		refuse(w, ErrLine, "GitHub is temporarily limiting some unauthenticated downloads to protect the stability of the platform. Please retry later or authenticate.")
		return
	}
	backend := s.backend(b, r.Header.Get("Git-Protocol"))
	if !b.Fault.hitsPack() {
		backend.ServeHTTP(w, r)
		return
	}
	answer := httptest.NewRecorder()
	backend.ServeHTTP(answer, r)
	s.spoilPack(w, r, b, answer)
}

// greet records a handshake, if this is one, and reports whether the
// repository has had any.
func (s *Server) greet(dir string, handshake bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handshakes[dir] = s.handshakes[dir] || handshake
	return s.handshakes[dir]
}

func (s *Server) backend(b Behaviour, protocol string) http.Handler {
	return &cgi.Handler{
		Path: s.git,
		Args: []string{
			"-c", fmt.Sprint("uploadpack.allowFilter=", !b.NoFilter),
			"-c", fmt.Sprint("uploadpack.allowAnySHA1InWant=", !b.TipsOnly),
			"http-backend",
		},
		Env: []string{
			"GIT_PROJECT_ROOT=" + s.Root,
			"GIT_HTTP_EXPORT_ALL=1",
			"GIT_PROTOCOL=" + protocol,
			"GIT_CONFIG_NOSYSTEM=1",
			"GIT_CONFIG_GLOBAL=" + os.DevNull,
		},
		Stderr: io.Discard,
		Logger: log.New(io.Discard, "", 0),
	}
}

var wantLine = regexp.MustCompile(`want ([0-9a-f]{64}|[0-9a-f]{40})`)

// refusedWant returns the first wanted object of a kind that b refuses, or "".
func refusedWant(repo *Repo, b Behaviour, body []byte) string {
	if !b.RefuseTrees && !b.RefuseBlobs {
		return ""
	}
	var wants bytes.Buffer
	for _, match := range wantLine.FindAllSubmatch(body, -1) {
		fmt.Fprintf(&wants, "%s\n", match[1])
	}
	if wants.Len() == 0 {
		return ""
	}
	kinds, err := repo.pipe(&wants, "cat-file", "--batch-check=%(objectname) %(objecttype)")
	if err != nil {
		return "" // there is no such repository, as the backend will say
	}
	for line := range strings.SplitSeq(kinds, "\n") {
		if id, kind, _ := strings.Cut(line, " "); kind == "tree" && b.RefuseTrees || kind == "blob" && b.RefuseBlobs {
			return id
		}
	}
	return ""
}
