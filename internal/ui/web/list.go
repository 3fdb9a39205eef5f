package web

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"aes/internal/project"
	"aes/internal/run/inbox"
	"aes/internal/run/status"
)

// unreadable is the state of a run whose status cannot be read.
const unreadable status.State = "unreadable"

// A stopped run's state can change with no record, when a person edits its spec, its worktree
// or the config. So it is read again after these times, or later if reading it is slow.
const (
	rereadOpen   = 2 * time.Second
	rereadOthers = 30 * time.Second
	// restFactor is how many times as long as a reading the pause after it is, at least.
	restFactor = 20
	// rereadTime is how long one request spends on runs that are not open.
	rereadTime = 100 * time.Millisecond
)

// summary is a run in the list. The page asks for more when Stamp changes.
type summary struct {
	Spec   string       `json:"spec"`
	Stamp  string       `json:"stamp"`
	State  status.State `json:"state"`
	Reason string       `json:"reason"`
	// Waits is set if the run needs a person.
	Waits   bool      `json:"waits"`
	Done    int       `json:"done"`
	Tasks   int       `json:"tasks"`
	Updated time.Time `json:"updated"`

	recorded string // the store's stamp when it was read
	readAt   time.Time
	readTime time.Duration
}

func needsPerson(state status.State) bool {
	return slices.Contains([]status.State{status.NeedsInput, status.NeedsApproval, status.Blocked, status.Escalated, unreadable}, state)
}

// list returns the runs, the latest first. Since the page asks every second, it reads only those that
// have recorded something, the open one, and for a moment the others that are due. With expire, all are due.
func (s *Server) list(ctx context.Context, open string, expire bool) []summary {
	names := s.runs.Names()
	maps.DeleteFunc(s.known, func(name string, _ *summary) bool { return !slices.Contains(names, name) })
	var due []*summary
	for _, name := range names {
		was := s.known[name]
		if was != nil && expire {
			was.readAt = time.Time{}
		}
		switch {
		case was == nil, was.recorded != s.runs.Stamp(name), name == open && was.due(rereadOpen):
			s.known[name] = s.summarize(ctx, name)
		case was.State != status.Done && was.due(rereadOthers):
			due = append(due, was)
		}
	}
	slices.SortFunc(due, func(a, b *summary) int { return cmp.Or(a.readAt.Compare(b.readAt), b.Updated.Compare(a.Updated)) })
	until := time.Now().Add(rereadTime)
	for _, was := range due {
		if time.Now().Before(until) {
			s.known[was.Spec] = s.summarize(ctx, was.Spec)
		}
	}
	all := []summary{}
	for _, name := range names {
		row := *s.known[name]
		row.Stamp = project.Digest(row.Stamp, fmt.Sprint(inbox.WaitingNotes(s.runs.Dir(name)), s.starter.last(name, row.recorded)))
		all = append(all, row)
	}
	slices.SortStableFunc(all, func(a, b summary) int { return b.Updated.Compare(a.Updated) })
	return all
}

func (s *summary) due(after time.Duration) bool {
	return time.Since(s.readAt) > max(after, restFactor*s.readTime)
}

func (s *Server) summarize(ctx context.Context, name string) *summary {
	began := time.Now()
	recorded := s.runs.Stamp(name)
	st, err := s.status(context.WithoutCancel(ctx), name)
	if err != nil {
		st.State = unreadable
		st.Reason = err.Error()
	}
	return &summary{
		Spec:     name,
		Stamp:    project.Digest(recorded, string(st.State), st.Reason, st.QuestionKey),
		State:    st.State,
		Reason:   st.Reason,
		Waits:    needsPerson(st.State),
		Done:     st.TasksDone(),
		Tasks:    len(st.Tasks),
		Updated:  s.runs.Updated(name),
		recorded: recorded,
		readAt:   time.Now(),
		readTime: time.Since(began),
	}
}
