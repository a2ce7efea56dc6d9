// Package cache keeps skills' content on disk, shared by every project.
//
// Each skill is one uncompressed zip file, named by its hash. A file appears
// only by a rename and is checked against its name whenever it is read, so
// any number of processes can share the cache without a lock, and damage to it
// costs a download, never a wrong byte.
package cache

import (
	"archive/zip"
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/skillpm/skillpm/pkg/skill"
)

const (
	contentDir = "content-v1"
	scratchDir = "tmp"
)

// A Cache is safe for concurrent use.
type Cache struct {
	Dir string // "" if the OS has no folder for caches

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

// A Key names content. The hash leaves out modes, so the executables tell
// apart two versions that differ in nothing else.
type Key struct {
	Hash        string
	Executables []string
}

func (c *Cache) path(k Key) string {
	sum := sha256.Sum256([]byte(k.Hash + "\n" + strings.Join(k.Executables, "\n")))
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

func readArchive(f *os.File) (skill.Files, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(f, info.Size())
	if err != nil {
		return nil, err
	}
	var files skill.Files
	for _, member := range archive.File {
		offset, err := member.DataOffset()
		size := int64(member.UncompressedSize64)
		if err != nil || size < 0 || size > info.Size()-offset {
			return nil, zip.ErrFormat
		}
		open := func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(f, offset, size)), nil }
		files = append(files, skill.File{Path: member.Name, Executable: member.Mode()&0o100 != 0, Size: size, Open: open})
	}
	files.Sort()
	return files, nil
}

// Put stores files, whose hash is k.Hash.
func (c *Cache) Put(k Key, files skill.Files) error {
	if c.Dir == "" {
		return errors.New("there is no cache folder; set SKILLPM_CACHE_DIR")
	}
	// Private skills end up here, so other users may not look in.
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

func writeArchive(w io.Writer, files skill.Files) error {
	archive := zip.NewWriter(bufio.NewWriterSize(w, 64<<10))
	for _, f := range files {
		header := &zip.FileHeader{Name: f.Path, Method: zip.Store}
		if header.SetMode(0o644); f.Executable {
			header.SetMode(0o755)
		}
		member, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := f.WriteTo(member); err != nil {
			return err
		}
	}
	return archive.Close()
}

// Scratch returns a folder for this run's temporary files, which Close
// removes. It is in the cache, unless that cannot be written.
func (c *Cache) Scratch() (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if parent := filepath.Join(c.Dir, scratchDir); c.scratch == "" && c.Dir != "" && os.MkdirAll(parent, 0o700) == nil {
		sweep(parent)
		c.scratch, _ = os.MkdirTemp(parent, "run")
	}
	if c.scratch != "" {
		return c.scratch, nil
	}
	var err error
	c.scratch, err = os.MkdirTemp("", "skillpm")
	return c.scratch, err
}

// sweep removes what killed runs left behind.
func sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, e := range entries {
		if info, err := e.Info(); err == nil && strings.HasPrefix(e.Name(), "run") && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.RemoveAll(filepath.Join(parent, e.Name()))
		}
	}
}

// Close ends the use of all that Get and Scratch returned.
func (c *Cache) Close() error {
	for _, f := range c.open {
		f.Close()
	}
	return os.RemoveAll(c.scratch)
}

// Usage counts the cached skills and their bytes.
func (c *Cache) Usage() (skills int, bytes int64) {
	entries, _ := os.ReadDir(filepath.Join(c.Dir, contentDir))
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			skills, bytes = skills+1, bytes+info.Size()
		}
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
	return os.RemoveAll(filepath.Join(c.Dir, contentDir))
}
