package agent

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"
)

// ReportToolCall tells [Request.OnToolCall] of a tool call, given its input as a JSON object.
func (r Request) ReportToolCall(tool string, input []byte) {
	if r.OnToolCall == nil {
		return
	}
	var in struct {
		Command  string
		Pattern  string
		Query    string
		Path     string
		URL      string
		FilePath string `json:"file_path"`
		Changes  []struct{ Path string }
	}
	_ = json.Unmarshal(input, &in) // if that fails, the tool's name is reported alone
	if len(in.Changes) > 0 {
		in.Path = in.Changes[0].Path
	}
	target := cmp.Or(in.Command, in.Pattern, in.Query, in.FilePath, in.Path, in.URL)
	r.OnToolCall(strings.TrimSpace(tool + " " + strings.TrimPrefix(target, r.Dir+string(filepath.Separator))))
}
