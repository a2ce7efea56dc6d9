// Package filesource reads skills from one file, at a URL or on this machine:
// an archive, or a lone SKILL.md.
package filesource

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/internal/source/archive"
	"github.com/skillpm/skillpm/internal/source/download"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Source is a file as a [source.Source]. It has no history.
type Source struct {
	source.NoHistory
	client download.Client
	root   string

	once sync.Once
	tree *archive.Tree
	err  error
}

// New returns the file at location. A local one is relative to the folder root.
func New(client download.Client, location manifest.Location, root string) *Source {
	return &Source{NoHistory: source.NoHistory{Address: location}, client: client, root: root}
}

// Name returns the file's name without its extension. For a SKILL.md, it
// returns the name of the folder.
func (s *Source) Name() string {
	name := string(s.Address)
	if strings.EqualFold(path.Base(name), skill.FileName) {
		return path.Base(path.Dir(name))
	}
	return strings.TrimSuffix(strings.TrimSuffix(path.Base(name), path.Ext(name)), ".tar")
}

// Open implements [source.Source].
func (s *Source) Open(ctx context.Context, _ source.ID) (source.Snapshot, error) {
	tree, err := s.load(ctx)
	if diag.CodeOf(err) == diag.NotFound {
		return nil, diag.New(diag.RepoNotFound, "%w", err).WithHint("check the address of the file")
	} else if err != nil {
		return nil, err
	}
	return tree, nil
}

// Fetch implements [source.Source]. It returns what the file holds now.
func (s *Source) Fetch(ctx context.Context, requests []source.Request) []source.Content {
	tree, err := s.load(ctx)
	if diag.CodeOf(err) == diag.NotFound {
		err = diag.New(diag.ContentGone, "%w", err)
	}
	contents := make([]source.Content, len(requests))
	for i, req := range requests {
		contents[i].Err = err
		if err == nil {
			contents[i] = contentOf(ctx, tree, req)
		}
	}
	return contents
}

// contentOf returns the skill at req's path. An archive's one top folder is not
// part of its paths, so a skill moves when the archive gains or loses another
// top folder. If the locked files have moved that way, it returns those.
func contentOf(ctx context.Context, tree *archive.Tree, req source.Request) source.Content {
	isLocked := func(c source.Content) bool { return c.Err == nil && req.IsLocked != nil && req.IsLocked(c.Files) }
	content := tree.Content(req.Path, req.Exclude)
	if tree.Has(req.Path) && req.Path != "." || isLocked(content) {
		return content
	}
	withoutTop := func(dir string) string {
		_, rest, _ := strings.Cut(dir, "/")
		return path.Clean(rest)
	}
	listing, _ := tree.List(ctx)
	for _, s := range listing.Skills {
		if s.Path != req.Path && (withoutTop(s.Path) == req.Path || s.Path == withoutTop(req.Path)) {
			if moved := tree.Content(s.Path, req.Exclude); isLocked(moved) {
				return moved
			}
		}
	}
	return content
}

func (s *Source) load(ctx context.Context) (*archive.Tree, error) {
	s.once.Do(func() {
		var file, scratch string
		if file, s.err = s.localFile(ctx); s.err == nil {
			scratch, s.err = s.client.Scratch()
		}
		if s.err == nil {
			s.tree, s.err = archive.Unpack(ctx, file, scratch, string(s.Address), s.Name())
		}
	})
	return s.tree, s.err
}

// localFile returns the file's path on this machine, and downloads it if needed.
func (s *Source) localFile(ctx context.Context) (string, error) {
	if s.Address.IsLocal() {
		file := filepath.Clean(s.Address.Abs(s.root))
		info, err := os.Stat(file)
		if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
			return "", diag.New(diag.NotFound, "there is no file at %s", s.Address)
		}
		return file, err
	}
	address, err := url.Parse(string(s.Address))
	if err != nil {
		return "", diag.New(diag.InvalidSource, "%w", err)
	}
	file, err := s.client.Save(ctx, address, archive.MaxSize)
	if err == nil && file.IsWebPage {
		err = diag.New(diag.InvalidSource, "%s is a web page, and %w", s.Address, archive.ErrUnknownFormat).
			WithHint("use the address that downloads the file itself; a sign-in page may also be in the way")
	}
	return file.Path, err
}
