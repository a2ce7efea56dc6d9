package scripttest

import (
	_ "embed"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"
)

//go:embed agents.txtar
var agentSettings []byte

// mockAgents points Claude Code, Codex, Gemini CLI and OpenCode at a model on
// loopback, and turns off their telemetry and updates.
func mockAgents(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) == 0, "mockagents")
	const model = "http://127.0.0.1:8099"
	for name, value := range map[string]string{
		"MOCK": model, "ANTHROPIC_BASE_URL": model, "GOOGLE_GEMINI_BASE_URL": model,
		"MOCK_KEY": "dummy", "ANTHROPIC_API_KEY": "dummy", "GEMINI_API_KEY": "dummy",

		"DO_NOT_TRACK": "1",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
		"GEMINI_TELEMETRY_ENABLED":                 "false",
		"GEMINI_CLI_TRUST_WORKSPACE":               "true",
		"OPENCODE_DISABLE_AUTOUPDATE":              "true",
		"OPENCODE_DISABLE_MODELS_FETCH":            "true",
	} {
		ts.Setenv(name, value)
	}
	ts.Check(txtar.Write(txtar.Parse(agentSettings), ts.Getenv("HOME")))
}
