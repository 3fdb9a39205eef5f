package testkit

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

// Samples returns the content of the files that match a glob, which must match some.
func Samples(t testing.TB, glob string) map[string][]byte {
	t.Helper()
	names, err := filepath.Glob(glob)
	if err != nil || len(names) == 0 {
		t.Fatalf("there is no sample %s: %v", glob, err)
	}
	samples := map[string][]byte{}
	for _, name := range names {
		if samples[name], err = os.ReadFile(name); err != nil {
			t.Fatal(err)
		}
	}
	return samples
}

// WantWhole requires that a value still holds all of the JSON that it was read from.
// It may have gained fields.
func WantWhole(t testing.TB, sample []byte, value any) {
	t.Helper()
	again, err := json.Marshal(value)
	var got, want any
	if err := errors.Join(err, json.Unmarshal(again, &got), json.Unmarshal(sample, &want)); err != nil {
		t.Fatal(err)
	}
	if !holds(got, want) {
		t.Errorf("%s\nwas read as\n%s", sample, again)
	}
}

func holds(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		fields, ok := got.(map[string]any)
		for key, value := range want {
			field, found := fields[key]
			ok = ok && found && holds(field, value)
		}
		return ok
	case []any:
		items, ok := got.([]any)
		ok = ok && len(items) == len(want)
		for i := 0; ok && i < len(want); i++ {
			ok = holds(items[i], want[i])
		}
		return ok
	}
	return reflect.DeepEqual(got, want)
}
