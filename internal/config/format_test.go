package config

import (
	"reflect"
	"testing"

	"aes/internal/testkit"
)

// The sample sets every key to other than its default. It may gain keys, and must never lose one.
func TestFormat1OpensWhole(t *testing.T) {
	for name, sample := range testkit.Samples(t, "testdata/format-1.yaml") {
		cfg, err := Parse(name, sample)
		if err != nil {
			t.Fatal(err) // also for a key that is no longer known
		}
		got, usual := reflect.ValueOf(*cfg), reflect.ValueOf(*Default())
		for field, value := range got.Fields() {
			if field.IsExported() && field.Tag.Get("yaml") != "-" && reflect.DeepEqual(value.Interface(), usual.FieldByIndex(field.Index).Interface()) {
				t.Errorf("%s leaves %s at its default", name, field.Name)
			}
		}
	}
}
