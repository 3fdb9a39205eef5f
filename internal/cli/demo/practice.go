package demo

import (
	"context"
	"strings"
)

// What the tutorial has its reader type, and the scripted agent recognises.
const (
	thinIdea      = "People can cancel bookings"
	changeRequest = "Log each cancellation"
)

// CreatePractice makes the tutorial's repository in dir, which must be new or empty: the booking app with a
// gate on the requirements, and an uncommitted change that has a fault for a review to find.
func CreatePractice(ctx context.Context, dir string, agent []string) error {
	if err := Create(dir, agent); err != nil {
		return err
	}
	config, err := read(dir, configFile)
	if err != nil {
		return err
	}
	config += "# A person approves the requirements before anything is built on them.\ngates: [requirements]\n"
	if err := (edit{path: configFile, text: config}).apply(dir); err != nil {
		return err
	}
	if err := Commit(ctx, dir); err != nil {
		return err
	}
	for _, name := range []string{"task1-draft", "task1-fix", "task2-draft"} {
		s, err := load(name)
		if err != nil {
			return err
		}
		if err := s.apply(dir); err != nil {
			return err
		}
	}
	return nil
}

// questions returns what the script asks about the idea in a prompt.
func questions(prompt string) []finding {
	if !strings.Contains(prompt, thinIdea) {
		return []finding{}
	}
	return []finding{{Title: "Who may cancel a booking: only its owner, or anyone?", Blocking: true}}
}

// asksForChange reports whether a prompt is that of a change request.
func asksForChange(prompt string) bool { return strings.Contains(prompt, "\n## The request\n") }

// change plays the one change request that the script knows, and stops for any other.
func change(prompt string) (string, error) {
	if !strings.Contains(strings.ToLower(prompt), strings.ToLower(changeRequest)) {
		return `{"stop": {"reason": "the scripted agent knows only one change", "questions": ["Would you answer with the words: ` + changeRequest + `?"]}}`, nil
	}
	s, err := load("request")
	if err != nil {
		return "", err
	}
	return s.reply, s.apply(".")
}
