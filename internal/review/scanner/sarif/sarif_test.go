package sarif

import (
	"encoding/binary"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"
)

func logOf(runs string) string { return `{"version": "2.1.0", "runs": [` + runs + `]}` }

func located(location string) string {
	return `"locations": [{"physicalLocation": {"artifactLocation": ` + location + `}}]`
}

var results = map[string]struct {
	run, result string
	want        Result
}{
	"no level, rule or place": {"", `"message": {"text": "m {{x}}"}`, Result{Message: "m {{x}}", Level: "warning"}},
	"rule by index": {
		`"tool": {"driver": {"rules": [{"id": "a"}, {"id": "b", "defaultConfiguration": {"level": "error"}}]}},`,
		`"ruleIndex": 1`,
		Result{Rule: "b", Level: "error"},
	},
	"id over a wrong index": {
		`"tool": {"driver": {"rules": [{"id": "a"}, {"id": "b", "properties": {"security-severity": 8}}]}},`,
		`"ruleId": "b/sub", "ruleIndex": 0, "level": "Note"`,
		Result{Rule: "b/sub", Level: "note", Score: 8},
	},
	"rule in an extension": {
		`"tool": {"driver": {"rules": [{"id": "a"}]}, "extensions": [{}, {"rules": [{"id": "q", "properties": {"security-severity": "9.8", "tags": ["security"]}}]}]},`,
		`"rule": {"index": 0, "toolComponent": {"index": 1}}, "message": {"text": "From [a user](1), as a[i](2)."}`,
		Result{Rule: "q", Level: "warning", Score: 9.8, Tags: []string{"security"}, Message: "From a user, as a[i](2)."},
	},
	"overridden level": {
		`"tool": {"driver": {"rules": [{"id": "a"}]}}, "invocations": [{"ruleConfigurationOverrides": [{"descriptor": {"index": 0}, "configuration": {"level": "error"}}]}],`,
		`"ruleId": "a"`,
		Result{Rule: "a", Level: "error"},
	},
	"message with arguments": {
		`"tool": {"driver": {"rules": [{"id": "a", "messageStrings": {"m": {"text": "{1} {{{0}}} {2}"}}}]}},`,
		`"ruleId": "a", "message": {"id": "m", "arguments": ["{1}", "y"]}`,
		Result{Rule: "a", Level: "warning", Message: "y {{1}} {2}"},
	},
	"for a person to review": {"", `"kind": "review"`, Result{Level: "none"}},
	"suppressed":             {"", `"suppressions": [{"justification": "j"}]`, Result{Level: "warning", Suppressed: true, Justification: "j"}},
	"suppression rejected":   {"", `"suppressions": [{"status": "rejected"}, {}]`, Result{Level: "warning"}},
	"chain of bases": {
		`"originalUriBaseIds": {"SRC": {"uri": "src/", "uriBaseId": "ROOT"}, "ROOT": {"uri": "file:///w/"}},`,
		located(`{"uri": "a%20b.go", "uriBaseId": "SRC"}`),
		Result{Level: "warning", Path: "/w/src/a b.go", Relative: "a b.go"},
	},
	"unknown base":   {"", located(`{"uri": "./100%.go", "uriBaseId": "%SRCROOT%"}`), Result{Level: "warning", Path: "100%.go", Relative: "100%.go"}},
	"circular base":  {`"originalUriBaseIds": {"A": {"uriBaseId": "A"}},`, located(`{"uri": "a", "uriBaseId": "A"}`), Result{Level: "warning", Path: "a", Relative: "a"}},
	"drive":          {"", located(`{"uri": "FILE:///C:/w/a.js"}`), Result{Level: "warning", Path: "C:/w/a.js"}},
	"backslashes":    {"", located(`{"uri": "src\\a.cs"}`), Result{Level: "warning", Path: "src/a.cs", Relative: "src/a.cs"}},
	"artifact":       {`"artifacts": [{"location": {"uri": "a"}}],`, located(`{"index": 0}`), Result{Level: "warning", Path: "a", Relative: "a"}},
	"uri over index": {`"artifacts": [{"location": {"uri": "a"}}],`, located(`{"uri": "b", "index": 0}`), Result{Level: "warning", Path: "b", Relative: "b"}},
	"bad indexes":    {"", `"ruleIndex": 7, ` + located(`{"index": -1}`), Result{Level: "warning"}},
}

func TestResults(t *testing.T) {
	for name, c := range results {
		runs, err := Parse([]byte(logOf(`{` + c.run + `"results": [{` + c.result + `}]}`)))
		if err != nil || !reflect.DeepEqual(runs[0].Results, []Result{c.want}) {
			t.Errorf("%s: got %+v, %v; want %+v", name, runs, err, c.want)
		}
	}
}

func TestRunsInEveryEncoding(t *testing.T) {
	doc := logOf(`{"tool": {"driver": {"name": "検査"}}, "results": [{"kind": "pass"}, {"baselineState": "absent"}]},` + "\r\n" + `{},
		{"invocations": [{"executionSuccessful": true}]},
		{"results": [], "invocations": [{"executionSuccessful": false, "toolExecutionNotifications": [{"level": "error", "message": {"text": "no memory"}}]}]}`)
	want := []Run{
		{Tool: "検査", Clear: 2},
		{Tool: "scanner", Failure: "its log has no list of results"},
		{Tool: "scanner"},
		{Tool: "scanner", Failure: "its log says that it failed: no memory"},
	}
	wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+doc)))
	for _, data := range [][]byte{[]byte(doc), []byte("\ufeff" + doc), wide} {
		if got, err := Parse(data); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("from %q...: got %+v, %v", data[:4], got, err)
		}
	}
}

func TestErrors(t *testing.T) {
	for want, doc := range map[string]string{
		"it is empty":                     " \n",
		"line 2 is not JSON":              logOf("{}") + "\n1 issues:",
		`its version is "1.0.0"`:          `{"version": "1.0.0", "runs": [{"results": [{"message": "m"}]}]}`,
		`its version is ""`:               `[]`,
		`has the level "critical"`:        logOf(`{"results": [{"level": " Ｅrror "}, {"level": "critical"}]}`),
		"it has no runs":                  logOf(""),
		"line 2: in SARIF 2.1.0, ":        logOf("\n" + `{"results": "none"}`),
		"it has over 10000 results":       logOf(`{"results": [{}` + strings.Repeat(",{}", MaxResults) + `]}`),
		"it is over 64 MB: scan fewer fi": string(make([]byte, MaxBytes+1)),
	} {
		if _, err := Parse([]byte(doc)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range results {
		f.Add([]byte(logOf(`{` + c.run + `"results": [{` + c.result + `}]}`)))
	}
	f.Add([]byte(logOf(`{"results": [{"locations": [{"physicalLocation": {"artifactLocation": {"uri": "a"}, "region": {"startLine": 9, "endLine": -1}}}]}]}`)))
	f.Fuzz(func(t *testing.T, data []byte) {
		runs, err := Parse(data)
		if (err == nil) == (len(runs) == 0) {
			t.Fatalf("%d runs, and the error %v", len(runs), err)
		}
		for _, run := range runs {
			for _, r := range run.Results {
				if run.Tool == "" || r.Level == "" || r.Line < 0 || r.EndLine < r.Line || !(r.Score >= 0 && r.Score <= 10) || strings.Contains(r.Path, `\`) {
					t.Fatalf("%q gave %+v", run.Tool, r)
				}
			}
		}
	})
}
