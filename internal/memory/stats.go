package memory

import (
	"encoding/json"
	"fmt"
	"slices"

	"aes/internal/project"
)

const (
	usageFile = "usage.json"
	deadAfter = 30 // times sent without once being cited
)

// Usage counts the agent calls that were sent a lesson, and those whose reply named it.
type Usage struct {
	Sent  int `json:"sent"`
	Cited int `json:"cited"`
}

// Tally counts the ids in a prompt, and those of them that the reply names. A
// count that cannot be stored is lost, since it is not worth failing a call.
func Tally(p *project.Project, prompt, reply string) {
	sent := idsIn(prompt)
	if len(sent) == 0 {
		return
	}
	cited := idsIn(reply)
	dir := folder(p.DataDir("memory"))
	_ = dir.locked(func() error {
		counts := readUsage(dir)
		for id := range sent {
			u := counts[id]
			u.Sent++
			if cited[id] {
				u.Cited++
			}
			counts[id] = u
		}
		data, err := json.Marshal(counts)
		if err != nil {
			return err
		}
		return dir.write(usageFile, data)
	})
}

// readUsage starts again from nothing if the counts are missing or damaged.
func readUsage(dir folder) map[string]Usage {
	var counts map[string]Usage
	if data, err := dir.read(usageFile); err != nil || json.Unmarshal(data, &counts) != nil || counts == nil {
		return map[string]Usage{}
	}
	return counts
}

// Stat is a lesson with its use.
type Stat struct {
	Entry
	Usage
	Dead      string   `json:"dead"`      // why it is of no use, or ""
	Conflicts []string `json:"conflicts"` // the rules that say the opposite, by id and title
	Prune     string   `json:"prune"`     // why it should be removed, or ""
}

// Stats returns every lesson with its use in this project. files lists the
// project's paths; with nil, no scope is judged. Of two opposite rules, the
// learned one is to be pruned if the other is a person's, and else the later.
// The user's knowledge is never pruned for its use in one project.
func (m *Memory) Stats(p *project.Project, files []string) []Stat {
	counts := readUsage(folder(p.DataDir("memory")))
	scopes := map[string]string{}
	all := slices.DeleteFunc(m.items(), func(it *item) bool { return !it.isLesson() })
	stats := []Stat{}
	opposed := contradictions(all)
	for i, it := range all {
		if it.ID == "" {
			continue
		}
		s := Stat{Entry: it.Entry, Usage: counts[it.ID], Conflicts: []string{}}
		switch {
		case it.Knowledge:
		case files != nil && len(it.Paths) > 0 && covered(it.Paths, files, scopes) == "":
			s.Dead = "its paths match no file"
		case s.Sent >= deadAfter && s.Cited == 0:
			s.Dead = fmt.Sprintf("sent %d times and never cited", s.Sent)
		}
		s.Prune = s.Dead
		for _, j := range opposed[i] {
			name := all[j].Section("").Name
			s.Conflicts = append(s.Conflicts, name)
			if !it.Knowledge && s.Prune == "" && (all[j].isPersons() || j < i) {
				s.Prune = "it says the opposite of " + name
			}
		}
		if it.isPersons() {
			s.Prune = ""
		}
		stats = append(stats, s)
	}
	return stats
}

// Prunable returns the lessons whose removal Stats proposes. Forget removes one.
func (m *Memory) Prunable(p *project.Project, files []string) []Stat {
	return slices.DeleteFunc(m.Stats(p, files), func(s Stat) bool { return s.Prune == "" })
}

func (it *item) isLesson() bool  { return it.File != decisions && it.File != failures }
func (it *item) isPersons() bool { return it.ID == "" || it.Origin == ByPerson }
