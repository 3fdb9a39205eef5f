package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"aes/internal/run/status"
	"aes/internal/secret"
	"aes/internal/text"
)

// Choice is what a person makes of a run that waits.
type Choice int

// The choices. Later comes first, so that a stray Enter decides nothing.
const (
	Later Choice = iota
	Approve
	Reject
	Answer
)

// maxTyped is the longest reply, in characters.
const maxTyped = 25_000

// Ask shows what a run waits for, and returns the person's choice and reply.
// It asks nothing if no decision of theirs would let the run go on.
func (t *Terminal) Ask(ctx context.Context, s status.Status) (Choice, string, error) {
	m := &prompt{palette: t.palette, width: t.width()}
	switch {
	case s.State == status.NeedsApproval && len(s.Requests) > 0:
	case (s.State == status.NeedsInput || s.State == status.Escalated) && strings.Contains(s.Next, "aes answer"):
		m.choice = Answer
		m.typing = true
	default:
		return Later, "", nil
	}
	fmt.Fprintf(t.out, "\n%s\n\n", strings.Join(t.matter(m.width, s), "\n"))
	program := t.program(m)
	defer context.AfterFunc(ctx, program.Quit)()
	if _, err := program.Run(); err != nil || !m.over {
		return Later, "", err
	}
	return m.choice, strings.TrimSpace(string(m.typed)), nil
}

// matter is all that a person needs for the decision.
func (p palette) matter(width int, s status.Status) []string {
	var lines []string
	say := func(first string, tone style, words string) {
		if words != "" {
			lines = append(lines, p.wrap(width, first, "  ", tone, text.Line(secret.Redact(words), 0))...)
		}
	}
	say(p.paint(yellow, "! "), bold, s.Reason)
	say("  ", plain, s.Analysis)
	for _, question := range s.Questions {
		say(p.paint(yellow, "? "), plain, question)
	}
	for _, f := range s.Findings {
		say(p.paint(red, "✗ "), red, f.Title+" "+f.Place())
		lines = append(lines, p.evidence(width, "  ", f)...)
		for i, option := range f.Options {
			say("  ", plain, fmt.Sprintf("Option %d: %s", i+1, option))
		}
	}
	for _, request := range s.Requests {
		if !strings.HasSuffix(s.Reason, request.Change) {
			say("- ", plain, request.Change)
		}
		say("  ", faint, "Why: "+request.Reason)
		say("  ", faint, "Instead: "+request.Alternative)
	}
	return append(lines, p.diff(width, s.Diff, s.Worktree)...)
}

// prompt is a choice of three, or a line to type in.
type prompt struct {
	palette
	width        int
	choice       Choice
	typing, over bool
	spelled      string // the letters typed at the choice
	typed        []rune
	at           int // the cursor, within typed
}

func (m *prompt) Init() tea.Cmd { return nil }

func (m *prompt) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width = msg.Width
	case tea.PasteMsg:
		m.insert(msg.Content)
	case tea.KeyPressMsg:
		key := msg.String()
		switch {
		case key == "ctrl+c", key == "ctrl+d", key == "esc":
			m.choice = Later
			m.over = true
		case key == "enter" && m.typing:
			m.over = strings.TrimSpace(string(m.typed)) != ""
		case key == "enter":
			m.typing = m.choice == Reject
			m.over = m.choice != Reject
		case m.typing:
			m.edit(msg)
		default:
			m.choose(msg)
		}
	}
	if m.over {
		return m, tea.Quit
	}
	return m, nil
}

// choose reads letters as a whole word, so that "deny" or "why" approves nothing.
func (m *prompt) choose(key tea.KeyPressMsg) {
	switch key.String() {
	case "right", "down", "tab":
		m.choice = (m.choice + 1) % Answer
		m.spelled = ""
	case "left", "up":
		m.choice = (m.choice + Answer - 1) % Answer
		m.spelled = ""
	case "backspace", "ctrl+h", "ctrl+u":
		m.choice = Later
		m.spelled = ""
	}
	if key.Text == "" {
		return
	}
	m.spelled += key.Text
	switch strings.ToLower(strings.TrimSpace(m.spelled)) {
	case "y", "ye", "yes", "ｙ":
		m.choice = Approve
	case "n", "no", "ｎ", "yn":
		m.choice = Reject
	default:
		m.choice = Later
	}
}

func (m *prompt) edit(key tea.KeyPressMsg) {
	switch key.String() {
	case "left":
		m.at = max(0, m.at-1)
	case "right":
		m.at = min(len(m.typed), m.at+1)
	case "home", "ctrl+a":
		m.at = 0
	case "end", "ctrl+e":
		m.at = len(m.typed)
	case "ctrl+u":
		m.typed = m.typed[m.at:]
		m.at = 0
	case "backspace", "ctrl+h":
		if m.at > 0 {
			m.typed = slices.Delete(m.typed, m.at-1, m.at)
			m.at--
		}
	default:
		m.insert(key.Text)
	}
}

func (m *prompt) insert(words string) {
	added := []rune(strings.NewReplacer("\n", " ", "\t", " ").Replace(text.Terminal(words)))
	if m.typing && len(m.typed)+len(added) <= maxTyped {
		m.typed = slices.Insert(m.typed, m.at, added...)
		m.at += len(added)
	}
}

func (m *prompt) View() tea.View {
	if m.over {
		return tea.NewView("")
	}
	if !m.typing {
		var row strings.Builder
		for choice, label := range []string{"Later", "Approve (y)", "Reject (n)"} {
			if Choice(choice) == m.choice {
				row.WriteString(m.paint(cyan, "› "+label) + " ")
			} else {
				row.WriteString("  " + label + " ")
			}
		}
		return tea.NewView(fit(m.width, []string{row.String(), m.paint(faint, "Enter confirms")}))
	}
	label := "Answer: "
	if m.choice == Reject {
		label = "Why not: "
	}
	room := max(2, m.width-len(label)-3)
	before := m.typed[max(0, m.at-room):m.at]
	for ansi.StringWidth(string(before)) > room {
		before = before[1:]
	}
	line := m.paint(cyan, label) + string(before)
	view := tea.NewView(fit(m.width, []string{line + string(m.typed[m.at:]), m.paint(faint, "Enter sends · Esc leaves it for later")}))
	// The real cursor, since an input method composes there.
	view.Cursor = tea.NewCursor(ansi.StringWidth(line), 0)
	return view
}
