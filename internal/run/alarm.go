package run

import (
	"maps"
	"slices"

	"aes/internal/check/policy"
	"aes/internal/run/journal"
)

// secretRequests returns a request for each of the files to which an edit of the spec adds a secret.
func secretRequests(before, after *documents, files []string) []policy.Request {
	var requests []policy.Request
	for _, file := range files {
		if slices.Equal(before.files[file], after.files[file]) {
			continue
		}
		if request, found := policy.Secrets(file, before.files[file], after.files[file]); found {
			requests = append(requests, request)
		}
	}
	return requests
}

// documentSecrets returns the requests for what looks like a secret in a planner's work.
func (r *Run) documentSecrets(u *Unit) ([]policy.Request, error) {
	docs, err := r.readTree(r.specDir(), u.Tree)
	if err != nil {
		return nil, err
	}
	return secretRequests(r.committed, docs, slices.Sorted(maps.Keys(docs.files))), nil
}

// screenDocument sends a secret in a document back to the planner once, and then to a person.
func (r *Run) screenDocument(u *Unit) error {
	requests, err := r.documentSecrets(u)
	if err != nil {
		return err
	}
	return r.record(journal.Record{
		Type: journal.Screened, Phase: u.Maker.Name, Unit: u.Key, Head: r.past.Head, Tree: u.Tree, Digest: r.screenDigest(u),
		Requests: requests, Findings: r.forTheMaker(u, requests),
	})
}
