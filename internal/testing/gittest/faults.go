package gittest

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
)

// takeFault reports whether one more answer is to be spoiled, and counts it.
func (s *Server) takeFault(b Behaviour) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults++
	return b.FaultCount == 0 || s.faults <= b.FaultCount
}

// spoil answers in git's place.
func (s *Server) spoil(w http.ResponseWriter, r *http.Request, b Behaviour) {
	switch b.Fault {
	case Stall:
		s.stall(r)
	case HTML:
		webPage(w)
	default:
		status := http.StatusServiceUnavailable
		if b.Fault == TooManyRequests {
			status = http.StatusTooManyRequests
		}
		if b.RetryAfter > 0 {
			w.Header().Set("Retry-After", strconv.Itoa(b.RetryAfter))
		}
		http.Error(w, http.StatusText(status), status)
	}
}

// spoilPack passes on git's answer, but only half of any pack in it.
func (s *Server) spoilPack(w http.ResponseWriter, r *http.Request, b Behaviour, answer *httptest.ResponseRecorder) {
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	body := answer.Body.Bytes()
	start := bytes.Index(body, []byte("PACK\x00\x00\x00"))
	if start < 0 || !s.takeFault(b) {
		_, _ = w.Write(body)
		return
	}
	_, _ = w.Write(body[:(start+len(body))/2])
	_ = http.NewResponseController(w).Flush()
	switch b.Fault {
	case StallPack:
		s.stall(r)
	case CutPack:
		panic(http.ErrAbortHandler)
	}
}

// stall waits for the client or the server to give up, and drops the connection.
func (s *Server) stall(r *http.Request) {
	select {
	case <-r.Context().Done():
	case <-s.closing:
	}
	panic(http.ErrAbortHandler)
}

func webPage(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	fmt.Fprintln(w, "<!DOCTYPE html>\n<title>Sign in</title>\n<p>Sign in to use this network.")
}

// refuse turns down a fetch. Only an ErrLine gives the reason.
func refuse(w http.ResponseWriter, how Refusal, reason string) {
	w.Header().Set("Content-Type", "application/x-git-upload-pack-result")
	switch how {
	case ErrLine:
		fmt.Fprintf(w, "%04xERR %s", len("0000ERR ")+len(reason), reason)
	case BadGateway:
		http.Error(w, "The gateway has hit a rate limit, please retry later.", http.StatusBadGateway)
	case HangUp:
		panic(http.ErrAbortHandler)
	case CutAnswer:
		fmt.Fprint(w, "000dpackfile\n")
	case WebPage:
		webPage(w)
	case Unauthorized:
		w.WriteHeader(http.StatusUnauthorized)
	case Forbidden:
		w.WriteHeader(http.StatusForbidden)
	}
}

// echo answers a handshake or a fetch with an ERR line.
func echo(w http.ResponseWriter, r *http.Request, text string) {
	if r.Method != http.MethodGet {
		refuse(w, ErrLine, text)
		return
	}
	w.Header().Set("Content-Type", "application/x-git-upload-pack-advertisement")
	fmt.Fprintf(w, "%04xERR %s", len("0000ERR ")+len(text), text)
}
