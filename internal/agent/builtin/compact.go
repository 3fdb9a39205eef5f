package builtin

import (
	"context"
	"fmt"
	"strings"

	"aes/internal/agent"
)

const askForNote = `Write a hand-over note now, as plain text and with no tool call. The work will go on in a fresh context that has the request, the plan and this note, and there is time to do it well. Say what is done and how it was checked, what you learned about the code, what failed and why, and what comes next.`

// startConversation starts a conversation from the request and, after a compaction, the plan and the note.
func (s *callState) startConversation(note string) error {
	prompt := strings.ToValidUTF8(s.req.Prompt, "\uFFFD")
	if s.req.Schema != nil { // in words, because many servers cannot enforce a schema, or not beside tools
		prompt += fmt.Sprintf("\n\nEnd your final reply with one JSON object that fits this JSON Schema:\n%s", s.req.Schema)
	}
	if note != "" {
		prompt += fmt.Sprintf("\n\n## The work so far\n\nYou began this in an earlier context, and your edits are in place. Go on from there.\n\n"+
			"### Your plan\n\n%s\n\n### Your hand-over note\n\n%s", &s.plan, note)
	}
	s.history = conversation{tools: s.tools.Tools(), prompt: prompt, needsTools: s.req.Write}
	// Some servers drop the start of a prompt that is too long, and say nothing.
	n := s.history.tokens()
	if s.cfg.ContextTokens > 0 && n > s.window {
		return s.errs.Error(agent.Overflow, fmt.Sprintf("the prompt has about %d tokens, and context_tokens is %d", n, s.window))
	}
	return nil
}

// nearlyFull reports whether the work has taken three quarters of the context that the prompt left free.
func (s *callState) nearlyFull() bool {
	first := s.history.exchanges[0]
	last := s.history.exchanges[len(s.history.exchanges)-1]
	start := int(first.usage.InputTokens)
	// A server that trims a conversation counts only what it kept, hence the estimate.
	now := max(int(last.usage.InputTokens+last.usage.OutputTokens)+last.answerTokens(), s.history.tokens())
	return start < s.window && now > start+(s.window-start)*3/4
}

// compact frees the context: the model writes a note, and a new conversation starts from it.
// A conversation that no longer fits is shown to the model in ever shorter summaries.
func (s *callState) compact(ctx context.Context, overflowed bool) error {
	s.logf("the context is full: handing over")
	var (
		r   reply
		err error
	)
	summary := s.history.summary()
	if !overflowed {
		last := &s.history.exchanges[len(s.history.exchanges)-1]
		last.feedback = askForNote
		r, err = s.ask(ctx, s.history)
		overflowed = agent.KindOf(err) == agent.Overflow
	}
	room := min(len(summary), s.window)
	for tries := 0; overflowed && tries < 3; tries++ {
		r, err = s.ask(ctx, conversation{
			tools:  s.history.tools,
			prompt: s.history.prompt + "\n\n## Your latest steps, shortened\n\n" + tail(summary, room) + "\n\n" + askForNote,
		})
		overflowed = agent.KindOf(err) == agent.Overflow
		room /= 4
	}
	if err != nil {
		return err
	}
	if strings.TrimSpace(r.text) == "" || len(r.calls) > 0 || r.stop == refused {
		return s.startConversation("You left none. Your latest steps, shortened:\n\n" + tail(summary, s.window/4))
	}
	return s.startConversation(r.text)
}

// summary returns the start of each reply, tool call and result.
func (c conversation) summary() string {
	var b strings.Builder
	for _, e := range c.exchanges {
		fmt.Fprintln(&b, head(e.text, 1000))
		for i, call := range e.calls {
			fmt.Fprintf(&b, "%s %s\n=> %s\n", call.name, head(string(call.input), 300), head(e.results[i].text, 500))
		}
	}
	return b.String()
}
