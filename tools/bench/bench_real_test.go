//go:build real && unix

package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestEveryCaseAtATinySize(t *testing.T) {
	tiny := sizes{starts: 1, smallTasks: 1, largeTasks: 1, files: 3, fewTasks: 1, manyTasks: 2, events: 100, lines: 400}
	// aes would fail on this, if it saw the real environment.
	t.Setenv("GIT_DIR", "/nowhere")
	var out strings.Builder
	if err := bench(t.Context(), &out, "", false, nil, tiny); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"`start` .* ms, .* times `git --version`",
		"`small` .* times a bare loop",
		"`large` .* among 3 files .* times a bare loop",
		"`growth` . A run of 2 tasks .* times the above",
		"`phases` . `spec-design` . 1 call, [1-9][0-9]+ bytes",
		"`status` .* 100 events .* ms",
		"`review` .* 400 new lines in 2 files .* 1 call",
	} {
		if !regexp.MustCompile(want).MatchString(out.String()) {
			t.Errorf("no row matches %q:\n%s", want, &out)
		}
	}
}
