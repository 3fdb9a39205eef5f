// Package web shows runs in a browser: live from a loopback server, or as one file.
package web

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"aes/internal/finding"
	"aes/internal/project"
	"aes/internal/run/inspect"
	"aes/internal/run/journal"
	"aes/internal/run/status"
	"aes/internal/run/store"
	"aes/internal/secret"
	"aes/internal/spec"
	"aes/internal/text"
	"aes/internal/ui"
)

const (
	maxEvents = 2000
	maxText   = 200 << 10 // of a prompt or a reply
)

// source reads what the page shows. It is not safe for concurrent use.
type source struct {
	project *project.Project
	runs    store.Store
}

// view is one run, without the parts that load on demand.
type view struct {
	Status status.Status `json:"status"`
	Events []event       `json:"events"`
	// Earlier counts the events that were left out.
	Earlier int            `json:"earlier"`
	Groups  []group        `json:"groups"`
	Trace   []status.Trace `json:"trace"`
}

// event is a line of the timeline.
type event struct {
	ID      int           `json:"id"`
	Time    time.Time     `json:"time"`
	Type    journal.Type  `json:"type"`
	Unit    string        `json:"unit"`
	Text    string        `json:"text"`
	Failed  bool          `json:"failed"`
	Seconds float64       `json:"seconds"`
	Call    *journal.Call `json:"call,omitempty"`

	Findings []finding.Finding `json:"findings,omitempty"`
}

// group is a node of the task graph.
type group struct {
	Key      string `json:"key"`
	Title    string `json:"title"`
	Parallel bool   `json:"parallel"`
	// Needs are the places of the groups that it depends on.
	Needs []int `json:"needs"`
}

func newSource(p *project.Project) source {
	runs := store.In(p)
	runs.RedactCarried()
	return source{p, runs}
}

func (s source) status(ctx context.Context, name string) (status.Status, error) {
	return inspect.OwnStatus(ctx, s.runs.Project, name)
}

func (s source) view(ctx context.Context, name string) (view, error) {
	records, err := s.runs.Log(name)
	if err != nil {
		return view{}, err
	}
	v := view{Events: timeline(records), Groups: []group{}, Trace: inspect.Trace(s.runs.Project, name)}
	v.Earlier = max(0, len(v.Events)-maxEvents)
	v.Events = v.Events[v.Earlier:]
	if plan, err := s.runs.Plan(name); err == nil { // a young run has none
		v.Groups = graph(plan)
	}
	v.Status, err = s.status(ctx, name)
	return v, err
}

// timeline words the records. A call is one event, at its start.
func timeline(records []journal.Record) []event {
	events, started := []event{}, map[int]int{}
	for id, r := range records {
		e := event{
			ID: id, Time: r.Time, Type: r.Type, Unit: r.Unit, Text: ui.Event(r), Seconds: r.Seconds,
			Findings: ui.Faults(r), Failed: len(finding.Blockers(ui.Faults(r))) > 0,
		}
		for _, check := range r.Checks {
			e.Seconds += check.Duration.Seconds()
		}
		if e.Call = r.Call; e.Call != nil {
			e.Text = strings.Join(strings.Fields(r.Phase+" "+r.Call.Reviewer+" "+r.Text), " ")
			e.Failed = r.Call.Failure != ""
			if at, ok := started[r.Call.N]; ok {
				e.ID, e.Time = events[at].ID, events[at].Time
				events[at] = e
				continue
			}
			started[r.Call.N] = len(events)
		}
		if e.Text != "" {
			events = append(events, e)
		}
	}
	return events
}

// graph lifts the dependencies between tasks to their groups.
func graph(plan *spec.Plan) []group {
	groups, place := []group{}, map[string]int{}
	for i, g := range plan.Groups {
		place[g.Key] = i
	}
	for i, g := range plan.Groups {
		node := group{Key: g.Key, Title: g.Title, Needs: []int{}}
		for n, task := range g.Tasks {
			node.Parallel = node.Parallel || n == 0 && task.Parallel
			for _, need := range task.Needs() {
				if other, ok := place[plan.Tasks[need].Group]; ok && other != i && !slices.Contains(node.Needs, other) {
					node.Needs = append(node.Needs, other)
				}
			}
		}
		groups = append(groups, node)
	}
	return groups
}

// exchange is what a call was asked, and what it answered.
type exchange struct {
	Prompt string `json:"prompt"`
	Reply  string `json:"reply"`
}

func (s source) exchange(name string, n int) (exchange, error) {
	prompt, reply, err := s.runs.Exchange(name, n)
	return exchange{bounded(prompt), bounded(reply)}, err
}

// bounded redacts before it cuts, since half a secret is not recognised.
func bounded(s string) string {
	if len(s) <= maxText {
		return s
	}
	s = secret.Redact(s)
	return s[:min(len(s), maxText)] + "\n… (cut at 200 KB)"
}

var jsonString = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*"`) })

// encode is the one way out to the page. Every string in the JSON has lost its
// secrets and control characters, and holds no "<" that could end an element.
func encode[T any](value T) ([]byte, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	seen := map[string][]byte{}
	data = jsonString().ReplaceAllFunc(data, func(literal []byte) []byte {
		if clean, ok := seen[string(literal)]; ok {
			return clean
		}
		var s string
		bad := json.Unmarshal(literal, &s)
		clean, worse := json.Marshal(secret.Redact(text.Terminal(s)))
		seen[string(literal)], err = clean, cmp.Or(err, bad, worse)
		return clean
	})
	return data, err
}
