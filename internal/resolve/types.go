package resolve

import (
	"context"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// maxRequests is how many requests the resolver starts at once.
const maxRequests = 16

// withType fills in spec's type, if the lock or identify has told it. known is
// false if neither has.
func (r *Resolver) withType(spec manifest.Source) (_ manifest.Source, known bool) {
	if spec.Type != "" || spec.Version+spec.Ref+spec.Page+spec.Plugin.Name != "" { // each of these needs git
		return spec, true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	spec.Type, known = r.types[spec.Location.Full()]
	return spec, known
}

// identify is withType, but asks the source if the type is not known yet.
func (r *Resolver) identify(ctx context.Context, spec manifest.Source) (_ manifest.Source, err error) {
	spec, known := r.withType(spec)
	if known || r.fetcher.Identify == nil {
		return spec, nil
	}
	if spec.Type, err = r.fetcher.Identify(ctx, spec.Location.Full()); err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.types[spec.Location.Full()] = spec.Type
	}
	return spec, err
}

// identifyAll identifies the sources of a manifest, all at once.
func (r *Resolver) identifyAll(ctx context.Context, m *manifest.Manifest) error {
	var names []string // one for each location
	seen := map[manifest.Location]bool{}
	for _, name := range m.Names() {
		if spec, known := r.withType(m.Skills[name].Source); !known && !seen[spec.Location] {
			names, seen[spec.Location] = append(names, name), true
		}
	}
	errs := make([]error, len(names))
	parallel.Wait(len(names), maxRequests, func(i int) { _, errs[i] = r.identify(ctx, m.Skills[names[i]].Source) })
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return diag.About(names[i], errs[i])
	}
	return nil
}
