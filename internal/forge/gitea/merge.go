package gitea

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"aes/internal/forge/adapter"
	"aes/internal/retry"
)

// ReviewState implements [adapter.API].
func (g *API) ReviewState(ctx context.Context, r adapter.Repository, pull adapter.Change) ([]adapter.RawRemark, adapter.MergeGate, error) {
	remarks, err := g.Remarks(ctx, r, pull.Number)
	if err != nil {
		return nil, adapter.MergeGate{}, err
	}
	gate, err := g.mergeGate(ctx, r, pull)
	return remarks, gate, err
}

func (g *API) mergeGate(ctx context.Context, r adapter.Repository, pull adapter.Change) (adapter.MergeGate, error) {
	gate := adapter.MergeGate{Methods: r.Methods}
	base, err := g.branch(ctx, r, pull.Base)
	if err != nil {
		return gate, err
	}
	gate.Awaiting, err = g.awaitedReview(ctx, r, pull, base)
	if err != nil {
		return gate, err
	}
	blockers, err := g.Blockers(ctx, r, pull.Number)
	if err != nil {
		return gate, err
	}
	if len(blockers) > 0 {
		gate.Awaiting = cmp.Or(gate.Awaiting, "it depends on "+blockers[0])
	}
	var pr sdk.PullRequest
	if err := g.get(ctx, r, fmt.Sprint("pulls/", pull.Number), &pr); err != nil {
		return gate, err
	}
	gate.Undecided = !pr.Mergeable
	if base.Protected && pr.MergeBase != pull.BaseSHA {
		gate.Behind, err = g.refusesOutdated(ctx, r, base)
	}
	return gate, err
}

// refusesOutdated reports whether a protected base takes no branch that lacks its tip. Only
// an administrator may read the rule; for anyone else it is assumed, since that is never refused.
func (g *API) refusesOutdated(ctx context.Context, r adapter.Repository, base sdk.Branch) (bool, error) {
	var rule sdk.BranchProtection
	err := g.get(ctx, r, "branch_protections/"+url.PathEscape(cmp.Or(base.EffectiveBranchProtectionName, base.Name)), &rule)
	if adapter.Withheld(err) {
		return true, nil
	}
	return rule.BlockOnOutdatedBranch, err
}

// awaitedReview says whose review the pull request waits for, or "".
func (g *API) awaitedReview(ctx context.Context, r adapter.Repository, pull adapter.Change, base sdk.Branch) (string, error) {
	client, err := g.client(ctx)
	if err != nil {
		return "", err
	}
	reviews, err := allReviews(client, r, pull.Number)
	if err != nil {
		return "", err
	}
	slices.SortFunc(reviews, func(a, b *sdk.PullReview) int { return cmp.Compare(b.ID, a.ID) })
	decided := map[string]bool{}
	var asked string
	var approvals int64
	for _, review := range reviews {
		who := loginOf(review.Reviewer)
		if review.ReviewerTeam != nil {
			who = r.Owner + "/" + review.ReviewerTeam.Name
		}
		if decided[who] || review.State == sdk.ReviewStateComment || review.State == sdk.ReviewStatePending {
			continue
		}
		decided[who] = true
		// A review is official if its author may approve.
		counts := review.Official && !review.Dismissed
		switch {
		case review.State == sdk.ReviewStateRequestReview:
			asked = adapter.ReviewRequested(who)
		case review.State == sdk.ReviewStateRequestChanges && counts:
			return adapter.ChangesRequested(who), nil
		case review.State == sdk.ReviewStateApproved && counts:
			approvals++
		}
	}
	if asked != "" {
		return asked, nil
	}
	if approvals < base.RequiredApprovals {
		return adapter.MissingReview, nil
	}
	return "", nil
}

// Merge tries for about eight seconds while Gitea still checks the last push for conflicts.
func (g *API) Merge(ctx context.Context, r adapter.Repository, number int, head, method string) error {
	body, err := json.Marshal(sdk.MergePullRequestOption{Style: sdk.MergeStyle(method), HeadCommitId: head})
	if err != nil {
		return err
	}
	return retry.Briefly(ctx, func() (bool, error) {
		err := g.send(ctx, http.MethodPost, r, fmt.Sprintf("pulls/%d/merge", number), bytes.NewReader(body), io.Discard)
		if adapter.StatusOf(err) != http.StatusMethodNotAllowed || !strings.Contains(err.Error(), "try again later") {
			return true, err
		}
		return false, &adapter.StatusError{Status: http.StatusMethodNotAllowed, Message: "it conflicts with its base, or Gitea is still checking that"}
	})
}

// Enqueue is never needed, since Gitea has no merge queue.
func (*API) Enqueue(context.Context, adapter.Repository, int, string, string) error {
	return errors.ErrUnsupported
}
