package run

import (
	"strings"
	"testing"
	"time"

	"aes/internal/config"
	"aes/internal/forge"
)

func TestJudgeChecks(t *testing.T) {
	const early, late, long = 0, 10 * time.Minute, 2 * time.Hour
	for name, c := range map[string]struct {
		checks     string // name=state
		required   []string
		configured []string
		waited     time.Duration
		steady     bool
		want       Verdict
	}{
		"none yet":                     {"", nil, nil, early, true, Pending},
		"none ever":                    {"", nil, nil, late, true, NoChecks},
		"none expected":                {"", nil, []string{}, early, false, Ready},
		"none expected, one required":  {"", []string{"a"}, []string{}, late, true, ChecksLate},
		"none expected, one failed":    {"a=failed", nil, []string{}, early, true, ChecksFailed},
		"only skipped":                 {"a=skipped", nil, nil, late, true, NoChecks},
		"expected one skipped":         {"a=skipped b=passed", nil, []string{"a"}, late, true, ChecksLate},
		"other one skipped":            {"a=skipped b=passed", nil, nil, early, true, Ready},
		"first look at green":          {"a=passed", nil, nil, early, false, Pending},
		"all that are named are green": {"CI/Test(1)=passed", nil, []string{"ci*"}, early, false, Ready},
		"a name that is no glob":       {"test[3.12]=passed", []string{"test[3.12]"}, nil, early, true, Ready},
		"expected one not there yet":   {"a=passed", []string{"b"}, nil, early, true, Pending},
		"running":                      {"a=passed b=pending", nil, nil, late, true, Pending},
		"running for ever":             {"a=passed b=pending", nil, nil, long, true, ChecksStuck},
		"failed while another runs":    {"a=failed b=pending", nil, nil, early, true, Pending},
		"failed while another runs on": {"a=failed b=pending", nil, nil, late, true, ChecksFailed},
	} {
		var checks []forge.Check
		for check := range strings.FieldsSeq(c.checks) {
			name, state, _ := strings.Cut(check, "=")
			checks = append(checks, forge.Check{Name: name, State: forge.CheckState(state)})
		}
		cfg := config.Default().Follow
		cfg.Checks = c.configured
		if got, why := judgeChecks(checks, c.required, cfg, c.waited, c.steady); got != c.want {
			t.Errorf("%s: %s (%s), want %s", name, got, why, c.want)
		}
	}
}
