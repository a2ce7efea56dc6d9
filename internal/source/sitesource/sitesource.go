// Package sitesource reads skills from a web site with an index below
// /.well-known, in either version of the Agent Skills discovery draft.
//
// An index without "$schema" is version 0.1. It lists each skill's files, which
// lie at INDEX-FOLDER/NAME/FILE. In version 0.2, each skill is one artifact, a
// SKILL.md or an archive, and the index gives its URL and its SHA-256.
//
// A skill's content ID is the digest in the index. In version 0.1, which has
// none, it is computed from the files.
package sitesource

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/once"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/internal/source/archive"
	"github.com/skillpm/skillpm/internal/source/download"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// maxDownloads is how many requests a site gets at once.
const maxDownloads = 8

// A Site is a web site as a [source.Source]. It has no history.
type Site struct {
	source.NoHistory
	client download.Client
	slots  chan struct{}

	indexes   once.Map[string, *index]        // by URL
	files     once.Map[string, download.File] // by URL
	artifacts once.Map[string, *archive.Tree] // by URL and digest
}

// New returns the site at location.
func New(client download.Client, location manifest.Location) *Site {
	return &Site{NoHistory: source.NoHistory{Address: location}, client: client, slots: make(chan struct{}, maxDownloads)}
}

// Name implements [source.Source].
func (s *Site) Name() string { return s.Address.Name() }

// Open implements [source.Source].
func (s *Site) Open(ctx context.Context, _ source.ID) (source.Snapshot, error) {
	found, err := s.findIndex(ctx)
	if err != nil {
		return nil, err
	}
	return found, nil
}

// Fetch implements [source.Source]. It needs no index for an artifact that is
// still at its locked URL. Otherwise it returns what the index has now.
func (s *Site) Fetch(ctx context.Context, requests []source.Request) []source.Content {
	contents := make([]source.Content, len(requests))
	parallel.Wait(len(requests), maxDownloads, func(i int) { contents[i] = s.fetch(ctx, requests[i]) })
	return contents
}

func (s *Site) fetch(ctx context.Context, req source.Request) source.Content {
	var x *index
	if slices.Contains(indexAddresses(s.Address), req.URL) {
		x, _ = s.indexAt(ctx, req.URL) // after a failure, the index is searched for
	} else if address, err := url.Parse(req.URL); err == nil && req.URL != "" {
		if tree, err := s.artifact(ctx, address, req.ContentID); err == nil {
			content := tree.Content(".", req.Exclude)
			content.ContentID, content.URL = req.ContentID, req.URL
			return content
		}
	}
	if x == nil {
		var err error
		if x, err = s.findIndex(ctx); errors.Is(err, errNoIndex) && diag.CodeOf(err) == diag.RepoNotFound {
			return source.Content{Err: diag.New(diag.ContentGone, "%w", err)}
		} else if err != nil {
			return source.Content{Err: err}
		}
	}
	return x.content(ctx, req.Path, req.Exclude)
}

// save downloads an address, once in a command.
func (s *Site) save(ctx context.Context, address *url.URL, limit int64) (download.File, error) {
	return s.files.Do(address.String(), func() (download.File, error) {
		s.slots <- struct{}{}
		defer func() { <-s.slots }()
		return s.client.Save(ctx, address, limit)
	})
}

// Has implements [source.Snapshot].
func (x *index) Has(name string) bool {
	_, ok := x.entries[name]
	return ok
}

// Skill implements [source.Snapshot].
func (x *index) Skill(ctx context.Context, name string) (source.Skill, error) {
	if !x.Has(name) {
		return source.Skill{}, source.Listing{Where: string(x.site.Address)}.NotAt(name)
	}
	e := x.entries[name]
	if slices.Contains(e.Files, skill.FileName) {
		e.Files = []string{skill.FileName}
	}
	tree, err := x.tree(ctx, e)
	if err != nil {
		return source.Skill{}, err
	}
	document, _ := tree.Document(".")
	return source.NewSkill(name, "", document), nil
}

// Find implements [source.Index].
func (x *index) Find(ctx context.Context, name string) (source.Skill, bool) {
	s, err := x.Skill(ctx, name)
	s.Listed = true
	return s, err == nil && s.Name() == name
}

// List implements [source.Snapshot]. A skill that cannot be downloaded is
// listed with its error, so that it does not keep the others from being added.
func (x *index) List(ctx context.Context) (source.Listing, error) {
	return x.listing.Get(func() (source.Listing, error) { return x.list(ctx) })
}

func (x *index) list(ctx context.Context) (source.Listing, error) {
	names := slices.Sorted(maps.Keys(x.entries))
	skills := make([]source.Skill, len(names))
	parallel.Wait(len(names), maxDownloads, func(i int) {
		var err error
		if skills[i], err = x.Skill(ctx, names[i]); err != nil {
			skills[i] = source.Skill{Path: names[i], Folder: names[i], Doc: &skill.Document{}, Err: err}
		}
		skills[i].Listed = true
	})
	return source.Listing{Where: string(x.site.Address), Skills: skills, NearMisses: x.others}, ctx.Err()
}

// ContentID implements [source.Snapshot].
func (x *index) ContentID(ctx context.Context, name string) (source.ID, error) {
	if x.hasDigests || !x.Has(name) {
		return x.entries[name].Digest, nil
	}
	tree, err := x.tree(ctx, x.entries[name])
	if err != nil {
		return "", err
	}
	return tree.ContentID(ctx, ".")
}

func (x *index) content(ctx context.Context, name string, exclude manifest.Globs) source.Content {
	e, ok := x.entries[name]
	if !ok {
		return source.Content{Err: diag.New(diag.ContentGone, "the index of %s does not list %s", x.site.Address, name)}
	}
	tree, err := x.tree(ctx, e)
	if err != nil {
		return source.Content{Err: err}
	}
	content := tree.Content(".", exclude)
	if !x.hasDigests {
		content.URL = x.address.String()
		return content
	}
	// Without a URL in the lock, install asks the index.
	if address, _ := x.base.Parse(e.URL); x.site.Address.MayLockURL(address.String()) {
		content.URL = address.String()
	}
	content.ContentID = e.Digest
	return content
}
