package handover

import (
	"bytes"
	"strings"
	"testing"
)

func TestSeal(t *testing.T) {
	key, err := ParseKey(strings.Repeat("A", 43) + "=\r\n")
	if err != nil {
		t.Fatal(err)
	}
	sealed, err := key.seal("f", State{Serial: 2, Word: "w", Parcel: []byte("two\nlines")})
	if got, failed := key.Open("f", sealed); err != nil || failed != nil || got.Serial != 2 || string(got.Parcel) != "two\nlines" || bytes.Contains(sealed, got.Parcel) {
		t.Fatalf("opened %+v: %v, %v", got, err, failed)
	}
	sealed[20] ^= 1
	if _, err := key.Open("f", sealed); err == nil {
		t.Error("an edited state was opened")
	}
	if _, err := key.seal("f", State{Parcel: make([]byte, maxSealed)}); err == nil {
		t.Error("a state past the limit was sealed")
	}
}
