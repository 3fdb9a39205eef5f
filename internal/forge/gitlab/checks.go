package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"aes/internal/forge/adapter"
)

// latestRuns holds the latest run of each check. Jobs and statuses share one
// series of ids, and a retry gets a new one.
type latestRuns map[string]checkRun

type checkRun struct {
	adapter.Check
	id int64
}

func (runs latestRuns) add(id int64, status string, mayFail bool, c adapter.Check) {
	if id < runs[c.Name].id {
		return
	}
	switch status {
	case "success":
		c.State = adapter.CheckPassed
	case "skipped":
		c.State = adapter.CheckSkipped
	case "failed", "canceled":
		c.State = adapter.CheckFailed
		c.Summary = cmp.Or(c.Summary, status)
		c.Cancelled = status == "canceled"
		if mayFail {
			c.State = adapter.CheckSkipped
			c.Summary = status + ", which the pipeline allows"
		}
	case "manual":
		c.State = adapter.CheckPending
		c.Summary = "waits for a person to start it"
		if mayFail {
			c.State = adapter.CheckSkipped
		}
	default:
		c.State = adapter.CheckPending
	}
	runs[c.Name] = checkRun{c, id}
}

// Checks starts from the commit's statuses, which hold other services' results
// but neither tell a job from those nor cover a merged-results pipeline.
func (g *API) Checks(ctx context.Context, r adapter.Repository, pull adapter.Change) ([]adapter.Check, error) {
	head, err := g.headPipeline(ctx, r, pull)
	if err != nil {
		return nil, err
	}
	statuses, err := listAll(func(page sdk.ListOptions) ([]*sdk.CommitStatus, *sdk.Response, error) {
		return g.client.Commits.GetCommitStatuses(r.String(), pull.HeadSHA, &sdk.GetCommitStatusesOptions{ListOptions: page}, sdk.WithContext(ctx))
	})
	if err != nil {
		return nil, err
	}
	runs := latestRuns{}
	pipelines := map[int64]int64{} // the fork that each ran in, or 0
	for _, s := range statuses {
		runs.add(s.ID, s.Status, s.AllowFailure, adapter.Check{Name: s.Name, Summary: s.Description, URL: s.TargetURL})
		pipelines[s.PipelineID] = 0
	}
	if head != nil {
		pipelines[head.ID] = 0
		if head.ProjectID != r.ID {
			pipelines[head.ID] = head.ProjectID
		}
	}
	delete(pipelines, 0)
	for id, fork := range pipelines {
		if err := g.addJobs(ctx, r, fork, id, runs); err != nil {
			return nil, err
		}
	}
	if head != nil {
		runs.addPipeline(head)
	}
	var checks []adapter.Check
	for _, name := range slices.Sorted(maps.Keys(runs)) {
		checks = append(checks, runs[name].Check)
	}
	return checks, nil
}

// addPipeline makes the pipeline a check of its own if it has not passed and no
// job says why: its file is invalid, or a trigger job waits for another pipeline.
func (runs latestRuns) addPipeline(p *sdk.Pipeline) {
	if p.Status == "success" || p.Status == "skipped" {
		return
	}
	for _, run := range runs {
		if run.State == adapter.CheckFailed || run.State == adapter.CheckPending {
			return
		}
	}
	const name = "pipeline"
	delete(runs, name)
	runs.add(0, p.Status, false, adapter.Check{Name: name, Summary: p.YamlErrors, URL: p.WebURL})
}

// headPipeline returns nil while the newest pipeline is still an earlier commit's.
func (g *API) headPipeline(ctx context.Context, r adapter.Repository, pull adapter.Change) (*sdk.Pipeline, error) {
	mr, err := g.mergeRequest(ctx, r, pull.Number)
	if err != nil {
		return nil, err
	}
	p := mr.HeadPipeline
	switch {
	case p == nil, p.SHA == pull.HeadSHA:
		return p, nil
	case p.Ref != fmt.Sprintf("refs/merge-requests/%d/merge", pull.Number):
		return nil, nil
	}
	// A merged-results pipeline runs on a commit that joins the base and the head.
	merged, _, err := g.client.Commits.GetCommit(r.String(), p.SHA, nil, sdk.WithContext(ctx))
	err = statusError(err)
	if err == nil && slices.Contains(merged.ParentIDs, pull.HeadSHA) {
		return p, nil
	}
	if adapter.StatusOf(err) == http.StatusNotFound {
		return nil, nil
	}
	return nil, err
}

func (g *API) addJobs(ctx context.Context, r adapter.Repository, fork, pipeline int64, runs latestRuns) error {
	jobs, err := listAll(func(page sdk.ListOptions) ([]*sdk.Job, *sdk.Response, error) {
		return g.client.Jobs.ListPipelineJobs(projectOf(r, fork), pipeline, &sdk.ListJobsOptions{ListOptions: page}, sdk.WithContext(ctx))
	})
	// With GitLab's own CI turned off, other services' statuses are all there is.
	if adapter.StatusOf(err) == http.StatusForbidden {
		return nil
	}
	for _, j := range jobs {
		runs.add(j.ID, j.Status, j.AllowFailure, adapter.Check{Name: j.Name, Summary: strings.ReplaceAll(j.FailureReason, "_", " "), URL: j.WebURL, Job: j.ID, JobRepository: fork})
	}
	return err
}

// RequiredChecks has nothing to name: GitLab requires a whole pipeline or none.
func (*API) RequiredChecks(context.Context, adapter.Repository, adapter.Change) ([]string, error) {
	return nil, nil
}

// JobLog streams, where the SDK's own method would hold the whole log in memory.
func (g *API) JobLog(ctx context.Context, r adapter.Repository, check adapter.Check, w io.Writer) error {
	path := fmt.Sprintf("projects/%s/jobs/%d/trace", sdk.PathEscape(projectOf(r, check.JobRepository)), check.Job)
	req, err := g.client.NewRequest(http.MethodGet, path, nil, []sdk.RequestOptionFunc{sdk.WithContext(ctx)})
	if err != nil {
		return err
	}
	_, err = g.client.Do(req, w)
	return statusError(err)
}

// projectOf names the project of a pipeline. That of a fork's merge request runs in the fork.
func projectOf(r adapter.Repository, fork int64) string {
	if fork != 0 {
		return strconv.FormatInt(fork, 10)
	}
	return r.String()
}
