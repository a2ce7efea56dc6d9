package sitesource

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/internal/source/archive"
	"github.com/skillpm/skillpm/internal/source/download"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/skill"
)

// errBroken returns the error for a site that does not serve what its index
// promises. Its code is not that of a bad skill, which --all would skip.
func errBroken(format string, args ...any) error {
	return diag.New(diag.Unreachable, format, args...).WithHint("the site may be in the middle of a deployment; try again, and then tell its owner")
}

// tree downloads the skill e, which is then at the root of the tree.
func (x *index) tree(ctx context.Context, e entry) (*archive.Tree, error) {
	if !x.hasDigests {
		return x.listedFiles(ctx, e)
	}
	address, err := x.base.Parse(e.URL)
	switch {
	case err != nil || e.URL == "" || address.Scheme != "https" && address.Scheme != "http":
		return nil, errBroken("the index of %s has no HTTP or HTTPS url for %s", x.site.Address, e.Name)
	case x.base.Scheme == "https" && address.Scheme != "https":
		return nil, errBroken("the index of %s leads from HTTPS to plain HTTP, at %s", x.site.Address, download.Show(address))
	case !lockfile.IsDigest(string(e.Digest)):
		return nil, errBroken(`the digest of %s in the index of %s is not "sha256:" and 64 lower-case hex digits`, e.Name, x.site.Address)
	}
	return x.site.artifact(ctx, address, e.Digest)
}

// artifact downloads a skill of version 0.2, checks its digest, and only then unpacks it.
func (s *Site) artifact(ctx context.Context, address *url.URL, digest source.ID) (*archive.Tree, error) {
	return s.artifacts.Do(address.String()+" "+string(digest), func() (*archive.Tree, error) {
		where := download.Show(address)
		file, err := s.saveListed(ctx, address, archive.MaxSize)
		if err != nil {
			return nil, err
		}
		if file.Digest != digest {
			return nil, diag.New(diag.HashMismatch, "%s does not match the digest in the site's index", where).
				WithDetails("index   "+string(digest), "actual  "+string(file.Digest)).WithHint("try again later, and then tell the site's owner")
		}
		scratch, err := s.client.Scratch()
		if err != nil {
			return nil, err
		}
		tree, err := archive.Unpack(ctx, file.Path, scratch, where, "")
		switch {
		case diag.CodeOf(err) == diag.InvalidSource:
			return nil, errBroken("%w", err)
		case err == nil && !tree.Has("."):
			return nil, errBroken("%s has no %s at its root", where, skill.FileName)
		}
		return tree, err
	})
}

// pageExtensions are those of files that a skill may well have HTML in.
var pageExtensions = []string{".html", ".htm", ".xhtml", ".tmpl", ".tpl", ".template", ".j2", ".jinja", ".jinja2", ".hbs", ".mustache", ".liquid", ".njk", ".ejs", ".erb", ".php"}

// saveListed downloads a file that the index lists.
func (s *Site) saveListed(ctx context.Context, address *url.URL, limit int64) (download.File, error) {
	file, err := s.save(ctx, address, limit)
	switch code := diag.CodeOf(err); {
	case code == diag.NotFound, code == diag.AccessDenied:
		return file, errBroken("the site's index lists a file that is not served: %s", err.Error())
	case err == nil && file.IsWebPage && !slices.Contains(pageExtensions, strings.ToLower(path.Ext(address.Path))):
		return file, errBroken("the site sent a web page in place of %s", download.Show(address))
	}
	return file, err
}

// listedFiles downloads a skill of version 0.1.
func (x *index) listedFiles(ctx context.Context, e entry) (*archive.Tree, error) {
	names := slices.Compact(slices.Sorted(slices.Values(e.Files)))
	if !slices.Contains(names, skill.FileName) {
		return nil, errBroken("the index of %s lists no %s for %s", x.site.Address, skill.FileName, e.Name)
	} else if len(names) > skill.MaxFiles {
		return nil, skill.ErrTooManyFiles
	}
	for _, name := range names {
		if err := skill.CheckPath(name); err != nil {
			return nil, diag.New(diag.UnsafePath, "the path %.300q in the index of %s is not safe: %w", name, x.site.Address, err)
		}
	}

	files, sums := make(skill.Files, len(names)), make([][sha256.Size]byte, len(names))
	errs := make([]error, len(names))
	var total atomic.Int64
	parallel.Wait(len(names), maxDownloads, func(i int) {
		if total.Load() <= skill.MaxSize {
			files[i], sums[i], errs[i] = x.listedFile(ctx, e.Name, names[i])
			total.Add(files[i].Size)
		}
	})
	if total.Load() > skill.MaxSize {
		return nil, skill.ErrTooLarge
	}
	tree := archive.NewTree(fmt.Sprintf("%s of %s", e.Name, x.site.Address), "")
	err := cmp.Or(errs...)
	for i := 0; err == nil && i < len(files); i++ {
		err = tree.AddFile(files[i], sums[i])
	}
	return tree, err
}

func (x *index) listedFile(ctx context.Context, skillName, name string) (_ skill.File, sum [sha256.Size]byte, _ error) {
	address := x.address.ResolveReference(&url.URL{Path: "./" + skillName + "/" + name})
	saved, err := x.site.saveListed(ctx, address, skill.MaxFileSize)
	if err != nil {
		return skill.File{}, sum, err
	}
	info, err := os.Stat(saved.Path)
	if err != nil {
		return skill.File{}, sum, err
	}
	_, err = hex.Decode(sum[:], []byte(strings.TrimPrefix(string(saved.Digest), "sha256:")))
	return skill.DiskFile(name, saved.Path, info), sum, err
}
