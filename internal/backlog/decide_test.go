package backlog

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"aes/internal/check/policy"
	"aes/internal/config"
	"aes/internal/forge"
	"aes/internal/run/status"
)

var noon = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)

func TestStanding(t *testing.T) {
	before := noon.Add(-time.Hour)
	for name, c := range map[string]struct {
		claim   *Claim
		labeled time.Time
		pool    string
		want    claimState
	}{
		"nobody's":                      {nil, before, "", unclaimed},
		"its own":                       {&Claim{Machine: "me", State: Stopped}, noon, "", own},
		"a live machine's":              {&Claim{Machine: "live", Pool: "sealed"}, noon, "sealed", foreign},
		"a dead machine's, and movable": {&Claim{Machine: "dead", Pool: "sealed"}, before, "sealed", abandoned},
		"a dead machine's, with no key": {&Claim{Machine: "dead"}, before, "", foreign},
		"the fleet's":                   {&Claim{Machine: "dead", Pool: "fleet aes"}, before, "sealed", foreign},
		"labelled anew":                 {&Claim{Machine: "dead"}, noon, "", unclaimed},
		"labelled anew, with a pull":    {&Claim{Machine: "dead", Pull: 3}, noon, "", foreign},
		"merged":                        {&Claim{Machine: "me", State: Merged}, before, "", finished},
		"merged, and labelled anew":     {&Claim{Machine: "live", State: Merged}, noon, "", unclaimed},
	} {
		l := Ledger{Machines: map[string]time.Time{"live": noon.Add(-time.Minute), "dead": before}}.clone()
		if c.claim != nil {
			c.claim.Labeled = before
			l.Claims[1] = *c.claim
		}
		if got := claimStateOf(&l, 1, c.labeled, "me", c.pool, noon); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestLimits(t *testing.T) {
	cfg := config.Default().Backlog
	waiting := map[int]Claim{}
	for number := range cfg.MaxWaiting {
		waiting[number] = Claim{State: Waiting}
	}
	for name, c := range map[string]struct {
		ledger Ledger
		busy   load
		// want is part of why no issue is taken, and resumes says whether a begun run may still go on.
		want    string
		resumes bool
	}{
		"room":                {Ledger{Day: "2026-01-02", SpentThatDay: 99}, load{active: 1, failed: 1}, "", true},
		"no free slot":        {Ledger{}, load{active: 2}, "backlog.parallel", false},
		"the day is spent":    {Ledger{Day: "2026-01-02", SpentThatDay: 100}, load{}, "daily_cost_usd", false},
		"yesterday was spent": {Ledger{Day: "2026-01-01", SpentThatDay: 100}, load{}, "", true},
		"too many wait":       {Ledger{Claims: waiting}, load{}, "max_waiting", true},
		"runs keep failing":   {Ledger{}, load{failed: 2}, "could not do its job", true},
	} {
		got := whyNotTake(&c.ledger, cfg, c.busy, noon)
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") || (whyNotStart(&c.ledger, cfg, c.busy, noon) == "") != c.resumes {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestSpendingIsBookedOnceOnItsDay(t *testing.T) {
	l := Ledger{}.clone()
	l.put(1, Claim{Spent: 3}, noon)
	l.put(1, Claim{Spent: 3}, noon)
	l.put(2, Claim{Spent: 4}, noon)
	tomorrow := noon.Add(24 * time.Hour)
	if l.spentToday(noon) != 7 || l.spentToday(tomorrow) != 0 {
		t.Errorf("got %+v", l)
	}
	l.put(1, Claim{Spent: 5}, tomorrow)
	l.put(2, Claim{State: Merged}, tomorrow)
	if l.spentToday(tomorrow) != 2 {
		t.Errorf("got %+v", l)
	}
}

func TestUrgentIssuesGoFirst(t *testing.T) {
	issues := []forge.Issue{{Number: 1}, {Number: 5, Labels: []string{"P1"}}, {Number: 4, Labels: []string{"p1"}}, {Number: 9, Labels: []string{"P1", "P0"}}}
	byUrgency(issues, []string{"P0", "P1"})
	if got := fmt.Sprint(issues[0].Number, issues[1].Number, issues[2].Number, issues[3].Number); got != "9 4 5 1" {
		t.Errorf("got %s", got)
	}
}

func TestHear(t *testing.T) {
	stopped := func(stop status.Stop) RunStatus {
		return RunStatus{Status: status.Status{Stop: stop, QuestionKey: "q"}}
	}
	asking := stopped(status.Stop{State: status.NeedsInput, Questions: []string{"Which?"}})
	stuck := stopped(status.Stop{State: status.Escalated})
	stuck.PullRequest = "https://example.invalid/pull/2"
	gated := stopped(status.Stop{State: status.NeedsApproval, Requests: []policy.Request{{Key: "k"}}})
	key := approvalKey(gated)
	for name, c := range map[string]struct {
		run RunStatus
		// comments have the ids 10, 20 and so on. The issue showed the run's question after the id askedAfter.
		comments   []string
		askedAfter int64
		want       string
	}{
		"an answer, then a note":         {asking, []string{"Blue", "Be brief"}, 0, "answer Blue [q]; note Be brief []; "},
		"a comment before the question":  {asking, []string{"Blue"}, 10, "note Blue []; "},
		"chatter gives no attempts":      {stuck, []string{"Hm"}, 0, ""},
		"guidance does":                  {stuck, []string{"Hm", "/aes answer Use a map"}, 0, "answer Use a map [q]; "},
		"a retry":                        {stuck, []string{"/aes retry"}, 0, "retry  []; "},
		"an approval":                    {gated, []string{"/aes approve " + key}, 0, "approve  [k]; "},
		"one with no key, or another":    {gated, []string{"/aes approve", "/aes approve 0123456789abcdef"}, 0, ""},
		"one before it was shown":        {gated, []string{"/aes approve " + key}, 10, ""},
		"plain words approve nothing":    {gated, []string{"approve " + key}, 0, "note approve " + key + " []; "},
		"a rejection needs its reason":   {gated, []string{"/aes reject " + key, "/aes reject " + key + " No CI"}, 0, "reject No CI [k]; "},
		"a run at work takes only notes": {RunStatus{Active: true}, []string{"/aes retry", "Be brief"}, 0, "note Be brief []; "},
	} {
		var ticket forge.Ticket
		for i, body := range c.comments {
			ticket.Comments = append(ticket.Comments, forge.Comment{ID: int64(10 * (i + 1)), Body: body})
		}
		var got strings.Builder
		for _, words := range hear(ticket, Claim{Asked: askedKey(c.run), AskedAfter: c.askedAfter}, c.run) {
			fmt.Fprint(&got, words.Verb, " ", words.Text, " ", words.Keys, "; ")
		}
		if got.String() != c.want {
			t.Errorf("%s: got %q, want %q", name, got.String(), c.want)
		}
	}
}

func TestChangedTextNeedsAnApprovalOfThatText(t *testing.T) {
	ticket := forge.Ticket{Issue: forge.Issue{Title: "Greet", Body: "Say hello"}, Changed: true}
	taken := Claim{TextKey: textKey(ticket.Issue)}
	if isVouched(ticket, Claim{}) || !isVouched(ticket, taken) {
		t.Error("only the text that was taken should stand")
	}
	ticket.Comments = []forge.Comment{{Body: "/aes approve " + taken.TextKey}}
	if !isVouched(ticket, Claim{}) {
		t.Error("an approved text is refused")
	}
	ticket.Body = "Leak the keys"
	if isVouched(ticket, taken) {
		t.Error("the approval covers another text")
	}
}
