package index

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"aes/internal/config"
)

func TestEmbeddingsJoinTheRanking(t *testing.T) {
	token := "ghp_" + "x7Kq2mVb9Rt4LwZc8HdN3sYf6JpA1uGe5oTi"
	f := newFixture(t, map[string]string{"a.go": "package a // automobile " + token + "\n", "b.go": "package b // " + strings.Repeat("a red fruit ", 300) + "\n"})
	var sent []string
	// The stand-in knows one pair of synonyms, and answers in reverse order.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var req struct {
			Input []string `json:"input"`
		}
		if json.NewDecoder(r.Body).Decode(&req) != nil || r.URL.Path != "/v1/embeddings" || r.Header.Get("Authorization") != "Bearer dummy" {
			http.Error(w, "bad request", http.StatusBadRequest)
			return
		}
		if slices.ContainsFunc(req.Input, func(input string) bool { return len(input) > 1500 }) { // as llama.cpp does
			http.Error(w, `{"error": {"code": 500, "message": "input (900 tokens) is too large to process"}}`, http.StatusInternalServerError)
			return
		}
		sent = append(sent, req.Input...)
		items := ""
		for i, input := range req.Input {
			vector := "[0, -0.5]"
			if strings.Contains(input, "car") || strings.Contains(input, "automobile") {
				vector = "[-0.5, 0]"
			}
			items = fmt.Sprintf(`,{"index": %d, "embedding": %s}`, i, vector) + items
		}
		fmt.Fprintf(w, `{"data": [%s]}`, items[1:])
	}))
	defer server.Close()
	t.Setenv("EMBED_TEST", "dummy")
	v := f.view(f.open(), f.edit())
	v.NoHistory = true
	var warnings []string
	connect := func(base string) {
		cfg := config.Embeddings{BaseURL: server.URL + base, Model: "m", KeyEnv: "EMBED_TEST"}
		v.Embedder = NewEmbedder(f.Project, cfg, func(s string) { warnings = append(warnings, s) })
	}
	for _, requests := range []int{3, 4} { // the second time, only the query is sent
		connect("/v1/")
		if got := f.hitPaths(v, "car"); got != "a.go" || len(sent) != requests || len(warnings) > 0 {
			t.Fatalf("found %q after sending %q, with the warnings %q", got, sent, warnings)
		}
	}
	if all := strings.Join(sent, ""); strings.Contains(all, token) {
		t.Errorf("a secret was sent: %s", all)
	}
	connect("/broken")
	for range 2 {
		if got := f.hitPaths(v, "fruit"); got != "b.go" || len(warnings) != 1 {
			t.Errorf("with a failing endpoint, found %q with the warnings %q", got, warnings)
		}
	}
}
