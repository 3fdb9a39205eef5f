package rules

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"aes/internal/config/yamlfile"
)

// openSpecRules words the context and the rules of an OpenSpec config.yaml.
func openSpecRules(source string) (string, error) {
	var file struct {
		Context string              `yaml:"context"`
		Rules   map[string][]string `yaml:"rules"`
	}
	if err := yamlfile.Unmarshal([]byte(source), &file); errors.Is(err, yamlfile.ErrInvalid) {
		return "", fmt.Errorf("%w; context must be text, and rules lists of text", err)
	} else if err != nil {
		return "", err
	}
	parts := []string{strings.TrimSpace(file.Context)}
	for _, artifact := range slices.Sorted(maps.Keys(file.Rules)) {
		rules := file.Rules[artifact]
		if len(rules) > 0 {
			parts = append(parts, "For a change's "+artifact+":\n- "+strings.Join(rules, "\n- "))
		}
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n")), nil
}

// blankConstitution reports whether a file is the template that Spec Kit installs, whose examples are nobody's rules.
func blankConstitution(content string) bool {
	return strings.HasPrefix(content, "# [PROJECT_NAME] Constitution") && strings.Contains(content, "[PRINCIPLE_1_DESCRIPTION]")
}
