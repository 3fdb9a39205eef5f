package gitlab

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"aes/internal/forge/adapter"
)

// ReviewState implements [adapter.API].
func (g *API) ReviewState(ctx context.Context, r adapter.Repository, pull adapter.Change) ([]adapter.RawRemark, adapter.MergeGate, error) {
	remarks, err := g.Remarks(ctx, r, pull.Number)
	if err != nil {
		return nil, adapter.MergeGate{}, err
	}
	gate, err := g.mergeGate(ctx, r, pull.Number)
	return remarks, gate, err
}

func (g *API) mergeGate(ctx context.Context, r adapter.Repository, number int) (adapter.MergeGate, error) {
	gate := adapter.MergeGate{Methods: r.Methods}
	mr, err := g.mergeRequest(ctx, r, number)
	if err != nil {
		return gate, err
	}
	gate.Awaiting, err = g.awaitedReview(ctx, r, number)
	if err != nil {
		return gate, err
	}
	switch mr.DetailedMergeStatus {
	case "mergeable", "":
	case "need_rebase":
		gate.Behind = true
	case "unchecked", "checking", "preparing", "approvals_syncing", "ci_still_running", "conflict":
		gate.Undecided = true
	default:
		gate.Awaiting = cmp.Or(gate.Awaiting, obstacles[mr.DetailedMergeStatus], "GitLab reports "+mr.DetailedMergeStatus)
	}
	project, _, err := g.client.Projects.GetProject(r.String(), nil, sdk.WithContext(ctx))
	if err != nil || !project.MergeTrainsEnabled {
		return gate, statusError(err)
	}
	gate.Queue = true
	gate.Queued, err = g.onTrain(ctx, r, number)
	return gate, err
}

// awaitedReview reads the reviewers and the approvals, because the merge status names only the first obstacle.
func (g *API) awaitedReview(ctx context.Context, r adapter.Repository, number int) (string, error) {
	reviewers, _, err := g.client.MergeRequests.GetMergeRequestReviewers(r.String(), int64(number), sdk.WithContext(ctx))
	if err != nil {
		return "", statusError(err)
	}
	approvals, _, err := g.client.MergeRequests.GetMergeRequestApprovals(r.String(), int64(number), sdk.WithContext(ctx))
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
	switch {
	case objector != "":
		return adapter.ChangesRequested(objector), nil
	case asked != "":
		return adapter.ReviewRequested(asked), nil
	case approvals.ApprovalsLeft > 0:
		return adapter.MissingReview, nil
	}
	return "", nil
}

// obstacles word the values of detailed_merge_status that neither a check nor a push clears.
var obstacles = map[string]string{
	"discussions_not_resolved":   adapter.OpenThread,
	"draft_status":               adapter.IsDraft,
	"not_approved":               adapter.MissingReview,
	"requested_changes":          adapter.ChangesRequested("a reviewer"),
	"ci_must_pass":               "the project requires a pipeline that has passed",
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

// Merge can choose only whether to squash. The rest is the project's setting.
func (g *API) Merge(ctx context.Context, r adapter.Repository, number int, head, method string) error {
	if method == "rebase" {
		project, _, err := g.client.Projects.GetProject(r.String(), nil, sdk.WithContext(ctx))
		if err != nil {
			return statusError(err)
		}
		if project.MergeMethod != sdk.FastForwardMerge {
			return &adapter.StatusError{Status: http.StatusMethodNotAllowed, Message: "on GitLab, rebase needs a project whose merge method is fast-forward"}
		}
	}
	opts := &sdk.AcceptMergeRequestOptions{SHA: &head, Squash: new(method == "squash")}
	_, _, err := g.client.MergeRequests.AcceptMergeRequest(r.String(), int64(number), opts, sdk.WithContext(ctx))
	return statusError(err)
}

// Enqueue adds a merge request to the merge train.
func (g *API) Enqueue(ctx context.Context, r adapter.Repository, number int, head, method string) error {
	queued, err := g.onTrain(ctx, r, number)
	if queued || err != nil {
		return err
	}
	opts := &sdk.AddMergeRequestToMergeTrainOptions{SHA: &head, Squash: new(method == adapter.MethodSquash)}
	_, _, err = g.client.MergeTrains.AddMergeRequestToMergeTrain(r.String(), int64(number), opts, sdk.WithContext(ctx))
	return statusError(err)
}

func (g *API) onTrain(ctx context.Context, r adapter.Repository, number int) (bool, error) {
	_, _, err := g.client.MergeTrains.GetMergeRequestOnAMergeTrain(r.String(), int64(number), sdk.WithContext(ctx))
	err = statusError(err)
	if adapter.Withheld(err) {
		return false, nil
	}
	return err == nil, err
}
