package journal

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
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
