package run

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"aes/internal/agent/prompt"
	"aes/internal/check/policy"
	"aes/internal/finding"
	"aes/internal/run/journal"
	"aes/internal/spec"
	"aes/internal/text"
)

// Approve allows the changes that the run last asked about, and returns them.
// If the keys of the requests that a person was shown are given, they must be those.
func (p *Runs) Approve(ctx context.Context, name string, shown ...string) ([]policy.Request, error) {
	return p.decide(ctx, name, journal.Record{Type: journal.Approved}, shown)
}

// Reject sends the changes that the run last asked about back to their maker, and returns them.
func (p *Runs) Reject(ctx context.Context, name, why string, shown ...string) ([]policy.Request, error) {
	p.RedactCarried()
	return p.decide(ctx, name, journal.Record{Type: journal.Rejected, Text: why}, shown)
}

// decide covers only what the person was shown, whatever the worktree holds by now.
func (p *Runs) decide(ctx context.Context, name string, word journal.Record, shown []string) ([]policy.Request, error) {
	if err := p.exists(name); err != nil {
		return nil, err
	}
	r := p.bare(name)
	defer r.Close()
	if err := r.lock(); errors.Is(err, journal.ErrLocked) || err == nil && r.past.Asked == nil {
		return nil, fmt.Errorf("nothing in %s waits for approval: see `aes status %[1]s`", name)
	} else if err != nil {
		return nil, err
	}
	if len(shown) > 0 && !slices.EqualFunc(r.past.Asked.Requests, shown, func(q policy.Request, key string) bool { return q.Key == key }) {
		return nil, fmt.Errorf("%s now asks about other changes: read them, and decide again", name)
	}
	word.Unit, word.Requests, word.By = r.past.Asked.Unit, r.past.Asked.Requests, p.author(ctx)
	return word.Requests, r.record(word)
}

func (h *history) decided(r *journal.Record) {
	h.Asked = nil
	if r.Type == journal.Approved {
		h.Gated[r.Unit] = false
		h.Offered = h.Offered && r.Unit != privateUnit
		for _, request := range r.Requests {
			h.Approvals[request.Key] = r
		}
		return
	}
	for _, request := range r.Requests {
		h.Rejections[request.Key] = r
	}
	if r.Unit == privateUnit { // no maker has anything to change, and an approval may still follow
		h.Asked = r
		return
	}
	u := h.unit(r.Unit)
	u.Findings = nil
	var changes []string
	for _, request := range r.Requests {
		u.Findings, changes = append(u.Findings, rejection(request, r.Text)), append(changes, request.Change)
	}
	h.Decisions = append(h.Decisions, prompt.Decision{Question: "Is this allowed: " + strings.Join(changes, "; ") + "?", Answer: "No. " + r.Text})
	u.Owed, u.Reopened, u.Attempts, u.Rounds = true, true, 0, nil
}

func rejection(request policy.Request, why string) finding.Finding {
	f := request.Finding()
	f.Title, f.Fix = "a person rejected this: "+request.Change, why
	return f
}

// waiting returns the requests that nobody has allowed.
func (h *history) waiting(requests []policy.Request) []policy.Request {
	return slices.DeleteFunc(slices.Clone(requests), func(q policy.Request) bool {
		return h.Approvals[q.Key] != nil || q.Granted != "" && h.Rejections[q.Key] == nil
	})
}

// signature words who gave a word, and when.
func signature(word *journal.Record) string {
	return strings.TrimPrefix(text.Line(word.By, 100)+", ", ", ") + word.Time.Format(time.RFC3339)
}

// gateKey identifies what a document says, apart from its ticks.
func gateKey(docs *documents, doc string) string {
	return digest("gate", doc, string(plain(spec.Unticked(docs.read(doc)))))
}

// gate returns the request for a committed document that a person must approve and has not.
func (r *Run) gate(docs *documents, doc string) *policy.Request {
	reason := "an agent found it wrong, and it was revised"
	if slices.ContainsFunc(r.cfg.Gates, func(gate string) bool { return strings.EqualFold(gate, doc) }) {
		reason = "gates in .aes/config.yaml names it"
	} else if !r.past.Gated[doc] {
		return nil
	}
	if r.past.Approvals[gateKey(docs, doc)] != nil {
		return nil
	}
	file := filepath.Join(r.past.Worktree.Dir, docs.path(doc))
	return &policy.Request{
		Entry: "gate", Effect: policy.Approve, Files: []string{docs.path(doc)}, Key: gateKey(docs, doc),
		Change: "go on from " + docs.path(doc) + " as it now reads", Reason: reason,
		Alternative: "edit " + file + " yourself",
	}
}

// calledFor returns the documents that a person wrote or approved.
func (r *Run) calledFor(docs *documents) string {
	var all strings.Builder
	for _, doc := range documentNames {
		made := slices.ContainsFunc(r.past.Landed, func(l landing) bool { return l.Commit.Unit == doc })
		theirs := r.past.Imported[docs.path(doc)] != "" && !made
		if theirs || r.past.Approvals[gateKey(docs, doc)] != nil {
			all.WriteString(excerpt(docs.read(doc), maxSpecFile) + "\n")
		}
	}
	return all.String()
}

// screenSpec stops if a person's spec files would bring a secret into a commit.
func (r *Run) screenSpec(before, docs *documents, paths []string) error {
	requests := r.past.waiting(secretRequests(before, docs, paths))
	if len(requests) == 0 {
		return nil
	}
	stop := State{Spec: r.name}.ask("the spec", requests...).Stop
	stop.Next = fmt.Sprintf("remove the secret or, if it is none: aes approve %s; then: aes run %[1]s", r.name)
	return &stop
}
