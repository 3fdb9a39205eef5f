package policy

import (
	"errors"
	"strings"
	"testing"
)

func TestPermits(t *testing.T) {
	p, err := load(`proceed: [{name: build, words: Build., commands: [make], only: true}]
approve: [{name: deploy, words: Deploying., commands: [make deploy]}]
stop: [{name: data, words: Customer data., closed: [data/], read_only: [gen/]}]`)
	if err != nil {
		t.Fatal(err)
	}
	r := p.Permits()
	if err := errors.Join(r.Command("make test"), r.Name("gen/a", false)); err != nil {
		t.Error(err)
	}
	for want, err := range map[string]error{
		"Deploying.": r.Command("make deploy"), "only these commands: make": r.Command("go test"),
		"Customer data.": r.Name("data/a", false), "read-only": r.Name("gen/a", true),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if !strings.Contains(p.Summary(), "Deploying. (Commands: `make deploy`.)") {
		t.Errorf("the words are:\n%s", p.Summary())
	}
	for own, want := range map[string]string{
		"stop: [{name: a, words: a, commands: ['a | b']}]":       "not a command pattern",
		"stop: [{name: a, words: a, closed: ['{a']}]":            "not a valid glob",
		"stop: [{name: a, words: a, commands: [a], only: true}]": "belongs under proceed",
		"proceed: [{name: a, words: a, closed: [a]}]":            "belong under approve or stop",
	} {
		if _, err := load(own); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", own, err, want)
		}
	}
}
