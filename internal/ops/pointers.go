package ops

import (
	"context"
	"slices"

	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/internal/policy"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// pointerWarnings names the locked skills whose files hold Git LFS pointers.
func pointerWarnings(ctx context.Context, m *manifest.Manifest, entries map[string]lockfile.Entry, plan projectPlan) []error {
	skills := plan.Skills
	warnings := make([]error, len(skills))
	parallel.For(ctx, len(skills), func(i int) {
		if e, ok := entries[skills[i].Name]; ok && skills[i].Verified {
			warnings[i] = policy.PointerWarning(m, lockfile.Pin{Name: skills[i].Name, Entry: e}, plan.read[i].pointers())
		}
	})
	return slices.DeleteFunc(warnings, func(err error) bool { return err == nil })
}
