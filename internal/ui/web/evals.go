package web

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"aes/internal/project"
	"aes/internal/review/eval"
)

const (
	evalsDir = "evals"
	maxEvals = 30
)

// measurement is what the charts need of one `aes eval`.
type measurement struct {
	Time       time.Time `json:"time"`
	Cases      int       `json:"cases"`
	Incomplete int       `json:"incomplete"`
	// Tallies are the whole panel's, and then each reviewer's.
	Tallies []tally `json:"tallies"`
}

// tally holds pairs of a count and the chances for it.
type tally struct {
	Name        string `json:"name"`
	Misses      [2]int `json:"misses"`
	FalseBlocks [2]int `json:"false_blocks"`
}

// KeepEval stores a measurement for the page's charts.
func KeepEval(p *project.Project, result eval.Result) error {
	m := measurement{Time: time.Now().UTC(), Cases: len(result.Cases), Incomplete: result.Incomplete}
	for _, t := range append([]eval.Tally{result.Total}, result.Reviewers...) {
		m.Tallies = append(m.Tallies, tally{t.Name, [2]int{t.Misses.Count, t.Misses.Of}, [2]int{t.FalseBlocks.Count, t.FalseBlocks.Of}})
	}
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return project.Store(p.DataDir(evalsDir, m.Time.Format("20060102T150405.000000")+".json"), data, 0o600)
}

// evals returns the latest measurements that can be read, oldest first.
func (s source) evals() []measurement {
	dir := s.project.DataDir(evalsDir)
	entries, _ := os.ReadDir(dir) // no folder, no measurements
	all := []measurement{}
	for _, entry := range entries[max(0, len(entries)-maxEvals):] {
		var m measurement
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err == nil && json.Unmarshal(data, &m) == nil && len(m.Tallies) > 0 {
			all = append(all, m)
		}
	}
	return all
}
