package tui

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"aes/internal/finding"
	"aes/internal/run/journal"
	"aes/internal/run/status"
)

func TestTextFitsAndStaysText(t *testing.T) {
	hostile := "\x1b]0;title\a\x1b[2J\u202e" + strings.Repeat("予約を取り消す、\tword ", 12)
	findings := []finding.Finding{{Title: hostile, Blocking: true, Quote: hostile, Output: hostile, Fix: hostile}}
	for _, width := range []int{12, 31, 59, 60, 80} {
		for _, p := range []palette{{}, {colored: true}} {
			view := &live{palette: p, spec: hostile, width: width, height: 24}
			view.Update(status.Progress{Milestones: []string{hostile, "build"}, Tasks: 3, TasksDone: 1})
			view.Update(journal.Record{Type: journal.CallStart, Call: &journal.Call{N: 1, Reviewer: hostile}})
			view.Update(acting{1, hostile})
			lines := p.step(width, journal.Record{Type: journal.Reviewed, Unit: hostile, Findings: findings})
			lines = append(lines, p.matter(width, status.Status{Stop: status.Stop{Reason: hostile, Findings: findings}, Diff: "@@ \n+" + hostile})...)
			for _, line := range append(lines, strings.Split(view.View().Content, "\n")...) {
				if ansi.StringWidth(line) > width || strings.ContainsAny(line, "\a\t\u202e") || strings.Contains(line, "\x1b[2J") || strings.Contains(line, "\x1b]") || !p.colored && strings.Contains(line, "\x1b") {
					t.Errorf("at %d columns: %q", width, line)
				}
			}
		}
	}
}

func TestPrompt(t *testing.T) {
	enter, yes, no := tea.KeyPressMsg{Code: tea.KeyEnter}, tea.KeyPressMsg{Code: 'y', Text: "y"}, tea.KeyPressMsg{Code: 'n', Text: "n"}
	for name, c := range map[string]struct {
		keys  []tea.Msg
		want  Choice
		typed string
	}{
		"a stray Enter":      {[]tea.Msg{enter}, Later, ""},
		"a paste is no key":  {[]tea.Msg{tea.PasteMsg{Content: "y\n"}, enter}, Later, ""},
		"approve":            {[]tea.Msg{yes, enter}, Approve, ""},
		"a word with a y":    {append(typing("why?"), enter), Later, ""},
		"a word ending in y": {append(typing("deny"), enter), Later, ""},
		"yes":                {append(typing("Yes"), enter), Approve, ""},
		"no":                 {append(typing("no"), enter, yes, enter), Reject, "y"},
		"a word corrected":   {append(typing("x"), tea.KeyPressMsg{Code: tea.KeyBackspace}, yes, enter), Approve, ""},
		"second thoughts":    {[]tea.Msg{yes, tea.KeyPressMsg{Code: tea.KeyEscape}}, Later, ""},
		"reject needs words": {[]tea.Msg{no, enter, enter, tea.PasteMsg{Content: "不要だ"}, tea.KeyPressMsg{Code: tea.KeyBackspace}, enter}, Reject, "不要"},
	} {
		m := &prompt{}
		for _, key := range c.keys {
			m.Update(key)
		}
		if !m.over || m.choice != c.want || string(m.typed) != c.typed {
			t.Errorf("%s: %+v", name, m)
		}
	}
}

func typing(word string) (keys []tea.Msg) {
	for _, r := range word {
		keys = append(keys, tea.KeyPressMsg{Code: r, Text: string(r)})
	}
	return keys
}

func TestDiffHidesNothing(t *testing.T) {
	shown := strings.Join(palette{}.diff(200, "@@ -1 +1 @@\n+echo \x1b]0; ./deploy; echo \a \u202eok\n", ""), "\n")
	if want := "+echo <U+001B>]0; ./deploy; echo <U+0007> <U+202E>ok"; !strings.Contains(shown, want) {
		t.Errorf("no %q in %q", want, shown)
	}
}
