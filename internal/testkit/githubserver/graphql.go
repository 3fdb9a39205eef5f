package githubserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"aes/internal/testkit"
)

type object = map[string]any

// query matches a GraphQL query by its text, in which each % stands for a value.
func query(text string) *regexp.Regexp {
	return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(text), "%", `"?([^",)}]*)"?`) + "$")
}

// queries are the few that the stand-in knows. An answer is the data, or else an error.
var queries = map[*regexp.Regexp]func(s api, by string, values []string) (object, error){
	query(`{viewer{login}}`): api.graphViewer,
	query(`{repository(owner:"` + Owner + `",name:%){pullRequest(number:%){` +
		`id reviewDecision isMergeQueueEnabled isInMergeQueue baseRef{refUpdateRule{requiresLinearHistory}}` +
		`reviewThreads(first:100,after:%){pageInfo{hasNextPage endCursor}` +
		`nodes{id isResolved resolvedBy{login} comments(first:1){nodes{fullDatabaseId}}}}}}}`): api.graphPull,
	query(`{repository(owner:"` + Owner + `",name:%){issue(number:%){` +
		`lastEditedAt editor{login} userContentEdits(first:100){nodes{editedAt editor{login}}}}}}`): api.graphIssue,
	query(`mutation{resolveReviewThread(input:{threadId:%}){clientMutationId}}`):                       api.resolveThread,
	query(`mutation{enqueuePullRequest(input:{pullRequestId:%,expectedHeadOid:%}){clientMutationId}}`): api.enqueue,
}

func (s api) graphQL(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counted++
	if login(r) == "" {
		http.Error(w, "Bad credentials", http.StatusUnauthorized)
		return
	}
	var body struct{ Query string }
	_ = json.NewDecoder(r.Body).Decode(&body) // no query matches an empty one
	for pattern, answer := range queries {
		match := pattern.FindStringSubmatch(body.Query)
		if match == nil {
			continue
		}
		data, err := answer(s, login(r), match[1:])
		result := object{"data": data}
		if err != nil {
			result["errors"] = []object{{"type": "UNPROCESSABLE", "message": err.Error()}}
		}
		_ = json.NewEncoder(w).Encode(result) // the client may have gone
		return
	}
	s.t.Errorf("the GitHub stand-in does not serve the GraphQL query %q", body.Query)
	http.Error(w, "unknown query", http.StatusBadRequest)
}

func (s api) graphPull(_ string, values []string) (object, error) {
	repo := values[0]
	number, _ := strconv.Atoi(values[1])
	start, _ := strconv.Atoi(values[2]) // 0 for null
	threads := []object{}
	for _, i := range s.thread(repo, number, true) {
		c := s.comments[i]
		id := strconv.Itoa(i + 1)
		if c.inReplyTo == 0 {
			threads = append(threads, object{
				"id": "thread-" + id, "isResolved": c.resolvedBy != "", "resolvedBy": object{"login": c.resolvedBy},
				"comments": object{"nodes": []object{{"fullDatabaseId": id}}},
			})
		}
	}
	end := min(start+PageSize, len(threads))
	pull := object{
		"id": fmt.Sprint(number, "@", repo), "reviewDecision": nil, "baseRef": object{"refUpdateRule": nil},
		"isMergeQueueEnabled": s.rules[repo].Queue, "isInMergeQueue": s.of(repo, number).queued,
		"reviewThreads": object{"pageInfo": object{"hasNextPage": end < len(threads), "endCursor": strconv.Itoa(end)}, "nodes": threads[start:end]},
	}
	if s.lacksApproval(repo, number) {
		pull["reviewDecision"] = "REVIEW_REQUIRED"
	}
	return object{"repository": object{"pullRequest": pull}}, nil
}

func (s api) graphIssue(_ string, values []string) (object, error) {
	number, _ := strconv.Atoi(values[1])
	issue, _ := s.Tracked(values[0], number)
	answer := object{"lastEditedAt": nil, "editor": nil}
	edits := []object{}
	for _, edit := range issue.EventsOf(testkit.Edited) {
		answer = object{"lastEditedAt": edit.At, "editor": object{"login": edit.By}}
		edits = append([]object{{"editedAt": edit.At, "editor": answer["editor"]}}, edits...)
	}
	answer["userContentEdits"] = object{"nodes": edits}
	return object{"repository": object{"issue": answer}}, nil
}

var errNoNode = errors.New("could not resolve to a node with that global id")

func (s api) resolveThread(by string, values []string) (object, error) {
	digits, isThread := strings.CutPrefix(values[0], "thread-")
	id, _ := strconv.Atoi(digits)
	if !isThread || id < 1 || id > len(s.comments) {
		return nil, errNoNode
	}
	s.comments[id-1].resolvedBy = by
	return object{}, nil
}

func (s api) enqueue(_ string, values []string) (object, error) {
	digits, repo, _ := strings.Cut(values[0], "@")
	number, _ := strconv.Atoi(digits)
	if number < 1 || number > len(s.pulls[repo]) {
		return nil, errNoNode
	}
	p := s.pulls[repo][number-1]
	if !s.rules[repo].Queue || s.head(repo, p) != values[1] || s.mergeState(repo, p) != "clean" {
		return nil, errors.New("the pull request cannot be queued")
	}
	s.of(repo, number).queued = true
	return object{}, nil
}

func (*Server) graphViewer(by string, _ []string) (object, error) {
	return object{"viewer": object{"login": by}}, nil
}
