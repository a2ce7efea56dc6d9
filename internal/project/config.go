package project

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/pkg/manifest"
)

const (
	configVariable = "SKILLPM_CONFIG"
	maxConfigSize  = 1 << 20
)

// ReadConfig returns the user's settings, and the folder that their paths are
// relative to. The usual file may be missing; one that SKILLPM_CONFIG names may not.
func ReadConfig() (config manifest.Config, dir string, err error) {
	file, named := os.Getenv(configVariable), true
	if base, err := os.UserConfigDir(); file == "" && err == nil {
		file, named = filepath.Join(base, "skillpm", "config.json"), false
	}
	if _, err := os.Lstat(file); file == "" || !named && errors.Is(err, fs.ErrNotExist) {
		return manifest.Config{Search: manifest.DefaultSearch()}, "", nil
	}
	if config, err = readConfig(file); err != nil {
		failure := diag.New(diag.InvalidConfig, "%s: %w", file, err).WithHint("fix the file, then run the command again")
		if named {
			failure.WithHint("fix the file, or change %s, which names it", configVariable)
		}
		return config, "", failure
	}
	dir, err = filepath.Abs(filepath.Dir(file))
	return config, dir, err
}

func readConfig(file string) (manifest.Config, error) {
	var data []byte
	f, err := os.Open(file)
	if err == nil {
		defer f.Close()
		data, err = io.ReadAll(io.LimitReader(f, maxConfigSize+1))
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return manifest.Config{}, failure.Err // the caller names the file
	}
	if len(data) > maxConfigSize {
		return manifest.Config{}, errors.New("it is larger than 1 MiB")
	}
	return manifest.ParseConfig(data)
}
