package sitesource

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/skillpm/skillpm/internal/source"
)

// Fingerprint implements [source.Fingerprinter]. Only an index of version 0.2
// has the digests for it.
func (x *index) Fingerprint() source.ID {
	if !x.hasDigests {
		return ""
	}
	h := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(x.entries)) {
		fmt.Fprintf(h, "%q %q\n", name, x.entries[name].Digest)
	}
	return source.ID(fmt.Sprintf("sha256:%x", h.Sum(nil)))
}
