package source

import (
	"context"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// RevisionOf returns the revision at spec's ref, or the highest release in its range.
func RevisionOf(ctx context.Context, src Source, spec manifest.Source) (Revision, error) {
	if spec.Version == "" {
		return src.Stat(ctx, spec.Ref)
	}
	versions, _ := manifest.ParseRange(spec.Version) // ParseSource has checked it
	all, err := src.Releases(ctx)
	if err != nil {
		return Revision{}, err
	}
	releases, _ := all.Of()
	i := slices.IndexFunc(releases, func(rev Revision) bool { return versions.Check(rev.Version) })
	if i < 0 {
		return Revision{}, diag.New(diag.NoVersion, "no release of %s matches %s", spec.Location, spec.Version)
	}
	return releases[i], nil
}

// A Fingerprinter is a Snapshot of [Current] that can tell whether its skills
// have changed, without downloading them.
type Fingerprinter interface {
	// Fingerprint returns an ID that changes when any skill does, or "" if it cannot tell.
	Fingerprint() ID
}
