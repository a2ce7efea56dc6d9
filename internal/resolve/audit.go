package resolve

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// Audit is [Resolver.VerifyRemote] for commands that run often. A revision's
// content never changes, so Audit skips each pin that has passed before on this
// machine, as long as its tag or branch still names the locked revision.
func (r *Resolver) Audit(ctx context.Context, m *manifest.Manifest, lock *lockfile.Lock, pins []lockfile.Pin, depth Depth) map[string]Fault {
	claims := r.claimsOf(m, lock, pins, depth)
	var mu sync.Mutex
	var unproven []lockfile.Pin
	source.ForEach(pins, r.sourceOf, func(src source.Source, all []lockfile.Pin) {
		group := slices.DeleteFunc(slices.Clone(all), func(pin lockfile.Pin) bool {
			return r.fetcher.Cache.HasProof(claims[pin.Name]) && isAtTip(ctx, src, pin)
		})
		_ = source.Expect(ctx, src, r.Forecast(ctx, m, group, all, depth))
		mu.Lock()
		defer mu.Unlock()
		unproven = append(unproven, group...)
	})

	return r.Prove(ctx, m, lock, unproven, depth)
}

// Unproven returns those of pins that have not passed [Resolver.Prove] on this
// machine. It sends no request, so it cannot tell whether a tag has moved since.
// A local source is always unproven, because its content may change under one path.
func (r *Resolver) Unproven(m *manifest.Manifest, lock *lockfile.Lock, pins []lockfile.Pin, depth Depth) []lockfile.Pin {
	claims := r.claimsOf(m, lock, pins, depth)
	return slices.DeleteFunc(slices.Clone(pins), func(pin lockfile.Pin) bool {
		return !pin.Source.IsLocal() && r.fetcher.Cache.HasProof(claims[pin.Name])
	})
}

// Prove is [Resolver.VerifyRemote], and caches a proof for each pin that passes.
func (r *Resolver) Prove(ctx context.Context, m *manifest.Manifest, lock *lockfile.Lock, pins []lockfile.Pin, depth Depth) map[string]Fault {
	faults := r.VerifyRemote(ctx, m, lock, pins, depth)
	for name, claim := range r.claimsOf(m, lock, pins, depth) {
		if faults[name].Err == nil && ctx.Err() == nil {
			r.fetcher.Cache.AddProof(claim)
		}
	}
	return faults
}

func (r *Resolver) claimsOf(m *manifest.Manifest, lock *lockfile.Lock, pins []lockfile.Pin, depth Depth) map[string][]byte {
	parents, claims := lock.Parents(), map[string][]byte{}
	for _, pin := range pins {
		c := claim{Depth: depth, Pin: pin, Wanted: m.Skills[pin.Name].Source, AllowedSources: r.fetcher.AllowedSources}
		for _, parent := range parents[pin.Name] {
			c.Parents = append(c.Parents, lock.Skills[parent])
		}
		claims[pin.Name], _ = json.Marshal(c) // it holds only strings and numbers
	}
	return claims
}

// A claim holds all that the check of one pin reads from the project. A patch
// file counts through its hash in the entry.
type claim struct {
	Depth          Depth
	Pin            lockfile.Pin
	Wanted         manifest.Source
	Parents        []lockfile.Entry
	AllowedSources [][]manifest.Pattern `json:",omitempty"`
}

func (r *Resolver) sourceOf(pin lockfile.Pin) source.Source { return r.fetcher.Sources.Of(pin.Entry) }

// isAtTip reports whether pin's tag, and the ref that it follows, name its revision.
func isAtTip(ctx context.Context, src source.Source, pin lockfile.Pin) bool {
	names := func(ref string) bool {
		rev, err := src.Stat(ctx, ref)
		return err == nil && rev.ID == source.ID(pin.Commit) && (ref != pin.Tag || rev.Label == pin.Tag)
	}
	if requested := cmp.Or(pin.Requested, &lockfile.Requested{}); requested.Version == "" {
		spec, err := source.SplitPage(ctx, src, manifest.Source{Ref: requested.Ref, Page: requested.Page})
		isID := spec.Ref != "" && strings.HasPrefix(pin.Commit, strings.ToLower(spec.Ref)) // only a fetch shows that it still exists
		if err != nil || isID || !names(spec.Ref) {
			return false
		}
	}
	return pin.Tag == "" || names(pin.Tag)
}
