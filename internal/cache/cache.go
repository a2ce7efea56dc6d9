// Package cache keeps skills' content on disk, shared by every project.
//
// Each skill is one uncompressed zip file, named by its hash. A file appears
// only by a rename and is checked against its name whenever it is read, so
// any number of processes can share the cache without a lock, and damage to it
// costs a download, never a wrong byte.
package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/skillpm/skillpm/pkg/skill"
)

const contentDir = "content-v1"

// A Cache is safe for concurrent use.
type Cache struct {
	Dir string // "" if the OS has no folder for caches
	// NoProofs turns proofs off. Unlike content, a proof cannot be checked when it is read.
	NoProofs bool

	mu      sync.Mutex
	open    []*os.File
	scratch string
}

// New returns the cache that the environment names. It touches no file.
func New() *Cache {
	dir := os.Getenv("SKILLPM_CACHE_DIR")
	if base, err := os.UserCacheDir(); dir == "" && err == nil {
		dir = filepath.Join(base, "skillpm")
	}
	if abs, err := filepath.Abs(dir); dir != "" && err == nil {
		dir = abs
	}
	return &Cache{Dir: dir}
}

// SearchDir returns the folder for package search's files, or "" if there is no cache.
func (c *Cache) SearchDir() string {
	if c.Dir == "" {
		return ""
	}
	return filepath.Join(c.Dir, "search-v1")
}

// A Key identifies cached content. The hash does not cover modes, so the key
// also lists the executable files.
type Key struct {
	Hash        string
	Executables []string
}

func (k Key) String() string { return k.Hash + "\n" + strings.Join(k.Executables, "\n") }

func (c *Cache) path(k Key) string {
	sum := sha256.Sum256([]byte(k.String()))
	return filepath.Join(c.Dir, contentDir, hex.EncodeToString(sum[:])+".zip")
}

// Get returns the files whose hash is k.Hash. They can be read until Close.
func (c *Cache) Get(k Key) (skill.Files, bool) {
	if c.Dir == "" {
		return nil, false
	}
	f, err := os.Open(c.path(k))
	if err != nil {
		return nil, false
	}
	if files, err := readArchive(f); err == nil && files.CheckLimits() == nil && files.CheckPaths() == nil {
		if hash, err := files.Hash(); err == nil && hash == k.Hash {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.open = append(c.open, f)
			return files, true
		}
	}
	f.Close()
	return nil, false
}

// Put stores files, whose hash is k.Hash.
func (c *Cache) Put(k Key, files skill.Files) error {
	if c.Dir == "" {
		return errors.New("there is no cache folder; set SKILLPM_CACHE_DIR")
	}
	// The cache may hold private skills, so only its owner can read it.
	if err := os.MkdirAll(filepath.Join(c.Dir, contentDir), 0o700); err != nil {
		return err
	}
	scratch, err := c.Scratch()
	if err != nil {
		return err
	}
	tmp, err := os.CreateTemp(scratch, "content")
	if err != nil {
		return err
	}
	if err := errors.Join(writeArchive(tmp, files), tmp.Close()); err != nil {
		return errors.Join(err, os.Remove(tmp.Name()))
	}
	return os.Rename(tmp.Name(), c.path(k))
}

// Close releases the files that Get returned, and removes the scratch folder.
func (c *Cache) Close() error {
	for _, f := range c.open {
		f.Close()
	}
	return os.RemoveAll(c.scratch)
}

// Usage counts the cached skills, and the bytes that Clean would free.
func (c *Cache) Usage() (skills int, bytes int64) {
	if c.Dir == "" {
		return 0, 0
	}
	entries, _ := os.ReadDir(filepath.Join(c.Dir, contentDir))
	skills = len(entries)
	for _, dir := range c.ownDirs() {
		_ = filepath.WalkDir(dir, func(_ string, e fs.DirEntry, err error) error {
			if err == nil && !e.IsDir() {
				if info, err := e.Info(); err == nil {
					bytes += info.Size()
				}
			}
			return nil
		})
	}
	return skills, bytes
}

// Clean empties the cache. SKILLPM_CACHE_DIR may name a folder that holds
// other things too, so it removes only what it made.
func (c *Cache) Clean() error {
	if c.Dir == "" {
		return nil
	}
	sweep(filepath.Join(c.Dir, scratchDir))
	var err error
	for _, dir := range c.ownDirs() {
		err = errors.Join(err, os.RemoveAll(dir))
	}
	return err
}

func (c *Cache) ownDirs() []string {
	return []string{filepath.Join(c.Dir, contentDir), filepath.Join(c.Dir, proofDir), filepath.Join(c.Dir, memoDir), c.SearchDir()}
}
