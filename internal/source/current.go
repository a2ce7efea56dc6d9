package source

import (
	"context"
	"time"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// Current is the only revision of a source that keeps no history: whatever the
// source has now. A lock pins a skill of such a source by its content ID.
const Current ID = ""

// NoHistory implements part of [Source], for one whose only revision is [Current].
type NoHistory struct{ Address manifest.Location }

// Location implements [Source].
func (s NoHistory) Location() manifest.Location { return s.Address }

// Versioned implements [Source].
func (NoHistory) Versioned() bool { return true }

// Releases implements [Source].
func (NoHistory) Releases(context.Context) (Releases, error) { return nil, nil }

// Stat implements [Source].
func (s NoHistory) Stat(_ context.Context, ref string) (Revision, error) {
	if ref != "" {
		return Revision{}, diag.New(diag.RefNotFound, "%s has no history, so it has no ref named %s", s.Address, ref)
	}
	return Revision{ID: Current}, nil
}

// AtCurrent implements part of [Snapshot], for the revision [Current].
type AtCurrent struct{}

// ID implements [Snapshot].
func (AtCurrent) ID() ID { return Current }

// Time implements [Snapshot].
func (AtCurrent) Time() time.Time { return time.Time{} }

// PseudoVersion implements [Snapshot].
func (AtCurrent) PseudoVersion() string { return "" }

// Same implements [Snapshot]. There is no other revision to compare with.
func (AtCurrent) Same(context.Context, string, Snapshot, manifest.Globs) bool { return false }
