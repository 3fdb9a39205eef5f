package demo

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const gapAnalysis = `Already there:
- booking.Store keeps bookings by id, and taken slots in a second map.
- web has needsUser, user and fail, which a new route can reuse.

Missing:
- The store cannot get or remove a booking.
- No route or button cancels one, and nothing compares a caller with an owner yet (API-1).

Extend both packages. Removing must update both of the store's maps.`

// Agent answers one call of the command provider, in the current directory. It
// keeps no state: the variables and the files that it sees decide the answer,
// so an interrupted demo can be run again.
func Agent(getenv func(string) string, stdin io.Reader, stdout io.Writer) error {
	prompt, err := io.ReadAll(stdin)
	if err != nil {
		return fmt.Errorf("scripted agent: read the prompt: %w", err)
	}
	reply, err := answer(getenv, string(prompt))
	usage := getenv("AES_USAGE")
	if err == nil && usage != "" {
		err = os.WriteFile(usage, []byte(`{"input_tokens": 0, "output_tokens": 0, "cost_usd": 0}`), 0o600)
	}
	if err != nil {
		return fmt.Errorf("scripted agent: %w", err)
	}
	_, err = fmt.Fprintln(stdout, reply)
	return err
}

func answer(getenv func(string) string, prompt string) (string, error) {
	role := getenv("AES_ROLE")
	phase := getenv("AES_PHASE")
	switch {
	case phase == "validate-gap":
		return gapAnalysis, nil
	case role == "reviewer":
		return review(phase, getenv("AES_TASKS"), prompt)
	case role == "evaluator":
		return evaluate(prompt)
	case role == "learner":
		return reflection(), nil
	case !inDemoApp():
		return "", errors.New("this folder is not the demo's app; run aes demo")
	case role == "tester":
		return scenarios()
	case role == "planner":
		return plan(phase, getenv("AES_SPEC_DIR"))
	case role == "implementer" && asksForChange(prompt):
		return change(prompt)
	case role == "implementer":
		return implement(getenv("AES_TASKS"))
	}
	return "", fmt.Errorf("the script has no role %q; run aes demo", role)
}

// reflection draws a lesson from the first task's mistake, once that is fixed.
func reflection() string {
	left, err := remaining("1")
	if err != nil || len(left) > 0 {
		return `{"lessons": []}`
	}
	return `{"lessons": [{"file": "implementation_patterns.md", "title": "The store has two maps", "paths": ["booking/**"],
"text": "Whatever adds or removes a booking must update both bookings and taken, or its slot can never be booked again."}]}`
}

// inDemoApp keeps the script from writing into a real project.
func inDemoApp() bool {
	mod, err := read(".", "go.mod")
	return err == nil && strings.HasPrefix(mod, "module roombook\n")
}

// plan writes the document of a phase: design.md for spec-design.
func plan(phase, specDir string) (string, error) {
	if !filepath.IsLocal(specDir) || filepath.Base(specDir) != Spec {
		return "", fmt.Errorf("the script knows only the spec %s, not %q; configure a real agent for other work", Spec, specDir)
	}
	documents, err := load("spec")
	if err != nil {
		return "", err
	}
	name := strings.TrimPrefix(phase, "spec-") + ".md"
	i := slices.IndexFunc(documents.edits, func(e edit) bool { return e.path == name })
	if i < 0 {
		return "", fmt.Errorf("the script has no document for the phase %q", phase)
	}
	return "Wrote " + path.Join(specDir, name) + ".", documents.edits[i].apply(specDir)
}

// implement plays the task's flawed draft, or its fix if the draft is there.
func implement(tasks string) (string, error) {
	left, err := remaining(tasks)
	if err != nil {
		return "", err
	}
	if len(left) == 0 {
		return "The task is already implemented.", nil
	}
	return left[0].reply, left[0].apply(".")
}

// remaining returns the steps that the workspace lacks for a group of tasks.
func remaining(tasks string) ([]step, error) {
	var left []step
	for _, name := range []string{"draft", "fix"} {
		s, err := load("task" + strings.TrimSpace(tasks) + "-" + name)
		if err != nil {
			return nil, fmt.Errorf("the script has no task %q; configure a real agent for other work", tasks)
		}
		if !s.done(".") {
			left = append(left, s)
		}
	}
	return left, nil
}

// verdict and finding are a reviewer's answer, as any outside program writes it.
type verdict struct {
	Findings  []finding `json:"findings"`
	Summary   string    `json:"summary"`
	Satisfied bool      `json:"satisfied,omitempty"`
	Size      string    `json:"size,omitempty"`
}

type finding struct {
	Title       string `json:"title"`
	Blocking    bool   `json:"blocking"`
	Severity    string `json:"severity"`
	Kind        string `json:"kind"`
	Rule        string `json:"rule"`
	Path        string `json:"path"`
	Line        int    `json:"line"`
	Quote       string `json:"quote"`
	Trigger     string `json:"trigger"`
	Consequence string `json:"consequence"`
	Fix         string `json:"fix"`
}

func review(phase, tasks, prompt string) (string, error) {
	v := verdict{Findings: []finding{}, Summary: "The scripted reviewer has no objection."}
	if phase == "validate-prerequisites" {
		v.Findings = questions(prompt)
		v.Size = "feature"
		v.Summary = "It changes the store, the API and the page."
	}
	if phase == "validate-impl" || phase == "review" {
		if f, found := ownerIgnored(); found {
			v.Findings = append(v.Findings, f)
			v.Summary = "The tests pass, but none of them cancels as someone else, and the handler allows it."
		}
		left, err := remaining(tasks)
		v.Satisfied = err == nil && len(left) == 0
	}
	reply, err := json.Marshal(v)
	return string(reply), err
}

// ownerIgnored looks for the one fault that the scripted reviewer knows.
func ownerIgnored() (finding, bool) {
	const handler = "web/cancel.go"
	lines, i, err := findLine(".", handler, "s.store.Remove(")
	if err != nil || strings.Contains(strings.Join(lines[:i], ""), ".Owner") {
		return finding{}, false
	}
	return finding{
		Title:       "Anyone can cancel anyone's booking",
		Blocking:    true,
		Severity:    "critical",
		Kind:        "security",
		Rule:        "API-1",
		Path:        handler,
		Line:        i + 1,
		Quote:       strings.TrimSpace(lines[i]),
		Trigger:     "One user sends DELETE /api/bookings/1 for another user's booking",
		Consequence: "The booking is gone, where the rule API-1 lets only its owner change it",
		Fix:         "Compare the booking's owner with the caller before removing it, and test the refusal",
	}, true
}
