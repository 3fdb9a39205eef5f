package spec_test

import (
	"strings"
	"testing"
	"time"

	"aes/internal/spec"
)

var now = time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)

func TestUpdateMeta(t *testing.T) {
	const yes, no = `{"generated":true,"approved":true}`, `{"generated":false,"approved":false}`
	const complete = `{"phase":"completed", "approvals":{"requirements":` + yes + `,"design":` + yes + `,"tasks":` + yes + `},"ready_for_implementation":true}`
	for _, c := range []struct{ name, old, written, want string }{
		{"new", "", "", `{"feature_name":"x","created_at":"T","updated_at":"T","language":"ja","phase":"initialized",` +
			`"approvals":{"requirements":` + no + `,"design":` + no + `,"tasks":` + no + `},"ready_for_implementation":false}`},
		{
			"unknown keys", `{"z":[1.50,"<a>"],"language":"en","updated_at":"old","approvals":{"qa":1,"requirements":{"by":"qa","approved":false},"design":null}}`, "requirements",
			`{"z":[1.50,"<a>"],"language":"en","updated_at":"T","approvals":{"qa":1,"requirements":{"by":"qa","approved":true,"generated":true},` +
				`"design":` + no + `,"tasks":` + no + `},"phase":"requirements-generated","ready_for_implementation":false,"feature_name":"x"}`,
		},
		{"already true", complete, "requirements design tasks", strings.ReplaceAll(complete, " ", "")},
		{"a document went", complete, "requirements design", `{"phase":"design-generated","approvals":{"requirements":` + yes + `,"design":` + yes +
			`,"tasks":` + no + `},"ready_for_implementation":false,"feature_name":"x","language":"ja","updated_at":"T"}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := spec.UpdateMeta([]byte(c.old), "x", "ja", strings.Fields(c.written), now)
			equal(t, err, nil)
			equal(t, strings.NewReplacer(" ", "", "\n", "", "2030-01-02T03:04:05Z", "T").Replace(string(got)), c.want)
			again, err := spec.UpdateMeta(got, "x", "ja", strings.Fields(c.written), now.Add(time.Hour))
			equal(t, err, nil)
			equal(t, string(again), string(got))
		})
	}
}

func TestUpdateMetaKeepsTheLayout(t *testing.T) {
	got, err := spec.UpdateMeta([]byte("\ufeff{\r\n\t\"a\": 1\r\n}"), "x", "en", nil, now)
	if err != nil || !strings.HasPrefix(string(got), "{\r\n\t\"a\": 1,\r\n\t\"phase\"") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestUpdateMetaRefusesBrokenFiles(t *testing.T) {
	for old, want := range map[string]string{"{\n\"a\": 1,}": "line 2", "[]": "not a JSON object", "{} {}": "line 1"} {
		if _, err := spec.UpdateMeta([]byte(old), "x", "en", nil, now); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", old, err, want)
		}
	}
}
