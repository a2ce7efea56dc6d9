package cache

import (
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	scratchDir = "tmp"
	// runPrefix starts the name of each scratch folder. It is unusual because
	// SKILLPM_CACHE_DIR may be a folder that also holds the user's own files.
	runPrefix = "skillpm-run-"
)

// Scratch returns a folder for this run's temporary files, which Close
// removes. It is in the cache, unless that cannot be written.
func (c *Cache) Scratch() (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if parent := filepath.Join(c.Dir, scratchDir); c.scratch == "" && c.Dir != "" && os.MkdirAll(parent, 0o700) == nil {
		sweep(parent)
		c.scratch, _ = os.MkdirTemp(parent, runPrefix)
	}
	if c.scratch != "" {
		return c.scratch, nil
	}
	var err error
	c.scratch, err = os.MkdirTemp("", runPrefix)
	return c.scratch, err
}

// sweep removes what killed runs left behind.
func sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, e := range entries {
		if info, err := e.Info(); err == nil && strings.HasPrefix(e.Name(), runPrefix) && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.RemoveAll(filepath.Join(parent, e.Name()))
		}
	}
}
