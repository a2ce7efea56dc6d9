package dirsource

import "sync/atomic"

// A Reader reads folders for one command, and is safe for concurrent use. It asks git
// about each of the first few folders, and after that about whole repositories.
type Reader struct {
	folders atomic.Int64
	whole   askOnce
}

func (r *Reader) asker() asker {
	const few = 16
	if r.folders.Add(1) <= few {
		return askEachTime{}
	}
	return &r.whole
}
