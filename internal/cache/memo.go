package cache

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/skillpm/skillpm/internal/atomicfile"
)

const memoDir = "memos-v1"

// memoLife bounds what is kept for projects that no longer exist.
const memoLife = 30 * 24 * time.Hour

// Memos keep what is slow to compute from files on this machine, such as the
// search index of a skills folder. Each is one file: the data, and then a
// checksum of the data and of the build that wrote it. A memo that is damaged or
// from another build counts as missing, and a failure to write one is ignored.
type Memos struct{ cache string }

// Memos returns the cache's memos.
func (c *Cache) Memos() Memos { return Memos{c.Dir} }

// Get returns what Put stored under key, or nil.
func (m Memos) Get(key string) []byte {
	if m.cache == "" {
		return nil
	}
	f, err := os.Open(filepath.Join(m.cache, memoDir, memoName(key)))
	if err != nil {
		return nil
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil
	}
	data, err := atomicfile.ReadAt(f, 0, info.Size())
	end := len(data) - crc32.Size
	if err != nil || end < 0 || !bytes.Equal(data[end:], seal(data[:end])) {
		return nil
	}
	return data[:end]
}

// Put stores data under key, and removes the memos that were written long ago.
func (m Memos) Put(key string, data []byte) {
	dir := filepath.Join(m.cache, memoDir)
	if m.cache == "" || os.MkdirAll(dir, 0o700) != nil {
		return
	}
	_ = atomicfile.WriteIn(dir, memoName(key), slices.Concat(data, seal(data)), 0o600)
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()) > memoLife {
			_ = os.Remove(filepath.Join(dir, e.Name()))
		}
	}
}

func memoName(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:])
}

func seal(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(nil, crc32.Update(build(), crc32.IEEETable, data))
}

// build tells this program from other builds of it, even of the same version.
var build = sync.OnceValue(func() uint32 {
	program, _ := os.Executable()
	info, err := os.Stat(program)
	if err != nil {
		return uint32(time.Now().UnixNano()) // trust no other process's memos
	}
	return crc32.ChecksumIEEE(fmt.Append(nil, info.Size(), info.ModTime().UnixNano()))
})
