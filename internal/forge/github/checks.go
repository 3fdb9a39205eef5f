package github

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

	sdk "github.com/google/go-github/v93/github"

	"aes/internal/forge/adapter"
)

const (
	actionsApp     = "github-actions"
	checkRunsRoute = "check-runs"
)

// Checks implements [adapter.API].
func (g *API) Checks(ctx context.Context, r adapter.Repository, pull adapter.Change) ([]adapter.Check, error) {
	var checks []adapter.Check
	err := g.unlessRefused(checkRunsRoute, func() (err error) {
		checks, err = g.checkRuns(ctx, r, pull.HeadSHA)
		return err
	})
	if adapter.Withheld(err) { // a fine-grained token cannot use the Checks API
		checks, err = g.actionsJobs(ctx, r, pull.HeadSHA)
	}
	if err != nil {
		return nil, err
	}
	statuses, err := listAll(func(page sdk.ListOptions) ([]*sdk.RepoStatus, *sdk.Response, error) {
		combined, resp, err := g.client.Repositories.GetCombinedStatus(ctx, r.Owner, r.Name, pull.HeadSHA, &page)
		return combined.GetStatuses(), resp, err
	})
	for _, s := range statuses {
		checks = append(checks, adapter.Check{Name: s.GetContext(), State: adapter.CheckStateOf(s.GetState()), Summary: s.GetDescription(), URL: s.GetTargetURL()})
	}
	return checks, err
}

// checkOf describes a check run, a job or a workflow run, which share their words.
func checkOf(name, address, status, conclusion string) adapter.Check {
	check := adapter.Check{Name: name, State: adapter.CheckPending, URL: address, Summary: conclusion, Cancelled: conclusion == "cancelled"}
	if status == "completed" {
		check.State = adapter.CheckStateOf(conclusion)
	}
	return check
}

func (g *API) checkRuns(ctx context.Context, r adapter.Repository, commit string) ([]adapter.Check, error) {
	runs, err := g.latestRuns(ctx, r, commit)
	var checks []adapter.Check
	for _, run := range runs {
		check := checkOf(run.GetName(), run.GetHTMLURL(), run.GetStatus(), run.GetConclusion())
		check.Summary = cmp.Or(strings.TrimSpace(run.GetOutput().GetTitle()+"\n"+run.GetOutput().GetSummary()), check.Summary)
		// A job of Actions has the id of its check run.
		if run.GetApp().GetSlug() == actionsApp {
			check.Job = run.GetID()
		}
		checks = append(checks, check)
	}
	return checks, err
}

// actionsJobs returns the jobs of each workflow's latest run. A run that has not
// passed stands for itself if no job says why, as when it has not started yet.
func (g *API) actionsJobs(ctx context.Context, r adapter.Repository, commit string) ([]adapter.Check, error) {
	runs, err := g.workflowRuns(ctx, r, commit)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(runs, func(a, b *sdk.WorkflowRun) int { return cmp.Compare(b.GetID(), a.GetID()) })
	var checks []adapter.Check
	seen := map[string]bool{}
	for _, run := range runs {
		if seen[workflowOf(run)] {
			continue
		}
		seen[workflowOf(run)] = true
		jobs, err := listAll(func(page sdk.ListOptions) ([]*sdk.WorkflowJob, *sdk.Response, error) {
			found, resp, err := g.client.Actions.ListWorkflowJobs(ctx, r.Owner, r.Name, run.GetID(), &sdk.ListWorkflowJobsOptions{ListOptions: page})
			return found.GetJobs(), resp, err
		})
		if err != nil {
			return nil, err
		}
		whole := checkOf(run.GetName(), run.GetHTMLURL(), run.GetStatus(), run.GetConclusion())
		explained := whole.State == adapter.CheckPassed || whole.State == adapter.CheckSkipped
		for _, job := range jobs {
			check := checkOf(job.GetName(), job.GetHTMLURL(), job.GetStatus(), job.GetConclusion())
			check.Job = job.GetID()
			explained = explained || check.State == whole.State
			checks = append(checks, check)
		}
		if !explained {
			checks = append(checks, whole)
		}
	}
	return checks, nil
}

func (g *API) workflowRuns(ctx context.Context, r adapter.Repository, commit string) ([]*sdk.WorkflowRun, error) {
	return listAll(func(page sdk.ListOptions) ([]*sdk.WorkflowRun, *sdk.Response, error) {
		found, resp, err := g.client.Actions.ListRepositoryWorkflowRuns(ctx, r.Owner, r.Name, &sdk.ListWorkflowRunsOptions{HeadSHA: commit, ListOptions: page})
		return found.GetWorkflowRuns(), resp, err
	})
}

// workflowOf is the same for two runs of which the later replaces the earlier.
func workflowOf(run *sdk.WorkflowRun) string {
	return fmt.Sprint(run.GetWorkflowID(), " ", run.GetEvent())
}

// latestRuns drops each run that a newer one replaces. Jobs of two workflows
// may share a name, and then neither replaces the other.
func (g *API) latestRuns(ctx context.Context, r adapter.Repository, commit string) ([]*sdk.CheckRun, error) {
	runs, err := listAll(func(page sdk.ListOptions) ([]*sdk.CheckRun, *sdk.Response, error) {
		found, resp, err := g.client.Checks.ListCheckRunsForRef(ctx, r.Owner, r.Name, commit, &sdk.ListCheckRunsOptions{ListOptions: page})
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
	started, err := g.workflowRuns(ctx, r, commit)
	if err != nil && !adapter.Withheld(err) {
		return nil, err
	}
	workflows := map[int64]string{}
	for _, w := range started {
		workflows[w.GetCheckSuiteID()] = workflowOf(w)
	}
	slices.SortFunc(runs, func(a, b *sdk.CheckRun) int { return cmp.Compare(b.GetID(), a.GetID()) })
	seen := map[[2]string]bool{}
	var latest []*sdk.CheckRun
	for _, run := range runs {
		suite := run.GetCheckSuite().GetID()
		key := [2]string{run.GetName(), cmp.Or(workflows[suite], fmt.Sprint(suite))}
		if !seen[key] {
			seen[key] = true
			latest = append(latest, run)
		}
	}
	return latest, nil
}

// RequiredChecks reads the branch, since the route of its protection is for administrators.
func (g *API) RequiredChecks(ctx context.Context, r adapter.Repository, pull adapter.Change) ([]string, error) {
	req, err := g.client.NewRequest(ctx, http.MethodGet, fmt.Sprintf("repos/%s/branches/%s", r, url.PathEscape(pull.Base)), nil)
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
	_, err = g.client.Do(req, &branch)
	err = statusError(err)
	if err != nil && !adapter.Withheld(err) {
		return nil, err
	}
	var names []string
	if branch.Protection.Checks.Level != "off" {
		names = branch.Protection.Checks.Contexts
	}
	rules, err := g.rules(ctx, r, pull.Base)
	if err != nil {
		return nil, err
	}
	for _, rule := range rules.RequiredStatusChecks {
		for _, check := range rule.Parameters.RequiredStatusChecks {
			names = append(names, check.GetContext())
		}
	}
	return names, nil
}

// JobLog follows GitHub to its storage, on another host that must not see the token.
func (g *API) JobLog(ctx context.Context, r adapter.Repository, check adapter.Check, w io.Writer) error {
	address, answer, err := g.client.Actions.GetWorkflowJobLogs(ctx, r.Owner, r.Name, check.Job, 1)
	err = statusError(err)
	if err != nil {
		// Here the SDK gives a refusal as plain text.
		if adapter.StatusOf(err) == 0 && answer != nil && answer.Response != nil && answer.StatusCode >= http.StatusBadRequest {
			return &adapter.StatusError{Status: answer.StatusCode, Message: http.StatusText(answer.StatusCode)}
		}
		return err
	}
	if address.Scheme != "https" && !strings.HasPrefix(g.graphQL, address.Scheme+"://") {
		return errors.New("the log's address is not an HTTPS one")
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return adapter.WithoutURL(err)
	}
	resp, err := g.anonymous.Do(req)
	if err != nil {
		// The address is signed, so it is a secret too.
		return &url.Error{Op: "Get", URL: address.Host, Err: adapter.WithoutURL(err)}
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return &adapter.StatusError{Status: resp.StatusCode, Message: http.StatusText(resp.StatusCode)}
	}
	_, err = io.Copy(w, resp.Body)
	return err
}

// rules returns the rulesets' rules on a branch that bear on a merge, or none if the token may not know.
func (g *API) rules(ctx context.Context, r adapter.Repository, branch string) (sdk.BranchRules, error) {
	var all sdk.BranchRules
	err := g.unlessRefused("rules "+branch, func() error {
		pages, err := listAll(func(page sdk.ListOptions) ([]*sdk.BranchRules, *sdk.Response, error) {
			found, resp, err := g.client.Repositories.ListRulesForBranch(ctx, r.Owner, r.Name, branch, &page)
			return []*sdk.BranchRules{cmp.Or(found, &sdk.BranchRules{})}, resp, err
		})
		for _, page := range pages {
			all.RequiredStatusChecks = append(all.RequiredStatusChecks, page.RequiredStatusChecks...)
			all.PullRequest = append(all.PullRequest, page.PullRequest...)
			all.RequiredLinearHistory = append(all.RequiredLinearHistory, page.RequiredLinearHistory...)
		}
		return err
	})
	if adapter.Withheld(err) {
		return all, nil
	}
	return all, err
}
