package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
)

// openSpecRules words the context and the rules of an OpenSpec config.yaml.
func openSpecRules(source string) (string, error) {
	var config struct {
		Context string              `yaml:"context"`
		Rules   map[string][]string `yaml:"rules"`
	}
	if err := yaml.Unmarshal([]byte(source), &config); err != nil {
		return "", fmt.Errorf("%s; context must be text, and rules lists of text", yaml.FormatError(err, false, false))
	}
	parts := []string{strings.TrimSpace(config.Context)}
	for _, artifact := range slices.Sorted(maps.Keys(config.Rules)) {
		if rules := config.Rules[artifact]; len(rules) > 0 {
			parts = append(parts, "For a change's "+artifact+":\n- "+strings.Join(rules, "\n- "))
		}
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n")), nil
}

// blankConstitution reports whether a file is the template that Spec Kit installs, whose examples are nobody's rules.
func blankConstitution(content string) bool {
	return strings.HasPrefix(content, "# [PROJECT_NAME] Constitution") && strings.Contains(content, "[PRINCIPLE_1_DESCRIPTION]")
}
