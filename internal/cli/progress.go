package cli

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/text/printable"
	"github.com/skillpm/skillpm/pkg/manifest"
)

const (
	progressDelay = 300 * time.Millisecond // work that is quicker shows nothing
	progressTick  = 100 * time.Millisecond
)

// progress shows one status line at the bottom of a terminal. Without a
// terminal it prints nothing.
type progress struct {
	screen   *stream
	off      bool
	received atomic.Int64

	mu      sync.Mutex
	remotes map[string]int // requests under way, for each source that has had one
	started int            // requests
	ended   int
	timer   *time.Timer // nil unless started
	pauses  int
	frame   int
	shown   bool
	held    []func() // the writes that wait for the picker to end; nil unless it is open
}

// start shows the line after a short delay, until stop is called.
func (p *progress) start() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.off && p.screen.width > 0 && os.Getenv("TERM") != "dumb" {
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
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	p.frame, p.shown = (p.frame+1)%len(spinner), true
	status := p.status(p.screen.width - 3)
	fmt.Fprint(p.screen, "\r"+p.screen.render(span{cyan, string(spinner[p.frame])}, span{dim, " " + status})+"\x1b[K")
}

// status says what is being fetched, and how far along that is. It counts
// requests, since nobody knows that a source is done until the command is. If
// width is short, the address is cut.
func (p *progress) status(width int) string {
	active := slices.DeleteFunc(slices.Sorted(maps.Keys(p.remotes)), func(remote string) bool { return p.remotes[remote] == 0 })
	var figures []string
	if p.started > 1 {
		figures = append(figures, fmt.Sprintf("%d/%d requests", p.ended, p.started))
	}
	if n := p.received.Load(); n > 0 {
		figures = append(figures, byteSize(n))
	}
	doing, done := "Checking skills", ""
	if len(active) > 0 {
		doing = "Fetching " + printable.Line(string(manifest.Location(git.PublicAddress(active[0])).Short()))
	}
	if len(figures) > 0 {
		done = " (" + strings.Join(figures, ", ") + ")"
	}
	return runewidth.Truncate(runewidth.Truncate(doing, max(width-len(done), 1), "…")+done, width, "…")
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
	p.mu.Lock()
	defer p.mu.Unlock()
	p.remotes[remote]++
	p.started++
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.remotes[remote]--
		p.ended++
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
