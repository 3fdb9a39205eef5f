package modelserver

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
)

// A Request is what a client sent, in terms common to all the APIs.
type Request struct {
	Model string
	// Prompt joins the text of the user's messages. A CLI adds text of its own there.
	Prompt string
	// Tools names the tools on offer.
	Tools []string
	// ToolResults holds the output of each tool call so far.
	ToolResults []string
	// Schema is the schema that the answer should fit, if there is one.
	Schema json.RawMessage
	// Body is the request as it arrived.
	Body string

	stream bool
}

// A node is a message, a content block or an input item of Anthropic's or OpenAI's APIs.
type node struct {
	Type    string
	Role    string
	Text    string
	Content nodes
	Output  nodes
	Tools   []tool
}

// nodes is a list, which those APIs let a client shorten to a string.
type nodes []node

func (n *nodes) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*n = nodes{{Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]node)(n))
}

func (n nodes) text() string {
	var parts []string
	for _, part := range n {
		if part.Text != "" {
			parts = append(parts, part.Text)
		}
	}
	return strings.Join(parts, "\n")
}

type tool struct {
	Name        string
	Type        string
	InputSchema json.RawMessage `json:"input_schema"`
	Tools       []tool          // the members of a namespace
	Function    struct{ Name string }
}

// common reads Anthropic's and OpenAI's requests, which are much alike.
type common struct{}

func (common) parse(_ *http.Request, body []byte) (Request, error) {
	var wire struct {
		Model    string
		Stream   bool
		Messages nodes
		Input    nodes
		Tools    []tool
		Text     struct {
			Format struct{ Schema json.RawMessage }
		}
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return Request{}, err
	}
	req := Request{Model: wire.Model, Schema: wire.Text.Format.Schema, Body: string(body), stream: wire.Stream}
	req.addTools(wire.Tools)
	var said nodes
	for _, item := range append(wire.Messages, wire.Input...) {
		req.addTools(item.Tools)
		if strings.HasSuffix(item.Type, "call_output") {
			req.ToolResults = append(req.ToolResults, item.Output.text())
		}
		if item.Role == "tool" {
			req.ToolResults = append(req.ToolResults, item.Content.text())
		}
		for _, block := range item.Content {
			if block.Type == "tool_result" {
				req.ToolResults = append(req.ToolResults, block.Content.text())
			} else if item.Role == "user" {
				said = append(said, block)
			}
		}
	}
	req.Prompt = said.text()
	return req, nil
}

func (r *Request) addTools(tools []tool) {
	for _, t := range tools {
		r.Tools = append(r.Tools, cmp.Or(t.Name, t.Function.Name, t.Type))
		r.addTools(t.Tools)
		if t.Name == "StructuredOutput" { // how Claude Code asks for a schema
			r.Schema = t.InputSchema
		}
	}
}
