// Package event gives each kind of journal record a Go type with just the fields that it
// carries. The loop records events, and the history is folded from them. Encode and Decode
// convert to and from journal.Record, which is the stored form.
//
// A field is stored in the record's field of the same name, or in the one that its `record` tag names.
package event

import (
	"cmp"
	"reflect"

	"aes/internal/run/journal"
)

// Event is something that happened in a run.
type Event interface{ recordType() journal.Type }

// Encode returns the record that stores an event.
func Encode(e Event) journal.Record {
	record := journal.Record{Type: e.recordType()}
	eachField(reflect.ValueOf(e), &record, func(field, stored reflect.Value) { stored.Set(field.Convert(stored.Type())) })
	return record
}

// Decode returns the event that a record stores, or nil for a type that this build does not know.
func Decode(record journal.Record) Event {
	blank := blankFor(&record)
	if blank == nil {
		return nil
	}
	e := reflect.New(reflect.TypeOf(blank)).Elem()
	eachField(e, &record, func(field, stored reflect.Value) { field.Set(stored.Convert(field.Type())) })
	return e.Interface().(Event)
}

// eachField pairs each field of an event with the record's field that stores it.
func eachField(e reflect.Value, record *journal.Record, do func(field, stored reflect.Value)) {
	for field, value := range e.Fields() {
		if field.Anonymous {
			eachField(value, record, do)
			continue
		}
		do(value, reflect.ValueOf(record).Elem().FieldByName(cmp.Or(field.Tag.Get("record"), field.Name)))
	}
}

// blankFor returns the zero event of a record's kind. Some types of record store
// several kinds of event, which differ in the fields that they fill.
func blankFor(r *journal.Record) Event {
	switch {
	case r.Type == journal.AttemptStart && r.Judged != "":
		return AdoptionStarted{}
	case r.Type == journal.CommitStart && r.Unit == "" && r.BaseCommit != "":
		return MergeStarted{}
	case r.Type == journal.Commit && r.By != "":
		return HeadAccepted{}
	case r.Type == journal.Commit && len(r.Copies) > 0 && r.BaseCommit == "":
		return HistoryRewritten{}
	case r.Type == journal.Commit && r.Unit == "" && r.BaseCommit != "":
		return BaseMerged{}
	case r.Type == journal.Note && r.BaseCommit != "":
		return MergeAdvised{}
	case r.Type == journal.Note && r.Branch != nil:
		return BaseChanged{}
	}
	for _, e := range storedEvents {
		if e.recordType() == r.Type {
			return e
		}
	}
	return nil
}

// storedEvents holds the event that each type of record stores, unless blankFor knows better.
var storedEvents = []Event{
	SessionStarted{},
	Scaffolded{},
	Described{},
	BranchBegun{},
	WorktreePlaced{},
	SetupStarted{},
	SetupFinished{},
	GitSettingsRead{},
	GitSettingsChanged{},
	SpecImported{},
	CallStarted{},
	CallEnded{},
	RateLimited{},
	CommandStarted{},
	Noted{},
	Stopped{},

	Studied{},
	AttemptStarted{},
	Attempted{},
	DraftStarted{},
	Drafted{},
	DraftDropped{},
	Cleared{},
	Unchanged{},
	Rewound{},
	WorktreeChecksStarted{},
	WorktreeChecksEnded{},
	Verified{},
	CommandRan{},
	PolicyChecked{},
	Reviewed{},
	Probed{},
	Tested{},
	Replayed{},
	Ruled{},
	Diagnosed{},
	Reflected{},
	Remembered{},

	Asked{},
	Answered{},
	NoteLeft{},
	ChangeRequested{},
	Approved{},
	Rejected{},

	CommitStarted{},
	Committed{},
	CommitRefused{},

	Pushed{},
	Published{},
	Watched{},
	FeedbackRaised{},
	ConflictsLaid{},
	FeedbackDeclined{},
	FeedbackDropped{},
	Replied{},
	Outage{},
}
