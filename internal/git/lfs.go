package git

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
)

// An LFSObject is the content of a file in Git LFS.
type LFSObject struct {
	OID  string `json:"oid"` // its SHA-256, as 64 lower-case hexadecimal digits
	Size int64  `json:"size"`
}

// An LFSFile is the result of fetching an LFSObject.
type LFSFile struct {
	Path string // in the scratch folder; its size and hash have been checked
	Err  error
}

// lfsState is what a Repo remembers of Git LFS.
type lfsState struct {
	files   map[lfsKey]LFSFile
	http    *httpRemote
	fromSSH *lfsEndpoint // the last answer of git-lfs-authenticate
}

type lfsKey struct {
	LFSObject
	declaredURL string
}

// FetchLFS downloads objects from the repository's Git LFS store. Each succeeds
// or fails alone, and a failure does not affect git's own requests. declaredURL
// is the server that the repository's .lfsconfig names, or "".
func (r *Repo) FetchLFS(ctx context.Context, objects []LFSObject, declaredURL string) map[LFSObject]LFSFile {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lfs.files == nil {
		r.lfs.files = map[lfsKey]LFSFile{}
	}
	files := map[LFSObject]LFSFile{}
	var missing []LFSObject
	for _, o := range objects {
		if _, seen := files[o]; seen {
			continue
		}
		file, known := r.lfs.files[lfsKey{o, declaredURL}]
		if !known {
			file, known = r.localLFSFile(ctx, o)
		}
		if files[o] = file; !known {
			missing = append(missing, o)
		}
	}

	var failure error // of the server as a whole, which is then asked nothing more
	for batch := range slices.Chunk(missing, maxLFSBatch) {
		var got []LFSFile
		if failure == nil {
			got, failure = r.fetchLFSBatch(ctx, batch, declaredURL)
		}
		for i, o := range batch {
			file := LFSFile{Err: failure}
			if got != nil {
				file = got[i]
			}
			files[o] = LFSFile{file.Path, cmp.Or(context.Cause(ctx), r.client.secrets.redact(describeLFSFailure(file.Err)))}
		}
	}
	for o, file := range files {
		r.lfs.files[lfsKey{o, declaredURL}] = file
	}
	return files
}

// localLFSFile copies o from a repository on this machine, if that has it.
func (r *Repo) localLFSFile(ctx context.Context, o LFSObject) (_ LFSFile, found bool) {
	dir := r.client.settings(ctx).rewrite(r.remote)
	if !isLocal(dir) {
		return LFSFile{}, false
	}
	if u, err := url.Parse(dir); err == nil && u.Scheme == "file" {
		if dir = u.Path; filepath.VolumeName(strings.TrimPrefix(dir, "/")) != "" {
			dir = dir[1:]
		}
	}
	for _, gitDir := range []string{filepath.Join(dir, ".git"), dir, dir + ".git"} {
		name := filepath.Join(gitDir, "lfs", "objects", o.OID[:2], o.OID[2:4], o.OID)
		if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
			continue
		}
		content, err := os.Open(name)
		if err != nil {
			return LFSFile{Err: err}, true
		}
		path, err := r.client.saveLFSObject(o, content)
		_ = content.Close()
		return LFSFile{path, describeLFSFailure(err)}, true
	}
	return LFSFile{}, false
}

// errWrongObject means that the content is not what its pointer describes.
var errWrongObject = errors.New("the object is damaged")

// saveLFSObject streams content to the scratch folder, and checks that it is o.
// It reads at most one byte more than o should have.
func (c *Client) saveLFSObject(o LFSObject, content io.Reader) (path string, err error) {
	dir, err := c.Scratch()
	if err != nil {
		return "", diskError{err}
	}
	file, err := os.CreateTemp(dir, "lfs")
	if err != nil {
		return "", diskError{err}
	}
	sum := sha256.New()
	size, err := io.Copy(io.MultiWriter(diskWriter{file}, sum), io.LimitReader(content, o.Size+1))
	switch closeErr, oid := file.Close(), hex.EncodeToString(sum.Sum(nil)); {
	case err != nil:
	case closeErr != nil:
		err = diskError{closeErr}
	case size != o.Size:
		err = fmt.Errorf("%w: its size is not the %d bytes that the pointer gives", errWrongObject, o.Size)
	case oid != o.OID:
		err = fmt.Errorf("%w: its SHA-256 is %s, and the pointer gives %s", errWrongObject, oid, o.OID)
	default:
		return file.Name(), nil
	}
	_ = os.Remove(file.Name())
	return "", err
}

// describeLFSFailure gives err a code, and a hint that fits its cause. The
// code is never Unreachable, because the repository's other skills can go ahead.
func describeLFSFailure(err error) error {
	if err == nil || diag.CodeOf(err) != diag.Failed {
		return err
	}
	text := Redact(err.Error())
	for _, internal := range []error{errNotGit, errUnsupported} {
		text = strings.ReplaceAll(text, internal.Error()+": ", "")
	}
	status, _ := errors.AsType[*statusError](err)
	denied, _ := errors.AsType[*deniedError](err)
	_, onDisk := errors.AsType[diskError](err)
	code, hint := diag.MissingFiles, "check your connection and try again"
	switch {
	case onDisk:
		code, hint = diag.Failed, "free some disk space"
	case errors.Is(err, errWrongObject):
		hint = "ask the repository's owner to upload it again"
	case isTransient(err, throttled):
		hint = "wait and try again"
	case denied != nil && denied.source != anonymous:
		code = diag.AccessDenied
		_, hint = denied.source.describe()
	case denied != nil, status != nil && status.isDenial():
		code, hint = diag.AccessDenied, "check that you have access to the repository's Git LFS files"
	case status != nil && status.isAbsence():
		hint = pushLFSHint
	}
	return diag.New(code, "%s", text).WithHint("%s", cmp.Or(hintFor(text), hint))
}

const pushLFSHint = "ask the repository's owner to upload it with `git lfs push --all`"
