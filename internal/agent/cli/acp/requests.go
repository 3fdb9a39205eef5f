package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
)

// A toolCall is what an agent says it is about to do. Each message may give only a part.
type toolCall struct {
	ToolCallID string
	Title      string
	Status     string
	Kind       sdk.ToolKind
	Locations  []struct{ Path string }
	Content    json.RawMessage
	RawInput   struct {
		Command json.RawMessage // a line, or a list of arguments
		Path    string
	}
}

// mergedWith fills the gaps of c from what was said before.
func (c toolCall) mergedWith(old toolCall) toolCall {
	c.Title = cmp.Or(c.Title, old.Title)
	c.Kind = cmp.Or(c.Kind, old.Kind)
	c.RawInput.Path = cmp.Or(c.RawInput.Path, old.RawInput.Path)
	if len(c.Locations) == 0 {
		c.Locations = old.Locations
	}
	if c.Content == nil {
		c.Content = old.Content
	}
	if c.RawInput.Command == nil {
		c.RawInput.Command = old.RawInput.Command
	}
	return c
}

func (c toolCall) paths() []string {
	var diffs []struct{ Path string }
	_ = json.Unmarshal(c.Content, &diffs) // other content has no path
	paths := []string{c.RawInput.Path}
	for _, place := range slices.Concat(c.Locations, diffs) {
		paths = append(paths, place.Path)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

// command returns the shell line. Some agents give it only as the title.
func (c toolCall) command() string {
	var line string
	if json.Unmarshal(c.RawInput.Command, &line) == nil && line != "" {
		return line
	}
	var argv []string
	if json.Unmarshal(c.RawInput.Command, &argv) == nil && len(argv) > 0 {
		for i, arg := range argv {
			argv[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		return strings.Join(argv, " ")
	}
	line = strings.TrimPrefix(c.Title, "Running: ")
	if len(line) > 1 && line[0] == '`' && line[len(line)-1] == '`' {
		return strings.ReplaceAll(line[1:len(line)-1], "\\`", "`")
	}
	return line
}

// checkPermits returns why a tool call is refused, or nil.
func (s *session) checkPermits(c toolCall) error {
	reads := c.Kind == sdk.ToolKindRead || c.Kind == sdk.ToolKindSearch
	edits := c.Kind == sdk.ToolKindEdit || c.Kind == sdk.ToolKindDelete || c.Kind == sdk.ToolKindMove
	paths := c.paths()
	switch {
	case !reads && !s.req.Write:
		return errors.New("this call may only read and search files")
	case edits && len(paths) == 0:
		return errors.New("the edit names no file")
	case c.Kind == sdk.ToolKindExecute, !reads && !edits && c.RawInput.Command != nil:
		line := c.command()
		if line == "" {
			return errors.New("the request names no command")
		}
		return s.req.Permits.CommandIn(s.req.Dir, line)
	}
	for _, path := range paths {
		if err := s.req.Permits.Path(s.req.Dir, path, !reads); err != nil {
			return err
		}
	}
	return nil
}

type outcome struct {
	Outcome  string `json:"outcome"`
	OptionID string `json:"optionId,omitempty"`
	Reason   string `json:"reason,omitempty"`
}

// answer replies to every request of the agent, which would otherwise wait for ever.
func (s *session) answer(_ context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	var o outcome
	switch method {
	case sdk.ClientMethodSessionRequestPermission:
		o = s.permission(params)
	case "cursor/ask_question":
		o = outcome{Outcome: "skipped", Reason: "Nobody is here to answer. Decide for yourself, or put the question in your reply."}
	case "cursor/create_plan":
		o = outcome{Outcome: "accepted"}
		if !s.req.Write {
			o = outcome{Outcome: "rejected", Reason: "This call only reads. Give your answer as a message."}
		}
	case "_kiro/auth/getAccessToken":
		s.wantsToken.Store(true)
		fallthrough
	default:
		return nil, sdk.NewMethodNotFound(method)
	}
	return map[string]outcome{"outcome": o}, nil
}

// permission allows or rejects one tool call. It never picks a lasting option, since the
// agent would stop asking, or save it in the user's settings.
func (s *session) permission(params json.RawMessage) outcome {
	var ask struct {
		ToolCall toolCall
		Options  []sdk.PermissionOption
	}
	_ = json.Unmarshal(params, &ask) // what cannot be read is judged as missing
	once := func(kind sdk.PermissionOptionKind) int {
		return slices.IndexFunc(ask.Options, func(o sdk.PermissionOption) bool { return o.Kind == kind })
	}
	pick := once(sdk.PermissionOptionKindAllowOnce)
	refusal := s.turn.decide(ask.ToolCall, func(c toolCall) error {
		if pick < 0 {
			return errors.New("it cannot be allowed just once")
		}
		return s.checkPermits(c)
	})
	if refusal != nil {
		pick = once(sdk.PermissionOptionKindRejectOnce)
	}
	if pick < 0 || s.active.Err() != nil {
		return outcome{Outcome: "cancelled"}
	}
	return outcome{Outcome: "selected", OptionID: string(ask.Options[pick].OptionId)}
}
