package mcpserver

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// drainTimeout bounds the wait for answers to a client that has stopped writing.
const drainTimeout = 10 * time.Second

// A drainingTransport holds back the end of input until each request has its
// answer. The SDK drops them, so requests piped in from a shell would get none.
type drainingTransport struct{ mcp.Transport }

func (t drainingTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	conn, err := t.Transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &drainingConn{Connection: conn}, nil
}

type drainingConn struct {
	mcp.Connection
	pending sync.Map // by ID, a channel that is closed once the request is answered
}

func (c *drainingConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	// A subscription is answered only when it ends.
	if req, ok := message.(*jsonrpc.Request); ok && req.IsCall() && req.Method != "subscriptions/listen" {
		c.pending.LoadOrStore(req.ID, make(chan struct{}))
	}
	if errors.Is(err, io.EOF) {
		ctx, cancel := context.WithTimeout(ctx, drainTimeout)
		defer cancel()
		for _, answered := range c.pending.Range {
			select {
			case <-answered.(chan struct{}):
			case <-ctx.Done():
			}
		}
	}
	return message, err
}

func (c *drainingConn) Write(ctx context.Context, message jsonrpc.Message) error {
	err := c.Connection.Write(ctx, message)
	if response, ok := message.(*jsonrpc.Response); ok {
		if answered, ok := c.pending.LoadAndDelete(response.ID); ok {
			close(answered.(chan struct{}))
		}
	}
	return err
}
