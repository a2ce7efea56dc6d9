// Package pluginsource follows a plugin that a marketplace lists in another
// repository.
//
// The lock records that repository and its commit, so installing from a lock
// never asks the marketplace. Only the choice of a commit does.
package pluginsource

import (
	"context"
	"sync"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/internal/source/gitsource"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// A Source is a plugin's repository. Its default revision is the one that the
// marketplace pins, instead of its default branch.
type Source struct {
	*gitsource.Repo
	plugin manifest.Plugin
	open   source.Opener

	mu     sync.Mutex
	pinned source.ID
}

var _ source.Source = (*Source)(nil)

// New returns repo as the home of a plugin. It opens the marketplace with open.
func New(repo *gitsource.Repo, plugin manifest.Plugin, open source.Opener) *Source {
	return &Source{Repo: repo, plugin: plugin, open: open}
}

// Stat implements [source.Source].
func (s *Source) Stat(ctx context.Context, ref string) (source.Revision, error) {
	if ref != "" {
		return s.Repo.Stat(ctx, ref)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pinned == "" {
		pin, err := s.readPin(ctx)
		if err != nil {
			return source.Revision{}, err
		}
		rev, err := s.Repo.Stat(ctx, pin)
		if err != nil {
			return source.Revision{}, err
		}
		s.pinned = rev.ID
	}
	// The revision has no label, because a pin moves as a branch does.
	return source.Revision{ID: s.pinned}, nil
}

// readPin returns the ref that the marketplace has for the plugin now.
func (s *Source) readPin(ctx context.Context) (string, error) {
	listing, err := s.listMarketplace(ctx)
	if err != nil {
		return "", err
	}
	p, ok := listing.Catalog.Find(s.plugin.Name, "")
	switch {
	case (!ok || p.Marketplace == "") && len(listing.Catalog.Problems) > 0:
		return "", diag.New(diag.InvalidSource, "in %s, %w", listing.Where, listing.Catalog.Problems[0])
	case !ok:
		return "", diag.New(diag.RefNotFound, "%s no longer lists the plugin %s", listing.Where, s.plugin.Name)
	case p.Err != nil:
		return "", diag.About("the plugin "+p.Name, p.Err)
	case !p.Repository.Same(s.Location()):
		// The manifest says whose code the project trusts, so an update never changes that.
		return "", diag.New(diag.RefNotFound, "%s has moved the plugin %s out of %s; to follow it, remove its skills and add it again", listing.Where, p.Name, s.Repo)
	}
	return p.Ref, nil
}

func (s *Source) listMarketplace(ctx context.Context) (source.Listing, error) {
	spec, err := manifest.ParseSource(s.plugin.Marketplace)
	if err != nil {
		return source.Listing{}, diag.New(diag.InvalidSource, "%w", err)
	}
	marketplace := s.open(spec)
	rev, err := source.RevisionOf(ctx, marketplace, spec)
	if err != nil {
		return source.Listing{}, err
	}
	snapshot, err := marketplace.Open(ctx, rev.ID)
	if err != nil {
		return source.Listing{}, err
	}
	return snapshot.List(ctx)
}
