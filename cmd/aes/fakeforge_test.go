//go:build unix

package main

import (
	"encoding/json"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"slices"
	"sync"
	"testing"

	"aes/internal/testkit"
)

// A fakeForge serves the bare repository app.git, and as much of GitHub's API
// as publishing takes. Unlike GitHub it accepts a second pull request for a
// branch, so only aes can prevent one.
type fakeForge struct {
	remote string

	mu    sync.Mutex
	pulls []testkit.Pull
}

func startFakeForge(t *testing.T, root string) *fakeForge {
	t.Helper()
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	f, mux := &fakeForge{}, http.NewServeMux()
	mux.Handle("/owner/app.git/", &cgi.Handler{
		Path: git, Args: []string{"-c", "receive.autogc=false", "http-backend"}, Root: "/owner",
		Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_NOSYSTEM=1", "REMOTE_USER=owner"},
	})
	api := func(method, path string, answer func(sent testkit.Pull) any) {
		mux.HandleFunc(method+" /api/v3/repos/owner/app"+path, func(w http.ResponseWriter, r *http.Request) {
			var sent testkit.Pull
			if method != http.MethodGet {
				if err := json.NewDecoder(r.Body).Decode(&sent); err != nil {
					t.Errorf("%s %s: %v", method, r.URL, err)
				}
			}
			f.mu.Lock()
			defer f.mu.Unlock()
			_ = json.NewEncoder(w).Encode(answer(sent))
		})
	}
	api(http.MethodGet, "", func(testkit.Pull) any {
		return object{"name": "app", "owner": object{"login": "owner"}}
	})
	api(http.MethodGet, "/pulls", func(testkit.Pull) any {
		list := []object{}
		for _, p := range f.pulls {
			list = append(list, pullObject(p))
		}
		return list
	})
	api(http.MethodPost, "/pulls", func(sent testkit.Pull) any {
		sent.Number, sent.State = len(f.pulls)+1, "open"
		f.pulls = append(f.pulls, sent)
		return pullObject(sent)
	})
	api(http.MethodPatch, "/pulls/1", func(sent testkit.Pull) any {
		f.pulls[0].Body = sent.Body
		return pullObject(f.pulls[0])
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	f.remote = server.URL + "/owner/app.git"
	return f
}

type object map[string]any

func pullObject(p testkit.Pull) object {
	return object{
		"number": p.Number, "state": p.State, "body": p.Body, "html_url": "https://example.invalid/pull",
		"head": object{"ref": p.Head}, "base": object{"ref": p.Base},
	}
}

func (f *fakeForge) list() []testkit.Pull {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.pulls)
}
