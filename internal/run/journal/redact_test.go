package journal

import (
	"strings"
	"testing"

	"aes/internal/finding"
)

func TestAppendRedactsInPlace(t *testing.T) {
	const value = "made-up-value"
	t.Setenv("DEPLOY_TOKEN", value)
	dir := t.TempDir()
	j, _, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer j.Close()
	r := Record{Type: Note, Text: value, Paths: []string{value}, Findings: []finding.Finding{finding.Fault("test", value, value)}}
	if err := j.Append(&r); err != nil {
		t.Fatal(err)
	}
	stored, err := Read(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, got := range []Record{r, stored[0]} {
		f := got.Findings[0]
		if strings.Contains(got.Text+f.Title+f.Output+f.Reports[0].Title, value) || got.Paths[0] != value {
			t.Errorf("got %+v", got)
		}
	}
}
