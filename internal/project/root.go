package project

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

func (p *Project) openDisk() (err error) {
	if !p.opts.Global {
		if p.disk, err = install.OpenDisk(findRoot(p.opts.Dir)); err == nil {
			p.Root = p.disk.Dir()
		}
		return err
	}
	config, configErr := os.UserConfigDir()
	home, homeErr := os.UserHomeDir()
	if err := errors.Join(configErr, homeErr); err != nil {
		return fmt.Errorf("cannot find your personal skills: %w", err)
	}
	dir := filepath.Join(config, "skillpm")
	// The two files may be symlinks into the user's dotfiles.
	writable := []string{filepath.Join(dir, manifest.FileName), filepath.Join(dir, lockfile.FileName)}
	for _, t := range manifest.Targets() {
		writable = append(writable, filepath.Join(home, t.Folder))
	}
	if p.disk, err = install.OpenDisk(dir, slices.Compact(writable)...); err != nil {
		return err
	}
	p.Root = p.disk.Dir()
	p.home, err = filepath.Rel(p.Root, home)
	p.home = filepath.ToSlash(p.home)
	return err
}

// findRoot returns the nearest folder from start up that has a manifest, not
// past a git root, or else start.
func findRoot(start string) string {
	has := func(dir, name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
	for dir := start; ; dir = filepath.Dir(dir) {
		if has(dir, manifest.FileName) {
			return dir
		}
		if has(dir, ".git") || dir == filepath.Dir(dir) {
			return start
		}
	}
}
