package mcpserver

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillpm/skillpm/pkg/catalog"
)

// A client is the SDK's client, talking to a server over a folder of skills.
type client struct {
	*mcp.ClientSession
	t            *testing.T
	dir          string
	warnings     chan error
	toolsChanged chan struct{}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func document(name, description, body string) string {
	return "---\nname: " + name + "\ndescription: " + description + "\n---\n" + body
}

func connect(t *testing.T, files map[string]string) *client {
	return connectWith(t, Config{}, files)
}

// connectWith serves the files. The skills whose names start with "rare" load on demand.
func connectWith(t *testing.T, config Config, files map[string]string) *client {
	c := &client{t: t, dir: t.TempDir(), warnings: make(chan error, 100), toolsChanged: make(chan struct{}, 100)}
	for name, text := range files {
		c.write(name, text)
	}
	library := &Library{Folders: []catalog.Folder{{Dir: c.dir}}, OnDemand: func() map[string]bool {
		rare := map[string]bool{}
		for _, file := range must(filepath.Glob(filepath.Join(c.dir, "rare*", "SKILL.md"))) {
			rare[filepath.ToSlash(file)] = true
		}
		return rare
	}}
	config.Locate = func() (*Library, error) { return library, nil }
	config.Warn = func(err error) { c.warnings <- err }
	serverEnd, clientEnd := mcp.NewInMemoryTransports()
	served := make(chan error, 1)
	go func() { served <- Serve(context.Background(), config, serverEnd) }()

	sdk := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { c.toolsChanged <- struct{}{} },
	})
	c.check(mcp.AddSendingCustomMethod[*mcp.ParamsBase, *listResult](sdk, "skills/list"))
	c.check(mcp.AddSendingCustomMethod[*getParams, *getResult](sdk, "skills/get"))
	c.ClientSession = must(sdk.Connect(t.Context(), clientEnd, nil))
	t.Cleanup(func() {
		c.Close()
		c.check(<-served)
	})
	return c
}

func (c *client) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *client) write(name, text string) {
	name = filepath.Join(c.dir, name)
	c.check(os.MkdirAll(filepath.Dir(name), 0o777))
	c.check(os.WriteFile(name, []byte(text), 0o666))
}

func (c *client) wantText(text string, parts ...string) {
	c.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			c.t.Errorf("no %q in:\n%s", part, text)
		}
	}
}
