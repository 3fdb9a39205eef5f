// Package sarif reads and writes SARIF 2.1.0, in which scanners report. It opens no
// file that a log names, and decides nothing.
package sarif

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"aes/internal/text"
)

// The most that one log may hold.
const (
	MaxBytes   = 64 << 20
	MaxResults = 10_000
)

// Run is one scanner's pass over the code.
type Run struct {
	Tool string
	// Failure says why the results may be only a part.
	Failure string
	Results []Result
	// Clear counts the results that report no fault: passes, and faults that are gone.
	Clear int
}

// Result is one fault, as a scanner words it.
type Result struct {
	Rule    string
	Message string
	Fix     string
	// Summary is the rule's short description, and so holds nothing of the code.
	Summary string
	// Description is the rule's full description.
	Description string
	// Level is error, warning, note or none.
	Level string
	// Score is the security-severity, or 0.
	Score float64
	Tags  []string
	// Path has forward slashes, and may be absolute.
	Path string
	// Relative is Path without its base, if it has one.
	Relative      string
	Line          int
	EndLine       int
	Column        int
	Snippet       string
	Suppressed    bool
	Justification string
	// Fingerprint identifies the result from one log to the next. It is only written.
	Fingerprint string
}

// ReadFile reads the runs of a log.
func ReadFile(name string) ([]Run, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	runs, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return runs, nil
}

// Parse returns the runs of a log, of which there is at least one.
func Parse(data []byte) ([]Run, error) {
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("it is over %d MB: scan fewer files or rules", MaxBytes>>20)
	}
	doc, err := text.Decode(data)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(doc) == "" {
		return nil, errors.New("it is empty: see whether the scanner finished")
	}
	var l log
	err = json.Unmarshal([]byte(doc), &l)
	lineAt := func(offset int64) int { return 1 + strings.Count(doc[:min(int(offset), len(doc))], "\n") }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d is not JSON (%w): have the scanner write only SARIF to this file", lineAt(syntax.Offset), err)
	}
	if l.Version != version {
		return nil, fmt.Errorf("its version is %q: have the scanner write SARIF 2.1.0", text.Line(l.Version, 20))
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, fmt.Errorf("line %d: in SARIF 2.1.0, %s is no %s", lineAt(mismatch.Offset), mismatch.Field, mismatch.Value)
	} else if err != nil {
		return nil, err
	}
	if len(l.Runs) == 0 {
		return nil, errors.New("it has no runs, so nothing was scanned: see whether the scanner finished")
	}
	runs := make([]Run, len(l.Runs))
	total := 0
	for i := range l.Runs {
		total += len(l.Runs[i].Results)
		if total > MaxResults {
			return nil, fmt.Errorf("it has over %d results: scan fewer files or rules", MaxResults)
		}
		runs[i] = l.Runs[i].read()
		for _, found := range runs[i].Results {
			if !slices.Contains([]string{"error", "warning", "note", "none"}, found.Level) { // or it would pass in silence
				return nil, fmt.Errorf("a result has the level %.40q: have the scanner write error, warning, note or none", found.Level)
			}
		}
	}
	return runs, nil
}

func (r *run) read() Run {
	out := Run{Tool: cmp.Or(text.Line(r.Tool.Driver.Name, 60), "scanner"), Failure: r.failure()}
	overrides := map[*rule]string{}
	for _, in := range r.Invocations {
		for _, override := range in.RuleConfigurationOverrides {
			_, described := r.rule(override.Descriptor)
			overrides[described] = override.Configuration.Level
		}
	}
	for _, res := range r.Results {
		kind := strings.ToLower(res.Kind)
		if kind == "pass" || kind == "notapplicable" || strings.EqualFold(res.BaselineState, "absent") {
			out.Clear++
			continue
		}
		res.Rule.ID = cmp.Or(res.RuleID, res.Rule.ID)
		res.Rule.Index = cmp.Or(res.Rule.Index, res.RuleIndex)
		owner, described := r.rule(res.Rule)
		found := Result{
			Rule: cmp.Or(res.Rule.ID, described.ID), Message: res.Message.render(described.MessageStrings, owner.GlobalMessageStrings),
			Summary: described.ShortDescription.Text, Description: described.FullDescription.Text,
			Level: text.Fold(cmp.Or(res.Level, overrides[described], described.DefaultConfiguration.Level, "warning")),
			Score: float64(cmp.Or(res.Properties.SecuritySeverity, described.Properties.SecuritySeverity)),
			Tags:  append(res.Properties.Tags, described.Properties.Tags[:min(len(described.Properties.Tags), maxTags)]...),
		}
		if kind != "" && kind != "fail" {
			found.Level = "none"
			found.Score = 0
		}
		if len(res.Fixes) > 0 {
			found.Fix = res.Fixes[0].Description.render()
		}
		r.locate(res, &found)
		// One suppression that is rejected or under review leaves the result standing.
		for _, s := range res.Suppressions {
			found.Suppressed = s.Status == "" || strings.EqualFold(s.Status, "accepted")
			found.Justification = cmp.Or(found.Justification, s.Justification)
			if !found.Suppressed {
				break
			}
		}
		out.Results = append(out.Results, found)
	}
	return out
}

const maxTags = 50

func (r *run) failure() string {
	succeeded := false
	for _, in := range r.Invocations {
		if in.ExecutionSuccessful == nil {
			continue
		}
		succeeded = *in.ExecutionSuccessful
		if succeeded {
			continue
		}
		for _, note := range append(in.ToolExecutionNotifications, in.ToolConfigurationNotifications...) {
			if strings.EqualFold(note.Level, "error") {
				return "its log says that it failed: " + note.Message.render()
			}
		}
		return "its log says that it failed"
	}
	// A clean run has an empty list.
	if r.Results == nil && !succeeded {
		return "its log has no list of results"
	}
	return ""
}
