// Package mcpserver serves a catalog of skills over the Model Context Protocol:
// as three tools, which every client has, and through the skills extension.
//
// A call that loads a skill reads only that skill. Everything else comes from a
// snapshot of all skills, which a search or a request for a list first brings up
// to date. A watcher does so between requests, only to notify the client.
package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillpm/skillpm/pkg/catalog"
)

// Config says what to serve.
type Config struct {
	Version string

	Budget int  // the most tokens in the list of tools; 0 for the library's, or DefaultBudget
	Brief  bool // list only the start of each description
	Cache  catalog.Cache

	// Locate says where the skills are now. It is called for each request, and
	// concurrently. It must return the same pointer until a manifest changes or a
	// folder gains or loses a skill.
	Locate func() (*Library, error)

	// Warn is told of each problem once.
	Warn func(error)
}

type server struct {
	Config
	mcp      *mcp.Server
	snapshot atomic.Pointer[snapshot]
	warned   sync.Map // by message

	mu        sync.Mutex        // held while refreshing, and guards the rest
	tools     listing           // as clients last heard it
	resources map[string]string // the descriptions that clients last got, by URI; nil until a client asks
}

// Serve answers one client until it hangs up or ctx is done. If the tools alone
// are over the config's budget, the error is a [*catalog.BudgetError].
func Serve(ctx context.Context, config Config, transport mcp.Transport) error {
	if least := smallestBudget(); config.Budget > 0 && config.Budget < least {
		return &catalog.BudgetError{What: "the list of tools", Budget: config.Budget, Minimum: least}
	}
	s := &server{Config: config}
	first, err := s.look()
	if err != nil {
		return err
	}
	budget := s.budget(first)
	tools := first.listing(budget, s.Brief)
	capabilities := &mcp.ServerCapabilities{}
	capabilities.AddExtension(extensionID, nil)
	s.mcp = mcp.NewServer(&mcp.Implementation{Name: "skillpm", Version: config.Version}, &mcp.ServerOptions{
		Capabilities: capabilities,
		Instructions: first.instructions(budget - tools.cost()),
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { *c = uncached },
	})
	s.snapshot.Store(first)
	s.setTools(tools)
	if err := s.addExtension(); err != nil {
		return err
	}
	s.mcp.AddReceivingMiddleware(s.refreshFirst)

	var watcher sync.WaitGroup
	defer watcher.Wait()
	watching, stop := context.WithCancel(ctx)
	defer stop()
	watcher.Go(func() { s.watch(watching) })

	err = s.mcp.Run(ctx, drainingTransport{transport})
	// Many clients end the server with a signal, and any may hang up during a
	// notification.
	if ctx.Err() != nil || errors.Is(err, io.ErrClosedPipe) {
		return nil
	}
	return err
}

// uncached tells the client that a result is private and must not be cached.
var uncached = mcp.Cacheable{CacheScope: "private"}

// refreshFirst rereads the skills before a request for a list. If they cannot be
// read the request fails, because the snapshot may hold a skill that is now
// disabled.
func (s *server) refreshFirst(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		switch method {
		case "tools/list", "resources/list", "skills/list":
			if err := s.refresh(); err != nil {
				return nil, err
			}
		}
		if method == "resources/list" {
			s.mu.Lock()
			s.setResources(s.snapshot.Load())
			s.mu.Unlock()
		}
		return next(ctx, method, req)
	}
}

// watch refreshes between requests, so that a client is told when its list of
// tools is out of date. It rests for long enough to use at most 1% of a core.
func (s *server) watch(ctx context.Context) {
	for rest := time.Second; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(rest):
		}
		start := time.Now()
		if err := s.refresh(); err != nil {
			s.warnOnce(err)
		}
		rest = max(time.Second, 100*time.Since(start))
	}
}

// refresh brings the snapshot up to date. The SDK notifies the client of each
// tool or resource that is replaced, so only those that changed are.
func (s *server) refresh() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	now, err := s.look()
	if err != nil || s.snapshot.Swap(now) == now {
		return err
	}
	if tools := now.listing(s.budget(now), s.Brief); tools.String() != s.tools.String() {
		s.setTools(tools)
	}
	if s.resources != nil {
		s.setResources(now)
	}
	return nil
}

// look returns a snapshot of the skills as they are now. If nothing changed, it
// returns the current snapshot.
func (s *server) look() (*snapshot, error) {
	library, err := s.Locate()
	if err != nil {
		return nil, err
	}
	var c *catalog.Catalog
	if last := s.snapshot.Load(); last != nil && reflect.DeepEqual(library.Folders, last.library.Folders) {
		if c = last.catalog.Refresh(); c == last.catalog && library == last.library {
			return last, nil
		}
	} else if c, err = catalog.OpenAll(library.Folders, catalog.Options{Cache: s.Cache}); err != nil {
		return nil, err
	}
	for _, problem := range c.Problems() {
		s.warnOnce(problem)
	}
	return newSnapshot(library, c), nil
}

// budget returns the budget in force. A manifest's budget was chosen for the
// index files. If it is too small for the tools, that is only a warning.
func (s *server) budget(now *snapshot) int {
	budget, least := cmp.Or(s.Budget, now.library.Budget, DefaultBudget), smallestBudget()
	if budget < least {
		s.warnOnce(fmt.Errorf("the tools alone cost %d tokens, which is over the budget of %d, so they list no skills", least, budget))
	}
	return max(budget, least)
}

func (s *server) warnOnce(err error) {
	if _, warned := s.warned.LoadOrStore(err.Error(), true); !warned {
		s.Warn(err)
	}
}
