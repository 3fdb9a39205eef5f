package ui

import (
	"fmt"
	"io"
	"sync"
	"time"

	"aes/internal/text"
)

// pulseEvery is the time between two lines of a command's output, where they cannot be redrawn.
const pulseEvery = 15 * time.Second

// Pulse shows that a long command is alive, by printing its latest line now and then.
type Pulse struct {
	w io.Writer

	mu     sync.Mutex
	latest string
	timer  *time.Timer // set while a line waits to be printed
}

// NewPulse returns a Pulse that prints to w. Call Quiet when each command ends.
func NewPulse(w io.Writer) *Pulse { return &Pulse{w: w} }

// Line takes the latest line of the running command.
func (p *Pulse) Line(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.latest = line
	if p.timer == nil {
		p.timer = time.AfterFunc(pulseEvery, p.print)
	}
}

func (p *Pulse) print() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.latest != "" {
		fmt.Fprintf(p.w, "%s  %-13s  | %s\n", time.Now().Format(time.TimeOnly), "", text.Line(p.latest, 200))
	}
	p.latest = ""
	p.timer = nil
}

// Quiet drops the line that waits to be printed.
func (p *Pulse) Quiet() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timer != nil {
		p.timer.Stop()
	}
	p.latest = ""
	p.timer = nil
}
