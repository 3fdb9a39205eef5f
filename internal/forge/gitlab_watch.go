package forge

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
)

// gitlabRuns holds the latest run of each check. Jobs and statuses share one
// series of ids, and a retry gets a new one.
type gitlabRuns map[string]gitlabRun

type gitlabRun struct {
	Check
	id int64
}

func (runs gitlabRuns) add(id int64, status string, mayFail bool, c Check) {
	if id < runs[c.Name].id {
		return
	}
	switch status {
	case "success":
		c.State = CheckPassed
	case "skipped":
		c.State = CheckSkipped
	case "failed", "canceled":
		c.State, c.Summary = CheckFailed, cmp.Or(c.Summary, status)
		if mayFail {
			c.State, c.Summary = CheckSkipped, status+", which the pipeline allows"
		}
	case "manual":
		c.State, c.Summary = CheckPending, "waits for a person to start it"
		if mayFail {
			c.State = CheckSkipped
		}
	default:
		c.State = CheckPending
	}
	runs[c.Name] = gitlabRun{c, id}
}

// checks starts from the commit's statuses, which hold other services' results
// but neither tell a job from those nor cover a merged-results pipeline.
func (g *gitlabAPI) checks(ctx context.Context, r repository, pull Change) ([]Check, error) {
	head, err := g.headPipeline(ctx, r, pull)
	if err != nil {
		return nil, err
	}
	statuses, err := gitlabList(func(page gitlab.ListOptions) ([]*gitlab.CommitStatus, *gitlab.Response, error) {
		return g.sdk.Commits.GetCommitStatuses(r.String(), pull.HeadSHA, &gitlab.GetCommitStatusesOptions{ListOptions: page}, gitlab.WithContext(ctx))
	})
	if err != nil {
		return nil, err
	}
	runs, pipelines := gitlabRuns{}, map[int64]bool{}
	for _, s := range statuses {
		runs.add(s.ID, s.Status, s.AllowFailure, Check{Name: s.Name, Summary: s.Description, URL: s.TargetURL})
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
	var checks []Check
	for _, name := range slices.Sorted(maps.Keys(runs)) {
		checks = append(checks, runs[name].Check)
	}
	return checks, nil
}

// addPipeline makes the pipeline a check of its own if it has not passed and no
// job says why: its file is invalid, or a trigger job waits for another pipeline.
func (runs gitlabRuns) addPipeline(p *gitlab.Pipeline) {
	if p.Status == "success" || p.Status == "skipped" {
		return
	}
	for _, run := range runs {
		if run.State == CheckFailed || run.State == CheckPending {
			return
		}
	}
	const name = "pipeline"
	delete(runs, name)
	runs.add(0, p.Status, false, Check{Name: name, Summary: p.YamlErrors, URL: p.WebURL})
}

// headPipeline returns nil while the newest pipeline is still an earlier commit's.
func (g *gitlabAPI) headPipeline(ctx context.Context, r repository, pull Change) (*gitlab.Pipeline, error) {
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
	merged, _, err := g.sdk.Commits.GetCommit(r.String(), p.SHA, nil, gitlab.WithContext(ctx))
	if err = gitlabError(err); err == nil && slices.Contains(merged.ParentIDs, pull.HeadSHA) {
		return p, nil
	} else if statusOf(err) == http.StatusNotFound {
		return nil, nil
	}
	return nil, err
}

func (g *gitlabAPI) addJobs(ctx context.Context, r repository, pipeline int64, runs gitlabRuns) error {
	jobs, err := gitlabList(func(page gitlab.ListOptions) ([]*gitlab.Job, *gitlab.Response, error) {
		return g.sdk.Jobs.ListPipelineJobs(r.String(), pipeline, &gitlab.ListJobsOptions{ListOptions: page}, gitlab.WithContext(ctx))
	})
	// With GitLab's own CI turned off, other services' statuses are all there is.
	if statusOf(err) == http.StatusForbidden {
		return nil
	}
	for _, j := range jobs {
		runs.add(j.ID, j.Status, j.AllowFailure, Check{Name: j.Name, Summary: strings.ReplaceAll(j.FailureReason, "_", " "), URL: j.WebURL, Job: j.ID})
	}
	return err
}

// required has nothing to name: GitLab requires a whole pipeline or none.
func (*gitlabAPI) required(context.Context, repository, Change) ([]string, error) { return nil, nil }

// jobLog streams, where the SDK's own method would hold the whole log in memory.
func (g *gitlabAPI) jobLog(ctx context.Context, r repository, job int64, w io.Writer) error {
	path := fmt.Sprintf("projects/%s/jobs/%d/trace", gitlab.PathEscape(r.String()), job)
	req, err := g.sdk.NewRequest(http.MethodGet, path, nil, []gitlab.RequestOptionFunc{gitlab.WithContext(ctx)})
	if err != nil {
		return err
	}
	_, err = g.sdk.Do(req, w)
	return gitlabError(err)
}

func (g *gitlabAPI) remarks(ctx context.Context, r repository, number int) ([]remark, error) {
	notes, err := g.notes(ctx, r, number)
	if err != nil {
		return nil, err
	}
	var remarks []remark
	for _, n := range notes {
		found := remark{
			Remark:  Remark{ID: fmt.Sprint("comment-", n.ID), Author: n.Author.Username, Body: n.Body, URL: n.url, Thread: n.thread},
			settled: n.Resolved,
		}
		if n.CreatedAt != nil {
			found.at = *n.CreatedAt
		}
		if p := n.Position; p != nil {
			found.ID, found.Path, found.Line = fmt.Sprint("inline-", n.ID), cmp.Or(p.NewPath, p.OldPath), int(cmp.Or(p.NewLine, p.OldLine))
		}
		if found.bot, err = g.isBot(ctx, n.Author.ID); err != nil {
			return nil, err
		}
		remarks = append(remarks, found)
	}
	return remarks, nil
}

// isBot asks once for each user, since a comment does not say.
func (g *gitlabAPI) isBot(ctx context.Context, id int64) (bool, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if bot, known := g.bots[id]; known {
		return bot, nil
	}
	user, _, err := g.sdk.Users.GetUser(id, nil, gitlab.WithContext(ctx))
	if err = gitlabError(err); err != nil && statusOf(err) != http.StatusNotFound {
		return false, err
	}
	g.bots[id] = err == nil && user.Bot
	return g.bots[id], nil
}

// canWrite counts membership through a parent or an invited group too.
func (g *gitlabAPI) canWrite(ctx context.Context, r repository, login string) (bool, error) {
	id, err := g.userID(ctx, login)
	if id == 0 {
		return false, err
	}
	member, _, err := g.sdk.ProjectMembers.GetInheritedProjectMember(r.String(), id, gitlab.WithContext(ctx))
	if err = gitlabError(err); statusOf(err) == http.StatusNotFound {
		return false, nil
	}
	return err == nil && member.State == "active" && member.AccessLevel >= gitlab.DeveloperPermissions, err
}

// awaiting reads the approvals too, because the merge status names only the first obstacle.
func (g *gitlabAPI) awaiting(ctx context.Context, r repository, pull Change) (string, error) {
	mr, err := g.mergeRequest(ctx, r, pull.Number)
	if err != nil {
		return "", err
	}
	reviewers, _, err := g.sdk.MergeRequests.GetMergeRequestReviewers(r.String(), int64(pull.Number), gitlab.WithContext(ctx))
	if err != nil {
		return "", gitlabError(err)
	}
	approvals, _, err := g.sdk.MergeRequests.GetMergeRequestApprovals(r.String(), int64(pull.Number), gitlab.WithContext(ctx))
	if err != nil {
		return "", gitlabError(err)
	}
	reviewerIn := func(states ...string) string {
		for _, reviewer := range reviewers {
			if reviewer != nil && reviewer.User != nil && slices.Contains(states, reviewer.State) {
				return reviewer.User.Username
			}
		}
		return ""
	}
	objector, asked := reviewerIn("requested_changes"), reviewerIn("unreviewed", "review_started", "unapproved")
	switch status := mr.DetailedMergeStatus; {
	case objector != "", status == "requested_changes":
		return changesAsked(cmp.Or(objector, "a reviewer")), nil
	case asked != "":
		return reviewAsked(asked), nil
	case approvals.ApprovalsLeft > 0, status == "not_approved":
		return missingReview, nil
	}
	return gitlabObstacles[mr.DetailedMergeStatus], nil
}

// gitlabObstacles are the other values of detailed_merge_status that neither a check nor a push clears.
var gitlabObstacles = map[string]string{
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
