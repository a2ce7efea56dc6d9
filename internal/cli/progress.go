package cli

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/skillpm/skillpm/internal/text/printable"
)

const (
	progressDelay = 300 * time.Millisecond // work that is quicker shows nothing
	progressTick  = 100 * time.Millisecond
)

// progress shows one status line at the bottom of a terminal. Without a
// terminal it prints nothing.
type progress struct {
	screen   *stream
	received atomic.Int64

	mu      sync.Mutex
	remotes map[string]int // requests under way
	timer   *time.Timer    // nil unless started
	pauses  int
	frame   int
	shown   bool
	held    []func() // the writes that wait for the picker to end; nil unless it is open
}

// start shows the line after a short delay, until stop is called.
func (p *progress) start() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.screen.width > 0 && os.Getenv("TERM") != "dumb" {
		p.timer = time.AfterFunc(progressDelay, p.draw)
	}
}

func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	if p.timer != nil {
		p.timer.Stop()
		p.timer = nil
	}
}

func (p *progress) draw() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timer == nil {
		return
	}
	p.timer.Reset(progressTick)
	if p.pauses > 0 {
		return
	}
	status := "Working"
	if remotes := slices.Sorted(maps.Keys(p.remotes)); len(remotes) > 0 {
		status = "Fetching " + remotes[0]
		if len(remotes) > 1 {
			status += fmt.Sprintf(" and %d more", len(remotes)-1)
		}
		if n := p.received.Load(); n > 0 {
			status += ", " + megabytes(n)
		}
	}
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	p.frame, p.shown = (p.frame+1)%len(spinner), true
	status = runewidth.Truncate(printable.Line(status), p.screen.width-3, "…")
	fmt.Fprint(p.screen, "\r"+p.screen.render(span{cyan, string(spinner[p.frame])}, span{dim, " " + status})+"\x1b[K")
}

func (p *progress) erase() {
	if p.shown {
		p.shown = false
		fmt.Fprint(p.screen, "\r\x1b[K")
	}
}

// print clears the status line, and then writes.
func (p *progress) print(to *stream, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.held != nil {
		p.held = append(p.held, func() { fmt.Fprint(to, text) })
		return
	}
	p.erase()
	fmt.Fprint(to, text)
}

// hold keeps all output off the screen until release is called.
func (p *progress) hold() (release func()) {
	p.Pause()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.held = []func(){}
	return func() {
		defer p.Resume()
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, write := range p.held {
			write()
		}
		p.held = nil
	}
}

func (p *progress) Fetching(remote string) func() {
	p.count(remote, 1)
	return func() { p.count(remote, -1) }
}

func (p *progress) count(remote string, by int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.remotes[remote] += by
	if p.remotes[remote] == 0 {
		delete(p.remotes, remote)
	}
}

func (p *progress) Received(bytes int) { p.received.Add(int64(bytes)) }

func (p *progress) Pause()  { p.pause(1) }
func (p *progress) Resume() { p.pause(-1) }

func (p *progress) pause(by int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	p.pauses += by
}
