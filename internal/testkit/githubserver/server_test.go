//go:build real

package githubserver

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// recorder keeps the failures that the stand-in reports.
type recorder struct {
	testing.TB
	failures chan string
}

func (r recorder) Errorf(format string, args ...any) { r.failures <- fmt.Sprintf(format, args...) }

func TestRealDescriptionRefusesBadRequests(t *testing.T) {
	rec := recorder{t, make(chan string, 1)}
	s := Start(rec)
	s.CreateRepo(t, "app")
	for _, tt := range []struct{ name, method, path, body, want string }{
		{"valid", "GET", "/pulls?state=all", "", ""},
		{"bad enum", "GET", "/pulls?state=merged", "", "state"},
		{"misspelt parameter", "GET", "/pulls?haed=x", "", `unknown parameter "haed"`},
		{"missing field", "POST", "/pulls", `{"title":"t","head":"x"}`, "base"},
		{"wrong type", "POST", "/pulls", `{"title":"t","head":"x","base":"main","draft":"yes"}`, "draft"},
		{"misspelt field", "POST", "/pulls", `{"title":"t","head":"x","base":"main","bdoy":""}`, `unknown field "bdoy"`},
		{"bad number", "PATCH", "/pulls/one", `{"body":""}`, "pull_number"},
		{"unknown route", "GET", "/pullz", "", "does not serve"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			req, err := http.NewRequest(tt.method, s.URL+"/api/v3/repos/owner/app"+tt.path, strings.NewReader(tt.body))
			if err != nil {
				t.Fatal(err)
			}
			req.Header.Set("Authorization", "Bearer "+Token)
			req.Header.Set("Content-Type", "application/json")
			resp, err := http.DefaultClient.Do(req)
			if err != nil {
				t.Fatal(err)
			}
			defer resp.Body.Close()
			var failure string
			select {
			case failure = <-rec.failures:
			default:
			}
			valid := tt.want == ""
			if (resp.StatusCode == http.StatusOK) != valid || (failure == "") != valid || !strings.Contains(failure, tt.want) {
				t.Errorf("status %d and failure %q, want %q", resp.StatusCode, failure, tt.want)
			}
		})
	}
}
