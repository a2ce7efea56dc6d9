package resolve

import (
	"context"

	"github.com/skillpm/skillpm/internal/parallel"
)

// unpinPointers replaces each chosen entry that is being upgraded, and that pins
// Git LFS pointers, with a candidate for the same revision. Building that
// fetches the real files.
func (r *Resolver) unpinPointers(ctx context.Context, chosen map[string]*candidate) {
	var kept []*candidate
	for name, c := range chosen {
		if c.locked && c.src.Versioned() && r.Policy[name] == Upgrade {
			kept = append(kept, c)
		}
	}
	parallel.For(ctx, len(kept), func(i int) {
		c := kept[i]
		// The audit that comes before an upgrade has cached the files, unless the entry is stale.
		files, ok := r.fetcher.CachedBase(c.Entry)
		if !ok {
			files = r.fetcher.Installed(c.Name)
		}
		if c.unpinned == nil && len(files.LFSPointers()) > 0 {
			c.unpinned = &candidate{Pin: c.Pin, src: c.src}
			c.unpinned.Hash, c.unpinned.Patch = "", nil
		}
	})
	for _, c := range kept {
		if c.unpinned != nil {
			chosen[c.Name] = c.unpinned
		}
	}
}
