package journal

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"aes/internal/testkit"
)

// The samples are one whole journal and records from many others, all of runs with
// a scripted agent, with their paths made neutral. Users have such files, so no
// line may be edited to suit the code.
func TestFormat1OpensWhole(t *testing.T) {
	sampled := map[Type]bool{}
	for name, sample := range testkit.Samples(t, "testdata/*.jsonl") {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, fileName), sample, 0o600))
		j, records, err := Open(dir)
		must(t, err)
		j.Close()
		lines := slices.Collect(bytes.Lines(sample))
		if len(records) != len(lines) {
			t.Fatalf("%d records from the %d lines of %s", len(records), len(lines), name)
		}
		for i, record := range records {
			testkit.WantWhole(t, lines[i], record)
			sampled[record.Type] = true
		}
	}

	source, err := os.ReadFile("record.go")
	must(t, err)
	for _, declared := range regexp.MustCompile(`\bType = "(.+?)"`).FindAllSubmatch(source, -1) {
		kind := Type(declared[1])
		if !sampled[kind] {
			t.Errorf("no sample has a %q record: add one from a run to testdata/format-1-excerpts.jsonl", kind)
		}
		delete(sampled, kind)
	}
	for kind := range sampled {
		t.Errorf("the type %q is stored, and no longer declared in record.go", kind)
	}
}
