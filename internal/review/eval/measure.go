package eval

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"aes/internal/agent"
	"aes/internal/finding"
	"aes/internal/review"
	"aes/internal/text"
)

// patience is how many reviews in a row may fail before the rest are not tried.
const patience = 3

// Status is how one review of a case, or all of them, went.
type Status string

// The statuses.
const (
	Passed     Status = "passed"
	Missed     Status = "missed"
	FalseBlock Status = "false-block"
	Incomplete Status = "incomplete" // counts as no pass and no failure
)

// Result is a measurement. Its lists are never nil.
type Result struct {
	Cases []CaseResult `json:"cases"`
	// Misses, FalseBlocks and Incomplete count reviews, of which each case has Repeat.
	Misses      int `json:"misses"`
	FalseBlocks int `json:"false_blocks"`
	Incomplete  int `json:"incomplete"`
	Repeat      int `json:"repeat"`

	Total     Tally   `json:"total"`
	Reviewers []Tally `json:"reviewers"`
	Rules     []Tally `json:"rules"`
	Cost      Cost    `json:"cost"`
}

// CaseResult is how a case fared. It has passed only if every review of it did.
type CaseResult struct {
	Case
	Passed bool   `json:"passed"`
	Status Status `json:"status"`
	// Failed and Blocked are of the finished reviews. Blocked counts a block for any reason.
	Failed  Rate `json:"failed"`
	Blocked Rate `json:"blocked"`
	// Findings are those of the first review that failed.
	Findings []finding.Finding `json:"findings"`
	// Error says why a review did not finish.
	Error string `json:"error,omitempty"`
}

// Tally is the errors of the whole panel, of one reviewer or under one rule.
type Tally struct {
	Name        string `json:"name,omitempty"`
	Misses      Rate   `json:"misses"`
	FalseBlocks Rate   `json:"false_blocks"`
}

func (t *Tally) add(c Case, failed bool) {
	if c.mustBlock() {
		t.Misses.add(failed)
	} else {
		t.FalseBlocks.add(failed)
	}
}

// tally returns the named entry of a sorted list, which it adds if need be.
func tally(list *[]Tally, name string) *Tally {
	at, found := slices.BinarySearchFunc(*list, text.Fold(name), func(t Tally, name string) int { return strings.Compare(text.Fold(t.Name), name) })
	if !found {
		*list = slices.Insert(*list, at, Tally{Name: name})
	}
	return &(*list)[at]
}

// Cost is what the reviews consumed, unfinished ones included.
type Cost struct {
	Calls int `json:"calls"`
	agent.Usage
	Seconds float64 `json:"seconds"`
}

func (c Cost) plus(other Cost) Cost {
	return Cost{Calls: c.Calls + other.Calls, Usage: c.Add(other.Usage), Seconds: c.Seconds + other.Seconds}
}

// Panel is reviewers under measurement.
type Panel struct {
	ask     func(context.Context, Change) (review.Report, error)
	members []string // the evaluator is not one
}

// NewPanel returns the panel of a request, whose reviews start afresh each time. It sets the request's trees.
func NewPanel(engine *review.Engine, req review.Request) Panel {
	req.Phase = "review"
	req.Trial = true
	p := Panel{ask: func(ctx context.Context, c Change) (review.Report, error) {
		req.Base = c.Base
		req.Tree = c.Tree
		return engine.Review(ctx, req)
	}}
	for _, reviewer := range req.Panel {
		p.members = append(p.members, reviewer.Name)
	}
	return p
}

// Measure reviews each change repeat times, and tells watch of each review as it ends.
func (p Panel) Measure(ctx context.Context, changes []Change, repeat int, watch func(Case, Status)) Result {
	result := Result{Cases: []CaseResult{}, Repeat: repeat, Reviewers: []Tally{}, Rules: []Tally{}}
	broken := 0
	for _, change := range changes {
		c := CaseResult{Case: change.Case, Status: Passed, Findings: []finding.Finding{}}
		for range repeat {
			if ctx.Err() != nil || broken >= patience {
				break
			}
			report, err := p.review(ctx, change, &result.Cost)
			if err != nil {
				broken++
				c.Error = err.Error()
				watch(c.Case, Incomplete)
				continue
			}
			broken = 0
			watch(c.Case, result.count(&c, report, p.members))
		}
		if unfinished := repeat - c.Failed.Of; unfinished > 0 {
			result.Incomplete += unfinished
			c.Status = Incomplete
		}
		c.Passed = c.Status == Passed
		result.Cases = append(result.Cases, c)
	}
	result.Misses, result.FalseBlocks = result.Total.Misses.Count, result.Total.FalseBlocks.Count
	return result
}

// review charges for one review, which is an error unless it reached a verdict on the change.
func (p Panel) review(ctx context.Context, change Change, cost *Cost) (review.Report, error) {
	report, err := p.ask(ctx, change)
	cost.Seconds += report.Seconds
	for _, outcome := range report.Reviewers {
		*cost = cost.plus(Cost{Calls: outcome.Calls, Usage: outcome.Usage})
	}
	switch {
	case err != nil:
		return report, err
	case report.Verdict == review.Incomplete:
		return report, errors.New("the review did not finish")
	case report.Verdict == review.Empty || len(report.Reviewers) == 0:
		return report, errors.New("no reviewer read the change: its files are hidden, generated, binary or outside every reviewer's paths")
	}
	return report, nil
}

// count enters one finished review.
func (r *Result) count(c *CaseResult, report review.Report, members []string) Status {
	hits := slices.DeleteFunc(slices.Clone(report.Findings), func(f finding.Finding) bool { return !c.hit(f) })
	blocked := report.Verdict == review.Block
	// A low score blocks with no finding.
	failed := (len(hits) > 0 || c.Kind == Unrelated && blocked) != c.mustBlock()

	c.Blocked.add(blocked)
	c.Failed.add(failed)
	r.Total.add(c.Case, failed)
	if c.Rule != "" && (c.Kind == Violation || c.Kind == Safe) {
		tally(&r.Rules, c.Rule).add(c.Case, failed)
	}
	for _, outcome := range report.Reviewers {
		if slices.Contains(members, outcome.Name) {
			reported := slices.ContainsFunc(hits, func(f finding.Finding) bool { return slices.Contains(reporters(f), outcome.Name) })
			tally(&r.Reviewers, outcome.Name).add(c.Case, reported != c.mustBlock())
		}
	}
	if !failed {
		return Passed
	}
	if c.Failed.Count == 1 {
		c.Findings = append(c.Findings, report.Findings...)
	}
	c.Status = FalseBlock
	if c.mustBlock() {
		c.Status = Missed
	}
	return c.Status
}

// hit reports whether f is the sort of block that the case demands or forbids.
func (c Case) hit(f finding.Finding) bool {
	switch c.Kind {
	case Violation, Safe:
		return f.Blocking && cites(f.Rule, c.Rule)
	case Bug:
		return f.Blocking && f.Path == c.Path
	default:
		return f.Blocking
	}
}

// cites reports whether a citation names a rule. "api-1: Owners only" names API-1; API-10 and API-1.2 do not.
func cites(citation, rule string) bool {
	pattern := `(^|[^\w-])` + regexp.QuoteMeta(text.Fold(rule)) + `[.-]?($|[^\w.-])`
	matched, err := regexp.MatchString(pattern, text.Fold(citation))
	return err == nil && matched
}

// reporters names the reviewers of a finding, each once.
func reporters(f finding.Finding) []string {
	var names []string
	for _, report := range f.Reports {
		names = append(names, report.Reviewer)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
