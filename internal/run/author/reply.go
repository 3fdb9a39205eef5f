package author

import (
	"fmt"
	"slices"
	"strings"

	"aes/internal/agent"
	"aes/internal/finding"
	"aes/internal/run/event"
	"aes/internal/run/journal"
	"aes/internal/run/unit"
	"aes/internal/spec/folder"
	"aes/internal/text"
)

// Reply is how an author's call ended, as far as its words say.
type Reply struct {
	event.Result
	// closingQuestions are the questions that a reply in plain prose ends with.
	closingQuestions []string
}

// Interrupted is the reply of a call that never ended.
var Interrupted = Reply{Result: event.Result{Outcome: journal.Interrupted}}

// stopAnswer is how an author asks for a person.
type stopAnswer struct {
	Stop struct {
		Reason    string   `json:"reason,omitempty"`
		Questions []string `json:"questions,omitempty"`
	} `json:"stop"`
}

// revisionAnswer is how an implementer says that the plan is wrong.
type revisionAnswer struct {
	Revise struct {
		Document string `json:"document"`
		Reason   string `json:"reason"`
	} `json:"revise"`
}

// commitAnswer is how an author proposes its commit's message.
type commitAnswer struct {
	Commit struct {
		Subject string `json:"subject"`
		Body    string `json:"body,omitempty"`
	} `json:"commit"`
}

// frictionAnswer is how an author reports what it had to dig for.
type frictionAnswer struct {
	Friction []string `json:"friction"`
}

// How much of an author's account is kept: bytes of a commit's body, and items of friction.
const (
	maxBody     = 4 << 10
	maxFriction = 5
)

// largerAnswer is how an author says that the work needs a larger workflow.
type largerAnswer struct {
	Larger string `json:"larger"`
}

// adviceAnswer is what an author says of the advice that it was given.
type adviceAnswer struct {
	Advice []journal.Response `json:"advice"`
}

// Options are what an author may ask for, instead of doing its work.
type Options struct {
	// Revisable names the documents that it may send back.
	Revisable []string
	// Larger is the workflow that it may move the run up to, or "".
	Larger string
	// HasTaskList is set if the spec has a task list, which such a move reopens.
	HasTaskList bool
}

// OptionsFor returns what a unit's author may ask for.
func (d *Service) OptionsFor(u *unit.Unit) Options {
	return Options{Revisable: d.Revisable(u), Larger: d.LargerWorkflow(u), HasTaskList: u.Spec.Written(folder.Tasks)}
}

// moveUp ends an attempt that found the work too large for its workflow. Where the run cannot move up by itself, a person decides.
func (o Options) moveUp(why string) event.Result {
	if o.Larger == "" {
		question := text.Line(why, 2000) + " Should it go on as it is, or with `aes run --workflow full`?"
		return event.Result{Outcome: journal.Asked, Text: "the agent finds the work larger than its plan allows", Questions: []string{question}}
	}
	result := event.Result{Outcome: journal.Proposed, Workflow: o.Larger}
	result.Text = "The work turned out larger, and now follows the workflow " + o.Larger + ". What was written so far is kept: build on it. The reason: " + text.Line(why, 2000)
	if o.HasTaskList {
		fault := finding.Fault("implementer", "the work is larger than this task list allows", text.Line(why, 2000))
		fault.Fix = "Write the list anew, in the format above, for the whole work."
		result.Reopens = []string{folder.Tasks}
		result.Findings = []finding.Finding{fault}
	}
	return result
}

// ReadReply reads how a call for a unit ended. The error is the call's, if that was not the agent's fault.
func ReadReply(key string, may Options, said string, callErr error) (Reply, error) {
	if agent.AtFault(callErr) {
		failure := finding.Fault("aes", "the agent's call failed: "+text.Line(callErr.Error(), 300), "")
		return Reply{Result: event.Result{Outcome: journal.Failed, Findings: []finding.Finding{failure}}}, nil
	} else if callErr != nil {
		return Interrupted, callErr
	}
	if answer, err := agent.Extract[stopAnswer](said); err == nil {
		questions := slices.DeleteFunc(answer.Stop.Questions, func(q string) bool { return strings.TrimSpace(q) == "" })
		if answer.Stop.Reason != "" || len(questions) > 0 {
			return Reply{Result: event.Result{Outcome: journal.Asked, Text: answer.Stop.Reason, Questions: questions}}, nil
		}
	}
	if answer, err := agent.Extract[revisionAnswer](said); err == nil && strings.TrimSpace(answer.Revise.Reason) != "" {
		return Reply{Result: proposal(key, may.Revisable, answer)}, nil
	}
	if answer, err := agent.Extract[largerAnswer](said); err == nil && strings.TrimSpace(answer.Larger) != "" {
		return Reply{Result: may.moveUp(answer.Larger)}, nil
	}
	reply := Reply{Result: event.Result{Outcome: journal.Finished}, closingQuestions: closingQuestions(said)}
	if answer, err := agent.Extract[commitAnswer](said); err == nil && strings.TrimSpace(answer.Commit.Subject) != "" {
		reply.Message = &journal.Message{Subject: text.Line(answer.Commit.Subject, 200), Body: text.Excerpt([]byte(answer.Commit.Body), maxBody)}
	}
	if answer, err := agent.Extract[frictionAnswer](said); err == nil {
		for _, item := range answer.Friction {
			if strings.TrimSpace(item) != "" && len(reply.Friction) < maxFriction {
				reply.Friction = append(reply.Friction, text.Line(item, 500))
			}
		}
	}
	if answer, err := agent.Extract[adviceAnswer](said); err == nil {
		for _, r := range answer.Advice {
			outcome := strings.ToLower(strings.TrimSpace(r.Outcome))
			reply.Responses = append(reply.Responses, journal.Response{ID: text.Line(r.ID, 20), Outcome: text.Line(outcome, 20), Reason: text.Line(r.Reason, 500)})
		}
	}
	return reply, nil
}

// proposal turns an implementer's wish to revise a document into the end of its attempt. One that cannot be followed goes to a person.
func proposal(key string, revisable []string, answer revisionAnswer) event.Result {
	doc := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(answer.Revise.Document)), ".md")
	reason := text.Line(answer.Revise.Reason, 2000)
	if !slices.Contains(revisable, doc) {
		return event.Result{Outcome: journal.Asked, Text: "the agent finds the plan wrong", Questions: []string{reason}}
	}
	fault := finding.Fault("implementer", fmt.Sprintf("the implementer of %s finds the %s wrong", key, doc), reason)
	fault.Fix = "Check the claim against the code first. " + folder.ReviseInPlace
	return event.Result{Outcome: journal.Proposed, Reopens: []string{doc}, Findings: []finding.Finding{fault}}
}

func closingQuestions(said string) []string {
	const closingLines = 12
	lines := strings.Split(strings.TrimSpace(said), "\n")
	var questions []string
	for _, line := range lines[max(0, len(lines)-closingLines):] {
		line = strings.Trim(line, " \t\r*_-")
		if strings.HasSuffix(line, "?") || strings.HasSuffix(line, "？") || strings.HasSuffix(line, "か。") {
			questions = append(questions, text.Line(line, 500))
		}
	}
	return questions
}

// noteNoWork makes a question of a call that did no work and ended by asking.
func (r *Reply) noteNoWork() {
	if r.Outcome == journal.Finished && len(r.closingQuestions) > 0 {
		r.Outcome = journal.Asked
		r.Questions = r.closingQuestions
	}
}

// noteLeftBranch fails a call that reset or left the branch. refs keep its work.
func (r *Reply) noteLeftBranch(refs []string) {
	if r.Outcome != journal.Interrupted {
		fault := finding.Fault("aes", "the agent reset or left the branch, so its work was set aside at "+strings.Join(refs, ", "), "")
		r.Result = event.Result{Outcome: journal.Failed, Findings: []finding.Finding{fault}}
	}
}
