package demo

import (
	"encoding/json"
	"regexp"
)

// probe is a test for aes to run, as any outside program writes it.
type probe struct {
	Files map[string]string `json:"files"`
	Run   string            `json:"run"`
	Shows string            `json:"shows"`
}

// newProbe returns a probe with the files of one of the story's archives.
func newProbe(archive, run, shows string) (probe, error) {
	files, err := load(archive)
	p := probe{Files: map[string]string{}, Run: run, Shows: shows}
	for _, file := range files.edits {
		p.Files[file.path] = file.text
	}
	return p, err
}

// evaluate upholds the one finding that the scripted reviewer knows, with a probe that shows it.
func evaluate(prompt string) (string, error) {
	id := regexp.MustCompile(`(?m)^Id: (F-[0-9a-f]{8})`).FindStringSubmatch(prompt)
	if _, found := ownerIgnored(); !found || id == nil {
		return `{"verdicts": []}`, nil
	}
	p, err := newProbe("probe", "go test -run TestStrangerCannotCancel ./web", "bob cancelled alice's booking")
	if err != nil {
		return "", err
	}
	verdict := map[string]any{"id": id[1], "verdict": "upheld", "reason": "The handler never looks at the owner.", "probe": p}
	reply, err := json.Marshal(map[string]any{"verdicts": []any{verdict}})
	return string(reply), err
}

// scenarios tries each criterion but the page's, which would need a browser.
func scenarios() (string, error) {
	var all []map[string]any
	for _, s := range []struct{ criterion, title string }{
		{"1.1", "A cancelled booking leaves the listing, and another stays"},
		{"1.2", "The room can be booked again"},
		{"2.1", "The owner cancels"},
		{"2.2", "Someone else is refused"},
		{"2.3", "An unknown booking is not found"},
		{"2.4", "A request without a user is refused"},
	} {
		p, err := newProbe("tester", "go run ./try "+s.criterion, "NOT MET")
		if err != nil {
			return "", err
		}
		all = append(all, map[string]any{"criterion": s.criterion, "title": s.title, "probe": p})
	}
	reply, err := json.Marshal(map[string]any{"scenarios": all})
	return string(reply), err
}
