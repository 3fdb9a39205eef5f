//go:build unix

package provider

import (
	"strings"
	"testing"

	"aes/internal/agent"
	"aes/internal/config"
)

func TestLaterAttemptGoesToItsModel(t *testing.T) {
	cfg := config.Default()
	cfg.Agents["default"] = config.Agent{
		Command:       []string{"sh", "-c", `[ "$AES_MODEL" != limited ] || exit 75; echo "$AES_MODEL"`},
		Model:         "small",
		LaterAttempts: []config.Agent{{Model: "large"}, {Model: "limited"}},
		Fallback:      []config.Agent{{Model: "spare"}},
	}
	router := Router{Config: cfg}
	a := (&Fallback{Router: router}).Wrap(router)
	for attempt, want := range map[int]string{1: "small", 2: "large", 3: "spare"} {
		res, err := a.Run(t.Context(), agent.Request{Role: "implementer", Attempt: attempt, Dir: t.TempDir()})
		if err != nil || strings.TrimSpace(res.Text) != want {
			t.Errorf("attempt %d went to %q (%v), want %s", attempt, res.Text, err, want)
		}
	}
	var models []string
	for _, req := range router.Routes("implementer") {
		models = append(models, router.Choose(req).Model)
	}
	if got := strings.Join(models, " "); got != "small spare large spare limited spare" {
		t.Errorf("the routes lead to %s", got)
	}
	// A run's journal records the model that Choose gives.
	if got := router.Choose(agent.Request{Role: "implementer", Attempt: 2}).Model; got != "large" {
		t.Errorf("the second attempt's model is %q", got)
	}
}
