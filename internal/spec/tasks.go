package spec

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"aes/internal/text"
)

// The limits of a task list.
const (
	MaxTasksBytes = 2 << 20
	MaxTasksLines = 50000
	MaxTasks      = 5000
)

// Task is one checkbox item of a task list.
type Task struct {
	ID       string `json:"id"` // As written, without emphasis or a closing dot; empty if there is none.
	Title    string `json:"title"`
	Done     bool   `json:"done"`
	Optional bool   `json:"optional"` // Marked "*", or part of a task that is.
	Parallel bool   `json:"parallel"`
	Line     int    `json:"line"`

	// Requirements are the task's citations: "1", "1.2", "US1", or a range such as "1.1-1.4".
	Requirements []string `json:"requirements"`
	Depends      []string `json:"depends"` // Ids, ranges such as "T001-T004", and "2.x".
	Boundary     []string `json:"boundary"`
	Wave         int      `json:"wave"`    // From 1, or 0 if it is in none.
	Blocked      string   `json:"blocked"` // The reason written in the list.
	Manual       bool     `json:"manual"`  // Only a person can do it.
	Held         string   `json:"held"`    // Why aes leaves it open, if it does.
	Group        string   `json:"group"`   // The key of its group.

	// Ref is unique in the file and safe in a comma list, a trailer and a file
	// name: the id, or a stable stand-in for a missing or repeated one.
	Ref string `json:"-"`
	// Text is the item and its detail lines, with its box blank. Subtasks have their own.
	Text string `json:"-"`

	idle       bool  // Not work, even if open: a template's sample, or a checklist item under a done task.
	finished   bool  // Not work either: it is open, and its subtasks are all done.
	standalone bool  // It says that it depends on nothing.
	index      int   // its place in Plan.Tasks
	up         int   // its parent's place, or -1
	needs      []int // The places of the tasks that it depends on.
}

func (t Task) open(optional bool) bool {
	return !t.Done && !t.idle && !t.finished && t.Held == "" && (optional || !t.Optional)
}

// Plan is a task list: every checkbox item in file order, and the same items in groups.
type Plan struct {
	Tasks  []Task
	Groups []Group
	// Warnings are faults that stop nothing, such as a dependency on an unknown id.
	Warnings []Problem
}

// ParseTasks reads a task list with one group for each top-level task.
func ParseTasks(name string, data []byte) (*Plan, error) { return ParseTasksBy(name, data, ByTask) }

// ParseTasksBy reads a task list. name is used in errors only.
// A list with no task, with a dependency cycle, or past one of the limits, is an error.
func ParseTasksBy(name string, data []byte, by Grouping) (*Plan, error) {
	if len(data) > MaxTasksBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB: split the work into several specs", name, MaxTasksBytes>>20)
	}
	doc, err := decodeTasks(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if strings.Count(doc, "\n") > MaxTasksLines {
		return nil, fmt.Errorf("%s has more than %d lines: split the work into several specs", name, MaxTasksLines)
	}
	lines := scan(doc)
	items := readItems(lines)
	if len(items) > MaxTasks {
		return nil, fmt.Errorf("%s has more than %d tasks: split the work into several specs", name, MaxTasks)
	}
	if len(items) == 0 {
		return nil, noTasks(name, lines)
	}
	link(items)
	unknown, err := resolve(name, items)
	if err != nil {
		return nil, err
	}
	plan := &Plan{Warnings: append(unknown, readWaves(lines, items)...)}
	for _, it := range items {
		it.Manual = isManual(it.Title)
	}
	pairTests(items)
	markHeld(items)
	markFinished(items)
	groups := group(items, by)
	markGroups(groups, items, lines)
	plan.Groups = merge(groups, items)
	for _, it := range items {
		plan.Tasks = append(plan.Tasks, it.Task)
	}
	return plan, nil
}

var returnThenBox = text.LazyPattern(`\r[ \t]*[-*+] \[`)

// decodeTasks also refuses what is valid UTF-8 but would lose or garble tasks.
func decodeTasks(data []byte) (string, error) {
	doc, err := text.Decode(data)
	if err != nil {
		return "", fmt.Errorf("%w, or convert it, as in \"iconv -f CP932 -t UTF-8\" for Shift_JIS or \"-f EUC-JP\"", err)
	}
	if before, _, found := strings.Cut(doc, "\x1b$B"); found {
		return "", fmt.Errorf("line %d is not UTF-8 text: convert the file with \"iconv -f ISO-2022-JP -t UTF-8\"", strings.Count(before, "\n")+1)
	}
	at := returnThenBox().FindStringIndex(doc)
	if at != nil {
		return "", fmt.Errorf("line %d ends with a carriage return alone: save the file with LF or CRLF line endings", strings.Count(doc[:at[0]], "\n")+1)
	}
	return doc, nil
}

func noTasks(name string, lines []line) error {
	for _, l := range lines {
		if l.hidden && readItem(readLine(l.number, l.raw)) != nil {
			return fmt.Errorf("%s has no tasks: the checkbox on line %d is inside a code fence or a comment; move the tasks out of it", name, l.number)
		}
	}
	for _, l := range lines {
		m, _ := cutPrefix(taskID(), l.body)
		if m != nil && (l.level > 0 || l.marker != "") {
			return fmt.Errorf("%s has no tasks: line %d looks like one but has no box to tick; put \"[ ]\" before each task's number, as in \"### [ ] 1. Add the endpoint\"", name, l.number)
		}
	}
	return fmt.Errorf("%s has no tasks: write each as a checkbox item, such as \"- [ ] 1. Add the endpoint\"", name)
}

// item is a task together with its place in the document.
type item struct {
	Task
	indent  int
	from    int   // the offset in the line of the mark between the brackets
	to      int   // the offset after the mark
	section *line // The heading above it; never nil.
	chapter *line // The same, or the heading of level 2 that it lies under.
	parent  *item // By indent, and after link also by id.
	details []string

	level      int   // Its heading level, if it is a heading.
	testsFirst bool  // Its section is for tests that must fail at first.
	fix        *item // The task that makes its failing test pass.
}

var (
	box = text.LazyPattern(`^[\[［]([ xX~\-\x{a0}\x{3000}ｘＸ])[\]］]`)
	// beforeBox matches what may precede the box in a heading: a bullet or the id.
	beforeBox = text.LazyPattern(`^([-*+] +|((?:(?i:task) |タスク ?|T)?\d[\d.]*:? +))?[\[［]`)
	// star is the optional mark, which formatters escape. "**" starts bold text instead.
	star = text.LazyPattern(`^(?:\\\*|\*(?:$|[^*])| +\\?\* )`)
	// taskID matches "T003a", "1.2.3", "Task 4:" and "6."; a bare number is a quantity, not an id.
	taskID = text.LazyPattern(`^([*_~]*)(?:(?:(?i:task)|タスク|任务) ?(\d+(?:\.\d+)*[a-z]?)|(T\d+[A-Za-z]?(?:\.\d+)*|\d+(?:\.\d+)+[A-Za-z]?))` +
		`(?:[.:]?([*_~]+)[.:]?|[.:]| |$)|^([*_~]*)(\d+[a-z]?)([*_~]*)\.([*_~]*)`)
	parallelMark = text.LazyPattern(`^[(（\[]P[)）\]]|[(（\[]P[)）\]]$`)
)

// readItems finds the checkbox items, and gives each line below one to the item that encloses it.
func readItems(lines []line) []*item {
	var items, open, headings []*item
	section := &line{}
	afterGap := false
	testsFirst := false
	chapter := section
	for i, l := range lines {
		it := readItem(l)
		// A line that directly follows a task belongs to it even without an indent, unless it starts a task.
		switch {
		case l.level > 0 && (len(open) == 0 || l.indent <= open[0].indent || it != nil):
			section = &lines[i]
			open = nil
			testsFirst = false
			if chapter.level < 2 || l.level <= chapter.level {
				chapter = section
			}
			headings = slices.DeleteFunc(headings, func(h *item) bool { return h.level >= l.level })
		case l.empty() || l.hidden && !l.opens:
		case it != nil || afterGap || l.rule():
			open = enclosing(open, l.indent)
		case len(open) > 0 && l.marker != "":
			open = open[:max(1, len(enclosing(open, l.indent)))]
		}
		afterGap = l.empty()
		var owner *item
		if len(open) > 0 {
			owner = open[len(open)-1]
		} else if len(headings) > 0 {
			owner = headings[len(headings)-1]
		}
		switch {
		case it != nil:
			it.section = section
			it.chapter = chapter
			it.parent = owner
			it.testsFirst = testsFirst
			items = append(items, it)
			owner = it
			if it.level > 0 {
				headings = append(headings, it)
			} else {
				open = append(open, it)
			}
		case owner != nil:
			owner.details = append(owner.details, l.raw)
		case section.level > 1 && l.body != "":
			testsFirst = testsFirst || saysFailsFirst(l.body)
		}
		if owner != nil {
			owner.readMarks(l.body)
		}
	}
	for _, it := range items {
		it.Text = strings.TrimRight(strings.Join(it.details, "\n"), " \t\n")
		it.Requirements = distinct(it.Requirements)
		it.Depends = distinct(it.Depends)
		it.Boundary = distinct(it.Boundary)
	}
	return items
}

func enclosing(open []*item, indent int) []*item {
	// As in Markdown, one stray space does not nest.
	for len(open) > 0 && indent < open[len(open)-1].indent+2 {
		open = open[:len(open)-1]
	}
	return open
}

// readItem returns the task that l starts, or nil.
func readItem(l line) *item {
	if l.marker == "" && l.level == 0 || l.hidden {
		return nil
	}
	id := ""
	if l.level > 0 {
		l.offset = len(l.raw) - len(strings.TrimLeftFunc(l.raw[l.offset:], unicode.IsSpace))
		m := beforeBox().FindStringSubmatch(l.body)
		if m == nil || !strings.HasPrefix(l.raw[l.offset:], m[0]) {
			return nil
		}
		id = m[2]
		l.offset += len(m[1])
		l.body = l.body[len(m[1]):]
	}
	m := box().FindStringSubmatchIndex(l.raw[l.offset:])
	if m == nil || len(l.body) < m[1] {
		return nil
	}
	rest := l.body[m[1]:]
	if strings.HasPrefix(rest, "(") && !strings.HasPrefix(rest, "(P)") {
		return nil // A link, such as [x](url).
	}
	it := &item{indent: l.indent, level: l.level, from: l.offset + m[2], to: l.offset + m[3]}
	it.Line = l.number
	it.Done = strings.ContainsAny(l.raw[it.from:it.to], "xXｘＸ")
	it.details = []string{l.raw[:it.from] + " " + l.raw[it.to:]}
	it.Optional = star().MatchString(toHalfWidth(rest))
	if it.Optional {
		rest = rest[strings.IndexAny(rest, "*＊"):]
		rest = strings.TrimPrefix(strings.TrimPrefix(rest, "*"), "＊")
	}
	it.readTitle(id + strings.TrimSpace(rest))
	return it
}

// readTitle splits what follows the box into the id, the marks and the title.
func (it *item) readTitle(s string) {
	const longestID = 40
	if m, rest := cutPrefix(taskID(), s); m != nil && len(m[2]+m[3]+m[6]) <= longestID && !splitsNumber(m[0], rest) {
		it.ID = m[2] + m[3] + m[6]
		s = strings.TrimSpace(rest)
		opened := m[1] + m[5]
		closed := m[4] + m[7] + m[8]
		switch {
		case opened == "" && closed == "*":
			it.Optional = true
		case opened == "" && len(closed) > 1:
			s = closed + s
		case closed == "" && strings.Contains(opened, "~"):
			s = opened + s // A struck-out title says that the task was withdrawn.
		case closed == "" && opened != "":
			s = strings.Replace(s, opened, "", 1)
		}
	}
	if strings.Contains(s, "P") && parallelMark().MatchString(s) {
		it.Parallel = true
		s = parallelMark().ReplaceAllString(s, "")
	}
	it.Title = strings.TrimSpace(s)
}

// splitsNumber reports whether an id would end in the middle of a quantity such as "1.5GB".
func splitsNumber(id, rest string) bool { return strings.HasSuffix(id, ".") && startsDigit(rest) }

func distinct(values []string) []string {
	out := []string{}
	seen := map[string]bool{}
	for _, v := range values {
		if !seen[v] {
			seen[v] = true
			out = append(out, v)
		}
	}
	return out
}
