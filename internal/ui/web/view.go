// Package web shows runs in a browser: live from a loopback server, or as one file.
package web

import (
	"context"
	"slices"
	"strings"
	"time"

	"aes/internal/finding"
	"aes/internal/project"
	"aes/internal/review"
	"aes/internal/run/history"
	"aes/internal/run/inbox"
	"aes/internal/run/inspect"
	"aes/internal/run/journal"
	"aes/internal/run/status"
	"aes/internal/run/store"
	"aes/internal/run/unit"
	"aes/internal/spec"
	"aes/internal/spec/folder"
	"aes/internal/ui"
	"aes/internal/ui/web/markup"
)

const maxEvents = 2000

// source reads what the page shows. It is not safe for concurrent use.
type source struct {
	project *project.Project
	runs    store.Store
	// colours holds the tokens of the files that were last shown, by path and blob.
	colours map[string][][]markup.Token
}

// view is one run, without the parts that load on demand.
type view struct {
	Status status.Status `json:"status"`
	Wants  wants         `json:"wants"`
	Events []event       `json:"events"`
	// Earlier counts the events that were left out.
	Earlier int        `json:"earlier"`
	Groups  []group    `json:"groups"`
	Checks  []checkRun `json:"checks"`
	// Notes are the notes and change requests that no author has read yet.
	Notes []string `json:"notes"`
	// Handled says by a finding's id what a person did with it: "dismissed", or "sent" to be fixed.
	Handled map[string]string `json:"handled"`
	// Start is what became of the last attempt to start the run from the page.
	Start start `json:"start"`
}

// wants is what a person can do for a run that has stopped.
type wants struct {
	// Answer is set if an agent would read an answer.
	Answer bool `json:"answer"`
	// Cap names the spending cap that stands in the way, if there is one.
	Cap string `json:"cap"`
	// Change is set if the work is finished, so that a note is a change request.
	Change bool `json:"change"`
	// Document names the spec's document that waits for approval, if one does.
	Document string `json:"document"`
	// Command is the one that goes on with the run.
	Command string `json:"command"`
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
	// Working is set for a call that has not ended, and whose process is alive.
	Working bool `json:"working"`

	Checks   []checkRun        `json:"checks,omitempty"`
	Findings []finding.Finding `json:"findings,omitempty"`
}

// group is a node of the task graph.
type group struct {
	Key      string `json:"key"`
	Title    string `json:"title"`
	Parallel bool   `json:"parallel"`
	// Needs are the places of the groups that it depends on.
	Needs []int `json:"needs"`
	// State is "stuck", "waits", "working" or "begun" for a group that is under way, and otherwise "".
	State    string `json:"state"`
	Attempts int    `json:"attempts"`
}

func newSource(p *project.Project) source {
	runs := store.In(p)
	runs.RedactCarried()
	return source{project: p, runs: runs, colours: map[string][][]markup.Token{}}
}

func (s source) status(ctx context.Context, name string) (status.Status, error) {
	return inspect.OwnStatus(ctx, s.runs.Project, name)
}

func (s source) view(ctx context.Context, name string) (view, error) {
	st, err := s.status(ctx, name)
	if err != nil {
		return view{}, err
	}
	records, err := s.runs.Log(name)
	if err != nil {
		return view{}, err
	}
	h := history.Fold(records)
	events := timeline(records, st.State == status.Running)
	earlier := max(0, len(events)-maxEvents)
	v := view{
		Status:  st,
		Wants:   s.wants(ctx, st, h),
		Events:  events[earlier:],
		Earlier: earlier,
		Groups:  []group{},
		Checks:  append([]checkRun{}, checkRuns(st.Evidence.Checks)...),
		Notes:   append([]string{}, slices.Concat(h.WaitingRequests, h.UnreadNotes, inbox.WaitingNotes(s.runs.Dir(name)))...),
	}
	v.Handled = s.handled(records, v.Notes)
	plan, err := s.runs.Plan(name)
	if err == nil { // a young run has none
		v.Groups = graph(plan)
	}
	for i, g := range v.Groups {
		v.Groups[i].State = groupState(unit.GroupKey(g.Key), st, h)
		v.Groups[i].Attempts = h.Unit(unit.GroupKey(g.Key)).TotalAttempts
	}
	return v, nil
}

func (s source) handled(records []journal.Record, notes []string) map[string]string {
	said := slices.Clone(notes)
	reported := map[string]bool{}
	for _, r := range records {
		if r.By != "" {
			said = append(said, r.Text)
		}
		for _, f := range r.Findings {
			reported[f.ID] = f.ID != ""
		}
	}
	handled := map[string]string{}
	for id, named := range reported {
		if named && slices.ContainsFunc(said, func(words string) bool { return strings.Contains(words, id) }) {
			handled[id] = "sent"
		}
	}
	resolutions, _ := review.Resolutions(s.project) // the next review reports one that is damaged
	for _, r := range resolutions {
		if reported[r.Finding.ID] && r.As != review.Fixed {
			handled[r.Finding.ID] = "dismissed"
		}
	}
	return handled
}

func (s source) wants(ctx context.Context, st status.Status, h *history.History) wants {
	w := wants{Change: h.IsFinished(), Command: status.NewHints(st.Spec, h.Spec.Follow, h.Spec.Merge).Run()}
	if len(st.Requests) > 0 && slices.Contains(folder.Documents, h.OpenRequests.Unit) {
		w.Document = h.OpenRequests.Unit
	}
	if st.State != status.Running && st.State != status.Done {
		w.Cap = s.capReached(ctx, st.Spec, h)
	}
	onlyCap := w.Cap != "" && st.Reason == w.Cap
	asks := st.State == status.NeedsInput || st.State == status.Escalated || strings.Contains(st.Next, "aes answer ")
	w.Answer = asks && !onlyCap && !h.NoTestsRun
	return w
}

func (s source) capReached(ctx context.Context, name string, h *history.History) string {
	origin, err := s.runs.Origin(ctx, name)
	if err != nil {
		return ""
	}
	cfg, err := origin.Config()
	if err != nil { // the next run reports a broken config
		return ""
	}
	return h.CapReached(cfg.Limits)
}

// timeline words the records. A call is one event, at its start.
func timeline(records []journal.Record, live bool) []event {
	events := []event{}
	started := map[int]int{}
	session := 0
	for id, r := range records {
		if r.Type == journal.Start {
			session = id
		}
		e := event{
			ID: id, Time: r.Time, Type: r.Type, Unit: r.Unit, Text: ui.Event(r), Seconds: r.Seconds, Call: r.Call,
			Checks: checkRuns(r.Checks), Findings: ui.Faults(r), Failed: len(finding.Blockers(ui.Faults(r))) > 0,
		}
		for _, check := range r.Checks {
			e.Seconds += check.Duration.Seconds()
		}
		if e.Call != nil {
			e.Text = strings.Join(strings.Fields(r.Phase+" "+r.Call.Reviewer+" "+r.Text), " ")
			e.Failed = r.Call.Failure != ""
			if at, ok := started[r.Call.N]; ok {
				e.ID = events[at].ID
				e.Time = events[at].Time
				events[at] = e
				continue
			}
			started[r.Call.N] = len(events)
		}
		if e.Text != "" {
			events = append(events, e)
		}
	}
	for i, e := range events {
		events[i].Working = live && e.Type == journal.CallStart && e.ID > session
	}
	return events
}

// graph lifts the dependencies between tasks to their groups.
func graph(plan *spec.Plan) []group {
	groups := []group{}
	place := map[string]int{}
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

func groupState(key string, st status.Status, h *history.History) string {
	past := h.Unit(key)
	switch {
	case past.Stuck, st.Unit == key && st.State == status.Escalated:
		return "stuck"
	case st.Unit == key && needsPerson(st.State):
		return "waits"
	case st.State == status.Running && (h.LastUnit == key || h.Drafting[key] != nil):
		return "working"
	case past.TotalAttempts > 0, past.HadDraft:
		return "begun"
	}
	return ""
}
