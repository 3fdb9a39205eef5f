// Package memory keeps what aes has learned, as Markdown that people read and
// edit, and recalls the part that bears on the work in hand.
//
// It reads through a function and hands back whole files, so it does not know
// whether they are in a commit or a folder.
package memory

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"aes/internal/project"
	"aes/internal/project/rules"
	"aes/internal/secret"
	"aes/internal/text"
)

const (
	coding    = "coding_rules.md"
	reviewing = "review_rules.md"
	patterns  = "implementation_patterns.md"
	debugging = "debugging_patterns.md"
	decisions = "decisions.md"
	failures  = "failures.md"

	maxTitle, maxText, maxPaths = 120, 1200, 20 // characters, characters and globs of one lesson
	maxFile                     = 64 << 10      // bytes of marked sections in one file
)

// ByPerson is the Origin of a lesson that a person adds.
const ByPerson = "added by a person"

// ErrKnown refuses a lesson that memory holds already, in any words.
var ErrKnown = errors.New("this is known already")

var errFull = errors.New("is full; make room with `aes memory prune` or `aes memory forget`")

// Lesson is one thing learned.
type Lesson struct {
	ID      string   `json:"id"`   // "L-" and six hex digits; empty for a section that a person wrote
	File    string   `json:"file"` // without its folder
	Title   string   `json:"title"`
	Text    string   `json:"text"`
	Paths   []string `json:"paths"`
	Origin  string   `json:"origin"`
	Finding string   `json:"finding,omitempty"` // the recurring finding that a review rule is about
	Advice  bool     `json:"advice"`            // a learned review rule that may not block yet
}

// Section returns the lesson for a prompt, with its id so that it can be cited.
func (l Lesson) Section(why string) text.Section {
	s := text.Section{Name: strings.TrimSpace(l.ID + " " + l.Title), Text: l.Text, Why: why}
	if s.Name == "" {
		s.Name = l.File
	}
	if len(l.Paths) > 0 {
		s.Text += "\nApplies to: " + strings.Join(l.Paths, ", ")
	}
	if l.Advice {
		s.Text += "\nThis rule is advice: it does not block."
	}
	return s
}

// Entry is a lesson or a record, with where it is kept.
type Entry struct {
	Lesson
	Source    string `json:"source"`    // the file's path: in the project, or absolute for knowledge
	Knowledge bool   `json:"knowledge"` // from the user's own folder
}

// Failure is the record of a task group that used up its attempts.
type Failure struct {
	Title   string   `json:"title"`
	Cause   string   `json:"cause"`
	Tried   []string `json:"tried"`
	Outcome string   `json:"outcome"`
}

// Files lists the project's memory files.
func Files() []string {
	var names []string
	for _, name := range rules.LessonFiles() {
		names = append(names, path.Join(rules.LessonDir, name))
	}
	return append(names, ".kiro/memory/"+decisions, ".kiro/memory/"+failures)
}

// Memory is a project's lessons and records, and the user's knowledge.
type Memory struct {
	files []*file // the project's, then the user's; a change replaces a file and never alters it
}

// Load reads the project's files through read, and the user's knowledge. A file
// that cannot be read is never written, and stops nothing: see Warnings.
func Load(read func(name string) ([]byte, error)) (*Memory, error) {
	if read == nil {
		return nil, errors.New("memory has no source to read from")
	}
	m := &Memory{}
	for _, name := range Files() {
		m.files = append(m.files, loadFile(read, name, name, false))
	}
	m.files = append(m.files, loadKnowledge()...)
	return m, nil
}

// Clone returns a memory that can change on its own.
func (m *Memory) Clone() *Memory { return &Memory{slices.Clone(m.files)} }

// Warnings names the files that could not be read, and the marks that are damaged.
func (m *Memory) Warnings() []string {
	warnings := []string{}
	for _, f := range m.files {
		if f.err != nil {
			warnings = append(warnings, f.err.Error())
		}
		warnings = append(warnings, f.warnings...)
	}
	return warnings
}

func (m *Memory) items() []*item {
	var all []*item
	for _, f := range m.files {
		all = append(all, f.items...)
	}
	return all
}

// List returns every lesson, record and person's section, in the files' order.
func (m *Memory) List() []Entry {
	all := []Entry{}
	for _, it := range m.items() {
		all = append(all, it.Entry)
	}
	return all
}

// find returns the first lesson with an id, and the index of its file.
func (m *Memory) find(id string) (*item, int, error) {
	for i, f := range m.files {
		for _, it := range f.items {
			if it.ID != "" && strings.EqualFold(it.ID, id) {
				return it, i, nil
			}
		}
	}
	return nil, 0, fmt.Errorf("no lesson has the id %q; `aes memory list` shows them", text.Line(id, 40))
}

// index returns the place of one of the project's files.
func (m *Memory) index(base string) int {
	return slices.IndexFunc(m.files, func(f *file) bool { return path.Base(f.name) == base })
}

// Add keeps a lesson and returns it as kept. With ErrKnown it returns the one that it repeats.
func (m *Memory) Add(l Lesson) (Lesson, error) {
	l, err := validateLesson(l)
	if err != nil {
		return Lesson{}, err
	}
	it := duplicateOf(l, m.items())
	if it != nil {
		return it.Lesson, fmt.Errorf("%w: %s in %s", ErrKnown, text.Line(it.Section("").Name, maxTitle), it.Source)
	}
	l.ID = m.newID(l)
	l.Advice = l.File == reviewing && l.Origin != ByPerson
	i := m.index(l.File)
	f, err := m.files[i].with(l)
	if err != nil {
		return Lesson{}, err
	}
	m.files[i] = f
	return l, nil
}

// newID derives an id from the content, so that replaying a journal gives the same one.
func (m *Memory) newID(l Lesson) string {
	for digest := project.Digest(l.File, l.Title, l.Text); ; digest = project.Digest(digest) {
		if _, _, err := m.find("L-" + digest[:6]); err != nil {
			return "L-" + digest[:6]
		}
	}
}

// AddFailure records a failure, unless it is on record. The oldest records make room.
func (m *Memory) AddFailure(f Failure) {
	lines := []string{"Cause: " + recordLine(f.Cause, 600)}
	for _, tried := range f.Tried[max(len(f.Tried)-6, 0):] {
		lines = append(lines, "- Tried: "+recordLine(tried, 200))
	}
	if f.Outcome != "" {
		lines = append(lines, "- Outcome: "+recordLine(f.Outcome, 200))
	}
	m.record(Lesson{File: failures, Title: recordLine(f.Title, maxTitle), Text: strings.Join(lines, "\n")})
}

// AddDecision records a person's answer, unless it is on record. The oldest records make room.
func (m *Memory) AddDecision(spec, question, answer string) {
	l := Lesson{File: decisions, Title: recordLine(question, maxTitle), Text: recordLine(answer, maxText), Origin: recordLine(spec, maxTitle)}
	if l.Text == "" {
		return
	}
	whole := recordLine(question, maxText)
	if whole != l.Title {
		l.Text = "Question: " + whole + "\nAnswer: " + l.Text
	}
	m.record(l)
}

func recordLine(s string, limit int) string {
	return text.Line(secret.Redact(text.Terminal(s)), limit)
}

func (m *Memory) record(l Lesson) {
	if l.Title == "" {
		l.Title = "Untitled"
	}
	i := m.index(l.File)
	f := m.files[i]
	if slices.ContainsFunc(f.items, func(it *item) bool { return sameLine(it.Title, l.Title) && sameLine(it.Text, l.Text) }) {
		return
	}
	l.ID = m.newID(l)
	grown, err := f.with(l)
	for errors.Is(err, errFull) {
		oldest := slices.IndexFunc(f.items, func(it *item) bool { return it.ID != "" })
		if oldest < 0 {
			return
		}
		f = f.without(f.items[oldest])
		grown, err = f.with(l)
	}
	if err == nil {
		m.files[i] = grown
	}
}

func sameLine(a, b string) bool { return strings.EqualFold(text.Line(a, 0), text.Line(b, 0)) }

// Forget removes a lesson or a record. One of the user's knowledge goes from the
// disk at once; the project's changes are in Edits.
func (m *Memory) Forget(id string) (Entry, error) {
	it, i, err := m.find(id)
	if err != nil {
		return Entry{}, err
	}
	if !it.Knowledge {
		m.files[i] = m.files[i].without(it)
		return it.Entry, nil
	}
	return it.Entry, m.changeKnowledge(it.File, func(known *Memory) (*file, error) {
		it, i, err := known.find(id)
		if err != nil {
			return nil, err
		}
		return known.files[i].without(it), nil
	})
}

// Confirm lets one of the project's review rules block, once its eval has passed.
func (m *Memory) Confirm(id string) error {
	it, i, err := m.find(id)
	if err != nil || !it.Advice {
		return err
	}
	if it.Knowledge {
		return fmt.Errorf("%s is in your own knowledge; take its status out of %s by hand", it.ID, it.Source)
	}
	m.files[i] = m.files[i].confirmed(it)
	return nil
}

// Advisory reports whether a finding's rule names, by id or title, a rule that is
// still advice, or by id any other learned lesson, since those have had no eval.
// A title that it shares with a rule that may block is that rule's.
func (m *Memory) Advisory(rule string) bool {
	ids := idsIn(rule)
	advice := false
	title := strings.Trim(text.Line(rule, 0), "#*`\"「」. ")
	for _, it := range m.items() {
		if ids[it.ID] || len(ids) == 0 && title != "" && strings.EqualFold(title, strings.Trim(it.Title, "#*`\"「」. ")) {
			if !it.Advice && (it.File == reviewing || it.ID == "" || it.Origin == ByPerson) {
				return false
			}
			advice = advice || it.Advice || ids[it.ID]
		}
	}
	return advice
}

// Edits returns the project's files that changed, whole.
func (m *Memory) Edits() map[string][]byte {
	edits := map[string][]byte{}
	for _, f := range m.files {
		if !f.knowledge && f.content != f.loaded {
			edits[f.name] = f.bytes()
		}
	}
	return edits
}

// Save writes Edits to the checkout at root.
func (m *Memory) Save(root string) error {
	edits := m.Edits()
	for _, name := range slices.Sorted(maps.Keys(edits)) {
		if err := folder(root).write(name, edits[name]); err != nil {
			return err
		}
	}
	return nil
}
