package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	sdk "github.com/google/go-github/v93/github"

	"aes/internal/forge/adapter"
)

// ReviewState goes by mergeable_state, and reads the reviews to say what is behind it.
func (g *API) ReviewState(ctx context.Context, r adapter.Repository, pull adapter.Change) ([]adapter.RawRemark, adapter.MergeGate, error) {
	graph, err := g.graphPull(ctx, r, pull.Number)
	if err != nil {
		return nil, adapter.MergeGate{}, err
	}
	remarks, err := g.remarks(ctx, r, pull.Number, graph)
	if err != nil {
		return nil, adapter.MergeGate{}, err
	}
	gate, err := g.mergeGate(ctx, r, pull, graph)
	return remarks, gate, err
}

func (g *API) mergeGate(ctx context.Context, r adapter.Repository, pull adapter.Change, graph graphPull) (adapter.MergeGate, error) {
	gate := adapter.MergeGate{Queue: graph.IsMergeQueueEnabled, Queued: graph.IsInMergeQueue}
	pr, _, err := g.client.PullRequests.Get(ctx, r.Owner, r.Name, pull.Number)
	if err != nil {
		return gate, statusError(err)
	}
	gate.Methods, err = g.methods(ctx, r, pull.Base, graph)
	if err != nil {
		return gate, err
	}
	gate.Awaiting, err = g.awaitedReview(ctx, r, pull.Number, graph)
	if err != nil {
		return gate, err
	}
	switch pr.GetMergeableState() {
	case "unknown", "dirty": // git says whether there really is a conflict
		gate.Undecided = true
	case "unstable": // a check has not passed, which this token may be unable to see
		gate.Undecided = g.isRefused(checkRunsRoute)
	case "behind": // a queue tests the result of the merge itself
		gate.Behind = !gate.Queue
	case "blocked":
		if slices.ContainsFunc(graph.ReviewThreads.Nodes, func(t graphThread) bool { return !t.IsResolved }) {
			gate.Awaiting = cmp.Or(gate.Awaiting, adapter.OpenThread)
		} else if !gate.Queue {
			gate.Awaiting = cmp.Or(gate.Awaiting, "a rule of the base branch is not met")
		}
	}
	return gate, nil
}

// methods narrows the repository's merge methods by the base's rules.
func (g *API) methods(ctx context.Context, r adapter.Repository, base string, graph graphPull) ([]string, error) {
	rules, err := g.rules(ctx, r, base)
	if err != nil {
		return nil, err
	}
	allowed := func(method string) bool {
		if r.Methods != nil && !slices.Contains(r.Methods, method) {
			return false
		}
		return !slices.ContainsFunc(rules.PullRequest, func(rule *sdk.PullRequestBranchRule) bool {
			listed := rule.Parameters.AllowedMergeMethods
			return len(listed) > 0 && !slices.Contains(listed, sdk.PullRequestMergeMethod(method))
		})
	}
	linear := len(rules.RequiredLinearHistory) > 0 || graph.BaseRef.RefUpdateRule.RequiresLinearHistory
	return adapter.AllowedMethods(allowed(adapter.MethodMerge) && !linear, allowed(adapter.MethodSquash), allowed(adapter.MethodRebase)), nil
}

// awaitedReview says whose review the pull request waits for, or "".
func (g *API) awaitedReview(ctx context.Context, r adapter.Repository, number int, graph graphPull) (string, error) {
	reviews, err := g.reviews(ctx, r, number)
	if err != nil {
		return "", err
	}
	decided := map[string]bool{}
	for _, review := range slices.Backward(reviews) {
		login := review.GetUser().GetLogin()
		state := review.GetState()
		if decided[login] || login == "" || state == "COMMENTED" || state == "PENDING" {
			continue
		}
		decided[login] = true
		if state != "CHANGES_REQUESTED" {
			continue
		}
		writes, err := g.CanWrite(ctx, r, login)
		if writes || err != nil {
			return adapter.ChangesRequested(login), err
		}
	}
	asked, _, err := g.client.PullRequests.ListReviewers(ctx, r.Owner, r.Name, number)
	switch {
	case err != nil:
		return "", statusError(err)
	case len(asked.GetUsers()) > 0:
		return adapter.ReviewRequested(asked.Users[0].GetLogin()), nil
	case len(asked.GetTeams()) > 0:
		return adapter.ReviewRequested(asked.Teams[0].GetSlug()), nil
	case graph.ReviewDecision == "REVIEW_REQUIRED":
		return adapter.MissingReview, nil
	case graph.ReviewDecision == "CHANGES_REQUESTED":
		return adapter.ChangesRequested("a reviewer"), nil
	}
	return "", nil
}

// Merge implements [adapter.API].
func (g *API) Merge(ctx context.Context, r adapter.Repository, number int, head, method string) error {
	result, _, err := g.client.PullRequests.Merge(ctx, r.Owner, r.Name, number, "", &sdk.PullRequestOptions{SHA: head, MergeMethod: method})
	if err == nil && !result.GetMerged() {
		return &adapter.StatusError{Status: http.StatusMethodNotAllowed, Message: result.GetMessage()}
	}
	return statusError(err)
}

// Enqueue leaves the method to the queue's own setting.
func (g *API) Enqueue(ctx context.Context, r adapter.Repository, number int, head, _ string) error {
	graph, err := g.graphPull(ctx, r, number)
	if err != nil || graph.IsInMergeQueue {
		return err
	}
	return g.graph(ctx, fmt.Sprintf("mutation{enqueuePullRequest(input:{pullRequestId:%q,expectedHeadOid:%q}){clientMutationId}}", graph.ID, head), nil)
}
