package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// rule is what a kind of phase takes, and where it may stand.
type rule struct {
	keys string // beside name and kind
	role string // its usual role
	// rank orders the stages: none follows one of a higher rank. One of rank 0 goes anywhere in between.
	rank    int
	step    bool // it belongs to the stage before it
	many    bool // a workflow may have several
	repeats bool // which may share a name
}

func rules() map[Kind]rule {
	return map[Kind]rule{
		Init:       {rank: 1},
		Describe:   {rank: 2},
		Question:   {rank: 3, keys: "role prompt optional", role: "reviewer"},
		Study:      {rank: 4, keys: "role prompt needs optional", role: "planner", many: true},
		Write:      {rank: 4, keys: "role prompt needs makes", role: "planner", many: true},
		Transcribe: {rank: 4},
		Implement:  {rank: 5, keys: "role prompt needs proof", role: "implementer"},
		Review:     {rank: 6, keys: "role needs reviewers", role: "reviewer"},
		Acceptance: {rank: 7, keys: "role prompt needs optional", role: "tester"},
		Publish:    {rank: 8},
		Command:    {keys: "run timeout on_failure optional", many: true},
		Approval:   {keys: "optional", many: true},
		Reflect:    {keys: "role prompt optional", role: "learner", many: true, repeats: true},
		Heal:       {step: true, keys: "role prompt optional", role: "learner"},
		Verify:     {step: true},
		Judge:      {step: true, keys: "role prompt reviewers optional", role: "reviewer"},
		Commit:     {step: true},
	}
}

var documents = []string{"requirements", "design", "tasks"}

// checker builds a workflow phase by phase, and collects every mistake.
type checker struct {
	file   string
	usable func(prompt string) error

	flow     Workflow
	made     []string
	last     Phase // the latest stage that has a rank
	mistakes []error
}

func (c *checker) fail(p Phase, format string, args ...any) {
	c.mistakes = append(c.mistakes, fmt.Errorf("%s:%d: %s", c.file, max(p.line, 1), fmt.Sprintf(format, args...)))
}

func (c *checker) has(kind Kind) bool {
	_, ok := c.flow.Next(0, kind)
	return ok
}

func (c *checker) add(p Phase) {
	p.Kind = Kind(strings.ToLower(strings.TrimSpace(string(p.Kind))))
	r, known := rules()[p.Kind]
	if !known {
		c.fail(p, "unknown kind %.60q: choose from %s", p.Kind, strings.Trim(fmt.Sprint(slices.Sorted(maps.Keys(rules()))), "[]"))
		return
	}
	if !isName(p.Name) {
		c.fail(p, "a phase needs a name of letters, digits and dashes, not %.60q", p.Name)
	} else if slices.ContainsFunc(c.flow.Phases(), func(q Phase) bool { return q.Name == p.Name && (!r.repeats || q.Kind != p.Kind) }) {
		c.fail(p, "two phases are named %q: rename one", p.Name)
	}
	c.checkKeys(p, r)
	p.Role = cmp.Or(strings.ToLower(p.Role), r.role)
	c.checkAgent(p, r)
	c.checkDocuments(p)
	if r.step {
		c.addStep(p)
		return
	}
	c.checkPlace(p, r)
	c.flow = append(c.flow, Stage{Phase: p})
}

func (c *checker) checkKeys(p Phase, r rule) {
	given := map[string]bool{
		"role": p.Role != "", "prompt": p.Prompt != "", "needs": p.Needs != nil, "makes": p.Makes != "", "optional": p.Optional,
		"proof": p.Proof, "reviewers": p.Reviewers != nil, "run": p.Run != "", "timeout": p.Timeout != 0, "on_failure": p.OnFailure != "",
	}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if given[key] && !slices.Contains(strings.Fields(r.keys), key) {
			c.fail(p, "a phase of kind %s takes no %q: remove it", p.Kind, key)
		}
	}
	if p.Kind == Command && strings.TrimSpace(p.Run) == "" {
		c.fail(p, `%s has no command: add "run: ..."`, p.Name)
	}
}

func (c *checker) checkAgent(p Phase, r rule) {
	if r.role == "" {
		return
	}
	// Judges are kept apart from authors.
	roles := []string{"planner", "implementer"}
	if !slices.Contains(roles, r.role) {
		roles = []string{r.role}
	}
	if !slices.Contains(roles, p.Role) {
		c.fail(p, "the role %.60q cannot do a phase of kind %s: use %s", p.Role, p.Kind, strings.Join(roles, " or "))
	}
	if p.Prompt != "" {
		if err := c.usable(p.Prompt); err != nil {
			c.fail(p, "%v", err)
		}
	} else if p.Kind != Review && p.Kind != Judge {
		c.fail(p, `%s has no prompt: add "prompt: NAME"`, p.Name)
	}
}

func (c *checker) checkDocuments(p Phase) {
	needs := p.Needs
	makes := p.Makes
	if p.Kind == Implement && !slices.Contains(needs, "tasks") {
		needs = append(slices.Clone(needs), "tasks")
	}
	for _, need := range needs {
		if !slices.Contains(c.made, need) {
			c.fail(p, "%s needs the document %.60q, which no earlier phase makes", p.Name, need)
		}
	}
	switch {
	case p.Kind == Transcribe:
		makes = "tasks"
	case p.Kind != Write:
		return
	}
	if !slices.Contains(documents, makes) {
		c.fail(p, "makes: want one of %s, not %.60q", strings.Join(documents, ", "), makes)
	} else if slices.Contains(c.made, makes) {
		c.fail(p, "an earlier phase already makes the %s", makes)
	}
	c.made = append(c.made, makes)
}

func (c *checker) checkPlace(p Phase, r rule) {
	switch {
	case !r.many && c.has(p.Kind):
		c.fail(p, "a workflow has only one phase of kind %s", p.Kind)
	case c.last.Kind == Publish, r.rank > 0 && r.rank < rules()[c.last.Kind].rank:
		c.fail(p, "%s must come before %s", p.Name, c.last.Name)
	case p.Kind == Approval && !c.has(Write) && !c.has(Implement):
		c.fail(p, "%s has nothing to approve: put it after a phase of kind write or implement", p.Name)
	case p.Fixes() && c.last.Kind != Implement:
		c.fail(p, "on_failure: fix needs the command to stand after the commit of the tasks and before the branch's review")
	case (p.Kind == Init || p.Kind == Describe) && len(c.flow) > 0 && c.flow[len(c.flow)-1].Kind != Init:
		c.fail(p, "%s must come before %s", p.Name, c.flow[len(c.flow)-1].Name)
	}
	if r.rank > 0 && r.rank >= rules()[c.last.Kind].rank {
		c.last = p
	}
}

func (c *checker) addStep(p Phase) {
	var stage Stage
	if len(c.flow) > 0 {
		stage = c.flow[len(c.flow)-1]
	}
	order := map[Kind][]Kind{Write: {Judge}, Implement: {Verify, Judge, Commit, Heal}}[stage.Kind]
	at := slices.Index(order, p.Kind)
	switch {
	case at < 0:
		c.fail(p, "%s belongs to no stage: verify, judge, commit and heal follow a phase of kind implement, and judge also one of kind write", p.Name)
		return
	case slices.ContainsFunc(stage.Steps, func(q Phase) bool { return slices.Index(order, q.Kind) >= at }):
		c.fail(p, "%s is out of order: the steps are verify, judge, commit and heal, each once", p.Name)
	case stage.Kind == Write && (p.Prompt == "" || p.Reviewers != nil):
		c.fail(p, `the judge of a document takes a "prompt" and no "reviewers"`)
	case stage.Kind == Implement && p.Kind == Judge && (p.Prompt != "" || p.Optional):
		c.fail(p, `the judge of code takes no "prompt" or "optional": name its "reviewers"`)
	}
	stage.Steps = append(stage.Steps, p)
	c.flow[len(c.flow)-1] = stage
}

// finish reports what the workflow lacks, with the mistakes so far.
func (c *checker) finish() error {
	for i, stage := range c.flow {
		_, read := c.flow.Next(i, Write)
		if stage.Kind == Study && !read {
			c.fail(stage.Phase, "no phase would read the report of %s: put it before a phase of kind write", stage.Name)
		}
	}
	for _, kind := range []Kind{Implement, Publish} {
		if !c.has(kind) {
			c.fail(c.last, "the workflow has no phase of kind %s: add one under phases", kind)
		}
	}
	if implement, ok := c.flow.Next(0, Implement); ok {
		for _, kind := range []Kind{Verify, Commit} {
			if _, ok := implement.Step(kind); !ok {
				c.fail(implement.Phase, "%s needs a phase of kind %s after it", implement.Name, kind)
			}
		}
		reviews := func(p Phase) bool {
			return (p.Kind == Judge || p.Kind == Review) && (p.Reviewers == nil || len(p.Reviewers) > 0)
		}
		review, _ := c.flow.Next(0, Review)
		if !reviews(review.Phase) && !slices.ContainsFunc(implement.Steps, reviews) {
			c.fail(implement.Phase, "nobody reviews the code of %s: add a phase of kind judge or review, with reviewers", implement.Name)
		}
	}
	return errors.Join(c.mistakes...)
}
