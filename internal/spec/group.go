package spec

import (
	"cmp"
	"strconv"
	"strings"

	"aes/internal/text"
)

// Group is the work of one commit: a top-level task with its subtasks, or the
// items under a heading that stands in for that task.
type Group struct {
	Key   string // Unique in the plan, safe in a file name, and stable when other tasks are added.
	Title string
	Tasks []Task

	marked   bool   // Its own task or heading is marked parallel.
	scope    int    // The line of the heading within which that mark holds, or 0.
	story    string // The number of its user story, if it is one.
	ownStory bool   // The list says that this story needs no other.
}

// Open returns the tasks that are still to do; optional ones only if asked.
// A checklist item under a done task is not work, nor is a template's sample or a held task.
func (g Group) Open(optional bool) []Task {
	var open []Task
	for _, t := range g.Tasks {
		if t.open(optional) {
			open = append(open, t)
		}
	}
	return open
}

// link completes the hierarchy, where ids give it and indents do not, and
// derives what depends on it.
func link(items []*item) {
	latest := map[string]*item{}
	refs := names{}
	for i, it := range items {
		it.index = i
		it.up = -1
		for id := parentID(it.ID); id != "" && it.parent == nil; id = parentID(id) {
			it.parent = latest[id]
		}
		latest[it.ID] = it
		context := it.heading()
		p := it.parent
		if p != nil {
			context = p.Title
			it.up = p.index
			it.Optional = it.Optional || p.Optional
			it.idle = it.ID == "" && (p.Done || p.idle)
		}
		it.idle = it.idle || isSample(it.Title)
		it.Ref = refs.claim(it.ID, "item", context+"\n"+it.Title)
	}
}

// heading returns the text of the heading above the item, without any box, which a tick would change.
func (it *item) heading() string { return headingText(it.section) }

func headingText(l *line) string {
	task := readItem(*l)
	if task != nil {
		return task.Title
	}
	return l.body
}

func parentID(id string) string { return id[:max(0, strings.LastIndex(id, "."))] }

// Grouping is a framework's rule for what makes one commit.
type Grouping int

// The groupings.
const (
	ByTask    Grouping = iota // A top-level task with its subtasks, as in Kiro and cc-sdd.
	BySection                 // The tasks under one heading, as in OpenSpec and Spec Kit.
)

func group(items []*item, by Grouping) []Group {
	if by == BySection {
		return groupBySection(items)
	}
	return groupByTask(items)
}

// groupBySection keeps a section's subsections with it, such as the tests and the code of a user story.
func groupBySection(items []*item) []Group {
	var groups []Group
	var last *line
	keys := names{}
	for _, it := range items {
		if it.chapter != last {
			last = it.chapter
			title := cmp.Or(strings.Trim(headingText(last), "*# "), it.Title)
			groups = append(groups, Group{Key: keys.claim(headingNumber(title), "section", title), Title: title})
		}
		g := &groups[len(groups)-1]
		g.Tasks = append(g.Tasks, it.Task)
	}
	return groups
}

func groupByTask(items []*item) []Group {
	numbered := map[*line]bool{}
	for _, it := range items {
		if it.ID != "" {
			numbered[it.section] = true
		}
	}
	type family struct {
		section *line
		id      string
	}
	var groups []Group
	keys := names{}
	ofItem := map[*item]int{}
	ofFamily := map[family]int{}
	for _, it := range items {
		f := family{it.section, parentID(it.ID)}
		heading := strings.Trim(it.heading(), "*# ")
		// Subtasks whose top-level task has no box stay together. So do the
		// items of a checklist, unless such items are all that the plan has.
		checklist := it.ID == "" && it.level == 0 && !numbered[it.section] && (len(numbered) > 0 || taskHeading().MatchString(toHalfWidth(heading)))
		index, known := ofFamily[f]
		switch {
		case it.parent != nil:
			index = ofItem[it.parent]
		case f.id == "" && !checklist:
			index = len(groups)
			groups = append(groups, Group{Key: keys.claim(it.Ref, "", it.Title), Title: cmp.Or(it.Title, heading)})
		case !known:
			key := ""
			if f.id != "" {
				key = f.id + ".x"
			}
			if it.section.level < 2 || len(numbered) == 1 && numbered[it.section] && !taskHeading().MatchString(toHalfWidth(heading)) {
				heading = it.Title // The heading names the whole plan, not this part.
			}
			index = len(groups)
			ofFamily[f] = len(groups)
			groups = append(groups, Group{Key: keys.claim(key, "list", it.heading()), Title: heading})
		}
		ofItem[it] = index
		groups[index].Tasks = append(groups[index].Tasks, it.Task)
	}
	return groups
}

// taskHeading matches a numbered heading: "1.2 Parser", "Task 3: Parser", "Phase 1".
var taskHeading = text.LazyPattern(`^(?:\pL+ ?)?\d`)

// headingNumber returns "1" for "1. Server" and "phase-2" for "Phase 2: Stories", or "".
func headingNumber(title string) string {
	return strings.ToLower(strings.ReplaceAll(sectionNumber().FindString(toHalfWidth(title)), " ", "-"))
}

var sectionNumber = text.LazyPattern(`^(?:\pL+ ?)?\d+(?:\.\d+)*`)

// names hands out names that differ even where file names ignore letter case.
type names map[string]int

// claim returns want if it is free, and otherwise a name made from seed.
func (n names) claim(want, kind, seed string) string {
	name := want
	if want == "" || n[strings.ToLower(want)] > 0 {
		name = cmp.Or(want, kind) + "-" + digest(seed)
	}
	key := strings.ToLower(name)
	n[key]++
	if n[key] > 1 {
		name += "-" + strconv.Itoa(n[key])
	}
	return name
}
