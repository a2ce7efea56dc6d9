package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"
)

// mcpCases has a row for every tool and method. A line is the name and the
// arguments. The rows of one size share a server, apart from the one that starts it.
var mcpCases = []row{
	{via: mcpDoor, line: "mcp", note: "start and list the tools", in: installed, want: prints("use_skill")},
	{via: mcpDoor, line: `use_skill {"name":"tides"}`, in: installed, want: prints(probeText), growth: flat},
	{via: mcpDoor, line: `read_skill_file {"name":"tides","path":"` + probeFile + `"}`, in: installed, want: prints(probeText), growth: flat},
	{via: mcpDoor, line: `find_skills {"query":"ocean tides"}`, in: installed, want: prints("Predicts ocean tides")},
	{via: mcpDoor, line: `resources/list {}`, in: installed, want: prints("skill://")},
	{via: mcpDoor, line: `resources/read {"uri":"skill://tides/SKILL.md"}`, in: installed, want: prints(probeText)},
	{via: mcpDoor, line: `skills/list {}`, in: installed, want: prints("needs-0")},
	{via: mcpDoor, line: `skills/get {"uri":"skill://tides/SKILL.md"}`, in: installed, want: prints("Predicts ocean tides")},
}

// An mcpServer is a running `skillpm mcp`.
type mcpServer struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

// callMCP times the line of a row, in the folder and environment of j.
func (w *world) callMCP(j job, line string) (o outcome, err error) {
	method, params, isCall := strings.Cut(line, " ")
	if !isCall {
		w.server.stop()
		w.server, method, params = nil, "tools/list", "{}"
	} else if !strings.Contains(method, "/") {
		method, params = "tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, method, params)
	}
	start := time.Now()
	if w.server == nil {
		if w.server, err = w.b.startMCP(j); err != nil {
			return o, err
		}
	}
	if isCall {
		start = time.Now()
	}
	o.Stdout, err = w.server.ask(method, params)
	o.Wall = time.Since(start)
	return o, err
}

func (b *bench) startMCP(j job) (*mcpServer, error) {
	cmd := exec.Command(b.skillpm, "mcp")
	cmd.Dir, cmd.Env = j.Dir, append(b.env(), j.Env...)
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, err
	}
	s := &mcpServer{cmd, in, bufio.NewReader(out)}
	_, err := s.ask("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
	if err == nil {
		_, err = fmt.Fprintln(in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	}
	return s, err
}

// ask sends a request and returns its result, as JSON.
func (s *mcpServer) ask(method, params string) (string, error) {
	if _, err := fmt.Fprintf(s.in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", time.Now().UnixMicro(), method, params); err != nil {
		return "", err
	}
	for {
		line, err := s.out.ReadBytes('\n')
		if err != nil {
			return "", err
		}
		var answer struct {
			Method string // of a notification
			Result *struct{ IsError bool }
		}
		switch err := json.Unmarshal(line, &answer); {
		case err == nil && answer.Method != "":
		case err != nil || answer.Result == nil || answer.Result.IsError:
			return "", fmt.Errorf("the server answered %.300s", line)
		default:
			return string(line), nil
		}
	}
}

func (s *mcpServer) stop() {
	if s != nil {
		_ = errors.Join(s.in.Close(), s.cmd.Wait())
	}
}
