package demo

import (
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"
)

//go:embed story/*.txtar
var story embed.FS

// step is one archive of the story. Its comment is the agent's reply, and each
// section is an edit: "PATH" is a new file, and "PATH before TEXT" or
// "PATH after TEXT" adds lines next to the first line that holds TEXT.
// So no step can take away a line, or a test.
type step struct {
	reply string
	edits []edit
}

type edit struct {
	path, text string
	anchor     string // empty for a new file
	after      bool
}

func load(name string) (step, error) {
	data, err := story.ReadFile("story/" + name + ".txtar")
	if err != nil {
		return step{}, err
	}
	archive := txtar.Parse([]byte(lineFeeds(data)))
	s := step{reply: strings.TrimSpace(string(archive.Comment))}
	for _, f := range archive.Files {
		path, position, _ := strings.Cut(f.Name, " ")
		side, anchor, _ := strings.Cut(position, " ")
		s.edits = append(s.edits, edit{path: path, text: string(f.Data), anchor: anchor, after: side == "after"})
	}
	return s, nil
}

// done reports whether dir has all of the step's edits.
func (s step) done(dir string) bool {
	return !slices.ContainsFunc(s.edits, func(e edit) bool { return !e.done(dir) })
}

// apply makes the edits that dir lacks, so it also finishes an interrupted step.
func (s step) apply(dir string) error {
	for _, e := range s.edits {
		if e.done(dir) {
			continue
		}
		if err := e.apply(dir); err != nil {
			return err
		}
	}
	return nil
}

func (e edit) done(dir string) bool {
	content, err := read(dir, e.path)
	return err == nil && content != "" && (e.anchor == "" || strings.Contains(content, e.text))
}

func (e edit) apply(dir string) error {
	content := e.text
	if e.anchor != "" {
		lines, i, err := findLine(dir, e.path, e.anchor)
		if err != nil {
			return err
		}
		if e.after {
			i++
		}
		content = strings.Join(slices.Insert(lines, i, e.text), "")
	}
	name := filepath.Join(dir, filepath.FromSlash(e.path))
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return os.WriteFile(name, []byte(content), 0o644)
}

// findLine returns a file's lines and the index of the first that holds text.
func findLine(dir, path, text string) (lines []string, index int, err error) {
	content, err := read(dir, path)
	if err != nil {
		return nil, 0, err
	}
	lines = slices.Collect(strings.Lines(content))
	index = slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, text) })
	if index < 0 {
		return nil, 0, fmt.Errorf("%s no longer has %q, which the script needs; run aes demo for a fresh copy", path, text)
	}
	return lines, index, nil
}

func read(dir, path string) (string, error) {
	data, err := os.ReadFile(filepath.Join(dir, filepath.FromSlash(path)))
	return lineFeeds(data), err
}

// lineFeeds undoes the line ends of a Windows checkout.
func lineFeeds(data []byte) string { return strings.ReplaceAll(string(data), "\r\n", "\n") }
