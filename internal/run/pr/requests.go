package pr

import (
	"fmt"
	"strings"

	"aes/internal/finding"
	"aes/internal/run/event"
	"aes/internal/run/journal"
	"aes/internal/spec/folder"
	"aes/internal/text"
)

// ChangeRequest returns the work for what people have asked for and no author has been given, or nil.
func (p *Publisher) ChangeRequest() *event.FeedbackRaised {
	wishes := p.History.UnansweredWishes()
	if len(wishes) == 0 {
		return nil
	}
	words := strings.Join(wishes, "\n\n")
	return &event.FeedbackRaised{
		Origin: journal.FromRequest,
		Unit:   p.nextUnitOf(journal.FromRequest),
		Head:   p.History.Head,
		Title:  text.Line(words, 500),
		Task:   text.Excerpt([]byte(words+"\n"), maxFeedback),
	}
}

// AdviceFeedback returns the work on the open advice, or nil if there is none to do.
func (p *Publisher) AdviceFeedback(docs *folder.Folder) *event.FeedbackRaised {
	const most = 20
	advice := p.History.AdviceToGive(docs)
	if len(advice) == 0 {
		return nil
	}
	finding.Sort(advice)
	return &event.FeedbackRaised{
		Origin:   journal.FromAdvice,
		Unit:     p.nextUnitOf(journal.FromAdvice),
		Head:     p.History.Head,
		Title:    p.phrases().Say("Address the review of %s", p.Name),
		Task:     "Mend what reviewers advised on the finished work, where that is worth it. Any piece may be left as it is.",
		Findings: advice[:min(len(advice), most)],
	}
}

// nextUnitOf names the next unit for feedback of some origin.
func (p *Publisher) nextUnitOf(origin journal.Origin) string {
	n := 1
	for _, item := range p.History.Feedback {
		if item.Origin == origin {
			n++
		}
	}
	return fmt.Sprint(origin, " ", n)
}
