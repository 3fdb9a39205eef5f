package launch

import (
	"testing"
	"time"
)

func TestRetryAtReadsDateAndZone(t *testing.T) {
	now := time.Date(2026, 12, 30, 10, 5, 0, 0, time.UTC) // a Wednesday
	for notice, want := range map[string]string{
		"You've hit your limit · resets 3pm (Asia/Tokyo)":                              "2026-12-31T06:00:00Z",
		"You've hit your weekly limit · resets Jan 2, 9:30am (America/Los_Angeles)":    "2027-01-02T17:30:00Z",
		"You've hit your weekly limit · resets 2 January at 12am (Europe/Berlin)":      "2027-01-01T23:00:00Z",
		"Weekly limit reached · resets Mon 12pm":                                       "2027-01-04T12:00:00Z",
		"Limit reached, resets tomorrow at 14:30":                                      "2026-12-31T14:30:00Z",
		"5-hour limit reached ∙ resets 10am":                                           "2026-12-30T10:00:00Z",
		"You've hit your usage limit. Try again at Jan 3rd, 2027 3:04 PM.":             "2027-01-03T15:04:00Z",
		"You've hit your usage limit. Try again in 2 days 3 hours":                     "2027-01-01T13:05:00Z",
		"You will regain access on 2027-01-01 at 00:00 UTC.":                           "2027-01-01T00:00:00Z",
		"Quota exceeded until 2026-12-30T21:00:00+09:00":                               "2026-12-30T12:00:00Z",
		"Try again in 2 hrs 5 mins":                                                    "2026-12-30T12:10:00Z",
		"Limit reached, resets 10:30 Jan 2":                                            "2027-01-02T10:30:00Z",
		"Claude AI usage limit reached|1798761600":                                     "2027-01-01T00:00:00Z",
		"Too many requests at 10:04. Please try again later, or see /usage in a month": "0001-01-01T00:00:00Z",
	} {
		if got := parseResetTime(notice, now).UTC().Format(time.RFC3339); got != want {
			t.Errorf("%q: got %s, want %s", notice, got, want)
		}
	}
}
