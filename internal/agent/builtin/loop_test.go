package builtin

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"aes/internal/agent"
	"aes/internal/config"
	"aes/internal/testkit/modelserver"
)

// run makes one call, with no key, in a workspace that holds big.txt.
func run(t *testing.T, v Vendor, cfg config.Agent, req agent.Request) (agent.Result, error) {
	t.Helper()
	cfg.Model = cmp.Or(cfg.Model, "scripted")
	a, err := v.New(cfg, nil)
	if err != nil {
		t.Fatal(err)
	}
	req.Dir, req.Prompt = t.TempDir(), "THE_REQUEST"
	if err := os.WriteFile(filepath.Join(req.Dir, "big.txt"), []byte(strings.Repeat(strings.Repeat("x", 99)+"\n", 120)), 0o600); err != nil {
		t.Fatal(err)
	}
	return a.Run(t.Context(), req)
}

func read(path string) modelserver.Step {
	return modelserver.Call("read", map[string]string{"path": path})
}

// inOrder plays one step for each request. The last one repeats.
func inOrder(steps ...modelserver.Step) modelserver.Script {
	n := -1
	return func(modelserver.Request) modelserver.Step {
		n++
		return steps[min(n, len(steps)-1)]
	}
}

func TestLoop(t *testing.T) {
	type steps = []modelserver.Step
	var (
		planned  = modelserver.Call("plan", plan{[]planStep{{"FIRST", true}, {"SECOND", false}}})
		big      = read("big.txt")
		note     = modelserver.Text("THE_NOTE")
		done     = modelserver.Text("Done.")
		toggle   = modelserver.Call("shell", map[string]string{"command": "test -f a && rm a || { touch a; false; }"})
		overflow = modelserver.Overflow()
		afresh   = []string{"THE_REQUEST", "[x] FIRST", "[ ] SECOND", "THE_NOTE"}
	)
	for name, c := range map[string]struct {
		steps    steps
		cfg      config.Agent
		req      agent.Request
		want     agent.Kind
		requests int
		results  int      // in the last request
		told     []string // in the last request
	}{
		"recovers from a failure": {steps: steps{read("a"), read("b"), read("c"), done}, requests: 4, results: 3},
		"same failure":            {steps: steps{read("a"), big, read("a")}, want: agent.Failed, requests: 4, results: 3, told: []string{"revise your plan"}},
		"mended in between":       {steps: steps{toggle, toggle, toggle, toggle, toggle, done}, req: agent.Request{Write: true}, requests: 6, results: 5},
		"empty replies":           {steps: steps{modelserver.Text("")}, want: agent.Failed, requests: 3, told: []string{"was empty"}},
		"step limit":              {steps: steps{planned}, req: agent.Request{Steps: 2}, want: agent.Failed, requests: 2, results: 1},
		"budget": {
			steps: steps{planned}, cfg: config.Agent{Prices: config.Prices{Output: 1e6 / modelserver.OutputTokens}},
			req: agent.Request{BudgetUSD: 1.5}, want: agent.Budget, requests: 2, results: 1,
		},
		"time limit":                 {steps: steps{modelserver.Stall()}, req: agent.Request{Timeout: time.Second}, want: agent.Timeout, requests: 1},
		"waits are not idle":         {steps: steps{big, modelserver.RateLimited(2 * time.Second), done}, req: agent.Request{Idle: 1500 * time.Millisecond}, requests: 3, results: 1},
		"keeps the work":             {steps: steps{big, modelserver.HTTPError(529), modelserver.Cut(), done}, requests: 4, results: 1},
		"long wait":                  {steps: steps{big, modelserver.RateLimited(time.Hour)}, want: agent.RateLimit, requests: 2, results: 1},
		"first overflows":            {steps: steps{overflow}, want: agent.Overflow, requests: 1},
		"prompt past a limit":        {steps: steps{done}, cfg: config.Agent{ContextTokens: 10}, want: agent.Overflow},
		"nearly full":                {steps: steps{planned, big, note, done}, cfg: config.Agent{ContextTokens: 4000}, requests: 4, told: afresh},
		"overflow":                   {steps: steps{planned, big, overflow, overflow, note, done}, requests: 6, told: afresh},
		"no note":                    {steps: steps{big, overflow, big, done}, requests: 4, told: []string{"You left none", "big.txt"}},
		"larger than the rate limit": {steps: steps{planned, big, modelserver.LargerThanRateLimit(), note, done}, requests: 5, told: afresh},
		"overflow for good":          {steps: steps{big, overflow}, want: agent.Overflow, requests: 5},
	} {
		// The scripted server takes tools for gpt-5.6 only through Responses, and wants Gemini 3's signatures back.
		for model, v := range map[string]Vendor{"claude": Vendors()[0], "gemini-3-pro": Vendors()[1], "gpt-5.6": Vendors()[1]} {
			t.Run(model+"/"+name, func(t *testing.T) {
				t.Parallel()
				var log strings.Builder
				server, cfg, req := modelserver.Start(t, inOrder(c.steps...)), c.cfg, c.req
				cfg.BaseURL, req.Transcript = server.URL+"/v1", &log
				cfg.Model = model
				res, err := run(t, v, cfg, req)
				all := server.Requests()
				if agent.KindOf(err) != c.want || c.want == "" && res.Text != "Done." || len(all) != c.requests {
					t.Fatalf("got %q, %v after %d requests:\n%s", res.Text, err, len(all), &log)
				}
				if len(all) < 2 {
					return
				}
				if res.Usage.OutputTokens == 0 || !strings.Contains(log.String(), "step 1:") {
					t.Errorf("the usage is %+v, and the log:\n%s", res.Usage, &log)
				}
				last := all[len(all)-1]
				if len(last.ToolResults) != c.results {
					t.Errorf("the last request has %d results", len(last.ToolResults))
				}
				for _, words := range c.told {
					if !strings.Contains(last.Prompt, words) {
						t.Errorf("the model was not told %q:\n%s", words, last.Prompt)
					}
				}
			})
		}
	}
}
