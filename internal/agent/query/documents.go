package query

import (
	"context"
	"fmt"
	"path"
	"strings"

	"aes/internal/project/rules"
	"aes/internal/spec"
)

type rulesInput struct {
	Paths []string `json:"paths" jsonschema:"Files, from the top of the repository"`
}

func (s *Set) rules(ctx context.Context, in rulesInput) (string, error) {
	files, err := s.files(ctx)
	if err != nil {
		return "", err
	}
	for i, name := range in.Paths {
		in.Paths[i], err = s.path(name)
		if err != nil {
			return "", err
		}
	}
	var out strings.Builder
	for _, rule := range rules.Load(files).For(in.Paths) {
		fmt.Fprintf(&out, "==> %s\n%s\n\n", rule.Source, strings.TrimSpace(rule.Text))
	}
	if out.Len() == 0 {
		return "No rule applies there.", nil
	}
	return out.String(), nil
}

type specInput struct {
	Spec    string `json:"spec" jsonschema:"The spec's name, its folder, or the path of one document"`
	Section string `json:"section,omitempty" jsonschema:"Part of the title of the sections to read. Without it, the titles are listed"`
}

func (s *Set) spec(ctx context.Context, in specInput) (string, error) {
	files, err := s.files(ctx)
	if err != nil {
		return "", err
	}
	where, err := s.path(strings.TrimSpace(in.Spec))
	if err != nil {
		return "", err
	}
	want := strings.ToLower(strings.TrimSpace(in.Section))
	var out strings.Builder
	found := false
	for _, name := range files.Paths() {
		if !strings.EqualFold(path.Ext(name), ".md") || !strings.Contains("/"+name+"/", "/"+where+"/") {
			continue
		}
		data, err := files.Read(name)
		if err != nil {
			fmt.Fprintf(&out, "Not read: %v\n", err)
		}
		found = true
		for _, section := range spec.Sections(data) {
			if want == "" {
				fmt.Fprintf(&out, "%s:%d-%d %s\n", name, section.Line, section.End, section.Title)
			} else if strings.Contains(strings.ToLower(section.Title), want) {
				fmt.Fprintf(&out, "==> %s:%d-%d\n%s\n\n", name, section.Line, section.End, section.Text)
			}
		}
	}
	switch {
	case !found:
		return "", fmt.Errorf("there is no spec %.200q. Give the name of its folder, or a Markdown file's path", in.Spec)
	case out.Len() == 0:
		return "", fmt.Errorf("no section's title holds %.200q. Leave section out to list the titles", in.Section)
	}
	return out.String(), nil
}
