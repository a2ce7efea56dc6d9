package resolve

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// failingAlone is for a search that failed with first. It solves each root by itself,
// and returns the failures that are due to just one optional skill. The solver
// stops at one failure, so the caller would otherwise search again for each.
func (r *Resolver) failingAlone(ctx context.Context, m *manifest.Manifest, roots []need, first error) (failures diag.Errors) {
	if len(r.Optional) == 0 || r.forced != nil || !r.CanSkip(first) {
		return nil
	}
	isReported := map[string]bool{}
	for _, root := range roots {
		_, err := solve(ctx, alone{provider{r}, m, root.Name}, []need{root})
		if err == nil || errors.Is(err, errNotAlone) {
			continue
		}
		failure, ok := errors.AsType[*diag.Error](err)
		if !ok || !r.CanSkip(err) {
			break
		}
		blamed := slices.DeleteFunc(slices.Clone(failure.Skills), func(name string) bool { return !r.Optional[name] })
		if len(blamed) == 1 && !isReported[blamed[0]] {
			failures, isReported[blamed[0]] = append(failures, failure), true
		}
	}
	return failures
}

var errNotAlone = errors.New("it requires another skill of the manifest")

// alone is a provider for one root. It stops at any other skill of the manifest,
// because that skill's own entry may change the outcome.
type alone struct {
	provider
	manifest *manifest.Manifest
	root     string
}

func (a alone) Candidates(ctx context.Context, name string, req requirement) iter.Seq2[*candidate, error] {
	if _, isRoot := a.manifest.Skills[name]; isRoot && name != a.root {
		return func(yield func(*candidate, error) bool) { yield(nil, errNotAlone) }
	}
	return a.provider.Candidates(ctx, name, req)
}
