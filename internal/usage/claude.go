package usage

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"github.com/segmentio/encoding/json"

	"github.com/skillpm/skillpm/internal/text/lazy"
)

// newestClaude is the major version of Claude Code whose logs were studied.
const newestClaude = 2

// A claudeRecord is a line of projects/FOLDER/SESSION.jsonl, or of a subagent's
// log below that folder.
type claudeRecord struct {
	Type, Version, Cwd string
	Timestamp          time.Time
	SessionID          string `json:"sessionId"`
	UUID               string `json:"uuid"`
	ParentUUID         string `json:"parentUuid"`
	SourceToolUseID    string `json:"sourceToolUseID"`
	Message            json.RawMessage
	Attachment         json.RawMessage
}

type claudeBlock struct {
	Type, Text, ID, Name string
	Input, Content       json.RawMessage
	ToolUseID            string `json:"tool_use_id"`
	IsError              bool   `json:"is_error"`
}

func (l *log) readClaude(line []byte) error {
	var r claudeRecord
	if err := decode(line, &r); err != nil {
		return err
	}
	var read func(claudeRecord) error
	switch r.Type {
	case "user", "assistant":
		read = l.readClaudeMessage
	case "attachment":
		read = l.readClaudeAttachment
	case "system", "summary", "progress", "queue-operation", "file-history-snapshot", "last-prompt", "custom-title", "mode",
		"call-started", "tools-used", "cost-state", "atis-latch", "api-request", "api-request-blob", "api-request-route", "api-request-shape":
		return nil // bookkeeping, or a copy of a message
	default:
		return errUnknownRecord
	}
	l.session = cmp.Or(l.session, r.SessionID)
	l.setTime(r.Timestamp)
	l.setDir(r.Cwd)
	l.checkVersion(r.Version, newestClaude)
	if l.place == unplaced {
		return errUnknownRecord
	}
	return read(r)
}

func (l *log) readClaudeMessage(r claudeRecord) error {
	var message struct {
		ID, Model string
		Content   json.RawMessage
	}
	if err := decode(r.Message, &message); err != nil {
		return err
	}
	blocks := make([]claudeBlock, 1)
	if bytes.HasPrefix(message.Content, []byte(`"`)) {
		blocks[0].Type = "text"
		if err := decode(message.Content, &blocks[0].Text); err != nil {
			return err
		}
	} else if err := decode(message.Content, &blocks); err != nil {
		return err
	}
	if r.Type == "assistant" && message.Model != "<synthetic>" { // which is Claude Code reporting a failure
		l.addRequest(cmp.Or(message.ID, r.UUID))
	}
	var unknown error
	for _, b := range blocks {
		switch b.Type {
		case "text":
			if r.Type == "user" {
				l.readClaudePrompt(r, b.Text)
			}
		case "tool_use":
			l.addLoad(b.ID, l.loadedByCall(b.Name, b.Input, l.dir)...)
		case "tool_result":
			l.addLoad(b.ToolUseID, printedSkills(b.Content)...)
			// A shell command may have read the file before it failed.
			if b.IsError && !bytes.HasPrefix(b.Content, []byte(`"Exit code`)) {
				delete(l.loads, b.ToolUseID)
			}
		case "thinking", "redacted_thinking", "image", "document":
		default:
			unknown = errUnknownRecord
		}
	}
	return unknown
}

var slashCommand = lazy.Regexp(`^\s*(?:<command-message>[^<]*</command-message>\s*)?<command-name>/?([^<]+)<`)

// readClaudePrompt finds a slash command, and the message in which Claude Code
// gives a skill's body to the model. That message names the call or the command
// that caused it, so the two count as one load.
func (l *log) readClaudePrompt(r claudeRecord, text string) {
	if m := slashCommand().FindStringSubmatch(text); m != nil {
		l.addLoad(r.UUID, m[1])
	}
	if rest, ok := strings.CutPrefix(text, "Base directory for this skill: "); ok {
		dir, _, _ := strings.Cut(rest, "\n")
		if dir = slashed(dir); !strings.Contains(dir, "/plugins/cache/") {
			l.addLoad(cmp.Or(r.SourceToolUseID, r.ParentUUID), lastElement(dir))
		}
	}
}

func (l *log) readClaudeAttachment(r claudeRecord) error {
	var a struct {
		Type, Filename string
		Content        json.RawMessage
		IsInitial      bool
	}
	if err := decode(r.Attachment, &a); err != nil {
		return err
	}
	switch {
	case a.Type == "skill_listing":
		var text string
		if err := decode(a.Content, &text); err != nil {
			return err
		}
		l.addListing(text, !a.IsInitial)
	case a.Type == "file": // the user wrote @PATH
		l.addLoad(r.UUID, folderOf(a.Filename))
	case strings.HasPrefix(a.Type, "hook_"):
		l.addLoad(r.UUID, printedSkills(a.Content)...)
	}
	return nil
}
