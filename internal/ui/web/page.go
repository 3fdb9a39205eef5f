package web

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"slices"

	"aes/internal/project"
)

var (
	//go:embed page/style.css
	style string
	//go:embed page/dom.js
	domJS string
	//go:embed page/charts.js
	chartsJS string
	//go:embed page/tabs.js
	tabsJS string
	//go:embed page/app.js
	appJS string
)

// maxReportText bounds the prompts and replies in a report.
const maxReportText = 8 << 20

// page is the whole application, with the JSON of a report or with none. Its
// policy allows only its own script and style, and no string to become HTML.
func page(report []byte) []byte {
	script, connect := domJS+chartsJS+tabsJS+appJS, "'self'"
	if report != nil {
		connect = "'none'"
	}
	policy := fmt.Sprintf("default-src 'none'; script-src %s; style-src %s; connect-src %s; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
		hash(script), hash(style), connect)
	return fmt.Appendf(nil, `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="%s">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>aes</title>
<style>%s</style>
<nav id="runs" aria-label="Runs"></nav>
<main id="main"><noscript>This page needs JavaScript.</noscript></main>
<p id="notice" role="status"></p>
<script id="report" type="application/json">%s</script>
<script type="module">%s</script>
</html>
`, policy, style, report, script)
}

func hash(s string) string {
	sum := sha256.Sum256([]byte(s))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// report holds the answers that the server would give about one run.
type report struct {
	View  view             `json:"view"`
	Diff  change           `json:"diff"`
	Evals []measurement    `json:"evals"`
	Calls map[int]exchange `json:"calls"`
}

// Report returns one run as an HTML file that needs no server and offers no action.
func Report(ctx context.Context, p *project.Project, name string) ([]byte, error) {
	s := newSource(p)
	v, err := s.view(ctx, name)
	if err != nil {
		return nil, err
	}
	r := report{View: v, Evals: s.evals(), Calls: map[int]exchange{}}
	if r.Diff, err = s.change(ctx, name); err != nil {
		return nil, err
	}
	size := 0
	for _, e := range slices.Backward(v.Events) {
		if e.Call == nil || size > maxReportText {
			continue
		}
		if x, err := s.exchange(name, e.Call.N); err == nil { // the page says which are missing
			r.Calls[e.Call.N], size = x, size+len(x.Prompt)+len(x.Reply)
		}
	}
	data, err := encode(r)
	return page(data), err
}
