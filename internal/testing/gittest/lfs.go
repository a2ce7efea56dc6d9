package gittest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// An LFSMode says how a Server answers Git LFS requests.
type LFSMode int

// The modes.
const (
	LFSPlain      LFSMode = iota // downloads are on the same host, and need the same login
	LFSOtherHost                 // downloads are on the second host, and need a header from the batch answer
	LFSRedirect                  // downloads need LFSToken, and then redirect to the second host
	LFSPlainHTTP                 // downloads are offered over HTTP, even by the HTTPS server
	LFSDamaged                   // the first byte of each download is wrong
	LFSOversized                 // each download has a megabyte too many
	LFSOverQuota                 // a batch request gets a 403 with a message
	LFSStaleToken                // downloads get a 401 that repeats their token
)

// LFSToken is an Authorization header that a Server accepts in place of a
// login, for Git LFS requests only.
const LFSToken = "Bearer lfs-token"

const (
	lfsPath       = "/info/lfs/objects/"
	lfsMediaType  = "application/vnd.git-lfs+json"
	storageHeader = "X-Storage-Key"
)

// IsLFS reports whether a request's path belongs to Git LFS.
func IsLFS(path string) bool { return strings.Contains(path, lfsPath) }

// StoreInLFS puts data in the repository's Git LFS store, and returns its pointer.
func (r *Repo) StoreInLFS(data []byte) (pointer string, err error) {
	oid := fmt.Sprintf("%x", sha256.Sum256(data))
	name := lfsObjectFile(r.Dir, oid)
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return "", err
	}
	return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", oid, len(data)), os.WriteFile(name, data, 0o666)
}

func lfsObjectFile(dir, oid string) string {
	return filepath.Join(dir, "lfs", "objects", oid[:2], oid[2:4], oid)
}

type lfsBatch struct {
	Operation string      `json:"operation,omitempty"`
	Objects   []lfsObject `json:"objects"`
}

type lfsObject struct {
	OID     string               `json:"oid"`
	Size    int64                `json:"size"`
	Actions map[string]lfsAction `json:"actions,omitempty"`
	Error   *lfsError            `json:"error,omitempty"`
}

type lfsAction struct {
	Href   string            `json:"href"`
	Header map[string]string `json:"header,omitempty"`
}

type lfsError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

// serveLFS answers a Git LFS request that has passed the login and any redirect.
func (s *Server) serveLFS(w http.ResponseWriter, r *http.Request, mode LFSMode, body []byte, otherHost bool) {
	repo, oid, _ := strings.Cut(strings.TrimPrefix(path.Clean(r.URL.Path), movedPrefix), lfsPath)
	if oid == "batch" {
		s.serveLFSBatch(w, r, mode, repo, body)
		return
	}
	data, err := os.ReadFile(lfsObjectFile(s.dirOf(repo), oid))
	hasKey := r.Header.Get(storageHeader) != ""
	switch {
	case err != nil:
		refuseLFS(w, http.StatusNotFound, "no such object")
	case mode == LFSStaleToken:
		refuseLFS(w, http.StatusUnauthorized, r.Header.Get("Authorization")+" has expired")
	case mode == LFSOtherHost && !hasKey, mode == LFSRedirect && !otherHost && (!hasKey || r.Header.Get("Authorization") != LFSToken):
		refuseLFS(w, http.StatusForbidden, "a header from the batch answer is missing")
	case mode == LFSRedirect && !otherHost:
		http.Redirect(w, r, s.redirectBase(ToOtherHost)+r.URL.Path, http.StatusFound)
	case mode == LFSRedirect && (hasKey || r.Referer() != ""):
		refuseLFS(w, http.StatusBadRequest, "a header has followed the redirect")
	case mode == LFSDamaged:
		data[0]++
		_, _ = w.Write(data)
	case mode == LFSOversized:
		_, _ = w.Write(append(data, make([]byte, 1<<20)...))
	default:
		_, _ = w.Write(data)
	}
}

func (s *Server) serveLFSBatch(w http.ResponseWriter, r *http.Request, mode LFSMode, repo string, body []byte) {
	var batch lfsBatch
	if json.Unmarshal(body, &batch) != nil || batch.Operation != "download" || len(batch.Objects) > 100 ||
		r.Header.Get("Accept") != lfsMediaType || !strings.HasSuffix(repo, ".git") {
		refuseLFS(w, http.StatusUnprocessableEntity, "this is not a valid batch request")
		return
	}
	if mode == LFSOverQuota {
		refuseLFS(w, http.StatusForbidden, "This repository is over its data quota.")
		return
	}
	base, header := "http://"+r.Host, map[string]string{}
	switch {
	case mode == LFSOtherHost:
		base, header[storageHeader] = s.redirectBase(ToOtherHost), "key"
	case mode == LFSPlainHTTP:
		base = s.URL
	case r.TLS != nil:
		base = "https://" + r.Host
	}
	if mode == LFSRedirect || mode == LFSStaleToken || r.Header.Get("Authorization") == LFSToken {
		header["Authorization"], header[storageHeader] = LFSToken, "key"
	}
	for i, o := range batch.Objects {
		if _, err := os.Stat(lfsObjectFile(s.dirOf(repo), o.OID)); err != nil {
			batch.Objects[i].Error = &lfsError{http.StatusNotFound, "Object does not exist on the server"}
		} else {
			batch.Objects[i].Actions = map[string]lfsAction{"download": {base + strings.TrimSuffix(r.URL.Path, "batch") + o.OID, header}}
		}
	}
	w.Header().Set("Content-Type", lfsMediaType)
	_ = json.NewEncoder(w).Encode(lfsBatch{Objects: batch.Objects})
}

func refuseLFS(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", lfsMediaType)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(lfsError{status, message})
}
