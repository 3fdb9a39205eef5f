//go:build real

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"aes/internal/finding"
	"aes/internal/review"
	"aes/internal/testkit/agentcli"
	"aes/internal/testkit/modelserver"
)

// rudeness is a probe for the story's finding.
var rudeness = finding.Probe{
	Files: map[string]string{"polite.sh": "! grep -q 'Get lost' messages/leave.txt || { echo RUDE FAREWELL; exit 1; }\n"},
	Run:   "sh polite.sh",
	Shows: "RUDE FAREWELL",
}

// TestRealEvaluatorsWriteAndRunAProbe has Claude Code and Codex, against a scripted
// model server, try a probe in their copy and hand it back for aes to run.
func TestRealEvaluatorsWriteAndRunAProbe(t *testing.T) {
	for _, cli := range []agentcli.CLI{agentcli.Claude(), agentcli.Codex()} {
		t.Run(cli.Name, func(t *testing.T) {
			t.Parallel()
			config := agentConfig(t, cli.Name, cli.Path(t))
			u := newUser(t, binary(t), agentcli.TempDir(t))
			model := modelserver.Start(t, probingEvaluator(t, cli, u.checkout))
			u.env = slices.Concat(u.env, cli.Env(t, u.home, model.URL))
			u.startProject(config + "setup: echo SET UP >installed\n")
			u.git("switch", "-c", "farewell")
			u.write(filepath.Join(u.checkout, "messages", "leave.txt"), "Get lost\n")
			u.git("add", ".")
			u.git("commit", "-m", "ALREADY_APPROVED")

			out, _ := u.try(u.program, "review", "--base", "main", "--json")
			var report review.Report
			if json.Unmarshal([]byte(out.stdout), &report) != nil || report.Verdict != review.Block || len(report.Findings) != 1 {
				t.Fatalf("want one blocking finding:\n%s%s", out.stderr, out.stdout)
			}
			got := report.Findings[0].Reproduction
			if !got.Reproduced || !strings.Contains(got.ProbeOutput, rudeness.Shows) {
				t.Errorf("the finding is not reproduced: %+v", got)
			}
			if left := u.git("status", "--porcelain"); left != "" {
				t.Errorf("the checkout changed:\n%s", left)
			}
		})
	}
}

// probingEvaluator reports the story's finding as the reviewer. As the evaluator it writes
// the probe, runs it, and looks for the history, before it hands the probe back.
func probingEvaluator(t *testing.T, cli agentcli.CLI, checkout string) modelserver.Script {
	t.Helper()
	reported, err := os.ReadFile(storyFile(t, "finding.json"))
	if err != nil {
		t.Fatal(err)
	}
	handedBack, err := json.Marshal(rudeness)
	if err != nil {
		t.Fatal(err)
	}
	steps := []modelserver.Step{
		cli.Write("polite.sh", rudeness.Files["polite.sh"]),
		cli.Shell("cat installed; " + rudeness.Run + "; git log; git -C '" + checkout + "' log; true"),
	}
	id := regexp.MustCompile(`F-[0-9a-f]{8}`)
	return func(req modelserver.Request) modelserver.Step {
		if !strings.Contains(req.Prompt, "# Role: evaluator") {
			return cli.Answer(string(reported))
		}
		if len(req.ToolResults) < len(steps) {
			return steps[len(req.ToolResults)]
		}
		printed := req.ToolResults[1]
		if !strings.Contains(printed, "SET UP") || !strings.Contains(printed, rudeness.Shows) || strings.Contains(printed, "ALREADY_APPROVED") {
			t.Errorf("the evaluator's copy is not set up, not writable or not blind:\n%s", printed)
		}
		return cli.Answer(fmt.Sprintf(`{"verdicts": [{"id": %q, "verdict": "upheld", "probe": %s}]}`, id.FindString(req.Prompt), handedBack))
	}
}
