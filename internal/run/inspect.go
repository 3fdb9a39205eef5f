package run

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"aes/internal/run/journal"
)

// Stamp changes whenever a run records something, starts or ends. It reads no record.
func (p *Runs) Stamp(name string) string {
	dir := p.runDir(name)
	return fmt.Sprint(journal.Size(dir), journal.Active(dir))
}

// Span returns the commit that a run's work rests on, and the commit or tree
// that holds all of that work. Both are empty before it has a branch.
func (p *Runs) Span(name string) (base, work string, err error) {
	r, err := p.reader(name)
	if err != nil {
		return "", "", err
	}
	return r.past.BaseCommit, cmp.Or(deref(r.past.Pending).Tree, r.past.Head), nil
}

// Trace follows each committed requirement to its tasks, commits, tests and reviews.
func (p *Runs) Trace(name string) []Traced {
	r, err := p.reader(name)
	if err != nil || r.locate() != nil {
		return []Traced{}
	}
	docs, err := r.committedSpec()
	if err != nil { // there is no branch yet, or no longer
		return []Traced{}
	}
	return r.traced(docs, journal.Record{})
}

// Exchange returns the prompt and the reply of a run's nth call, neither fit to
// show yet. A call that has not ended has no reply.
func (p *Runs) Exchange(name string, n int) (prompt, reply string, err error) {
	stem := filepath.Join(p.runDir(name), "calls", fmt.Sprintf("%04d", n))
	asked, err := os.ReadFile(stem + ".prompt.md")
	if err != nil {
		return "", "", fmt.Errorf("%s has no record of call %d", name, n)
	}
	answered, _ := os.ReadFile(stem + ".reply.md")
	return string(asked), string(answered), nil
}
