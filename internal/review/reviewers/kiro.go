package reviewers

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"aes/internal/config/yamlfile"
	"aes/internal/paths"
	"aes/internal/project/rules"
)

const kiroFolder = ".kiro/agents/"

// kiroAgent is the part of a Kiro custom agent that a reviewer takes. Its tools,
// hooks, MCP servers and model are left unread.
type kiroAgent struct {
	Name, Description, Prompt string
	Resources                 []resource
	Permissions               permissions
	ToolsSettings             struct {
		Read   readSettings
		FSRead readSettings `json:"fs_read"`
	}
}

type readSettings struct{ DeniedPaths oneOrMany }

// resource is a URI, or a knowledge base with the URI of its folder.
type resource struct {
	Source  string
	Include oneOrMany
}

func (r *resource) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, &r.Source)
	}
	type fields resource
	return json.Unmarshal(data, (*fields)(r))
}

type permission struct {
	Capability, Match, Exclude oneOrMany
	Effect                     string
}

// permissions are written as {"rules": [...]} or as the bare list.
type permissions struct{ Rules []permission }

func (p *permissions) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("[")) {
		return json.Unmarshal(data, &p.Rules)
	}
	type fields permissions
	return json.Unmarshal(data, (*fields)(p))
}

// oneOrMany is a list of strings that may be written as one string.
type oneOrMany []string

func (l *oneOrMany) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]string)(l))
}

// kiroDefinitions lists a source's agents by their files' names, then by their own.
func kiroDefinitions(src rules.Source) []definition {
	var byFile, byName []definition
	for _, file := range filesIn(src, kiroFolder, ".json", ".md") {
		agent, err := readAgent(src, file)
		load := func() (Reviewer, error) {
			if err != nil {
				return Reviewer{}, err
			}
			return agent.reviewer(src)
		}
		byFile = append(byFile, definition{stem(file), file, load})
		if agent.Name != "" {
			byName = append(byName, definition{agent.Name, file, load})
		}
	}
	return append(byFile, byName...)
}

func readAgent(src rules.Source, file string) (kiroAgent, error) {
	var agent kiroAgent
	content, err := read(src, file)
	if err != nil {
		return agent, err
	}
	data := []byte(content)
	if strings.EqualFold(path.Ext(file), ".md") {
		head, body, err := split(content)
		if err != nil {
			return agent, err
		}
		agent = kiroAgent{Name: head.Text("name"), Description: head.Text("description"), Prompt: body}
		settings := yamlKeys(strings.TrimSuffix(strings.TrimSpace(content), body), "resources", "permissions", "toolssettings")
		if settings == "" {
			return agent, nil
		}
		data, err = yamlfile.ToJSON([]byte(settings))
		if err != nil {
			return agent, fmt.Errorf("correct the YAML of resources, permissions or toolsSettings: %w", err)
		}
	}
	if err := json.Unmarshal(data, &agent); err != nil {
		return agent, fmt.Errorf("cannot read it as a Kiro agent: %w", err)
	}
	return agent, nil
}

// yamlKeys cuts some top-level keys out of front matter, whose other values,
// such as a description with a colon, often are not valid YAML.
func yamlKeys(head string, keys ...string) string {
	var out strings.Builder
	wanted, margin := false, -1
	for line := range strings.Lines(head) {
		inner := strings.TrimLeft(line, " \t")
		indent := len(line) - len(inner)
		key, _, isKey := strings.Cut(inner, ":")
		switch {
		case strings.HasPrefix(line, "---"):
			wanted = false
		case isKey && (margin < 0 || indent <= margin) && !strings.ContainsAny(inner[:1], "-#"):
			margin = indent
			wanted = slices.Contains(keys, strings.ToLower(strings.Trim(key, `"' `)))
		}
		if wanted {
			out.WriteString(line)
		}
	}
	return out.String()
}

func (a kiroAgent) reviewer(src rules.Source) (Reviewer, error) {
	prompt, err := a.prompt(src)
	if err != nil {
		return Reviewer{}, fmt.Errorf("prompt: %w", err)
	}
	r := Reviewer{Concern: prompt, Passes: 1}
	for _, res := range a.Resources {
		r.Read = append(r.Read, res.globs()...)
	}
	deny := func(match, exclude []string) error {
		globs, err := validGlobs(inRepository(match))
		r.denied = append(r.denied, denial{paths.NewSet(globs), paths.NewSet(inRepository(exclude))})
		return err
	}
	if err := deny(slices.Concat(a.ToolsSettings.Read.DeniedPaths, a.ToolsSettings.FSRead.DeniedPaths), nil); err != nil {
		return Reviewer{}, fmt.Errorf("deniedPaths: %w", err)
	}
	for _, p := range a.Permissions.Rules {
		if !strings.EqualFold(p.Effect, "deny") || !slices.ContainsFunc(p.Capability, reads) {
			continue
		}
		if len(p.Match) == 0 {
			p.Match = oneOrMany{"**"}
		}
		if err := deny(p.Match, p.Exclude); err != nil {
			return Reviewer{}, fmt.Errorf("permissions: %w", err)
		}
	}
	return r, nil
}

func reads(capability string) bool {
	return slices.Contains([]string{"fs_read", "read", "filesystem", "all", "*"}, strings.ToLower(capability))
}

func (a kiroAgent) prompt(src rules.Source) (string, error) {
	prompt := strings.TrimSpace(a.Prompt)
	if target, ok := strings.CutPrefix(prompt, "file://"); ok {
		file, found := find(src, path.Join(kiroFolder, target))
		if !found || path.IsAbs(target) {
			return "", fmt.Errorf("the repository has no file %q: give its path from %s", target, kiroFolder)
		}
		content, err := read(src, file)
		if err != nil {
			return "", fmt.Errorf("%s: %w", file, err)
		}
		prompt = strings.TrimSpace(content)
	}
	if prompt = cmp.Or(prompt, strings.TrimSpace(a.Description)); prompt == "" {
		return "", errors.New("there is none: write what this reviewer should look for")
	}
	return prompt, nil
}

// globs returns the resource's files. Kiro counts them from the root, so
// README.md is that one file and not every file of the name.
func (r resource) globs() []string {
	scheme, target, _ := strings.Cut(r.Source, "://")
	if scheme != "file" && scheme != "skill" || target == "" || outside(target) {
		return nil
	}
	if len(r.Include) == 0 {
		return []string{"./" + path.Clean(target)}
	}
	globs := make([]string, len(r.Include))
	for i, include := range r.Include {
		globs[i] = "./" + path.Join(target, include)
	}
	return globs
}

func inRepository(globs []string) []string { return slices.DeleteFunc(slices.Clone(globs), outside) }

// outside reports whether a glob starts at a home folder, a drive, the root of
// the machine or above the repository.
func outside(glob string) bool {
	first, _, _ := strings.Cut(path.Clean(glob), "/")
	return first == "~" || first == ".." || strings.Contains(first, ":") || first == "" && !strings.HasPrefix(glob, "/**")
}
