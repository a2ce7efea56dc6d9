//go:build unix

package atomicfile

import (
	"os"
	"syscall"
)

// mapFile returns a private mapping: a write to it does not reach the file.
func mapFile(f *os.File, size int) ([]byte, error) {
	return syscall.Mmap(int(f.Fd()), 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE)
}
