package github

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"aes/internal/forge/adapter"
)

// graph sends a GraphQL query, and decodes its data. An error in the reply is
// a 403, unless it may pass: GitHub reports both kinds with the status 200.
func (g *API) graph(ctx context.Context, query string, data any) error {
	req, err := g.client.NewRequest(ctx, http.MethodPost, g.graphQL, map[string]string{"query": query})
	if err != nil {
		return err
	}
	reply := struct {
		Data   any
		Errors []struct{ Type, Message string }
	}{Data: data}
	resp, err := g.client.Do(req, &reply)
	if err != nil {
		return statusError(err)
	}
	for _, e := range reply.Errors {
		if e.Type == "RATE_LIMITED" || e.Type == "RATE_LIMIT" {
			return &adapter.StatusError{Status: http.StatusTooManyRequests, Message: e.Message, RetryAt: resp.Rate.Reset.Time}
		}
		if e.Type == "INTERNAL" || e.Type == "SERVICE_UNAVAILABLE" || strings.HasPrefix(e.Message, "Something went wrong") {
			return &adapter.StatusError{Status: http.StatusBadGateway, Message: e.Message}
		}
	}
	if len(reply.Errors) > 0 {
		return &adapter.StatusError{Status: http.StatusForbidden, Message: reply.Errors[0].Message}
	}
	return nil
}

const pullQuery = `{repository(owner:%q,name:%q){pullRequest(number:%d){` +
	`id reviewDecision isMergeQueueEnabled isInMergeQueue baseRef{refUpdateRule{requiresLinearHistory}}` +
	`reviewThreads(first:100,after:%s){pageInfo{hasNextPage endCursor}` +
	`nodes{id isResolved resolvedBy{login} comments(first:1){nodes{fullDatabaseId}}}}}}}`

// graphPull is what only GraphQL says about a pull request.
type graphPull struct {
	ID                  string
	ReviewDecision      string
	IsMergeQueueEnabled bool
	IsInMergeQueue      bool
	BaseRef             struct {
		RefUpdateRule struct{ RequiresLinearHistory bool }
	}
	ReviewThreads struct {
		PageInfo struct {
			HasNextPage bool
			EndCursor   string
		}
		Nodes []graphThread
	}
}

type graphThread struct {
	ID         string
	IsResolved bool
	ResolvedBy struct{ Login string }
	Comments   struct {
		Nodes []struct{ FullDatabaseID string }
	}
}

// thread returns the thread whose first comment has the id, or else an open one with no ID.
func (p graphPull) thread(first string) graphThread {
	for _, thread := range p.ReviewThreads.Nodes {
		if len(thread.Comments.Nodes) > 0 && thread.Comments.Nodes[0].FullDatabaseID == first {
			return thread
		}
	}
	return graphThread{}
}

// graphPull returns as much as GraphQL tells this token. Trouble that may
// pass is an error, so that a resolved thread does not seem open meanwhile.
func (g *API) graphPull(ctx context.Context, r adapter.Repository, number int) (graphPull, error) {
	var threads []graphThread
	after := "null"
	for range adapter.MaxPages {
		var data struct {
			Repository struct{ PullRequest graphPull }
		}
		err := g.graph(ctx, fmt.Sprintf(pullQuery, r.Owner, r.Name, number, after), &data)
		if err != nil && !adapter.Withheld(err) {
			return graphPull{}, err
		}
		pull := data.Repository.PullRequest
		threads = append(threads, pull.ReviewThreads.Nodes...)
		if !pull.ReviewThreads.PageInfo.HasNextPage {
			pull.ReviewThreads.Nodes = threads
			return pull, nil
		}
		after = strconv.Quote(pull.ReviewThreads.PageInfo.EndCursor)
	}
	return graphPull{}, adapter.ErrEndlessList
}
