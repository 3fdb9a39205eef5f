package launch

import "aes/internal/agent"

// A Server is an MCP server, as the settings of several CLIs describe one.
type Server struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
}

// ServerOf returns the server of a request, which must have one.
func ServerOf(req agent.Request) Server { return Server{req.MCP[0], req.MCP[1:]} }
