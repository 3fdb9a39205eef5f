package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-github/v93/github"
)

const actionsApp = "github-actions"

func (g *githubAPI) checks(ctx context.Context, r repository, pull Change) ([]Check, error) {
	runs, err := g.latestRuns(ctx, r, pull.HeadSHA)
	if err != nil {
		return nil, err
	}
	var checks []Check
	for _, run := range runs {
		check := Check{
			Name: run.GetName(), State: CheckPending, URL: run.GetHTMLURL(),
			Summary: cmp.Or(strings.TrimSpace(run.GetOutput().GetTitle()+"\n"+run.GetOutput().GetSummary()), run.GetConclusion()),
		}
		if run.GetStatus() == "completed" {
			check.State = stateOf(run.GetConclusion())
		}
		// A job of Actions has the id of its check run.
		if run.GetApp().GetSlug() == actionsApp {
			check.Job = run.GetID()
		}
		checks = append(checks, check)
	}
	statuses, err := githubList(func(page github.ListOptions) ([]*github.RepoStatus, *github.Response, error) {
		combined, resp, err := g.sdk.Repositories.GetCombinedStatus(ctx, r.owner, r.name, pull.HeadSHA, &page)
		return combined.GetStatuses(), resp, err
	})
	for _, s := range statuses {
		checks = append(checks, Check{Name: s.GetContext(), State: stateOf(s.GetState()), Summary: s.GetDescription(), URL: s.GetTargetURL()})
	}
	return checks, err
}

// stateOf reads the words of GitHub and Gitea. One that it does not know is no pass.
func stateOf(word string) CheckState {
	switch word {
	case "success", "neutral":
		return CheckPassed
	case "skipped":
		return CheckSkipped
	case "pending", "action_required":
		return CheckPending
	}
	return CheckFailed
}

// latestRuns drops each run that a newer one replaces. Jobs of two workflows
// may share a name, and then neither replaces the other.
func (g *githubAPI) latestRuns(ctx context.Context, r repository, commit string) ([]*github.CheckRun, error) {
	runs, err := githubList(func(page github.ListOptions) ([]*github.CheckRun, *github.Response, error) {
		found, resp, err := g.sdk.Checks.ListCheckRunsForRef(ctx, r.owner, r.name, commit, &github.ListCheckRunsOptions{ListOptions: page})
		return found.GetCheckRuns(), resp, err
	})
	if err != nil {
		return nil, err
	}
	names := map[string]bool{}
	for _, run := range runs {
		names[run.GetName()] = true
	}
	if len(names) == len(runs) {
		return runs, nil
	}
	started, err := githubList(func(page github.ListOptions) ([]*github.WorkflowRun, *github.Response, error) {
		found, resp, err := g.sdk.Actions.ListRepositoryWorkflowRuns(ctx, r.owner, r.name, &github.ListWorkflowRunsOptions{HeadSHA: commit, ListOptions: page})
		return found.GetWorkflowRuns(), resp, err
	})
	if err != nil && !withheld(err) {
		return nil, err
	}
	workflows := map[int64]string{}
	for _, w := range started {
		workflows[w.GetCheckSuiteID()] = fmt.Sprint(w.GetWorkflowID(), " ", w.GetEvent())
	}
	slices.SortFunc(runs, func(a, b *github.CheckRun) int { return cmp.Compare(b.GetID(), a.GetID()) })
	seen := map[[2]string]bool{}
	var latest []*github.CheckRun
	for _, run := range runs {
		suite := run.GetCheckSuite().GetID()
		if key := [2]string{run.GetName(), cmp.Or(workflows[suite], fmt.Sprint(suite))}; !seen[key] {
			seen[key], latest = true, append(latest, run)
		}
	}
	return latest, nil
}

// required reads the branch, since the route of its protection is for administrators.
func (g *githubAPI) required(ctx context.Context, r repository, pull Change) ([]string, error) {
	req, err := g.sdk.NewRequest(ctx, http.MethodGet, fmt.Sprintf("repos/%s/branches/%s", r, url.PathEscape(pull.Base)), nil)
	if err != nil {
		return nil, err
	}
	var branch struct {
		Protection struct {
			Checks struct {
				Level    string `json:"enforcement_level"`
				Contexts []string
			} `json:"required_status_checks"`
		}
	}
	_, err = g.sdk.Do(req, &branch)
	if err = githubError(err); err != nil && !withheld(err) {
		return nil, err
	}
	var names []string
	if branch.Protection.Checks.Level != "off" {
		names = branch.Protection.Checks.Contexts
	}
	rules, err := githubList(func(page github.ListOptions) ([]*github.RequiredStatusChecksBranchRule, *github.Response, error) {
		found, resp, err := g.sdk.Repositories.ListRulesForBranch(ctx, r.owner, r.name, pull.Base, &page)
		return found.GetRequiredStatusChecks(), resp, err
	})
	if err != nil && !withheld(err) {
		return nil, err
	}
	for _, rule := range rules {
		for _, check := range rule.Parameters.RequiredStatusChecks {
			names = append(names, check.GetContext())
		}
	}
	return names, nil
}

// jobLog follows GitHub to its storage, on another host that must not see the token.
func (g *githubAPI) jobLog(ctx context.Context, r repository, job int64, w io.Writer) error {
	address, answer, err := g.sdk.Actions.GetWorkflowJobLogs(ctx, r.owner, r.name, job, 1)
	if err = githubError(err); err != nil {
		// Here the SDK gives a refusal as plain text.
		if statusOf(err) == 0 && answer != nil && answer.Response != nil && answer.StatusCode >= http.StatusBadRequest {
			return &statusError{status: answer.StatusCode, message: http.StatusText(answer.StatusCode)}
		}
		return err
	}
	if address.Scheme != "https" && !strings.HasPrefix(g.graphQL, address.Scheme+"://") {
		return errors.New("the log's address is not an HTTPS one")
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return withoutURL(err)
	}
	resp, err := g.anonymous.Do(req)
	if err != nil {
		// The address is signed, so it is a secret too.
		return &url.Error{Op: "Get", URL: address.Host, Err: withoutURL(err)}
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return &statusError{status: resp.StatusCode, message: http.StatusText(resp.StatusCode)}
	}
	_, err = io.Copy(w, resp.Body)
	return err
}
