package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing"
)

// streamBigFiles is the setting that keeps git from holding a file in memory.
const streamBigFiles = "core.bigFileThreshold=8m"

// A tempRepo is the path of a bare repository that is used for one `git fetch`.
type tempRepo string

// newTempRepo creates an empty repository. digits is the length of its object
// ids.
func newTempRepo(scratch string, digits int) (tempRepo, error) {
	dir, err := os.MkdirTemp(scratch, "fetch")
	if err != nil {
		return "", err
	}
	config := "[core]\nrepositoryformatversion = 1\nbare = true\n"
	if digits == sha256Digits {
		config += "[extensions]\nobjectformat = sha256\n"
	}
	return tempRepo(dir), errors.Join(
		os.MkdirAll(filepath.Join(dir, "objects", "pack"), 0o700), // a fetch over dumb HTTP does not make it
		os.Mkdir(filepath.Join(dir, "refs"), 0o700),
		os.WriteFile(filepath.Join(dir, "HEAD"), []byte("ref: refs/heads/none\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "config"), []byte(config), 0o600),
	)
}

// env points git at s. Git applies a delta in memory, whatever size it claims.
func (s tempRepo) env() []string { return []string{"GIT_DIR=" + string(s), "GIT_ALLOC_LIMIT=128m"} }

// copyTo adds every object of s to a store.
func (s tempRepo) copyTo(ctx context.Context, into *store) error {
	downloaded, err := s.size()
	if err != nil {
		return diskError{err}
	}
	r, w := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		args := []string{"-c", streamBigFiles, "cat-file", "--batch", "--batch-all-objects", "--unordered", "--buffer"}
		_, err := Command{Args: args, Env: s.env(), Stdout: w}.Run(ctx)
		w.CloseWithError(err)
	}()
	err = into.addBatch(r, downloaded)
	r.Close()
	<-done
	return err
}

func (s tempRepo) size() (total int64, err error) {
	err = filepath.WalkDir(string(s), func(_ string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := d.Info()
		if err == nil {
			total += info.Size()
		}
		return err
	})
	return total, err
}

// addBatch adds the objects that `git cat-file --batch` prints.
func (s *store) addBatch(batch io.Reader, downloaded int64) error {
	r := bufio.NewReaderSize(batch, 64<<10)
	limits := unpackLimits{received: func() int64 { return downloaded }}
	for {
		header, err := r.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		var id, name string
		var size int64
		if _, err := fmt.Sscan(header, &id, &name, &size); err != nil {
			return fmt.Errorf("git cat-file printed %q: %w", header, err)
		}
		kind, err := plumbing.ParseObjectType(name)
		if err != nil {
			return err
		}
		if err := limits.chargeObject(size); err != nil {
			return err
		}
		if _, err := s.add(kind, size, len(id), func(w io.Writer) error {
			_, err := io.CopyN(w, r, size)
			return err
		}); err != nil {
			return err
		}
		if _, err := r.Discard(len("\n")); err != nil {
			return err
		}
	}
}
