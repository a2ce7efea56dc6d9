// Examplebundle rebuilds the git bundle that testdata/example installs from.
// Run it at the top of the repository:
//
//	go run ./internal/testing/examplebundle
//
// Each folder of testdata/example-source is named for a tag, and holds the
// files that the release adds or changes. The same sources give the same
// commit ids on every machine.
package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/mod/semver"

	"github.com/skillpm/skillpm/internal/testing/gittest"
)

const (
	sourceDir  = "testdata/example-source"
	bundleFile = "testdata/example/skills.bundle"
)

func main() {
	if err := build(sourceDir, bundleFile); err != nil {
		fmt.Fprintln(os.Stderr, "examplebundle:", err)
		os.Exit(1)
	}
}

func build(source, bundle string) error {
	commits, err := readReleases(source)
	if err != nil {
		return err
	}
	if bundle, err = filepath.Abs(bundle); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "examplebundle-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	repo, err := gittest.Init(dir)
	if err != nil {
		return err
	}
	if _, err := repo.Commit(commits...); err != nil {
		return err
	}
	_, err = repo.Git("bundle", "create", bundle, "HEAD", "--branches", "--tags")
	return err
}

func readReleases(source string) ([]gittest.Commit, error) {
	entries, err := os.ReadDir(source)
	if err != nil {
		return nil, err
	}
	var tags []string
	for _, entry := range entries {
		if !semver.IsValid(entry.Name()) {
			return nil, fmt.Errorf("%s is not named for a version", filepath.Join(source, entry.Name()))
		}
		tags = append(tags, entry.Name())
	}
	semver.Sort(tags)

	var commits []gittest.Commit
	for _, tag := range tags {
		files, err := gittest.ReadDir(filepath.Join(source, tag))
		if err != nil {
			return nil, err
		}
		// The first line decides, since a checkout on Windows has no modes.
		for i, f := range files {
			if bytes.HasPrefix(f.Data, []byte("#!")) {
				files[i].Mode = gittest.Executable
			}
		}
		commits = append(commits, gittest.Commit{Files: files, Overlay: true, Message: "Release " + tag, Tags: []string{tag}, Annotated: true})
	}
	return commits, nil
}
