package cli

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/cache"
)

func (s *session) cacheCommand() *cli.Command {
	return &cli.Command{
		Name:  "cache",
		Usage: "find or empty the cache of downloaded skills and search indexes",
		Description: `Every project shares one cache. SKILLPM_CACHE_DIR moves it.

   skillpm cache dir
   skillpm cache clean`,
		Subcommands: []*cli.Command{
			{Name: "dir", Usage: "print the cache's folder", Description: "   skillpm cache dir", Action: s.cacheDir},
			{Name: "clean", Usage: "empty the cache", Description: "   skillpm cache clean", Flags: []cli.Flag{dryRunFlag()}, Action: s.cacheClean},
		},
	}
}

func (s *session) cacheDir(c *cli.Context) error {
	dir := cache.New().Dir
	if err := wantArgs(c, 0, 0); err != nil {
		return err
	} else if dir == "" {
		return errors.New("this system has no folder for caches; set SKILLPM_CACHE_DIR")
	}
	setJSON(s.out, "dir", dir)
	s.out.Linef("%s", dir)
	return nil
}

func (s *session) cacheClean(c *cli.Context) error {
	if err := wantArgs(c, 0, 0); err != nil {
		return err
	}
	s.muteIfQuiet(c)
	store, verb := cache.New(), "Would remove"
	skills, size := store.Usage()
	if !c.Bool("dry-run") {
		if err := store.Clean(); err != nil {
			return err
		}
		verb = "Removed"
	}
	setJSON(s.out, "bytes", size)
	s.out.Linef("%s %s (%s) from the cache.", verb, count(skills, "skill"), megabytes(size))
	return nil
}

func megabytes(n int64) string { return fmt.Sprintf("%.1f MB", float64(n)/1e6) }
