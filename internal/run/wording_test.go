package run

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestTranslationsKeepTheirArguments(t *testing.T) {
	verb := regexp.MustCompile(`%[sd]`)
	for english, translated := range japanese() {
		var args []any
		for i, v := range verb.FindAllString(english, -1) {
			args = append(args, map[string]any{"%s": fmt.Sprint(700 + i), "%d": 700 + i}[v])
		}
		if args == nil && strings.Contains(translated, "%d") { // a counted noun
			args = []any{700}
		}
		got := fmt.Sprintf(translated, args...)
		if strings.Contains(got, "%") || strings.Count(got, "70") != len(args) {
			t.Errorf("%q gives %q", english, got)
		}
	}
}

func TestEveryPhraseIsTranslated(t *testing.T) {
	files, _ := filepath.Glob("*.go")
	phrase := regexp.MustCompile(`(?:\bw|wording\([\w.]+\))\.(?:say|of)\("([^"]+)"`)
	table, found := japanese(), 0
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range phrase.FindAllStringSubmatch(string(source), -1) {
			if found++; table[m[1]] == "" {
				t.Errorf("%s: %q has no Japanese", file, m[1])
			}
		}
	}
	if found == 0 {
		t.Error("the pattern finds no phrase")
	}
}
