package run

import (
	"fmt"
	"slices"
	"strings"

	verify "aes/internal/check"
	"aes/internal/check/checklist"
	"aes/internal/finding"
	"aes/internal/run/journal"
	"aes/internal/run/workflow"
	"aes/internal/spec"
	"aes/internal/text"
)

// Packet is what a person or an agent needs to pick a run up, beside its open
// questions and requests. It is computed: none of it is an agent's account.
type Packet struct {
	// Plan lists the accepted documents, from the top of the worktree.
	Plan     []string    `json:"plan"`
	Tasks    []spec.Task `json:"tasks"`
	Progress string      `json:"progress"`
	Evidence Evidence    `json:"evidence"`
}

// Evidence is the latest run of the checks.
type Evidence struct {
	Tree      string               `json:"tree"`
	Checks    []verify.Result      `json:"checks"`
	Checklist *checklist.Checklist `json:"checklist"`
}

func (r *Run) packet() Packet {
	p := Packet{Plan: []string{}, Tasks: []spec.Task{}, Progress: r.past.progressNote()}
	check := deref(r.past.LastCheck)
	p.Evidence = Evidence{Tree: check.Tree, Checks: append([]verify.Result{}, check.Checks...)}
	if screen := deref(r.past.LastScreen); screen.Tree == check.Tree {
		p.Evidence.Checklist = screen.Checklist
	}
	docs, err := r.committedSpec()
	if err != nil { // there is no branch yet, or no longer
		docs, _ = r.checkoutSpec()
	}
	p.Plan = append(p.Plan, docs.paths(documentNames)...)
	if plan, err := docs.plan(); err == nil {
		p.Tasks = plan.Tasks
	}
	return p
}

// Done counts the ticked tasks.
func (p Packet) Done() (n int) {
	for _, task := range p.Tasks {
		if task.Done {
			n++
		}
	}
	return n
}

// brief words the packet for the first call after a restart.
func (p Packet) brief() []string {
	var lines []string
	if len(p.Plan) > 0 {
		lines = append(lines, "Plan: "+strings.Join(p.Plan, ", "))
	}
	if len(p.Tasks) > 0 {
		lines = append(lines, fmt.Sprintf("Tasks: %d of %d are done", p.Done(), len(p.Tasks)))
	}
	if p.Progress != "" {
		lines = append(lines, "Progress: "+p.Progress)
	}
	for _, check := range p.Evidence.Checks {
		lines = append(lines, fmt.Sprintf("Latest evidence: `%s`: %s", check.Command, check.Outcome()))
	}
	return lines
}

// progressNote says what was last committed, and how far the work in hand has come.
func (h *history) progressNote() string {
	var parts []string
	if n := len(h.Landed); n > 0 {
		parts = append(parts, fmt.Sprintf("last commit %s %q", short(h.Landed[n-1].Commit.Head), text.Line(h.Landed[n-1].Commit.Title, 100)))
	}
	pending := deref(h.Pending)
	if open := h.Open[journal.AttemptStart]; open != nil {
		parts = append(parts, fmt.Sprintf("%s: attempt %d has begun", open.Unit, open.Attempt))
	} else if u := h.Units[pending.Unit]; u != nil && h.Pending != nil {
		note := fmt.Sprintf("%s: %s used", pending.Unit, text.Count(u.Total, "attempt"))
		switch blockers := finding.Blockers(u.Findings); {
		case u.Cut:
			note += ", and the last call was interrupted"
		case len(blockers) > 0:
			note += ", and this stands against it: " + titles(blockers)
		case deref(u.Review).Tree == pending.Tree:
			note += ", and it has passed its checks and its review"
		case deref(u.Check).Tree == pending.Tree:
			note += ", and it has passed its checks"
		}
		parts = append(parts, note)
	}
	return strings.Join(parts, "; ")
}

// missing returns the documents that tasks were built from, and that the
// worktree no longer has. Writing them anew would part the code from its spec.
func (r *Run) missing(docs *documents, tree string) []string {
	var gone []string
	built := slices.ContainsFunc(r.past.Landed, func(l landing) bool { return len(l.Commit.Tasks) > 0 })
	for _, doc := range documentNames {
		_, err := r.repo.Tree(tree).Find(docs.path(doc))
		made := slices.ContainsFunc(r.flow, func(s workflow.Stage) bool { return s.Makes == doc })
		if err != nil && (docs.written(doc) || built && made && !docs.settled(doc)) {
			gone = append(gone, docs.path(doc))
		}
	}
	return gone
}
