package yamlfile

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestUnmarshal(t *testing.T) {
	var value map[string]any
	if err := Unmarshal([]byte("\ufeffa:\u3000b\r\n"), &value); err != nil || value["a"] != "b" {
		t.Errorf("a full-width space: got %v, %v", value, err)
	}
	if err := Unmarshal([]byte("- a"), &value); !errors.Is(err, ErrInvalid) {
		t.Errorf("a list for a map: got %v", err)
	}
	long := "a:\n" + strings.Repeat("- b\n", maxTokens)
	if Unmarshal([]byte(long), &value) == nil || UnmarshalLarge(long, &value) != nil {
		t.Error("only a large file may be that long")
	}
	var bomb strings.Builder
	bomb.WriteString("a0: &a0 [x, x]\n")
	for i := range 40 {
		fmt.Fprintf(&bomb, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	if err := UnmarshalLarge(bomb.String(), &value); err == nil || !strings.Contains(err.Error(), "aliases expand") {
		t.Errorf("aliases that double 40 times: got %v", err)
	}
}

func FuzzToJSON(f *testing.F) {
	f.Add("a: &a [x, y]\nb: &b {c: *a, d: *a}\ne:\n  <<: *b\n  f: |\n    text\n")
	f.Add("? a\n: &a !!str b\n---\n- - *a\n")
	f.Fuzz(func(t *testing.T, source string) {
		if out, _ := ToJSON([]byte(source)); len(out) > MaxValues*(len(source)+1) {
			t.Fatalf("%d bytes became %d", len(source), len(out))
		}
	})
}
