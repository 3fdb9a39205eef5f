package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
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
	pipelines := map[int64]bool{}
	for _, s := range statuses {
		runs.add(s.ID, s.Status, s.AllowFailure, adapter.Check{Name: s.Name, Summary: s.Description, URL: s.TargetURL})
		pipelines[s.PipelineID] = true
	}
	if head != nil {
		pipelines[head.ID] = true
	}
	delete(pipelines, 0)
	for id := range pipelines {
		if err := g.addJobs(ctx, r, id, runs); err != nil {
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

func (g *API) addJobs(ctx context.Context, r adapter.Repository, pipeline int64, runs latestRuns) error {
	jobs, err := listAll(func(page sdk.ListOptions) ([]*sdk.Job, *sdk.Response, error) {
		return g.client.Jobs.ListPipelineJobs(r.String(), pipeline, &sdk.ListJobsOptions{ListOptions: page}, sdk.WithContext(ctx))
	})
	// With GitLab's own CI turned off, other services' statuses are all there is.
	if adapter.StatusOf(err) == http.StatusForbidden {
		return nil
	}
	for _, j := range jobs {
		runs.add(j.ID, j.Status, j.AllowFailure, adapter.Check{Name: j.Name, Summary: strings.ReplaceAll(j.FailureReason, "_", " "), URL: j.WebURL, Job: j.ID})
	}
	return err
}

// RequiredChecks has nothing to name: GitLab requires a whole pipeline or none.
func (*API) RequiredChecks(context.Context, adapter.Repository, adapter.Change) ([]string, error) {
	return nil, nil
}

// JobLog streams, where the SDK's own method would hold the whole log in memory.
func (g *API) JobLog(ctx context.Context, r adapter.Repository, job int64, w io.Writer) error {
	path := fmt.Sprintf("projects/%s/jobs/%d/trace", sdk.PathEscape(r.String()), job)
	req, err := g.client.NewRequest(http.MethodGet, path, nil, []sdk.RequestOptionFunc{sdk.WithContext(ctx)})
	if err != nil {
		return err
	}
	_, err = g.client.Do(req, w)
	return statusError(err)
}

// Remarks implements [adapter.API].
func (g *API) Remarks(ctx context.Context, r adapter.Repository, number int) ([]adapter.RawRemark, error) {
	notes, err := g.notes(ctx, r, number)
	if err != nil {
		return nil, err
	}
	var remarks []adapter.RawRemark
	for _, n := range notes {
		found := adapter.RawRemark{
			Remark: adapter.Remark{ID: fmt.Sprint("comment-", n.ID), Author: n.Author.Username, Body: n.Body, URL: n.url, Thread: n.thread},
			Closed: n.Resolved,
		}
		if n.CreatedAt != nil {
			found.At = *n.CreatedAt
		}
		if n.Position != nil {
			found.ID = fmt.Sprint("inline-", n.ID)
			found.Path = cmp.Or(n.Position.NewPath, n.Position.OldPath)
			found.Line = int(cmp.Or(n.Position.NewLine, n.Position.OldLine))
		}
		found.Bot, err = g.isBot(ctx, n.Author.ID)
		if err != nil {
			return nil, err
		}
		remarks = append(remarks, found)
	}
	return remarks, nil
}

// isBot asks once for each user, since a comment does not say.
func (g *API) isBot(ctx context.Context, id int64) (bool, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if bot, known := g.bots[id]; known {
		return bot, nil
	}
	user, _, err := g.client.Users.GetUser(id, nil, sdk.WithContext(ctx))
	err = statusError(err)
	if err != nil && adapter.StatusOf(err) != http.StatusNotFound {
		return false, err
	}
	g.bots[id] = err == nil && user.Bot
	return g.bots[id], nil
}

// CanWrite counts membership through a parent or an invited group too.
func (g *API) CanWrite(ctx context.Context, r adapter.Repository, login string) (bool, error) {
	id, err := g.userID(ctx, login)
	if id == 0 {
		return false, err
	}
	member, _, err := g.client.ProjectMembers.GetInheritedProjectMember(r.String(), id, sdk.WithContext(ctx))
	err = statusError(err)
	if adapter.StatusOf(err) == http.StatusNotFound {
		return false, nil
	}
	return err == nil && member.State == "active" && member.AccessLevel >= sdk.DeveloperPermissions, err
}

// Awaiting reads the approvals too, because the merge status names only the first obstacle.
func (g *API) Awaiting(ctx context.Context, r adapter.Repository, pull adapter.Change) (string, error) {
	mr, err := g.mergeRequest(ctx, r, pull.Number)
	if err != nil {
		return "", err
	}
	reviewers, _, err := g.client.MergeRequests.GetMergeRequestReviewers(r.String(), int64(pull.Number), sdk.WithContext(ctx))
	if err != nil {
		return "", statusError(err)
	}
	approvals, _, err := g.client.MergeRequests.GetMergeRequestApprovals(r.String(), int64(pull.Number), sdk.WithContext(ctx))
	if err != nil {
		return "", statusError(err)
	}
	reviewerIn := func(states ...string) string {
		for _, reviewer := range reviewers {
			if reviewer != nil && reviewer.User != nil && slices.Contains(states, reviewer.State) {
				return reviewer.User.Username
			}
		}
		return ""
	}
	objector := reviewerIn("requested_changes")
	asked := reviewerIn("unreviewed", "review_started", "unapproved")
	status := mr.DetailedMergeStatus
	switch {
	case objector != "", status == "requested_changes":
		return adapter.ChangesRequested(cmp.Or(objector, "a reviewer")), nil
	case asked != "":
		return adapter.ReviewRequested(asked), nil
	case approvals.ApprovalsLeft > 0, status == "not_approved":
		return adapter.MissingReview, nil
	}
	return obstacles[mr.DetailedMergeStatus], nil
}

// obstacles are the other values of detailed_merge_status that neither a check nor a push clears.
var obstacles = map[string]string{
	"discussions_not_resolved":   "a thread is not resolved",
	"merge_request_blocked":      "another merge request must be merged first",
	"status_checks_must_pass":    "an external status check has not passed",
	"external_status_checks":     "an external status check has not passed",
	"security_policy_violations": "a security policy is not satisfied",
	"jira_association_missing":   "the title or description must name a Jira issue",
	"title_regex":                "the title does not match the project's pattern",
	"locked_paths":               "someone has locked a changed path",
	"locked_lfs_files":           "someone has locked a changed file",
	"merge_time":                 "it may not be merged before a set time",
}
