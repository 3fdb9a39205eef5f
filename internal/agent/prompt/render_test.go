package prompt

import (
	"context"
	"errors"
	"io/fs"
	"testing"
)

func loadWith(t *testing.T, name, body string) *Set {
	t.Helper()
	set, err := Load(func(file string) ([]byte, error) {
		if file == Dir+"/"+name+".md" {
			return []byte(body), nil
		}
		return nil, fs.ErrNotExist
	})
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestEndlessTemplatesEnd(t *testing.T) {
	for body, want := range map[string]error{
		`{{range 1000}}{{end}}`:                                             nil,
		`{{range 100000000000}}{{end}}`:                                     errEndless,
		`{{with 1}}{{range 100000000000}}{{continue}}{{end}}{{end}}`:        errEndless,
		`{{define "a"}}{{range 99999999999}}{{end}}{{end}}{{template "a"}}`: errEndless,
		`{{$x := "x"}}{{range 64}}{{$x = print $x $x}}{{end}}`:              errTooLarge,
	} {
		if _, err := loadWith(t, "fix", body).Render(t.Context(), "fix", Data{}); !errors.Is(err, want) {
			t.Errorf("%s gives %v, want %v", body, err, want)
		}
	}
}

func TestRenderObeysItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := loadWith(t, "fix", `{{range 100000000000}}{{end}}`).Render(ctx, "fix", Data{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestSourceFollowsIncludesOnly(t *testing.T) {
	source := func(review, tone string) string {
		set := loadWith(t, "review", review)
		if err := set.add("extra", `{{define "tone"}}`+tone+`{{end}}`); err != nil {
			t.Fatal(err)
		}
		return set.Source("review")
	}
	if including := `{{if .Task}}{{template "tone"}}{{end}}`; source(including, "mild") == source(including, "strict") {
		t.Error("an included template is left out")
	}
	if source("Review.", "mild") != source("Review.", "strict") {
		t.Error("an unrelated template is taken in")
	}
}
