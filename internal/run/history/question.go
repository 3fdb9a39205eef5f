package history

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"aes/internal/project"
	"aes/internal/run/event"
	"aes/internal/text"
)

// ErrAnswerRefused is an answer that might reach another question than the one that it was meant for.
var ErrAnswerRefused = errors.New("the answer was not recorded")

// ShortKey is how many characters of a question's key a person has to give.
const ShortKey = 6

// answerTarget returns the unit that a person's answer is for: the one that the run
// stopped on, else the one that was set aside as stuck, else the one in hand.
func (h *History) answerTarget() (string, error) {
	if h.stoppedOn != "" {
		return h.stoppedOn, nil
	}
	stuck := slices.DeleteFunc(slices.Sorted(maps.Keys(h.units)), func(key string) bool { return !h.units[key].Stuck })
	switch {
	case len(stuck) == 0 || h.Unit(h.LastUnit).Question != nil:
		return h.LastUnit, nil
	case len(stuck) == 1:
		return stuck[0], nil
	}
	return "", fmt.Errorf("%w, since several tasks are stuck (%s): answer once the run has stopped for one of them", ErrAnswerRefused, text.Few(stuck))
}

// questionDigest identifies what an answer for a unit would settle. It is the same for as long as the unit asks nothing.
func (h *History) questionDigest(unit string) string {
	past := h.Unit(unit)
	question := valueOf(past.Question)
	parts := []string{"asked", question.Reason, strconv.FormatBool(h.Tampered)}
	return project.Digest(slices.Concat(parts, question.Questions, h.Choices(past.Findings))...)
}

// QuestionKey identifies what the run waits for. It changes with any answer, attempt or new question.
func (h *History) QuestionKey() string {
	unit, _ := h.answerTarget() // with no single unit, every answer is refused anyway
	past := h.Unit(unit)
	parts := []string{"question", unit, h.questionDigest(unit), h.Description, fmt.Sprint(past.TotalAttempts, len(h.Answers))}
	for _, f := range past.Findings {
		parts = append(parts, f.Title)
	}
	return project.Digest(parts...)
}

// SameQuestion refuses an answer unless what its giver was shown, if that is known, is key or the start of it.
func SameQuestion(key string, shown ...string) error {
	switch {
	case len(shown) == 0:
		return nil
	case len(shown[0]) < ShortKey:
		return fmt.Errorf("%w, since a question's key has at least %d characters: copy it from the run's status", ErrAnswerRefused, ShortKey)
	case !strings.HasPrefix(key, strings.ToLower(shown[0])):
		return fmt.Errorf("%w, since its question has been answered or replaced: read what the run asks now", ErrAnswerRefused)
	}
	return nil
}

// AnswerWith ties a person's words to what the run asks now. If the key of the
// question that the person was shown is given, it must be that one.
func (h *History) AnswerWith(words event.Words, shown []string) (event.Answered, error) {
	if err := SameQuestion(h.QuestionKey(), shown...); err != nil {
		return event.Answered{}, err
	}
	if h.NoTestsRun {
		const example = "`checks: [{name: test, run: npm test}]`"
		return event.Answered{}, fmt.Errorf("%w, since no agent would read it: the run waits for `checks` in .aes/config.yaml, such as %s", ErrAnswerRefused, example)
	}
	unit, err := h.answerTarget()
	return event.Answered{Words: words, Unit: unit, QuestionDigest: h.questionDigest(unit)}, err
}

// Deliver returns the event for an answer that has waited in the inbox. If its unit
// has asked something new meanwhile, the answer only becomes a note for the author.
func (h *History) Deliver(answer event.Answered) event.Event {
	if answer.QuestionDigest == "" { // its sender named no question
		answer.Unit = h.LastUnit
	} else if answer.QuestionDigest != h.questionDigest(answer.Unit) {
		return event.NoteLeft{Words: answer.Words}
	}
	return answer
}
