package launch

import (
	"testing"
	"testing/synctest"
	"time"

	"aes/internal/agent"
)

func TestNotice(t *testing.T) {
	for want, texts := range map[agent.Kind][]string{
		agent.RateLimit: {
			"You've hit your limit · resets 3pm (Asia/Tokyo)\r\n",
			"You’ve hit your weekly limit · resets Jan 2, 9am (Europe/Berlin)",
			"5-hour limit reached ∙ resets 2am\n/upgrade to increase your usage limit.",
			"Claude AI usage limit reached|1790000000",
			"Claude usage limit reached. Your limit will reset at 7pm (UTC).",
			"ERROR: You've hit your usage limit. Upgrade to Pro (https://example.com/pricing) or try again in 4 days 2 hours.",
			"\x1b[31mAPI Error: Rate limit reached\x1b[0m",
			`API Error: 429 {"type":"error","error":{"type":"rate_limit_error"}}`,
		},
		agent.Login: {
			"Invalid API key · Please run /login",
			"Not logged in · Please run /login",
			"Error: not logged in. Run `agent login` first.",
			"Credit balance is too low",
		},
		agent.Unavailable: {
			"Error: Claude Code cannot be launched inside another Claude Code session.\n" +
				"Nested sessions share runtime resources.\nTo bypass this check, unset the CLAUDECODE environment variable.",
		},
		"": {
			"", "Done.",
			`Handled "429 Too Many Requests" and "usage limit reached" in api.py:418-429`,
			"Rate limit exceeded errors are now retried.",
			"Usage limit reached. That message is now shown in the banner.",
			"Not logged in users are sent to /login.",
			"Invalid API key: now rejected in auth.go",
			`{"findings":[{"title":"You've hit your limit"}]}`,
			"You've hit your limit\n{\"findings\":[]}",
		},
	} {
		for _, text := range texts {
			var got agent.Kind
			if e := (Call{}).Notice(text); e != nil {
				got = e.Kind
			}
			if got != want {
				t.Errorf("%q: got %q, want %q", text, got, want)
			}
		}
	}
}

func TestRetryAt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for notice, want := range map[string]time.Time{
			"limit reached|1790000000":                  time.Unix(1790000000, 0),
			"Please try again in 1.5s.":                 time.Now().Add(1500 * time.Millisecond),
			"Try again in 4 days 2 hours and 1 minute.": time.Now().Add(98*time.Hour + time.Minute),
			"try again in 2 days":                       time.Now().Add(48 * time.Hour),
			"try again in 3 moons":                      {},
			"try again later":                           {},
		} {
			if got := parseResetTime(notice, time.Now()); !got.Equal(want) {
				t.Errorf("%q: got %v, want %v", notice, got, want)
			}
		}
	})
}
