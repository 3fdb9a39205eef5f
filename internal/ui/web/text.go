package web

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"aes/internal/check"
	"aes/internal/project"
	"aes/internal/secret"
	"aes/internal/text"
)

const (
	maxText = 200 << 10 // of a prompt, a reply or a check's output
	maxRead = 8 << 20   // of a file in a run's folder
)

// excerpt is a text that may have lost its middle.
type excerpt struct {
	Text string `json:"text"`
	// Whole is the file that has all of the text, if it was cut.
	Whole string `json:"whole"`
}

// exchange is what a call was asked, and what it answered.
type exchange struct {
	Prompt excerpt `json:"prompt"`
	Reply  excerpt `json:"reply"`
}

func (s source) exchange(name string, n int) (exchange, error) {
	prompt, reply, err := s.runs.Exchange(name, n)
	dir := s.runs.Dir(name)
	return exchange{shorten(prompt, dir.CallFile(n, ".prompt.md")), shorten(reply, dir.CallFile(n, ".reply.md"))}, err
}

// shorten redacts before it cuts, since half a secret is not recognised.
func shorten(s, file string) excerpt {
	if len(s) <= maxText {
		return excerpt{Text: s}
	}
	s = secret.Redact(s)
	half := min(len(s), maxText) / 2
	return excerpt{Text: s[:half] + "\n… (the middle is left out) …\n" + s[len(s)-half:], Whole: file}
}

// checkRun is a check's result, with the key by which the page asks for its output.
type checkRun struct {
	check.Result
	Key string `json:"key"`
}

func checkRuns(results []check.Result) []checkRun {
	var runs []checkRun
	for _, result := range results {
		runs = append(runs, checkRun{result, outputKey(result)})
	}
	return runs
}

func outputKey(result check.Result) string {
	return project.Digest("output", result.Log, result.Output)[:12]
}

// output returns what the check with a key printed.
func (s source) output(name, key string) (excerpt, error) {
	records, err := s.runs.Log(name)
	if err != nil {
		return excerpt{}, err
	}
	for _, record := range records {
		for _, result := range record.Checks {
			if outputKey(result) == key {
				return s.printed(name, result), nil
			}
		}
	}
	return excerpt{}, errors.New("the run has no such check")
}

// printed reads a check's log, since the journal does not hold its output.
func (s source) printed(name string, result check.Result) excerpt {
	log, err := s.readKept(name, result.Log)
	switch {
	case err == nil:
		return shorten(string(log), result.Log)
	case result.Log == "" || result.Output != "":
		return excerpt{Text: result.Output}
	}
	return excerpt{Text: "The output is not on this machine. It was written to " + result.Log + "."}
}

// picture is a screenshot as a data URL. Nothing in it can be text.
type picture string

// picture reads a screenshot, by its path from the run's folder. SVG is refused, since it can hold scripts.
func (s source) picture(name, file string) (picture, error) {
	data, err := s.readKept(name, file)
	if err != nil {
		return "", err
	}
	kind := http.DetectContentType(data)
	if !text.OneOf(kind, "image/png", "image/jpeg", "image/webp", "image/gif") {
		return "", fmt.Errorf("%s is not a picture", file)
	}
	return picture("data:" + kind + ";base64," + base64.StdEncoding.EncodeToString(data)), nil
}

// readKept reads a file that the journal names, and only from the run's own folder, since a journal may
// come from another machine. Of a very large file it returns the start and the end.
func (s source) readKept(name, file string) ([]byte, error) {
	within := filepath.ToSlash(file)
	if _, rest, found := strings.Cut(within, "/aes/runs/"+name+"/"); found {
		within = rest
	}
	f, err := os.OpenInRoot(string(s.runs.Dir(name)), within)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w", file, err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() <= maxRead {
		return io.ReadAll(f)
	}
	return io.ReadAll(io.MultiReader(io.NewSectionReader(f, 0, maxText), io.NewSectionReader(f, info.Size()-maxText, maxText)))
}

var jsonString = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*"`) })

// encode is the one way out to the page. Every string in the JSON has lost its
// secrets and control characters, and holds no "<" that could end an element.
func encode(value any) ([]byte, error) {
	data, err := json.Marshal(value)
	if _, isPicture := value.(picture); isPicture || err != nil { // redacting could only damage it
		return data, err
	}
	seen := map[string][]byte{}
	data = jsonString().ReplaceAllFunc(data, func(literal []byte) []byte {
		if clean, ok := seen[string(literal)]; ok {
			return clean
		}
		var s string
		bad := json.Unmarshal(literal, &s)
		clean, worse := json.Marshal(secret.Redact(text.Terminal(s)))
		seen[string(literal)] = clean
		err = cmp.Or(err, bad, worse)
		return clean
	})
	return data, err
}
