package mcpserver_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillpm/skillpm/internal/cli"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"skillpm": func() { os.Exit(cli.Main(os.Args[1:])) }})
}

// TestCommandFollowsTheManifest talks to the real command over its stdin and stdout.
func TestCommandFollowsTheManifest(t *testing.T) {
	dir, home := t.TempDir(), t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "upstream"), os.DirFS("../../pkg/catalog/testdata/skills")); err != nil {
		t.Fatal(err)
	}
	skillpm := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "skillpm", args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "SKILLPM_CACHE_DIR="+t.TempDir(), "HOME="+home, "XDG_CONFIG_HOME="+home, "AppData="+home)
		return cmd
	}
	transport := &mcp.CommandTransport{Command: skillpm("mcp")}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}

	for _, step := range []struct{ command, want string }{
		{"init", `no skill named "rollback"`},
		{"add ./upstream/rollback", "Redeploy the last good tag"},
		{"disable rollback", "it is disabled"},
		{"enable rollback", "Redeploy the last good tag"},
		{"enable --on-demand rollback", "Redeploy the last good tag"},
		{"remove rollback", `no skill named "rollback"`},
		{"add -g ./upstream/rollback", "Redeploy the last good tag"},
		{"disable -g rollback", "it is disabled"},
	} {
		if output, err := skillpm(strings.Fields(step.command)...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", step.command, err, output)
		}
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "use_skill", Arguments: json.RawMessage(`{"name": "rollback"}`)})
		if err != nil {
			t.Fatal(err)
		}
		if got := result.Content[0].(*mcp.TextContent).Text; !strings.Contains(got, step.want) {
			t.Errorf("after %s, got %q, want %q", step.command, got, step.want)
		}
	}
	if err := session.Close(); err != nil {
		t.Errorf("the server did not exit cleanly: %v", err)
	}
}
