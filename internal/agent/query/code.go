package query

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"aes/internal/agent/tool"
	"aes/internal/index"
)

// maxRows is the most results that one answer lists.
const maxRows = 100

type nameInput struct {
	Name string `json:"name" jsonschema:"A symbol, such as Cancel or Booking.Cancel"`
}

type searchInput struct {
	Query string `json:"query" jsonschema:"Words that describe the code, in any language"`
	Limit int    `json:"limit,omitempty" jsonschema:"The most results; 10 by default"`
}

type fileInput struct {
	Path string `json:"path" jsonschema:"A file, from the top of the repository"`
}

type impactInput struct {
	Targets []string `json:"targets" jsonschema:"Paths or symbols"`
}

type mapInput struct {
	Dir    string `json:"dir,omitempty" jsonschema:"A folder; the whole repository by default"`
	Tokens int    `json:"tokens,omitempty" jsonschema:"The size of the answer; 2000 by default"`
}

func (s *Set) codeTools() []tool.Tool {
	return []tool.Tool{
		indexTool(s, "code_search", "Find code by what it does, when you do not know its name. The best match is first.",
			func(ctx context.Context, v *index.View, in searchInput) (string, error) {
				return jsonLines(v.Search(ctx, in.Query, min(cmp.Or(max(in.Limit, 0), 10), maxRows)))
			}),
		indexTool(s, "code_symbol", "Find where a symbol is defined, with its signature.",
			func(_ context.Context, v *index.View, in nameInput) (string, error) {
				return jsonLines(v.Symbol(in.Name), nil)
			}),
		indexTool(s, "code_refs", "Find the lines that use a symbol. It matches names, not types.",
			func(_ context.Context, v *index.View, in nameInput) (string, error) {
				return jsonLines(v.Refs(in.Name))
			}),
		indexTool(s, "code_deps", "List what a file imports, and what imports it.",
			func(_ context.Context, v *index.View, in fileInput) (string, error) {
				name, err := s.path(in.Path)
				if err != nil {
					return "", err
				}
				return jsonLine(v.Deps(name))
			}),
		indexTool(s, "code_impact", "List the code and the tests that a change to some files or symbols could affect.",
			func(_ context.Context, v *index.View, in impactInput) (string, error) {
				return jsonLines(v.Impact(in.Targets...))
			}),
		indexTool(s, "code_map", "Outline a folder: its most used files, with their symbols.",
			func(_ context.Context, v *index.View, in mapInput) (string, error) {
				dir, err := s.path(in.Dir)
				if err != nil {
					return "", err
				}
				return jsonLine(v.Map(dir, min(cmp.Or(max(in.Tokens, 0), 2000), 8000)), nil)
			}),
	}
}

// indexTool makes a tool that asks the index about the code as it is at that moment.
func indexTool[In any](s *Set, name, description string, ask func(context.Context, *index.View, In) (string, error)) tool.Tool {
	return tool.New(name, description, func(ctx context.Context, in In) (string, error) {
		view, err := s.view(ctx)
		if err != nil {
			return "", err
		}
		return ask(ctx, view, in)
	})
}

// jsonLines formats a list with one JSON object on each line.
func jsonLines[T any](list []T, err error) (string, error) {
	if err != nil {
		return "", err
	}
	if len(list) == 0 {
		return "Nothing was found.", nil
	}
	var out strings.Builder
	for _, row := range list[:min(len(list), maxRows)] {
		line, err := jsonLine(row, nil)
		if err != nil {
			return "", err
		}
		out.WriteString(line)
	}
	if len(list) > maxRows {
		fmt.Fprintf(&out, "[%d more were left out.]", len(list)-maxRows)
	}
	return out.String(), nil
}

func jsonLine[T any](value T, err error) (string, error) {
	if err != nil {
		return "", err
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(value)
	return out.String(), err
}
