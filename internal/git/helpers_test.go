package git

import (
	"os"
	"testing"

	"github.com/skillpm/skillpm/internal/testing/gittest"
)

// newClient returns a client that this machine's git settings do not reach.
func newClient(t *testing.T) *Client {
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	for _, name := range []string{"GH_TOKEN", "GITHUB_TOKEN", "ALL_PROXY", "all_proxy", "http_proxy", "https_proxy", "HTTPS_PROXY", "no_proxy", "NO_PROXY"} {
		t.Setenv(name, "")
	}
	dir := t.TempDir()
	c := &Client{Scratch: func() (string, error) { return dir, nil }, Progress: gittest.NoProgress{}}
	t.Cleanup(func() { c.Close() })
	return c
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newServer(t *testing.T) *gittest.Server {
	server := must(gittest.NewServer(t.TempDir()))
	t.Cleanup(server.Close)
	return server
}
