package cli

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/internal/sbom"
	"github.com/skillpm/skillpm/pkg/lockfile"
)

// printSBOM prints one document for all the projects, or nothing if any fails.
func (s *session) printSBOM(c *cli.Context) error {
	locks := map[string]*lockfile.Lock{}
	if err := s.withWorkspace(c, ops.Read, func(w *ops.Workspace) (err error) {
		locks[cmp.Or(s.out.project, ".")], err = ops.Inventory(c.Context, w)
		return err
	}); err != nil {
		return err
	}
	return printJSON(s.out, sbom.New(locks))
}
