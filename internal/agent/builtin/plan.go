package builtin

import (
	"context"
	"fmt"
	"strings"

	"aes/internal/agent/tool"
)

// A plan is the model's own list of steps. It is kept through a compaction.
type plan struct {
	Steps []planStep `json:"steps" jsonschema:"every step, in order, finished ones too"`
}

type planStep struct {
	Step string `json:"step" jsonschema:"what to do, in one line"`
	Done bool   `json:"done,omitempty"`
}

func (p *plan) tool() tool.Tool {
	return tool.New("plan", "Replace your plan. Use it again when a step is done or the plan has to change.",
		func(_ context.Context, revised plan) (string, error) {
			*p = revised
			return p.String(), nil
		})
}

func (p *plan) String() string {
	if len(p.Steps) == 0 {
		return "There is no plan."
	}
	var b strings.Builder
	for _, s := range p.Steps {
		mark := ' '
		if s.Done {
			mark = 'x'
		}
		fmt.Fprintf(&b, "- [%c] %s\n", mark, s.Step)
	}
	return b.String()
}
