package spec

import (
	"cmp"
	"slices"

	"aes/internal/text"
)

var (
	storyName = text.LazyPattern(`(?:(?i:user story)|\bUS|ユーザーストーリー|用户故事) ?(\d+)`)
	ownStory  = text.LazyPattern(`(?i)no dependenc(?:y|ies) on other (?:user )?stories|independent (?:after|of (?:all |the )?other (?:user )?stories)|他の(?:ユーザー)?ストーリー(?:に|への)依存(?:しない|なし)`)
)

// markGroups notes what the headings, the first tasks and the prose say about each group's independence.
func markGroups(groups []Group, items []*item, lines []line) {
	independent := map[string]bool{}
	for _, l := range lines {
		if l.marker == "" || !mayContain(l.body, "dependen", "依存") || readItem(l) != nil {
			continue
		}
		body := toHalfWidth(l.body)
		if storyName().MatchString(body) && ownStory().MatchString(body) {
			independent[storyName().FindStringSubmatch(body)[1]] = true
		}
	}
	for i := range groups {
		g := &groups[i]
		lead := items[g.Tasks[0].index]
		m := storyName().FindStringSubmatch(toHalfWidth(g.Title))
		if m != nil {
			g.story = m[1]
			g.ownStory = independent[m[1]]
		}
		if g.Key != lead.Ref { // A heading stands for the group.
			g.marked = parallelMark().MatchString(g.Title)
			continue
		}
		g.marked = lead.Parallel
		if lead.level == 0 {
			g.scope = lead.section.number
		}
	}
}

// merge joins the groups that cannot be committed apart: a failing test with
// all up to its fix, and groups that depend on each other.
func merge(groups []Group, items []*item) []Group {
	of := make([]int, len(items))
	for i, g := range groups {
		for _, t := range g.Tasks {
			of[t.index] = i
		}
	}
	edges := make([][]int, len(groups))
	fixes := make([]bool, len(groups))
	reach := make([]int, len(groups))
	for i, it := range items {
		for _, need := range it.needs {
			edges[of[i]] = append(edges[of[i]], of[need])
		}
		if it.fix != nil {
			reach[of[i]] = max(reach[of[i]], of[it.fix.index])
			fixes[of[it.fix.index]] = true
		}
	}
	for i, until := 0, 0; i < len(groups); i++ {
		until = max(until, reach[i])
		if i < until {
			edges[i] = append(edges[i], i+1)
			edges[i+1] = append(edges[i+1], i)
		}
	}
	var merged []Group
	at := map[int]int{}
	for i, component := range components(edges) {
		index, known := at[component]
		if !known {
			at[component] = len(merged)
			merged = append(merged, groups[i])
			continue
		}
		g := &merged[index]
		g.Tasks = append(g.Tasks, groups[i].Tasks...)
		g.marked = false
		g.ownStory = false
		if fixes[i] {
			g.Title = groups[i].Title // The commit is named for the fix.
		}
	}
	for _, g := range merged {
		slices.SortFunc(g.Tasks, func(a, b Task) int { return cmp.Compare(a.index, b.index) })
		for i := range g.Tasks {
			items[g.Tasks[i].index].Group = g.Key
			g.Tasks[i].Group = g.Key
		}
	}
	return merged
}
