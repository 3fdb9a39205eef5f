// Package mcp serves tools over the Model Context Protocol.
package mcp

import (
	"context"
	"errors"
	"io"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"aes/internal/agent"
	"aes/internal/agent/tool"
)

// Serve answers a client until its input or the context ends. Results are
// validated, bounded and redacted as they are for the built-in agent. Queries
// are announced as read-only, and actions are not.
func Serve(ctx context.Context, in io.Reader, out io.Writer, version string, queries, actions []tool.Tool) error {
	server := sdk.NewServer(&sdk.Implementation{Name: agent.ServerName, Version: version}, nil)
	add := func(tools []tool.Tool, readOnly bool) {
		registry := tool.RegistryOf(tools...)
		for _, t := range tools {
			server.AddTool(
				&sdk.Tool{Name: t.Name, Description: t.Description, InputSchema: t.Schema, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: readOnly}},
				func(call context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
					call, cancel := context.WithCancel(call)
					defer cancel()
					defer context.AfterFunc(ctx, cancel)() // the library waits for calls, but does not end them
					result := registry.Call(call, t.Name, req.Params.Arguments)
					return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: result.Text}}, IsError: result.Err != nil}, nil
				})
		}
	}
	add(queries, true)
	add(actions, false)
	err := server.Run(ctx, &sdk.IOTransport{Reader: io.NopCloser(in), Writer: keptOpen{out}})
	if ctx.Err() != nil || errors.Is(err, io.EOF) {
		return nil //nolint:nilerr // These are how a client ends its server.
	}
	return err
}

type keptOpen struct{ io.Writer }

func (keptOpen) Close() error { return nil }
