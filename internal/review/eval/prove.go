package eval

import (
	"fmt"
	"slices"

	"aes/internal/text"
)

// For returns the cases that decide whether a rule may block: its own, and all
// unrelated changes and bugs. It fails if a kind that the proof needs is missing.
func For(rule string, cases []Case) ([]Case, error) {
	cases = slices.DeleteFunc(slices.Clone(cases), func(c Case) bool {
		return (c.Kind == Violation || c.Kind == Safe) && text.Fold(c.Rule) != text.Fold(rule)
	})
	for _, kind := range []string{Violation, Safe, Unrelated, Bug} {
		if !slices.ContainsFunc(cases, func(c Case) bool { return c.Kind == kind }) {
			flag := map[string]string{Violation: " --rule " + rule, Safe: " --rule " + rule, Bug: " --path FILE"}[kind]
			return nil, fmt.Errorf("%s needs a case of kind %s: make such a change, and save it with `aes eval add NAME --kind %[2]s%s`", rule, kind, flag)
		}
	}
	return cases, nil
}

// Objections returns why a rule may not block, given the same cases measured
// with it and without it. A bug that is missed either way is not the rule's fault.
func Objections(with, without Result) []string {
	objections := []string{}
	for i, c := range with.Cases {
		why := map[string]string{Violation: "it misses the violation", Safe: "it blocks the safe change", Unrelated: "the unrelated change is blocked", Bug: "it loses the bug"}
		if !c.Passed && (c.Kind != Bug || c.Failed.Count > without.Cases[i].Failed.Count) {
			objections = append(objections, why[c.Kind]+" in "+c.Name)
		}
	}
	return objections
}
