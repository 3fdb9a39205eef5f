package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"aes/internal/run"
	"aes/internal/run/journal"
	"aes/internal/run/status"
	"aes/internal/text"
	"aes/internal/ui"
)

const frame = 100 * time.Millisecond

// Follow shows a run while execute carries it out, with a context that Ctrl-C
// ends and options that feed the view. The clock counts from began.
func (t *Terminal) Follow(ctx context.Context, spec string, began time.Time, opts run.Options, execute func(context.Context, run.Options)) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var output atomic.Pointer[string] // read at each frame, since a check may print faster than a view can draw
	program := t.program(&live{
		output: &output, palette: t.palette, spec: spec, began: began, now: time.Now(), width: t.width(),
		stop: func() { cancel(errors.New("stopped by Ctrl-C")) },
	})
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		_, _ = program.Run() // the run goes on without its view
	}()
	defer func() {
		program.Send(finished{})
		<-closed
	}()
	also := opts.OnRecord
	opts.OnRecord = func(r journal.Record) {
		if also != nil {
			also(r)
		}
		select {
		case <-closed:
			ui.Progress(t.out, r)
		default:
			output.Store(nil)
			program.Send(r)
			if r.Type == journal.Running {
				return // it is shown while it runs, and its verdict stays
			}
			// One by one, since a block taller than the window would be overwritten.
			for _, line := range t.step(t.width(), r) {
				program.Println(line)
			}
		}
	}
	opts.OnProgress = func(g status.Progress) { program.Send(g) }
	opts.OnToolCall = func(call int, action string) { program.Send(acting{call, action}) }
	opts.OnOutput = func(line string) { output.Store(&line) }
	execute(ctx, opts)
}

type (
	finished struct{}
	acting   struct {
		call   int
		action string
	}
)

// A worker is an agent's call in flight.
type worker struct {
	call         int
	name, action string
	began        time.Time
}

// live is the part of the screen that is redrawn.
type live struct {
	palette
	status.Progress
	spec           string
	began, now     time.Time
	width, height  int
	workers        []worker
	titles         map[string]string       // by unit
	command        *journal.Record         // the check, hook or step of set-up that is running
	output         *atomic.Pointer[string] // its latest line
	stop           func()
	stopping, over bool
}

func tick() tea.Cmd { return tea.Tick(frame, func(now time.Time) tea.Msg { return now }) }

func (m *live) Init() tea.Cmd { return tick() }

func (m *live) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case time.Time:
		m.now = msg
		return m, tick()
	case tea.WindowSizeMsg:
		m.width = msg.Width
		m.height = msg.Height
	case tea.KeyPressMsg:
		switch msg.String() {
		case "ctrl+c":
			m.stopping = true
			m.stop()
		case "ctrl+z":
			return m, tea.Suspend
		}
	case status.Progress:
		m.Progress = msg
		m.command = nil
	case journal.Record:
		m.note(msg)
	case acting:
		i := slices.IndexFunc(m.workers, func(w worker) bool { return w.call == msg.call })
		if i >= 0 {
			m.workers[i].action = msg.action
		}
	case finished:
		m.over = true
		return m, tea.Quit
	}
	return m, nil
}

func (m *live) note(r journal.Record) {
	switch r.Type {
	case journal.Running:
		m.command = &r
	case journal.AttemptStart, journal.DraftStart:
		if m.titles == nil {
			m.titles = map[string]string{}
		}
		m.titles[r.Unit] = strings.TrimSuffix(r.Unit+": "+cmp.Or(r.Document, r.Title), ": ")
	case journal.CallStart:
		name := strings.TrimSpace(r.Call.Role + " " + r.Call.Reviewer)
		m.workers = append(m.workers, worker{r.Call.N, name, cmp.Or(m.titles[r.Unit], r.Unit, r.Phase), r.Time})
	case journal.CallEnd:
		m.workers = slices.DeleteFunc(m.workers, func(w worker) bool { return w.call == r.Call.N })
	}
}

func (m *live) View() tea.View {
	if m.over {
		return tea.NewView("")
	}
	totals := clock(m.now.Sub(m.began)) + " · " + m.Spend()
	lines := []string{"", m.paint(bold, "aes "+text.Line(m.spec, 0)) + "  " + m.paint(faint, totals), m.milestones()}
	if m.Tasks > 0 {
		count := fmt.Sprintf(" %d of %s", m.TasksDone, text.Count(m.Tasks, "task"))
		columns := min(40, max(4, m.width-len(count)-2))
		full := columns * m.TasksDone / m.Tasks
		lines = append(lines, m.paint(green, strings.Repeat("━", full))+m.paint(faint, strings.Repeat("─", columns-full))+count)
	}
	lines = append(lines, m.activity(max(1, m.height-len(lines)-3))...)
	hint := m.paint(faint, "Ctrl-C stops, and keeps the work")
	if m.stopping {
		hint = m.paint(yellow, "Stopping…")
	}
	return tea.NewView(fit(m.width, append(lines, hint)))
}

func (m *live) milestones() string {
	var parts []string
	for i, name := range m.Milestones {
		name = text.Line(name, 0)
		switch {
		case i < m.Reached:
			parts = append(parts, m.paint(green, "✓ ")+name)
		case i == m.Reached:
			parts = append(parts, m.paint(cyan, "● "+name))
		default:
			parts = append(parts, m.paint(faint, "○ "+name))
		}
	}
	all := strings.Join(parts, "  ")
	if ansi.StringWidth(all) < m.width || m.Reached >= len(parts) {
		return all
	}
	return fmt.Sprintf("%s (%d of %d)", parts[m.Reached], m.Reached+1, len(parts))
}

// activity has a line for each agent, up to most, or else says what aes itself is doing.
func (m *live) activity(most int) []string {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	spinner := m.paint(cyan, string(frames[int(m.now.Sub(m.began).Abs()/frame)%len(frames)])) + " "
	if len(m.workers) == 0 && m.command != nil {
		lines := []string{spinner + text.Line(ui.Step(*m.command), 0) + "  " + m.paint(faint, clock(m.now.Sub(m.command.Time)))}
		latest := m.output.Load()
		if latest != nil && most > 1 {
			lines = append(lines, "  "+m.paint(faint, text.Line(*latest, 200)))
		}
		return lines
	}
	if len(m.workers) == 0 {
		return []string{spinner + text.Line(cmp.Or(m.Doing, "starting"), 0)}
	}
	columns := 0
	for _, w := range m.workers {
		columns = min(m.width/3, max(columns, ansi.StringWidth(w.name)))
	}
	var lines []string
	for i, w := range m.workers {
		if i == most {
			return append(lines, fmt.Sprintf("  and %d more", len(m.workers)-i))
		}
		lines = append(lines, spinner+pad(w.name, columns)+"  "+m.paint(faint, clock(m.now.Sub(w.began)))+"  "+text.Line(w.action, 200))
	}
	return lines
}

func clock(d time.Duration) string {
	s := max(0, int(d.Seconds()))
	if s >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60)
	}
	return fmt.Sprintf("%d:%02d", s/60, s%60)
}
