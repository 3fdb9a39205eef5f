package acp

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"aes/internal/agent"
)

// An offer is a new session and what can be set in it: as config options, or
// in the older form, as modes.
type offer struct {
	SessionID     string
	ConfigOptions []option
	Modes         struct {
		CurrentModeID  string
		AvailableModes []struct{ ID string }
	}
}

type option struct {
	ID           string
	Category     string
	CurrentValue json.RawMessage // a string, or for a switch a boolean
	Options      []choice
}

// A choice is a value of an option, or a group of them.
type choice struct {
	Value   string
	Name    string
	Options []choice
}

func (o offer) option(category string) (id, current string, choices []choice) {
	for _, opt := range o.ConfigOptions {
		if opt.Category == category || opt.ID == category {
			for _, c := range opt.Options {
				choices = append(append(choices, c), c.Options...)
			}
			_ = json.Unmarshal(opt.CurrentValue, &current)
			return opt.ID, current, choices
		}
	}
	return "", "", nil
}

func (s *session) configure(ctx context.Context, o offer) *agent.Error {
	if failure := s.setMode(ctx, o); failure != nil {
		return failure
	}
	model := s.call.Program.Model
	if model == "" {
		return nil
	}
	id, _, choices := o.option("model")
	if !slices.ContainsFunc(choices, func(c choice) bool { return c.Value == model }) {
		i := slices.IndexFunc(choices, func(c choice) bool { return c.Value != "" && strings.EqualFold(c.Name, model) })
		if i >= 0 {
			model = choices[i].Value
		}
	}
	return s.set(ctx, o, id, "model", model)
}

func (s *session) setMode(ctx context.Context, o offer) *agent.Error {
	id, current, choices := o.option("mode")
	if id == "" {
		current = o.Modes.CurrentModeID
		for _, mode := range o.Modes.AvailableModes {
			choices = append(choices, choice{Value: mode.ID})
		}
	}
	// An id may be an address that ends in the name.
	name := func(mode string) string { return mode[strings.LastIndexByte(mode, '#')+1:] }
	first := func(names ...string) string {
		for _, want := range names {
			i := slices.IndexFunc(choices, func(c choice) bool { return name(c.Value) == want })
			if i >= 0 {
				return choices[i].Value
			}
		}
		return ""
	}

	mode := ""
	if !s.req.Write {
		mode = first("read-only", "ask")
		// A plan mode asks the model for a plan and not an answer, so it is the last resort.
		if mode == "" && !s.call.Program.Sandbox.Confines() {
			mode = first("plan")
			if mode == "" && s.vendor.editsWithoutAsking {
				return &agent.Error{
					Kind:    agent.Unavailable,
					Message: s.call.Name + " offers no read-only mode, and there is no sandbox to keep it from writing",
					Remedy:  "update it, or give this role to another provider",
				}
			}
		}
	}
	// Leave a mode that cannot work, or that would approve its own requests.
	unfit := []string{"plan", "ask", "read-only", "yolo", "autoEdit", "acceptEdits", "bypassPermissions", "autopilot"}
	if mode == "" && slices.Contains(unfit, name(current)) {
		mode = first("default", "agent", "build", "code")
	}
	if mode == "" || mode == current {
		return nil
	}
	return s.set(ctx, o, id, "mode", mode)
}

// set sets the mode or the model: through its config option, or if it has none, its own method.
func (s *session) set(ctx context.Context, o offer, optionID, what, value string) *agent.Error {
	method := "session/set_" + what
	params := map[string]string{"sessionId": o.SessionID, what + "Id": value}
	if optionID != "" {
		method = sdk.AgentMethodSessionSetConfigOption
		params = map[string]string{"sessionId": o.SessionID, "configId": optionID, "value": value}
	}
	if err := s.conn.SendRequestNoResult(ctx, method, params); err != nil {
		failure := s.failure(ctx, err, agent.Unavailable)
		failure.Message += " (on setting the " + what + " " + value + ")"
		return failure
	}
	return nil
}
