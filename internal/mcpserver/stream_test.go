package mcpserver

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestScreenReadsOnAfterALineThatIsTooLong(t *testing.T) {
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	in := strings.NewReader(strings.Repeat("x", mcp.DefaultMaxLineLength+10_000) + "\n" + ping + " \r\n")
	var valid, out strings.Builder
	if err := screen(bufio.NewReader(in), &valid, &out); !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	if valid.String() != ping+"\n" || strings.Count(out.String(), "\n") != 1 || !strings.Contains(out.String(), "over the limit") {
		t.Errorf("passed on %q, and answered %q", valid.String(), out.String())
	}
}

func TestStreamReadsOnAfterABatchThatReusesAnID(t *testing.T) {
	const batch = `[{"jsonrpc":"2.0","id":1,"method":"ping"}]` + "\n"
	var out strings.Builder
	in := strings.NewReader(batch + batch + `{"jsonrpc":"2.0","id":2,"method":"ping"}`)
	conn, err := StreamTransport{In: in, Out: &out}.Connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	for range 2 {
		if _, err := conn.Read(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	if !strings.Contains(out.String(), `"id":null,"error":{"code":-32600`) {
		t.Errorf("the second batch was answered with %q", out.String())
	}
}
