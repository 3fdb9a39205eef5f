//go:build unix

package main

import (
	"io"
	"strings"
	"testing"
)

func TestAProgramThatDoesNoWorkGetsNoFigure(t *testing.T) {
	var out strings.Builder
	err := bench(t.Context(), &out, "/usr/bin/true", false, []string{"Small"}, sizes{smallTasks: 1})
	if err == nil || !strings.Contains(err.Error(), "rev-list") || strings.Contains(out.String(), "ms") {
		t.Errorf("got %v and:\n%s", err, &out)
	}
}

func TestUnknownCase(t *testing.T) {
	err := bench(t.Context(), io.Discard, "", false, []string{"huge"}, full)
	if err == nil || !strings.Contains(err.Error(), `no case "huge": choose from start, small`) {
		t.Errorf("got %v", err)
	}
}
