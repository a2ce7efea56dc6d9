package gittest

import (
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// SiteDir returns the folder whose files the server also serves, as a web site.
func (s *Server) SiteDir() string { return filepath.Join(s.Root, ".site") }

// serveSite answers a request for a file of the site, and reports whether it did.
func (s *Server) serveSite(w http.ResponseWriter, r *http.Request, b Behaviour) bool {
	data, err := os.ReadFile(filepath.Join(s.SiteDir(), filepath.FromSlash(path.Clean(strings.TrimPrefix(r.URL.Path, movedPrefix)))))
	switch {
	case err == nil:
		if b.LabelGzip && strings.HasSuffix(r.URL.Path, ".gz") {
			w.Header().Set("Content-Encoding", "gzip")
		}
		_, _ = w.Write(data)
	case b.Missing == 0:
		return false
	case b.Missing == http.StatusOK:
		webPage(w)
	default:
		w.Header().Set("WWW-Authenticate", `Basic realm="site"`)
		http.Error(w, "", b.Missing)
	}
	return true
}
