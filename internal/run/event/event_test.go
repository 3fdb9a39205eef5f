package event

import (
	"encoding/json"
	"reflect"
	"testing"

	"aes/internal/run/journal"
	"aes/internal/testkit"
)

func TestEveryStoredRecordDecodesWhole(t *testing.T) {
	for name, sample := range testkit.Samples(t, "../journal/testdata/*.jsonl") {
		records, err := journal.Parse(sample)
		if err != nil {
			t.Fatal(err)
		}
		for i, record := range records {
			// The samples have two fields that no release reads.
			if record.Type == journal.SetupStart {
				record.Text = ""
			}
			if record.Type == journal.AttemptStart {
				record.Paths = nil
			}
			again := Encode(Decode(record))
			again.V = record.V
			again.Time = record.Time
			if !reflect.DeepEqual(again, record) {
				stored, _ := json.Marshal(record)
				got, _ := json.Marshal(again)
				t.Errorf("%s:%d: %T loses a field:\n%s\n%s", name, i+1, Decode(record), stored, got)
			}
		}
	}
}

func TestEventsThatShareARecordTypeStayApart(t *testing.T) {
	copies := map[string]string{"old": "new"}
	for _, e := range append([]Event{
		AdoptionStarted{Draft: "tree"},
		MergeStarted{BaseCommit: "base"},
		CommitStarted{Content: Content{Unit: "conflict", Merges: "base"}},
		Committed{Content: Content{Unit: "conflict", Merges: "base"}},
		BaseMerged{BaseCommit: "base", Copies: copies},
		HeadAccepted{BaseCommit: "base", By: "someone else"},
		HistoryRewritten{Copies: copies},
		MergeAdvised{BaseCommit: "base"},
		BaseChanged{Branch: &journal.Branch{Base: "main"}},
	}, storedEvents...) {
		if got := Decode(Encode(e)); !reflect.DeepEqual(got, e) {
			t.Errorf("%#v came back as %#v", e, got)
		}
	}
}
