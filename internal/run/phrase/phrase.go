// Package phrase translates what aes itself writes into commits and pull requests.
package phrase

import (
	"cmp"
	"fmt"
	"strings"

	"aes/internal/agent/prompt"
	"aes/internal/check"
	"aes/internal/run/status"
	"aes/internal/text"
)

// Book maps English phrases to those of one language. A phrase that it lacks stays English.
type Book map[string]string

// In returns the book of a language, given by its code or its name.
func In(language string) Book {
	name := prompt.LanguageName(language)
	if strings.EqualFold(name, "Japanese") || name == "日本語" {
		return japanese()
	}
	return nil
}

// Say translates a format and fills it in. The format must be a literal, so that a test can find it.
func (b Book) Say(format string, args ...any) string { return fmt.Sprintf(b.Lookup(format), args...) }

// Lookup translates a text that is known only at run time, if the book has it.
func (b Book) Lookup(english string) string { return cmp.Or(b[english], english) }

// Count words a number of things. The noun must be a literal.
func (b Book) Count(noun string, n int) string {
	if format, ok := b[noun]; ok {
		return fmt.Sprintf(format, n)
	}
	return text.Count(n, noun)
}

// Outcome translates a check's result, and leaves its figures and causes as they are.
func (b Book) Outcome(result check.Result) string {
	if figures, ok := strings.CutPrefix(result.Outcome(), "passed, "); ok {
		return b.Say("passed, %s", figures)
	}
	return b.Lookup(result.Outcome())
}

// Spend words the calls and their cost.
func (b Book) Spend(s status.Spending) string {
	if s.Calls == 0 {
		return b.Count("agent call", 0)
	}
	cost := strings.Replace(b.Lookup(s.Cost()), text.EstimateNote, b.Lookup(text.EstimateNote), 1)
	return b.Say("%s, %s", b.Count("agent call", s.Calls), cost)
}
