package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A StreamTransport carries one JSON-RPC message on each line. It answers a
// line that is not a message with an error and reads on, whereas the SDK's own
// transports end the session.
type StreamTransport struct {
	In  io.Reader
	Out io.Writer
}

// Connect implements [mcp.Transport].
func (t StreamTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	out := &sharedWriter{w: t.Out}
	messages, valid := io.Pipe()
	go func() { valid.CloseWithError(screen(bufio.NewReader(t.In), valid, out)) }()
	conn, err := (&mcp.IOTransport{Reader: messages, Writer: out, MaxLineLength: -1}).Connect(ctx)
	if err != nil {
		return nil, err
	}
	return streamConn{conn, out}, nil
}

// A streamConn answers the one fault that a line alone does not show: a batch
// that reuses the id of a request in another batch that is still running.
type streamConn struct {
	mcp.Connection
	out io.Writer
}

func (c streamConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	for {
		message, err := c.Connection.Read(ctx)
		problem, ok := errors.AsType[*jsonrpc.Error](err)
		if !ok {
			return message, err
		}
		if err := refuse(c.out, nil, &jsonrpc.Error{Code: problem.Code, Message: err.Error()}); err != nil {
			return nil, err
		}
	}
}

// A sharedWriter keeps the SDK's lines and screen's from being interleaved.
type sharedWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (s *sharedWriter) Write(line []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.w.Write(line)
}

func (*sharedWriter) Close() error { return nil }

// screen copies each valid line to valid, and answers each other one on out.
// It returns io.EOF at the end of the input.
func screen(in *bufio.Reader, valid, out io.Writer) error {
	for {
		line, readErr := readLine(in)
		var err error
		if problem := checkLine(line); problem != nil {
			err = refuse(out, idOf(line), problem)
		} else if line = bytes.TrimSpace(line); len(line) > 0 {
			_, err = valid.Write(append(line, '\n'))
		}
		if err != nil {
			return err
		} else if readErr != nil {
			return readErr
		}
	}
}

// readLine returns the next line. Of a line that is too long, it keeps only
// enough to show that.
func readLine(in *bufio.Reader) (line []byte, err error) {
	for {
		part, err := in.ReadSlice('\n')
		if len(line) <= mcp.DefaultMaxLineLength {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

// refuse writes an error response. Unlike the SDK's, it can have the null id
// that JSON-RPC requires when the request's id is unknown.
func refuse(out io.Writer, id json.RawMessage, problem *jsonrpc.Error) error {
	return json.NewEncoder(out).Encode(struct {
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Error   *jsonrpc.Error  `json:"error"`
	}{"2.0", id, problem})
}

// checkLine returns nil for a blank line, a message, or a batch of messages.
func checkLine(line []byte) *jsonrpc.Error {
	invalid := func(format string, args ...any) *jsonrpc.Error {
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: "invalid request: " + fmt.Sprintf(format, args...)}
	}
	switch {
	case len(line) > mcp.DefaultMaxLineLength:
		return invalid("the line is over the limit of %d bytes", mcp.DefaultMaxLineLength)
	case len(bytes.TrimSpace(line)) == 0:
		return nil
	case !json.Valid(line):
		return &jsonrpc.Error{Code: jsonrpc.CodeParseError, Message: "parse error: the line is not JSON"}
	}
	var batch []json.RawMessage
	if json.Unmarshal(line, &batch) != nil || len(batch) == 0 {
		batch = []json.RawMessage{line}
	}
	seen := map[jsonrpc.ID]bool{}
	for _, raw := range batch {
		message, err := jsonrpc.DecodeMessage(raw)
		if err != nil {
			return invalid("it is not a JSON-RPC 2.0 message")
		}
		switch m := message.(type) {
		case *jsonrpc.Response:
			if m.Result == nil && m.Error == nil {
				return invalid("it has no method")
			}
		case *jsonrpc.Request:
			if m.IsCall() && seen[m.ID] {
				return invalid("the batch repeats an id")
			}
			seen[m.ID] = true
		}
	}
	return nil
}

// idOf returns the id of a refused request, or nil if it has no valid one.
func idOf(line []byte) json.RawMessage {
	var request struct{ ID json.RawMessage }
	if json.Unmarshal(line, &request) != nil || bytes.IndexAny(request.ID, `"-0123456789`) != 0 {
		return nil
	}
	return request.ID
}
