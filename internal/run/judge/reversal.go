package judge

import (
	"context"
	"strings"

	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/run/history"
	"aes/internal/run/unit"
	"aes/internal/text"
)

// reversals reports where a later attempt has undone the fix that a person chose.
func (j *Judge) reversals(ctx context.Context, u *unit.Unit) ([]finding.Finding, error) {
	var found []finding.Finding
	for _, fix := range j.History.ChosenFixes {
		files, err := j.Repo.Diff(ctx, fix.Before, fix.After)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			now, _ := j.Repo.Tree(u.Tree).Read(file.Path) // a deleted file has none of the lines
			if file.Old.ID == "" || !reverted(file, string(now)) {
				continue
			}
			fault := finding.Fault(history.ReversalSource, "the change undoes what was done for the answer \""+text.Line(fix.Answer, 120)+"\"", "")
			fault.Path = file.Path
			fault.Options = []string{"put the chosen fix back", "accept the reversal"}
			fault.Identify()
			found = append(found, fault)
		}
	}
	return found, nil
}

// reverted reports whether content has lost all that a change added to a file, and has back all that it removed.
func reverted(change git.FileDiff, content string) bool {
	have := map[string]bool{}
	for line := range strings.Lines(content) {
		have[strings.TrimSpace(line)] = true
	}
	added := map[string]int{} // less how often it was removed
	for _, hunk := range change.Hunks {
		for _, line := range hunk.Lines {
			code := strings.TrimSpace(line.Line)
			if len(code) <= 3 { // a lone brace
				continue
			}
			if line.New() {
				added[code]++
			}
			if line.Old() {
				added[code]--
			}
		}
	}
	changed := false
	for code, n := range added {
		if n > 0 && have[code] || n < 0 && !have[code] {
			return false
		}
		changed = changed || n != 0
	}
	return changed
}
