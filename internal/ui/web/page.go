package web

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"aes/internal/project"
)

var (
	//go:embed page/style.css
	style string
	//go:embed page/*.js
	scripts embed.FS
)

// script joins the page's files into one module. The last of them starts it.
func script() string {
	var all strings.Builder
	for _, name := range []string{"dom", "data", "actions", "findings", "timeline", "documents", "tasks", "diff", "evidence", "charts", "run", "app"} {
		data, _ := scripts.ReadFile("page/" + name + ".js") // they are embedded
		all.Write(data)
	}
	return all.String()
}

// The bounds of a report, in bytes.
const (
	maxReportText     = 8 << 20 // prompts, replies and outputs
	maxReportPictures = 16 << 20
)

// page is the whole application, with the JSON of a report or with none. Its
// policy allows only its own script and style, and no string to become HTML.
func page(report []byte) []byte {
	code := script()
	connect := "'self'"
	if report != nil {
		connect = "'none'"
	}
	policy := fmt.Sprintf("default-src 'none'; script-src %s; style-src %s; connect-src %s; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
		hash(code), hash(style), connect)
	return fmt.Appendf(nil, `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="%s">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>aes</title>
<style>%s</style>
<div id="app"><noscript>This page needs JavaScript.</noscript></div>
<p id="notice" role="status"></p>
<script id="report" type="application/json">%s</script>
<script type="module">%s</script>
</html>
`, policy, style, report, code)
}

func hash(s string) string {
	sum := sha256.Sum256([]byte(s))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// Report returns one run as an HTML file that needs no server and offers no action.
// It holds the answers that the server would give, each under its path.
func Report(ctx context.Context, p *project.Project, name string) ([]byte, error) {
	s := newSource(p)
	v, err := s.view(ctx, name)
	if err != nil {
		return nil, err
	}
	documents, err := s.spec(ctx, name)
	if err != nil {
		return nil, err
	}
	pull, err := s.pullRequest(name)
	if err != nil {
		return nil, err
	}
	whole, err := s.change(ctx, name, sinceBase)
	if err != nil {
		return nil, err
	}
	answers := map[string]any{"view": v, "spec": documents, "pull": pull, "diff/" + sinceBase: whole, "evals": s.evals()}
	for _, since := range whole.Since {
		if since == sinceBase {
			continue
		}
		answers["diff/"+since], err = s.change(ctx, name, since)
		if err != nil {
			return nil, err
		}
	}
	s.addTexts(answers, name, v.Events)
	s.addPictures(answers, name, documents.Requirements)
	encoded := map[string]json.RawMessage{}
	for path, answer := range answers {
		encoded[path], err = encode(answer)
		if err != nil {
			return nil, err
		}
	}
	data, err := json.Marshal(encoded)
	return page(data), err
}

// addPictures adds the scenarios' screenshots while there is room.
func (s source) addPictures(answers map[string]any, name string, requirements []requirement) {
	var files []string
	for _, r := range requirements {
		for _, c := range r.Criteria {
			for _, scenario := range c.Scenarios {
				files = append(files, scenario.Screenshots...)
			}
		}
	}
	size := 0
	for _, file := range files {
		shot, err := s.picture(name, file)
		if err == nil && size+len(shot) <= maxReportPictures {
			answers["pictures/"+file] = shot
			size += len(shot)
		}
	}
}

// addTexts adds the calls and outputs of some events, newest first, while there is room. The page says which are missing.
func (s source) addTexts(answers map[string]any, name string, events []event) {
	size := 0
	for _, e := range slices.Backward(events) {
		if size > maxReportText {
			return
		}
		for _, run := range e.Checks {
			output := s.printed(name, run.Result)
			answers["outputs/"+run.Key] = output
			size += len(output.Text)
		}
		if e.Call == nil {
			continue
		}
		call, err := s.exchange(name, e.Call.N)
		if err == nil {
			answers[fmt.Sprint("calls/", e.Call.N)] = call
			size += len(call.Prompt.Text) + len(call.Reply.Text)
		}
	}
}
