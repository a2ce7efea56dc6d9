package worktree

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// An Index says which files git tracks.
type Index map[string]string // git's mode, or unmerged, by path

const unmerged = "unmerged"

// IsUnmerged reports whether file has a merge conflict.
func (x Index) IsUnmerged(file string) bool { return x[file] == unmerged }

// Has reports whether git tracks file.
func (x Index) Has(file string) bool { return x[file] != "" }

// IsSymlink reports whether git tracks file as a symlink. Where symlinks are
// turned off, git checks such a file out as text.
func (x Index) IsSymlink(file string) bool { return x[file] == "120000" }

// IsExecutable reports whether git has file with the executable bit.
func (x Index) IsExecutable(file string) bool { return x[file] == "100755" }

// Tracked lists the files that git tracks below the folder dir.
func (d Dir) Tracked(ctx context.Context, dir string) (Index, error) {
	if d.top == "" {
		return nil, nil
	}
	lines, err := d.list(ctx, nil, "--literal-pathspecs", "ls-files", "-z", "--stage", "--", dir)
	if err != nil {
		return nil, d.failed("which files it tracks", err)
	}
	index := Index{}
	for _, line := range lines {
		entry, file, _ := strings.Cut(line, "\t") // the entry is "MODE ID STAGE"
		index[file], _, _ = strings.Cut(entry, " ")
		if !strings.HasSuffix(entry, " 0") {
			index[file] = unmerged
		}
	}
	return index, nil
}

// Named lists the files below d that have one of names, and that git tracks or
// does not ignore. The names hold no glob characters.
func (d Dir) Named(ctx context.Context, names ...string) ([]string, error) {
	args := []string{"--no-literal-pathspecs", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"}
	for _, name := range names {
		args = append(args, ":(glob)**/"+name)
	}
	files, err := d.list(ctx, nil, args...)
	if err != nil {
		return nil, d.failed("which files it has", err)
	}
	return files, nil
}

// Staged returns the content that git's index has for files. A file that is
// untracked, or has a merge conflict, is left out.
func (d Dir) Staged(ctx context.Context, files []string) (map[string][]byte, error) {
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = ":./" + file
	}
	blobs, err := d.readBlobs(ctx, names)
	if err != nil {
		return nil, d.failed("for the files in its index", err)
	}
	contents := map[string][]byte{}
	for i, blob := range blobs {
		if blob != nil {
			contents[files[i]] = blob
		}
	}
	return contents, nil
}

// CheckedOutWithCRLF returns the files that git stores with LF, and that have
// CRLF on disk.
func (d Dir) CheckedOutWithCRLF(ctx context.Context) (map[string]bool, error) {
	if d.top == "" {
		return nil, nil
	}
	lines, err := d.list(ctx, nil, "ls-files", "-z", "--eol")
	if err != nil {
		return nil, d.failed("for the line ends of its files", err)
	}
	converted := map[string]bool{}
	for _, line := range lines {
		info, file, _ := strings.Cut(line, "\t")
		if ends := strings.Fields(info); len(ends) > 1 && ends[0] == "i/lf" && ends[1] == "w/crlf" {
			converted[file] = true
		}
	}
	return converted, nil
}

// Refresh updates the size and time that git's index has for those of files
// whose content git considers unchanged. Without that, `git status` lists a
// file as modified once its size differs. Refresh stages nothing, and ignores
// failure because the only cost is that listing.
func (d Dir) Refresh(ctx context.Context, files []string) {
	if d.top == "" || len(files) == 0 {
		return
	}
	listed, errListed := d.list(ctx, nil, "ls-files", "-z", "--modified")
	changed, errChanged := d.list(ctx, nil, "-c", "diff.autoRefreshIndex=true", "diff", "-z", "--name-only", "--relative", "--no-renames")
	slices.Sort(listed)
	slices.Sort(changed)
	unchanged := slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		_, isListed := slices.BinarySearch(listed, file)
		_, isChanged := slices.BinarySearch(changed, file)
		return !isListed || isChanged
	})
	if len(unchanged) > 0 && errors.Join(errListed, errChanged) == nil {
		_, _ = d.list(ctx, unchanged, "update-index", "-z", "--stdin")
	}
}
