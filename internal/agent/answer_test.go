package agent

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// lenientLine takes any value, and records its length.
type lenientLine int

func (l *lenientLine) UnmarshalJSON(data []byte) error {
	*l = lenientLine(len(data))
	return nil
}

type finding struct {
	Title string      `json:"title" jsonschema:"what is wrong"`
	Line  lenientLine `json:"line,omitempty"`
}

type review struct {
	Findings []finding `json:"findings"`
	Summary  string    `json:"summary,omitempty"`
}

func TestExtract(t *testing.T) {
	const one = `{"findings":[{"title":"a"}]}`
	want := review{Findings: []finding{{Title: "a"}}}
	for name, text := range map[string]string{
		"bare":                  one,
		"fenced":                "\uFEFF結果:\r\n```json\r\n" + one + "\r\n```\r\nBye {}",
		"last of two":           `{"findings":[]} no, rather ` + one,
		"last that fits":        one + ` {"findings":"none"} {"other":1}`,
		"after code":            "func f() { if x { " + one,
		"inside a code block":   "x { " + one + " }",
		"after a stray quote":   `I saw {"odd and then ` + one,
		"after a cut draft":     "{\"findings\":[{\"title\":\"b\"},\nSorry, again:\n" + one,
		"before a cut one":      one + ` {"x": {"findings":[]}, "y`,
		"unknown keys":          `{"findings":[{"title":"a","x":{"findings":[]}}],"y":1e999}`,
		"nulls":                 `{"findings":[{"title":"a","line":null}],"summary":null}`,
		"letter case":           `{"Findings":[{"TITLE":"a"}]}`,
		"braces in a string":    `{"x":"}{\"findings\":[]}","findings":[{"title":"a"}]}`,
		"after a broken object": `{"a": oops, "b": {"findings":[]}} ` + one,
	} {
		if got, err := Extract[review](text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
	if got, err := Extract[review](`{"findings":[{"title":"a","line":"3-9"}]}`); err != nil || got.Findings[0].Line == 0 {
		t.Errorf("own UnmarshalJSON: got %+v, %v", got, err)
	}
}

func TestExtractRefuses(t *testing.T) {
	for text, want := range map[string]string{
		``:                                 "no complete",
		`Looks good.`:                      "no complete",
		`{"summary":"ok"}`:                 `missing properties: ["findings"]`,
		`{"findings":null}`:                `missing properties: ["findings"]`,
		`{"findings":[{"line":1}]}`:        `/findings/items: required: missing properties: ["title"]`,
		`{"findings":[null]}`:              `/findings/items: required: missing properties: ["title"]`,
		`{"findings":"none"}`:              `"findings" cannot be a JSON string`,
		`{"answer":{"findings":[]}}`:       `missing properties: ["findings"]`,
		`{"x":{"findings":[]},"findings":`: "no complete",
		`{"findings":[{"title":"it returns "x" and {"findings":[]}"}]}`: "no complete",
	} {
		if _, err := Extract[review](text); KindOf(err) != Unusable || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

// With quadratic work, any of these would outlast the test's time limit.
func TestExtractHostileText(t *testing.T) {
	for _, unit := range []string{"{", `{"`, `{"a":`, `{"a":[`, `{"a":"`, "{ ", `{"a"}`} {
		text := strings.Repeat(unit, MaxText/len(unit)) + "\n!\n" + `{"findings":[]}`
		if _, err := Extract[review](text); err != nil {
			t.Errorf("%s: %v", unit, err)
		}
	}
}

func TestExtractFindsAnyAnswer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := review{Findings: []finding{{Title: rapid.String().Draw(t, "title")}}}
		data, _ := json.Marshal(want)
		prose := rapid.StringMatching(`[a-z {}:,\n\[\]]*`)
		got, err := Extract[review](prose.Draw(t, "before") + string(data) + prose.Draw(t, "after"))
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v", got, err)
		}
	})
}

func TestSchemaFor(t *testing.T) {
	const want = `{"type":"object","properties":{"findings":{"type":"array","items":{"type":"object","properties":` +
		`{"title":{"type":"string","description":"what is wrong"},"line":{"type":"integer"}},"required":["title"]}},` +
		`"summary":{"type":"string"}},"required":["findings"]}`
	for range 2 {
		if got := string(SchemaFor[review]()); got != want {
			t.Errorf("got %s", got)
		}
	}
}

func TestAsk(t *testing.T) {
	for _, c := range []struct {
		replies []string
		want    Kind
	}{
		{[]string{`{"findings":[]}`}, ""},
		{[]string{`{}`, `{"findings":[]}`}, ""},
		{[]string{`{}`, `no`}, Unusable},
		{[]string{"fail"}, Failed},
	} {
		var calls []Request
		_, err := Ask[review](t.Context(), Func(func(_ context.Context, req Request) (Result, error) {
			calls = append(calls, req)
			if reply := c.replies[len(calls)-1]; reply != "fail" {
				return Result{Text: reply}, nil
			}
			return Result{}, &Error{Kind: Failed}
		}), Request{Prompt: "Review."})
		if KindOf(err) != c.want || len(calls) != len(c.replies) || calls[0].Schema == nil {
			t.Errorf("%q: got %v after %d calls", c.replies, err, len(calls))
		}
		if len(calls) == 2 && !strings.Contains(calls[1].Prompt, `missing properties: ["findings"]`) {
			t.Errorf("the second prompt does not name the fault: %s", calls[1].Prompt)
		}
	}
}
