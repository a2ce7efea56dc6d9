package modeltest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

// A request has the members in which any of the APIs offers tools.
type request struct {
	Tools []tool
	Input []struct{ Tools []tool } // Codex: offered in the conversation, or found by tool_search
}

// A tool is a tool of any of the APIs, or a group of them.
type tool struct {
	Type, Name string
	namespace  string

	Function             *tool  // chat completions
	Tools                []tool // a namespace of the Responses API
	FunctionDeclarations []tool // Gemini
}

func (r request) offered() []tool {
	tools := r.Tools
	for _, item := range r.Input {
		tools = append(tools, item.Tools...)
	}
	return flatten(tools, "")
}

func flatten(tools []tool, namespace string) (flat []tool) {
	for _, t := range tools {
		switch {
		case t.Function != nil:
			flat = append(flat, *t.Function)
		case len(t.Tools)+len(t.FunctionDeclarations) > 0:
			flat = append(flat, flatten(append(t.Tools, t.FunctionDeclarations...), t.Name)...)
		default:
			flat = append(flat, tool{Type: t.Type, Name: cmp.Or(t.Name, t.Type), namespace: namespace})
		}
	}
	return flat
}

// An api streams an answer that makes the call, or that says "done" if it is nil.
type api func(w io.Writer, c *call)

func apiAt(path string) (api, bool) {
	for suffix, answer := range map[string]api{
		"/messages": messages, "/responses": responses, "/chat/completions": chat, ":streamGenerateContent": gemini,
	} {
		if strings.HasSuffix(path, suffix) {
			return answer, true
		}
	}
	return nil, false
}

func unique() string { return rand.Text()[:12] }

func quote(text json.RawMessage) []byte {
	quoted, _ := json.Marshal(string(text))
	return quoted
}

func event(w io.Writer, kind, members string) {
	fmt.Fprintf(w, "event: %s\ndata: {\"type\": %[1]q%s}\n\n", kind, members)
}

// messages is Anthropic's API, which Claude Code uses.
func messages(w io.Writer, c *call) {
	block, delta, stop := `{"type": "text", "text": ""}`, `{"type": "text_delta", "text": "done"}`, "end_turn"
	if c != nil {
		block = fmt.Sprintf(`{"type": "tool_use", "id": %q, "name": %q, "input": {}}`, c.id, c.Name)
		delta, stop = fmt.Sprintf(`{"type": "input_json_delta", "partial_json": %s}`, quote(c.arguments)), "tool_use"
	}
	event(w, "message_start", `, "message": {"id": "msg_`+unique()+`", "type": "message", "role": "assistant", "model": "scripted", `+
		`"content": [], "usage": {"input_tokens": 1, "output_tokens": 1}}`)
	event(w, "content_block_start", `, "index": 0, "content_block": `+block)
	event(w, "content_block_delta", `, "index": 0, "delta": `+delta)
	event(w, "content_block_stop", `, "index": 0`)
	event(w, "message_delta", `, "delta": {"stop_reason": "`+stop+`"}, "usage": {"output_tokens": 1}`)
	event(w, "message_stop", "")
}

// responses is OpenAI's newer API, which Codex uses.
func responses(w io.Writer, c *call) {
	item := `{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}`
	if c != nil {
		head := fmt.Sprintf(`"call_id": %q, "name": %q`, c.id, c.Name)
		if c.namespace != "" {
			head += fmt.Sprintf(`, "namespace": %q`, c.namespace)
		}
		switch c.Type {
		case "tool_search":
			item = fmt.Sprintf(`{"type": "tool_search_call", "call_id": %q, "execution": "client", "arguments": %s}`, c.id, c.arguments)
		case "custom":
			item = fmt.Sprintf(`{"type": "custom_tool_call", %s, "input": %s}`, head, quote(c.arguments))
		default:
			item = fmt.Sprintf(`{"type": "function_call", %s, "arguments": %s}`, head, quote(c.arguments))
		}
	}
	id := "resp_" + unique()
	event(w, "response.created", `, "response": {"id": "`+id+`"}`)
	event(w, "response.output_item.done", `, "item": `+item)
	event(w, "response.completed", `, "response": {"id": "`+id+`", "usage": {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}}`)
}

// chat is OpenAI's older API, which OpenCode uses for a compatible provider.
func chat(w io.Writer, c *call) {
	delta, finish := `"content": "done"`, "stop"
	if c != nil {
		finish = "tool_calls"
		delta = fmt.Sprintf(`"tool_calls": [{"index": 0, "id": %q, "type": "function", "function": {"name": %q, "arguments": %s}}]`,
			c.id, c.Name, quote(c.arguments))
	}
	fmt.Fprintf(w, "data: {\"choices\": [{\"index\": 0, \"delta\": {\"role\": \"assistant\", %s}, \"finish_reason\": %q}]}\n\ndata: [DONE]\n\n", delta, finish)
}

func gemini(w io.Writer, c *call) {
	part := `{"text": "done"}`
	if c != nil {
		part = fmt.Sprintf(`{"functionCall": {"name": %q, "args": %s}}`, c.Name, c.arguments)
	}
	fmt.Fprintf(w, "data: {\"candidates\": [{\"content\": {\"role\": \"model\", \"parts\": [%s]}, \"finishReason\": \"STOP\"}]}\n\n", part)
}
