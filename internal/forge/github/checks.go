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

const actionsApp = "github-actions"

// Checks implements [adapter.API].
func (g *API) Checks(ctx context.Context, r adapter.Repository, pull adapter.Change) ([]adapter.Check, error) {
	runs, err := g.latestRuns(ctx, r, pull.HeadSHA)
	if err != nil {
		return nil, err
	}
	var checks []adapter.Check
	for _, run := range runs {
		check := adapter.Check{
			Name: run.GetName(), State: adapter.CheckPending, URL: run.GetHTMLURL(),
			Summary: cmp.Or(strings.TrimSpace(run.GetOutput().GetTitle()+"\n"+run.GetOutput().GetSummary()), run.GetConclusion()),
		}
		if run.GetStatus() == "completed" {
			check.State = adapter.CheckStateOf(run.GetConclusion())
		}
		// A job of Actions has the id of its check run.
		if run.GetApp().GetSlug() == actionsApp {
			check.Job = run.GetID()
		}
		checks = append(checks, check)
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
	started, err := listAll(func(page sdk.ListOptions) ([]*sdk.WorkflowRun, *sdk.Response, error) {
		found, resp, err := g.client.Actions.ListRepositoryWorkflowRuns(ctx, r.Owner, r.Name, &sdk.ListWorkflowRunsOptions{HeadSHA: commit, ListOptions: page})
		return found.GetWorkflowRuns(), resp, err
	})
	if err != nil && !adapter.Withheld(err) {
		return nil, err
	}
	workflows := map[int64]string{}
	for _, w := range started {
		workflows[w.GetCheckSuiteID()] = fmt.Sprint(w.GetWorkflowID(), " ", w.GetEvent())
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
	rules, err := listAll(func(page sdk.ListOptions) ([]*sdk.RequiredStatusChecksBranchRule, *sdk.Response, error) {
		found, resp, err := g.client.Repositories.ListRulesForBranch(ctx, r.Owner, r.Name, pull.Base, &page)
		return found.GetRequiredStatusChecks(), resp, err
	})
	if err != nil && !adapter.Withheld(err) {
		return nil, err
	}
	for _, rule := range rules {
		for _, check := range rule.Parameters.RequiredStatusChecks {
			names = append(names, check.GetContext())
		}
	}
	return names, nil
}

// JobLog follows GitHub to its storage, on another host that must not see the token.
func (g *API) JobLog(ctx context.Context, r adapter.Repository, job int64, w io.Writer) error {
	address, answer, err := g.client.Actions.GetWorkflowJobLogs(ctx, r.Owner, r.Name, job, 1)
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
