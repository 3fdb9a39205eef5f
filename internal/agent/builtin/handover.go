package builtin

import (
	"context"
	"fmt"
	"strings"

	"aes/internal/agent"
)

const askForNote = `Write a hand-over note now, as plain text and with no tool call. The work will go on in a fresh context that has the request, the plan and this note, and there is time to do it well. Say what is done and how it was checked, what you learned about the code, what failed and why, and what comes next.`

// begin starts a conversation from the request and, after a hand-over, the plan and the note.
func (s *session) begin(note string) error {
	opening := strings.ToValidUTF8(s.req.Prompt, "\uFFFD")
	if s.req.Schema != nil { // in words, because many servers cannot enforce a schema, or not beside tools
		opening += fmt.Sprintf("\n\nEnd your final reply with one JSON object that fits this JSON Schema:\n%s", s.req.Schema)
	}
	if note != "" {
		opening += fmt.Sprintf("\n\n## The work so far\n\nYou began this in an earlier context, and your edits are in place. Go on from there.\n\n"+
			"### Your plan\n\n%s\n\n### Your hand-over note\n\n%s", &s.plan, note)
	}
	s.talk = conversation{tools: s.tools.Tools(), opening: opening}
	// Some servers drop the start of a prompt that is too long, and say nothing.
	if n := s.talk.tokens(); s.cfg.ContextTokens > 0 && n > s.window {
		return s.words.Error(agent.Overflow, fmt.Sprintf("the prompt has about %d tokens, and context_tokens is %d", n, s.window))
	}
	return nil
}

// nearlyFull reports whether the work has taken three quarters of the room that the opening left.
func (s *session) nearlyFull() bool {
	first, last := s.talk.exchanges[0], s.talk.exchanges[len(s.talk.exchanges)-1]
	start := int(first.usage.InputTokens)
	// A server that trims a conversation counts only what it kept, hence the estimate.
	now := max(int(last.usage.InputTokens+last.usage.OutputTokens)+last.answerTokens(), s.talk.tokens())
	return start < s.window && now > start+(s.window-start)*3/4
}

// handOver has the model write a note, and begins again from it. A conversation
// that no longer fits is shown to the model in ever shorter summaries.
func (s *session) handOver(ctx context.Context, overflowed bool) error {
	s.logf("the context is full: handing over")
	var (
		r   reply
		err error
	)
	summary := s.talk.summary()
	if !overflowed {
		last := &s.talk.exchanges[len(s.talk.exchanges)-1]
		last.remark = askForNote
		r, err = s.ask(ctx, s.talk)
		overflowed = agent.KindOf(err) == agent.Overflow
	}
	for room, tries := min(len(summary), s.window), 0; overflowed && tries < 3; room, tries = room/4, tries+1 {
		r, err = s.ask(ctx, conversation{
			tools:   s.talk.tools,
			opening: s.talk.opening + "\n\n## Your latest steps, shortened\n\n" + tail(summary, room) + "\n\n" + askForNote,
		})
		overflowed = agent.KindOf(err) == agent.Overflow
	}
	if err != nil {
		return err
	}
	if strings.TrimSpace(r.text) == "" || len(r.calls) > 0 || r.stop == refused {
		return s.begin("You left none. Your latest steps, shortened:\n\n" + tail(summary, s.window/4))
	}
	return s.begin(r.text)
}

// summary gives the start of all that was said and done.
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
