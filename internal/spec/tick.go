package spec

import (
	"bytes"
	"slices"
	"strings"

	"aes/internal/text"
)

// Tick returns data with the boxes of tasks ticked. It changes one character
// for each box and nothing else, whatever the encoding and the line endings.
// A task that has moved to another line is found by its Ref and title; one that
// is gone is skipped.
func Tick(data []byte, tasks []Task) []byte {
	type identity struct {
		ref   string
		title string
	}
	wanted := map[identity]bool{}
	for _, t := range tasks {
		wanted[identity{t.Ref, t.Title}] = true
	}
	return setBoxes(data, "x", slices.DeleteFunc(itemsOf(data), func(it *item) bool {
		return it.Done || !wanted[identity{it.Ref, it.Title}]
	}))
}

// Unticked returns data with every task's box blank, so that two versions can
// be compared apart from their ticks.
func Unticked(data []byte) []byte { return setBoxes(data, " ", itemsOf(data)) }

// KeepTicks returns edited with the tasks ticked that are done in old: those
// with the same id and title, and those with the same title under a new id.
// A reworded task is new work, and so is a further task with an old title.
func KeepTicks(old, edited []byte) []byte {
	before := itemsOf(old)
	after := itemsOf(edited)
	var done []*item
	// Titles such as "Write tests" recur, so the surest matches are made first,
	// and each old task is matched once.
	for _, identity := range []func(*item) string{
		func(it *item) string { return it.ID + "\n" + it.Title + "\n" + it.place() },
		func(it *item) string { return it.Title + "\n" + it.place() },
		func(it *item) string { return it.ID + "\n" + it.Title },
		func(it *item) string { return it.Title },
	} {
		waiting := map[string][]*item{}
		matched := map[*item]bool{}
		for _, it := range before {
			waiting[identity(it)] = append(waiting[identity(it)], it)
		}
		for _, it := range after {
			queue := waiting[identity(it)]
			if len(queue) == 0 {
				continue
			}
			waiting[identity(it)] = queue[1:]
			matched[it] = true
			matched[queue[0]] = true
			if queue[0].Done && !it.Done {
				done = append(done, it)
			}
		}
		isMatched := func(it *item) bool { return matched[it] }
		before = slices.DeleteFunc(before, isMatched)
		after = slices.DeleteFunc(after, isMatched)
	}
	return setBoxes(edited, "x", done)
}

// place names what the item is part of, in a way that survives renumbering.
func (it *item) place() string {
	if it.parent != nil {
		return it.parent.Title
	}
	return it.heading()
}

// itemsOf returns the tasks in data, or none if it cannot be read.
func itemsOf(data []byte) []*item {
	doc, err := text.Decode(data)
	if err != nil {
		return nil
	}
	items := readItems(scan(doc))
	link(items)
	return items
}

// setBoxes writes mark into the boxes of items, which were read from data.
func setBoxes(data []byte, mark string, items []*item) []byte {
	if len(items) == 0 {
		return bytes.Clone(data)
	}
	doc, charset := text.DecodeVerbatim(data)
	body := strings.TrimPrefix(doc, "\ufeff")
	lines := strings.Split(body, "\n")
	for _, it := range items {
		l := lines[it.Line-1]
		lines[it.Line-1] = l[:it.from] + mark + l[it.to:]
	}
	doc = doc[:len(doc)-len(body)] + strings.Join(lines, "\n")
	return charset.Encode(doc)
}

// Untick returns data with the boxes of tasks blank, as Tick finds them.
func Untick(data []byte, tasks []Task) []byte {
	return setBoxes(data, " ", slices.DeleteFunc(itemsOf(data), func(it *item) bool {
		return !it.Done || !slices.ContainsFunc(tasks, func(t Task) bool { return t.Ref == it.Ref && t.Title == it.Title })
	}))
}
