package run

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"aes/internal/run/journal"
)

// ErrAnswerRefused is an answer that might reach another question than the one that it was meant for.
var ErrAnswerRefused = errors.New("the answer was not recorded")

// answerTarget returns the unit that a person's answer is for: the one that the run
// stopped on, else the one that was set aside as stuck, else the one in hand.
func (h *history) answerTarget() (string, error) {
	if h.StoppedOn != "" {
		return h.StoppedOn, nil
	}
	stuck := slices.DeleteFunc(slices.Sorted(maps.Keys(h.Units)), func(key string) bool { return !h.Units[key].Stuck })
	switch {
	case len(stuck) == 0 || deref(h.Units[h.Unit]).Question != nil:
		return h.Unit, nil
	case len(stuck) == 1:
		return stuck[0], nil
	}
	return "", fmt.Errorf("%w, since several tasks are stuck (%s): answer once the run has stopped for one of them", ErrAnswerRefused, some(stuck))
}

// askedDigest identifies what an answer for a unit would settle. It is the same
// for as long as the unit asks nothing.
func (h *history) askedDigest(unit string) string {
	u := deref(h.Units[unit])
	question := deref(u.Question)
	return digest(slices.Concat([]string{"asked", question.Text, strconv.FormatBool(h.Tampered)}, question.Questions, h.choices(u.Findings))...)
}

// questionKey identifies what the run waits for. It changes with any answer, attempt or new question.
func (h *history) questionKey() string {
	unit, _ := h.answerTarget() // with no single unit, every answer is refused anyway
	u := deref(h.Units[unit])
	parts := []string{"question", unit, h.askedDigest(unit), h.Description, fmt.Sprint(u.Total, len(h.Decisions))}
	for _, f := range u.Findings {
		parts = append(parts, f.Title)
	}
	return digest(parts...)
}

// shortKey is how much of a question's key a person has to give.
const shortKey = 6

var answerCommand = regexp.MustCompile(`aes answer \S+ "[^"]*"`)

// withQuestionKey ties each `aes answer` in a hint to a question.
func withQuestionKey(hint, key string) string {
	return answerCommand.ReplaceAllString(hint, "$0 --question "+key[:shortKey])
}

// SameQuestion refuses an answer unless what its giver was shown, if that is known, is key or the start of it.
func SameQuestion(key string, shown ...string) error {
	switch {
	case len(shown) == 0:
		return nil
	case len(shown[0]) < shortKey:
		return fmt.Errorf("%w, since a question's key has at least %d characters: copy it from the run's status", ErrAnswerRefused, shortKey)
	case !strings.HasPrefix(key, strings.ToLower(shown[0])):
		return fmt.Errorf("%w, since its question has been answered or replaced: read what the run asks now", ErrAnswerRefused)
	}
	return nil
}

// address ties an answer to what the run asks now. If the key of the question that
// the person was shown is given, it must be that one.
func (h *history) address(answer *journal.Record, shown []string) (err error) {
	if err := SameQuestion(h.questionKey(), shown...); err != nil {
		return err
	}
	if h.NoTestsRun {
		return fmt.Errorf("%w, since no agent would read it: the run waits for `checks` in .aes/config.yaml, such as `checks: [{name: test, run: npm test}]`", ErrAnswerRefused)
	}
	answer.Unit, err = h.answerTarget()
	answer.Digest = h.askedDigest(answer.Unit)
	return err
}

// delivered returns the record for an answer that has waited in the inbox. If its
// unit has asked something new meanwhile, the answer only becomes a note for the maker.
func (h *history) delivered(answer journal.Record) journal.Record {
	if answer.Digest == "" { // its sender named no question
		answer.Unit = h.Unit
	} else if answer.Digest != h.askedDigest(answer.Unit) {
		return journal.Record{Type: journal.Steer, Text: answer.Text, By: answer.By, Time: answer.Time}
	}
	return answer
}
