package dirsource

import (
	"context"

	"github.com/skillpm/skillpm/internal/source"
)

// List finds the skills below the absolute path dir, which has no symlink in
// it. Unlike a [Source], dir may hold a project's skills folder.
func List(ctx context.Context, dir string) (source.Listing, error) {
	return folder{location: ".", dir: dir}.List(ctx)
}
