// Package mcpserver serves a catalog of skills over the Model Context Protocol:
// as three tools, which every client has, and through the skills extension.
package mcpserver

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillpm/skillpm/pkg/catalog"
)

// Config says what to serve.
type Config struct {
	Version string

	// Read returns the skills as they are now, and how to index them. It is
	// called for each request, and every second or so in between.
	Read func() (*catalog.Catalog, catalog.IndexOptions, error)

	// Warn is told of each problem once.
	Warn func(error)
}

type server struct {
	Config
	mcp     *mcp.Server
	catalog atomic.Pointer[catalog.Catalog]
	warned  sync.Map // by message

	mu        sync.Mutex        // held while refreshing, and guards the rest
	index     string            // as clients last heard it
	resources map[string]string // likewise: descriptions by URI
}

// Serve answers one client until it hangs up or ctx is done.
func Serve(ctx context.Context, config Config, transport mcp.Transport) error {
	capabilities := &mcp.ServerCapabilities{}
	capabilities.AddExtension(extensionID, nil)
	s := &server{Config: config}
	s.mcp = mcp.NewServer(&mcp.Implementation{Name: "skillpm", Version: config.Version}, &mcp.ServerOptions{
		Capabilities: capabilities,
		Instructions: "Skills are instructions for particular tasks. Before acting, load any that fits with " + useSkillTool + ".",
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { *c = uncached },
	})
	s.addTools()
	if err := s.addExtension(); err != nil {
		return err
	}
	if err := s.refresh(); err != nil {
		return err
	}
	s.mcp.AddReceivingMiddleware(s.refreshFirst)

	var watcher sync.WaitGroup
	defer watcher.Wait()
	watching, stop := context.WithCancel(ctx)
	defer stop()
	watcher.Go(func() { s.watch(watching) })

	err := s.mcp.Run(ctx, drainingTransport{transport})
	// Many clients end the server with a signal, and any may hang up during a
	// notification.
	if ctx.Err() != nil || errors.Is(err, io.ErrClosedPipe) {
		return nil
	}
	return err
}

// uncached tells the client that a result is private and must not be cached.
var uncached = mcp.Cacheable{CacheScope: "private"}

// refreshFirst rereads the skills before each request. If they cannot be read
// the request fails, because the old catalog may hold a skill that is now
// disabled.
func (s *server) refreshFirst(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		switch feature, _, _ := strings.Cut(method, "/"); feature {
		case "tools", "resources", "skills":
			if err := s.refresh(); err != nil {
				return nil, err
			}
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

// refresh reads the skills again. The SDK notifies the client of each tool or
// resource that is replaced, so only those that changed are.
func (s *server) refresh() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	c, opts, err := s.Read()
	if err != nil {
		return err
	}
	for _, problem := range c.Problems() {
		s.warnOnce(problem)
	}
	opts.Tool = useSkillTool
	index, err := c.Index(opts)
	if err != nil {
		return err
	}
	if first := s.catalog.Swap(c) == nil; first || index != s.index {
		s.index = index
		s.setUseSkill(c, index)
	}
	s.setResources(c)
	return nil
}

func (s *server) warnOnce(err error) {
	if _, warned := s.warned.LoadOrStore(err.Error(), true); !warned {
		s.Warn(err)
	}
}
