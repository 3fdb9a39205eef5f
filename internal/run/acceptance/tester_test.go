package acceptance

import (
	"testing"

	"aes/internal/agent"
	"aes/internal/git"
	"aes/internal/spec"
)

var criteria = []spec.Criterion{{ID: "1.1"}, {ID: "1.10"}, {ID: "Login: Wrong password"}}

func TestKnownID(t *testing.T) {
	for name, want := range map[string]string{
		"1.1":                   "1.1",
		" 1.10. ":               "1.10",
		"AC 1.10":               "1.10",
		"1.1: When it starts":   "1.1",
		"login: wrong password": "Login: Wrong password",
		"7.7":                   "7.7",
	} {
		if got := knownID(name, criteria); got != want {
			t.Errorf("%q names %q, want %q", name, got, want)
		}
	}
}

func TestAdmit(t *testing.T) {
	const sound = `{"criterion": 1.10, "probe": {"run": "try", "shows": "no"}}`
	for name, c := range map[string]struct {
		scenarios string
		kept      int
		refused   bool
	}{
		"a sound one":          {sound, 1, false},
		"a repeat":             {sound + "," + sound, 1, false},
		"two with one title":   {sound + `, {"criterion": "1.10", "title": "try", "probe": {"run": "again", "shows": "no"}}`, 2, false},
		"no probe":             {`{"criterion": "1.10", "title": "It cannot be tried"}`, 0, false},
		"no sign of a fault":   {`{"criterion": "1.10", "probe": {"run": "try"}}`, 1, true},
		"a file outside of it": {`{"criterion": "1.10", "probe": {"files": {"../x": ""}, "run": "try", "shows": "no"}}`, 1, true},
	} {
		reply, err := agent.Extract[answer](`{"scenarios": [` + c.scenarios + `]}`)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got := admit(reply.Scenarios, criteria, "requirements.md", git.Tree{})
		ids := map[string]bool{}
		for _, s := range got {
			ids[s.ID] = true
			if s.Criterion != "1.10" || s.Title == "" || (s.Refused != "") != c.refused {
				t.Errorf("%s: got %+v", name, s)
			}
		}
		if len(got) != c.kept || len(ids) != c.kept {
			t.Errorf("%s: %d scenarios with %d ids, want %d", name, len(got), len(ids), c.kept)
		}
	}
}
