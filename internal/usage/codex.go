package usage

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/segmentio/encoding/json"

	"github.com/skillpm/skillpm/internal/text/lazy"
)

// newestCodex is the major version of Codex whose logs were studied.
const newestCodex = 0

// codexState stands in for the ids that older versions of Codex do not write.
type codexState struct {
	thread     string // the last one named; a fork names its parent before it repeats the parent's lines
	messages   int
	namesCalls bool // the log gives each request to the model an id
}

// readCodex reads a line of sessions/YEAR/MONTH/DAY/rollout-*.jsonl.
func (l *log) readCodex(line []byte) error {
	var r struct {
		Type      string
		Timestamp time.Time
		Payload   json.RawMessage
	}
	if err := decode(line, &r); err != nil {
		return err
	}
	l.setTime(r.Timestamp)
	switch r.Type {
	case "response_item":
		if l.place == unplaced {
			return errUnknownRecord
		}
		return l.readCodexItem(r.Payload)
	case "session_meta", "turn_context", "token_usage_record", "event_msg":
		return l.readCodexEvent(r.Type, r.Payload)
	case "world_state", "compacted", "inter_agent_communication_metadata":
		return nil // bookkeeping, or a copy of a message
	}
	return errUnknownRecord
}

func (l *log) readCodexEvent(kind string, payload []byte) error {
	var p struct {
		Type, ID, Cwd string
		Version       string `json:"cli_version"`
		SessionID     string `json:"session_id"`
		ResponseID    string `json:"response_id"`
		Info          struct {
			Total json.RawMessage `json:"total_token_usage"`
		}
	}
	err := decode(payload, &p)
	switch kind {
	case "session_meta":
		l.session, l.codex.thread = cmp.Or(l.session, p.SessionID, p.ID), p.ID
		l.setDir(p.Cwd)
		l.checkVersion(p.Version, newestCodex)
	case "turn_context":
		l.setDir(p.Cwd)
	case "token_usage_record":
		l.codex.namesCalls = true
		l.addRequest(p.ResponseID)
	default:
		if p.Type == "token_count" && p.Info.Total != nil && !l.codex.namesCalls {
			l.addRequest(l.codex.thread + string(p.Info.Total))
		}
		return nil // the other events have many forms, and repeat the response items
	}
	return err
}

var mention = lazy.Regexp(`^<skill>\s*<name>([^<]*)</name>\s*<path>([^<]*)</path>`)

func (l *log) readCodexItem(payload []byte) error {
	var p struct {
		Type, ID, Role, Name, Input        string
		CallID                             string `json:"call_id"`
		Arguments, Action, Content, Output json.RawMessage
	}
	if err := decode(payload, &p); err != nil {
		return err
	}
	switch p.Type {
	case "message":
		l.codex.messages++
		if p.Role != "assistant" {
			return l.readCodexMessage(cmp.Or(p.ID, fmt.Sprint(l.codex.thread, l.codex.messages)), p.Role, p.Content)
		}
	case "function_call":
		var arguments string
		if err := decode(p.Arguments, &arguments); err != nil {
			return err
		}
		l.addLoad(p.CallID, l.loadedByCall(p.Name, []byte(arguments), l.dir)...)
	case "local_shell_call":
		l.addLoad(p.CallID, l.loadedByCall("shell", p.Action, l.dir)...)
	case "custom_tool_call": // JavaScript that calls the other tools, or a patch
		if p.Name != "apply_patch" {
			l.addLoad(p.CallID, l.loadedByScript(p.Input, l.dir)...)
		}
	case "function_call_output", "custom_tool_call_output":
		l.addLoad(p.CallID, printedSkills(p.Output)...)
	case "reasoning", "additional_tools", "agent_message", "tool_search_call", "tool_search_output", "web_search_call", "ghost_snapshot", "compaction":
	default:
		return errUnknownRecord
	}
	return nil
}

// readCodexMessage finds the listing of skills, the body that Codex inserts for
// a $mention, and what a hook printed.
func (l *log) readCodexMessage(id, role string, content []byte) error {
	var parts []struct{ Text string }
	if err := decode(content, &parts); err != nil {
		return err
	}
	for _, part := range parts {
		if m := mention().FindStringSubmatch(part.Text); m != nil {
			l.addLoad(id, cmp.Or(l.folders[folderOf(m[2])], m[1]))
		} else if _, listing, ok := strings.Cut(part.Text, "\n### Available skills\n"); ok {
			listing, _, _ = strings.Cut(listing, "\n#")
			listing, _, _ = strings.Cut(listing, "\n</")
			l.addListing(listing, true)
		}
	}
	if role == "developer" {
		l.addLoad(id, printedSkills(content)...)
	}
	return nil
}
