package review

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"aes/internal/agent"
	"aes/internal/agent/prompt"
	"aes/internal/config"
	"aes/internal/finding"
	"aes/internal/project"
	"aes/internal/review/blind"
)

// reviewLogin reviews a change that adds a login, for which the security reviewer joins. Every
// reviewer gives the same reply. It returns the report, and each reviewer's prompt by its name.
func reviewLogin(t *testing.T, reply string, edit func(req *Request, firstRound string)) (Report, map[string]string) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	repo, base, firstRound := twoTrees(t, nil, map[string][]byte{"login.py": []byte("the old part\n")})
	tree, err := repo.Trees().OverlayFiles(t.Context(), firstRound, map[string][]byte{"more.py": []byte("the new part\n")})
	must(err)
	p, err := project.Open(t.Context(), repo.Dir)
	must(err)
	defer p.Close()
	copies, err := blind.Open(p, "test")
	must(err)
	defer copies.Close()

	var mu sync.Mutex
	prompts := map[string]string{}
	req := Request{Base: base, Tree: tree, Agent: agent.Func(func(_ context.Context, call agent.Request) (agent.Result, error) {
		mu.Lock()
		defer mu.Unlock()
		prompts[call.Reviewer] = call.Prompt
		return agent.Result{Text: reply}, nil
	})}
	req.Standards, err = StandardsAt(p.Repo, []string{"auto"}, base)
	must(err)
	edit(&req, firstRound)
	report, err := New(p, config.Default(), copies).Review(t.Context(), req)
	must(err)
	return report, prompts
}

func TestSizeAndTitleAreTakenOnlyWhenAskedFor(t *testing.T) {
	const reply = `{"findings": [], "size": "Small", "pull_request": {"title": "Add a\nlogin", "summary": "Users sign in."}}`
	report, prompts := reviewLogin(t, reply, func(*Request, string) {})
	if report.Size != "" || report.PullRequest != nil || strings.Contains(prompts["rules"], `"pull_request"`) || strings.Contains(prompts["rules"], `"size"`) {
		t.Errorf("got %q and %v from:\n%s", report.Size, report.PullRequest, prompts["rules"])
	}
	report, prompts = reviewLogin(t, reply, func(req *Request, _ string) {
		req.AskSize = true
		req.PullRequest = &prompt.PullRequest{Title: "Old title", Language: "Japanese", Subjects: []string{"feat: a sample"}}
	})
	if report.Size != SizeSmall || report.PullRequest == nil || report.PullRequest.Title != "Add a login" {
		t.Errorf("got %q and %v", report.Size, report.PullRequest)
	}
	for _, want := range []string{`"size"`, `"scores"`, "Old title", "in Japanese", "feat: a sample"} {
		if !strings.Contains(prompts["rules"], want) || strings.Contains(prompts["security"], want) {
			t.Errorf("%s is not put to the general reviewer alone", want)
		}
	}
}

func TestWhoReadsWhatInALaterRound(t *testing.T) {
	both := []string{"rules", "security"}
	theirs := []finding.Finding{{Title: "A hole", Blocking: true, Reports: []finding.Report{{Reviewer: "security"}}}}
	for name, tc := range map[string]struct {
		edit func(req *Request, firstRound string)
		want string // who is called, with "+old" if it is shown what the first round had
	}{
		"a first round":   {func(*Request, string) {}, "rules+old security+old"},
		"one has read it": {func(r *Request, _ string) { r.AlreadyRead = both[:1] }, "security+old"},
		"all have":        {func(r *Request, _ string) { r.AlreadyRead = both }, ""},
		"nothing is new":  {func(r *Request, _ string) { r.Earlier = Round{Tree: r.Tree, Reviewers: both} }, ""},
		"a further change": {
			func(r *Request, first string) { r.Earlier = Round{Tree: first, Reviewers: both} }, "rules",
		},
		"a fix of the specialist's finding": {
			func(r *Request, first string) { r.Earlier = Round{Tree: first, Reviewers: both, Findings: theirs} }, "rules security",
		},
		"a specialist that is new": {
			func(r *Request, first string) { r.Earlier = Round{Tree: first, Reviewers: both[:1]} }, "rules security+old",
		},
		"a first title": {
			func(r *Request, first string) {
				r.Earlier = Round{Tree: first, Reviewers: both}
				r.PullRequest = &prompt.PullRequest{}
			}, "rules+old",
		},
	} {
		report, prompts := reviewLogin(t, `{"findings": []}`, tc.edit)
		var got []string
		for _, reviewer := range slices.Sorted(maps.Keys(prompts)) {
			if strings.Contains(prompts[reviewer], "the old part") {
				reviewer += "+old"
			}
			got = append(got, reviewer)
		}
		if strings.Join(got, " ") != tc.want || report.Verdict != Pass || !slices.Equal(report.Readers(), both) || len(report.NotReviewed) > 0 {
			t.Errorf("%s: called %q, want %q; the report is %+v", name, got, tc.want, report)
		}
	}
}
