package notify

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"aes/internal/config"
	"aes/internal/run/status"
)

func TestWebhook(t *testing.T) {
	type payload struct{ Text, State, Reason string }
	posted := make(chan payload, 3)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var got payload
		if err := json.NewDecoder(r.Body).Decode(&got); err != nil {
			t.Error(err)
		}
		if posted <- got; r.URL.Path == "/moved" {
			http.Redirect(w, r, "/hook", http.StatusTemporaryRedirect)
		}
	}))
	defer server.Close()
	token := "ghp_" + "u8Kq2LmX9vB4nR7tY1cW5zE3aS6dF0gHjP2o"
	st := status.Status{Spec: "f", Stop: status.Stop{State: status.NeedsInput, Reason: "<!channel> use\n" + token}}
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	send := func(path string) error {
		return Send(interrupted, config.Notify{Webhook: server.URL + path}, "", st)
	}

	if err := send("/hook"); err != nil {
		t.Fatal(err)
	}
	got := <-posted
	if got.State != "needs-input" || !strings.HasPrefix(got.Text, "aes f: needs-input: ‹!channel›") || strings.Contains(got.Text+got.Reason, token) {
		t.Errorf("posted %+v", got)
	}
	if err := send("/moved"); err == nil || len(posted) != 1 {
		t.Errorf("a redirect gave %v after %d posts", err, len(posted))
	}
	server.Close()
	if err := send("/password"); err == nil || strings.Contains(err.Error(), "password") {
		t.Errorf("a dead server gave %v", err)
	}
}
