package sarif

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"slices"
	"strings"
)

// The levels of a result or a note.
const (
	LevelError   = "error"
	LevelWarning = "warning"
	LevelNote    = "note"
)

const (
	version   = "2.1.0"
	schemaURL = "https://json.schemastore.org/sarif-2.1.0.json"
)

// Output is a run that aes writes.
type Output struct {
	Tool    string
	Version string
	// Finished says that the results are complete.
	Finished bool
	Notes    []Note
	Results  []Result
}

// Note is something about a run that is no fault of the code.
type Note struct {
	Level string
	Text  string
}

// Write writes a log of one run.
func Write(w io.Writer, out Output) error {
	in := invocation{ExecutionSuccessful: &out.Finished}
	for _, note := range out.Notes {
		in.ToolExecutionNotifications = append(in.ToolExecutionNotifications, notification{note.Level, plainMessage(note.Text)})
	}
	written := run{Tool: tool{Driver: component{Name: out.Tool, Version: out.Version}}, Invocations: []invocation{in}, Results: []result{}}
	driver := &written.Tool.Driver
	for _, found := range out.Results {
		index := slices.IndexFunc(driver.Rules, func(r rule) bool { return r.ID == found.Rule })
		if index < 0 {
			index = len(driver.Rules)
			driver.Rules = append(driver.Rules, rule{ID: found.Rule})
		}
		res := result{
			RuleID: found.Rule, RuleIndex: &index, Level: found.Level, Message: plainMessage(found.Message),
			Locations:           []location{locationOf(found)},
			PartialFingerprints: map[string]any{"aesCode/v1": found.Fingerprint},
		}
		if found.Suppressed {
			res.Suppressions = []suppression{{Kind: "external", Status: "accepted", Justification: found.Justification}}
		}
		written.Results = append(written.Results, res)
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(log{Schema: schemaURL, Version: version, Runs: []run{written}}); err != nil {
		return fmt.Errorf("write SARIF: %w", err)
	}
	return nil
}

// locationOf falls back on the repository's root, since code scanning services want a location for every result.
func locationOf(found Result) location {
	if !fs.ValidPath(found.Path) {
		return location{physicalLocation{ArtifactLocation: artifactLocation{URI: "."}}}
	}
	// String also keeps a colon in the first segment from reading as a scheme.
	uri := (&url.URL{Path: found.Path}).String()
	return location{physicalLocation{artifactLocation{URI: uri}, region{StartLine: max(found.Line, 0)}}}
}

// plainMessage disarms what has a meaning even in SARIF's plain text: {0} is a placeholder, and [text](target) a link.
func plainMessage(s string) message {
	return message{Text: strings.NewReplacer("{", "{{", "}", "}}", "](", "] (").Replace(s)}
}
