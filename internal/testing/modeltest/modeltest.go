// Package modeltest is a scripted model on loopback. It speaks enough of the
// APIs of Anthropic, OpenAI and Gemini to make a real agent call given tools.
package modeltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// Name is the name by which scripts run [Main].
const Name = "withmodel"

// Address is where the model listens. Each run has a network of its own, so the
// port is always free.
const Address = "127.0.0.1:8099"

const usage = "usage: unshare -rn withmodel DIR [TOOL ARGUMENTS]... -- AGENT [ARG...]"

// Main runs an agent against a model that makes the given calls in order, and
// then says "done". It saves each of the agent's requests that offers tools as
// DIR/1.json, DIR/2.json and so on, and the last also as DIR/last.json. It fails
// if the agent fails, or does not offer a tool when its turn comes.
func Main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, Name+":", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 0 {
		return errors.New(usage)
	}
	m := &model{dir: args[0]}
	for args = args[1:]; len(args) > 1 && args[0] != "--"; args = args[2:] {
		m.script = append(m.script, call{tool: tool{Name: args[0]}, arguments: json.RawMessage(args[1])})
	}
	if len(args) < 2 {
		return errors.New(usage)
	}
	if err := errors.Join(os.MkdirAll(m.dir, 0o777), exec.Command("ip", "link", "set", "lo", "up").Run()); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", Address)
	if err != nil {
		return err
	}
	defer listener.Close()
	go http.Serve(listener, m) //nolint:errcheck // it ends when the listener closes

	agent := exec.Command(args[1], args[2:]...)
	agent.Stdout, agent.Stderr = os.Stdout, os.Stderr
	err = agent.Run()
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.turns <= len(m.script) {
		err = errors.Join(err, fmt.Errorf("the agent stopped after %d of %d turns", m.turns, len(m.script)+1))
	}
	return errors.Join(err, m.err)
}

// A call is one step of a script. Agents put the server's name before that of an
// MCP tool, so a script may give only the end of a name.
type call struct {
	tool
	id        string
	arguments json.RawMessage
}

type model struct {
	dir    string
	script []call

	mu    sync.Mutex
	turns int
	err   error
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	answer, ok := apiAt(r.URL.Path)
	var req request
	if err != nil || !ok || json.Unmarshal(body, &req) != nil {
		http.Error(w, `{"error": {"message": "not part of the scripted model"}}`, http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	answer(w, m.next(body, req.offered()))
}

// next returns the call to make, or nil to end the turn. A request without tools
// is an aside, such as one for the session's title.
func (m *model) next(body []byte, offered []tool) *call {
	if len(offered) == 0 {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.turns++
	for _, name := range []string{fmt.Sprint(m.turns), "last"} {
		m.err = errors.Join(m.err, os.WriteFile(filepath.Join(m.dir, name+".json"), body, 0o666))
	}
	if m.turns > len(m.script) {
		return nil
	}
	step := m.script[m.turns-1]
	for _, t := range offered {
		if t.Name == step.Name || strings.HasSuffix(t.Name, "_"+step.Name) {
			return &call{t, fmt.Sprintf("call_%d_%s", m.turns, unique()), step.arguments}
		}
	}
	m.err = errors.Join(m.err, fmt.Errorf("request %d does not offer the tool %s", m.turns, step.Name))
	return nil
}
