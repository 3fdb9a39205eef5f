package framework

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"aes/internal/config"
	"aes/internal/text"
)

// Commands says what a framework's installer puts in a project, and how to use it.
// In Args and Env, {spec}, {dir}, {description} and {tasks} stand for a [Call]'s values.
type Commands struct {
	// Jobs are keyed by the name of aes's own prompt for them.
	Jobs map[string]Job `yaml:"jobs"`
	// Files are globs of the templates, rules and scripts that the commands use.
	Files []string `yaml:"files"`
	// Env holds NAME=value entries that the framework's scripts need.
	Env []string `yaml:"env"`
}

// A Job is one thing that a framework's command or template can guide.
type Job struct {
	// Names are the commands that do it, best first, each as namespace/name.
	Names []string `yaml:"names"`
	Args  []string `yaml:"args"`
	// Templates are the places of the document's template, best first.
	Templates []string `yaml:"templates"`
	// Artifacts are the names that the openspec program has for the document.
	Artifacts []string `yaml:"artifacts"`
}

// A Call is what a command is asked to work on.
type Call struct {
	Spec        string
	Dir         string
	Description string
	Tasks       []string
}

// Fill puts the call's values in the data file's words.
func (c Call) Fill(words []string) []string {
	values := strings.NewReplacer("{spec}", c.Spec, "{dir}", c.Dir, "{description}", c.Description, "{tasks}", strings.Join(c.Tasks, ","))
	filled := make([]string, len(words))
	for i, word := range words {
		filled[i] = values.Replace(word)
	}
	return filled
}

// Places returns every file in which an agent keeps one of the job's commands, in a
// package or at the root. Skills come first, since they replace the commands of older releases.
func (j Job) Places(pkg string) []string {
	var places []string
	for _, name := range j.Names {
		dashed := strings.ReplaceAll(name, "/", "-")
		dotted := strings.ReplaceAll(name, "/", ".")
		for _, agent := range []string{".claude", ".agents", ".codex", ".cursor", ".github", ".gemini", ".opencode", ".kiro", ".windsurf", ".qwen", ".agent"} {
			places = append(places, path.Join(pkg, agent, "skills", dashed, skillFile))
		}
		for _, form := range []string{
			".claude/commands/%s.md", ".cursor/commands/%s.md", ".codex/prompts/%s.md",
			".github/agents/%s.agent.md", // where there is one, the prompt file only points to it
			".github/prompts/%s.prompt.md", ".gemini/commands/%s.toml", ".qwen/commands/%s.toml", ".qwen/commands/%s.md",
			".opencode/commands/%s.md", ".opencode/command/%s.md", ".kiro/prompts/%s.md", ".kiro/prompts/%s.prompt.md", ".windsurf/workflows/%s.md",
		} {
			for _, spelling := range slices.Compact([]string{name, dashed, dotted}) {
				places = append(places, path.Join(pkg, fmt.Sprintf(form, spelling)))
			}
		}
	}
	return places
}

const (
	skillFile = "SKILL.md"
	// maxInstalled is the largest command or template, in bytes.
	maxInstalled = 100 << 10
)

// An Installed is a command, a skill or a template of the project's.
type Installed struct {
	Path string
	Text string
}

// Skill returns a skill's folder, from which its own files are named, or "".
func (i Installed) Skill() string {
	if path.Base(i.Path) != skillFile {
		return ""
	}
	return path.Dir(i.Path)
}

// FirstInstalled returns the first of the places that holds some text, or nothing.
func FirstInstalled(places []string, read func(name string) ([]byte, error)) (Installed, error) {
	for _, place := range places {
		data, err := read(place)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var body string
		if err == nil {
			body, err = installedText(place, data)
		}
		if err != nil {
			return Installed{}, fmt.Errorf("%s: %w: correct the file or remove it", place, err)
		}
		if strings.TrimSpace(body) != "" {
			return Installed{place, body}, nil
		}
	}
	return Installed{}, nil
}

func installedText(place string, data []byte) (string, error) {
	if len(data) > maxInstalled {
		return "", fmt.Errorf("larger than %d KB", maxInstalled>>10)
	}
	body, err := text.Decode(data)
	if err != nil || path.Ext(place) != ".toml" {
		return body, err
	}
	var command struct{ Prompt string }
	err = config.DecodeTOML([]byte(body), &command)
	return command.Prompt, err
}
