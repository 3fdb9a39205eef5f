package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTornLastLine(t *testing.T) {
	const whole = `{"v":1,"type":"start"}` + "\n"
	const last = `{"v":1,"type":"note","text":"予約\n"}` + "\n"
	dir := t.TempDir()
	name := filepath.Join(dir, fileName)
	for cut := range len(whole + last) {
		torn, kept := (whole + last)[:cut], min(cut/len(whole), 1)
		must(t, os.WriteFile(name, []byte(torn), 0o600))
		records, err := Read(dir)
		if data, _ := os.ReadFile(name); err != nil || len(records) != kept || string(data) != torn {
			t.Fatalf("cut at %d: read %d records, %v, and left %q", cut, len(records), err, data)
		}
		j, records, err := Open(dir)
		must(t, err)
		added := Record{Type: Answer, Text: "two\nlines"}
		must(t, j.Append(&added))
		j.Close()
		if got, err := Read(dir); err != nil || len(got) != kept+1 || !reflect.DeepEqual(got, append(records, added)) {
			t.Fatalf("cut at %d: after an append, %+v, %v", cut, got, err)
		}
	}
}

func TestLock(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "run")
	if records, err := Read(dir); Active(dir) || len(records) > 0 || err != nil {
		t.Fatalf("a run that never started is active, or has %v, %v", records, err)
	}
	j, _, err := Open(dir)
	must(t, err)
	must(t, j.Append(&Record{Type: Start}))
	if _, _, err := Open(dir); !errors.Is(err, ErrLocked) {
		t.Errorf("a second writer got %v", err)
	}
	if records, err := Read(dir); !Active(dir) || len(records) != 1 {
		t.Errorf("a live run is not active, or reads as %v, %v", records, err)
	}
	if j.Close(); Active(dir) {
		t.Error("a closed journal is active")
	}
}

func TestUnreadableJournalIsRefusedAndKept(t *testing.T) {
	for line, want := range map[string]string{
		`{"v":1,"type":"no`:               "damaged at line 2",
		"\x00\x00":                        "damaged at line 2",
		`{"v":1}`:                         "damaged at line 2",
		`{"type":"note"}`:                 "damaged at line 2",
		`{"v":2,"type":"note"}`:           "upgrade aes",
		`{"v":2,"type":{"new":"shape"}}`:  "upgrade aes",
		`{"time":"now","v":2,"type":"x"}`: "upgrade aes",
	} {
		dir := t.TempDir()
		name, content := filepath.Join(dir, fileName), `{"v":1,"type":"start"}`+"\n"+line+"\ntorn"
		must(t, os.WriteFile(name, []byte(content), 0o600))
		if _, _, err := Open(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", line, err, want)
		}
		if data, _ := os.ReadFile(name); string(data) != content || Active(dir) {
			t.Errorf("%q: the journal was changed or stays locked", line)
		}
	}
}

func TestLaterFieldsAndTypesOfTheSameFormatAreRead(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, fileName), []byte(`{"v":1,"type":"later","more":[1]}`+"\n"), 0o600))
	if records, err := Read(dir); err != nil || len(records) != 1 {
		t.Errorf("got %v, %v", records, err)
	}
}

// The sample is the journal of a run with a scripted agent, its paths made
// neutral. Users have such files, so it must never be edited to suit the code.
func TestFormat1OpensWhole(t *testing.T) {
	sample, err := os.ReadFile("testdata/format-1.jsonl")
	must(t, err)
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, fileName), sample, 0o600))
	j, records, err := Open(dir)
	must(t, err)
	defer j.Close()
	lines := slices.Collect(bytes.Lines(sample))
	if len(records) != len(lines) {
		t.Fatalf("%d records from %d lines", len(records), len(lines))
	}
	for i, record := range records {
		again, err := json.Marshal(record)
		must(t, err)
		var got, want any
		must(t, errors.Join(json.Unmarshal(again, &got), json.Unmarshal(lines[i], &want)))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("line %d:\n%swas read as\n%s", i+1, lines[i], again)
		}
	}
	for _, kind := range []Type{
		Start, Scaffold, Description, Begin, Worktree, SetupStart, Setup, Settings, Tampered, Import, Study, AttemptStart, Attempt, CallStart,
		CallEnd, Wait, CheckStart, CheckEnd, Verified, Reviewed, Question, Answer, CommitStart, Commit, Refused, Pushed, Published, Note, Stop,
	} {
		if !slices.ContainsFunc(records, func(r Record) bool { return r.Type == kind }) {
			t.Errorf("the sample has no %q record", kind)
		}
	}
}
