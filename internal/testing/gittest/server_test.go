package gittest

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

// These tests make the requests that git itself cannot be made to. The scripts
// of package scripttest cover the rest.

func serve(t *testing.T, b Behaviour) (*Server, string) {
	t.Helper()
	s, err := NewServer(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	repo, err := s.Repo("acme/skills")
	if err != nil {
		t.Fatal(err)
	}
	commit, err := repo.Commit(Commit{Files: []File{Text("a", "1")}}, Commit{Overlay: true, Files: []File{Text("b", "2")}})
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := repo.Git("ls-tree", "--name-only", commit); got != "a\nb" {
		t.Fatalf("the second commit holds %q", got)
	}
	s.Set(b)
	return s, commit
}

type answer struct {
	status           int
	retryAfter, body string
}

// post sends a v2 command, compressed and in chunks.
func post(ctx context.Context, s *Server, command string) (answer, error) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, err := io.WriteString(w, command)
	if err := errors.Join(err, w.Close()); err != nil {
		return answer{}, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL+"/acme/skills.git/git-upload-pack", io.NopCloser(&zipped))
	if err != nil {
		return answer{}, err
	}
	req.Header.Set("Content-Type", "application/x-git-upload-pack-request")
	req.Header.Set("Content-Encoding", "gzip")
	req.Header.Set("Git-Protocol", "version=2")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return answer{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return answer{resp.StatusCode, resp.Header.Get("Retry-After"), string(body)}, err
}

const listRefs = "0014command=ls-refs\n0000"

func TestHandshake(t *testing.T) {
	s, commit := serve(t, Behaviour{NeedHandshake: true})
	if got, err := post(t.Context(), s, listRefs); err != nil || got.status != http.StatusBadRequest {
		t.Fatalf("before a handshake: %+v, %v", got, err)
	}
	if _, err := (&Repo{}).Git("ls-remote", s.URL+"/acme/skills"); err != nil {
		t.Fatal(err)
	}
	if got, err := post(t.Context(), s, listRefs); err != nil || !strings.Contains(got.body, commit+" refs/heads/main") {
		t.Fatalf("after a handshake: %+v, %v", got, err)
	}
}

func TestRetryAfter(t *testing.T) {
	s, _ := serve(t, Behaviour{Fault: TooManyRequests, RetryAfter: 7})
	got, err := post(t.Context(), s, listRefs)
	if err != nil || got.status != http.StatusTooManyRequests || got.retryAfter != "7" {
		t.Fatalf("got %+v, %v", got, err)
	}
	if traffic := s.Traffic(); len(traffic.Requests) != 1 || traffic.Bytes != int64(len(got.body)) {
		t.Errorf("counted %+v for one answer of %d bytes", traffic, len(got.body))
	}
}

func TestStall(t *testing.T) {
	for _, fault := range []Fault{Stall, StallPack} {
		s, commit := serve(t, Behaviour{Fault: fault})
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		got, err := post(ctx, s, "0012command=fetch\n00010032want "+commit+"\n0009done\n0000")
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("fault %d: got %+v, %v", fault, got, err)
		}
	}
}
