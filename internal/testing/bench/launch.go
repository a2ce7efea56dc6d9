package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// A job is the commands that are timed as one.
type job struct {
	Dir      string
	Env      []string            // added to the bench's
	Fetches  map[string][]string // tree ids by repository, all asked for at once before Commands
	Commands [][]string
	Parallel bool // they run at once, not in turn
	MayFail  bool // exit status 1 is an answer, not an error
}

// An outcome is how a job went.
type outcome struct {
	Wall           time.Duration
	CPU            time.Duration // user and system, of its processes and their children
	Memory         int64         // the peak resident bytes of its largest process; 0 if unknown
	Status         int           // the highest exit status
	Stdout, Stderr string        // of the last command
}

const launcherRole = "launcher"

// launch runs j through a fresh copy of this program. Linux starts a child's
// peak memory at its parent's, and this process holds whole repositories. The
// copy's own few megabytes are the least that can be reported.
func (b *bench) launch(j job) (outcome, error) {
	j.Env = append(b.env(), j.Env...)
	request, err := json.Marshal(j)
	if err != nil {
		return outcome{}, err
	}
	var stderr strings.Builder
	cmd := exec.Command(b.self)
	cmd.Env = append(cmd.Environ(), roleVariable+"="+launcherRole)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(request), &stderr
	answer, err := cmd.Output()
	if err != nil {
		return outcome{}, fmt.Errorf("%w: %s", err, strings.TrimPrefix(stderr.String(), "bench: "))
	}
	var o outcome
	err = json.Unmarshal(answer, &o)
	return o, err
}

// launcher reads a job, runs it, and writes its outcome.
func launcher(in io.Reader, out io.Writer) error {
	var j job
	if err := json.NewDecoder(in).Decode(&j); err != nil {
		return err
	}
	outcomes, errs := make([]outcome, len(j.Commands)), make([]error, len(j.Commands))
	var running sync.WaitGroup
	start := time.Now()
	if err := fetchTrees(j.Fetches); err != nil {
		return err
	}
	for i, args := range j.Commands {
		running.Go(func() { outcomes[i], errs[i] = j.run(args) })
		if !j.Parallel {
			running.Wait()
		}
	}
	running.Wait()
	total := outcome{Wall: time.Since(start)}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	for _, o := range outcomes {
		total.CPU, total.Memory, total.Status = total.CPU+o.CPU, max(total.Memory, o.Memory), max(total.Status, o.Status)
		total.Stdout, total.Stderr = o.Stdout, o.Stderr
	}
	return json.NewEncoder(out).Encode(total)
}

func (j job) run(args []string) (outcome, error) {
	var stdout, stderr strings.Builder
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = j.Dir, j.Env, &stdout, &stderr
	err := cmd.Run()
	if status := cmd.ProcessState.ExitCode(); err != nil && (!j.MayFail || status != 1) {
		return outcome{}, fmt.Errorf("%.200s: %w\n%.2000s%.2000s", strings.Join(args, " "), err, stdout.String(), stderr.String())
	}
	state := cmd.ProcessState
	return outcome{
		CPU: state.UserTime() + state.SystemTime(), Memory: peakMemory(state), Status: state.ExitCode(),
		Stdout: stdout.String(), Stderr: stderr.String(),
	}, nil
}
