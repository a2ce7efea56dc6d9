package atomicfile

import (
	"os"
	"sync/atomic"
)

// Mapping a large file costs far less than filling fresh memory with it. A
// mapping is never released, so a process maps only so much.
const (
	leastMapped = 1 << 20
	mostMapped  = 256 << 20
)

var mapped atomic.Int64

// ReadAt returns size bytes of f from offset, which stay valid after f is closed.
// They may be mapped, so f must be a file that is only ever replaced, as by Write.
func ReadAt(f *os.File, offset, size int64) ([]byte, error) {
	end := offset + size
	if info, err := f.Stat(); err == nil && end <= info.Size() && size >= leastMapped && mapped.Add(end) <= mostMapped {
		if data, err := mapFile(f, int(end)); err == nil {
			return data[offset:], nil
		}
	}
	data := make([]byte, size)
	_, err := f.ReadAt(data, offset)
	return data, err
}
