package launch

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // notices name zones, and Windows has no database of them
)

type resetPatterns struct{ epoch, delay, cue, stamp, clock, date, weekday, zone *regexp.Regexp }

const months = "jan feb mar apr may jun jul aug sep oct nov dec"

var resets = sync.OnceValue(func() resetPatterns {
	month := `(` + strings.ReplaceAll(months, " ", "|") + `)[a-z]*\.?`
	return resetPatterns{
		epoch:   regexp.MustCompile(`\|(\d{10})\b`),
		delay:   regexp.MustCompile(`(?i)(?:try again|retry|resets?) (?:in|after)((?:[ ,]*(?:and )?\d+(?:\.\d+)? ?[a-z]+)+)`),
		cue:     regexp.MustCompile(`(?i)\b(?:resets?|try again|regain access|until)\b`),
		stamp:   regexp.MustCompile(`(\d{4})-(\d\d)-(\d\d)(T[\d:.]+(?:Z|[+-]\d\d:\d\d))?`),
		clock:   regexp.MustCompile(`(?i)\b(\d\d?)(?::(\d\d))?[\s\x{202f}]?([ap])\.?m\b|\b(\d\d?):(\d\d)\b`),
		date:    regexp.MustCompile(`(?i)\b(?:` + month + ` (\d\d?)(?:st|nd|rd|th)?\b|(\d\d?) ` + month + `)(?:,? (\d{4}))?`),
		weekday: regexp.MustCompile(`(?i)\b(?:(sun|mon|tue|wed|thu|fri|sat)(?:s|nes|rs|ur)?(?:day)?|tomorrow)\b`),
		zone:    regexp.MustCompile(`\b(?:[A-Z][a-z]+(?:/[A-Za-z_+\d-]+)+|UTC)\b`),
	}
})

// retryAt reads when a limit ends from a notice that gives a Unix time, a delay,
// or a time of day with or without a date and a zone. It returns zero for any other.
func retryAt(notice string, now time.Time) time.Time {
	p := resets()
	if m := p.epoch.FindStringSubmatch(notice); m != nil {
		return time.Unix(int64(number(m[1])), 0)
	}
	if m := p.delay.FindStringSubmatch(notice); m != nil {
		return after(m[1], now)
	}
	if cue := p.cue.FindStringIndex(notice); cue != nil {
		return calendar(notice[cue[1]:], now)
	}
	return time.Time{}
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // a part that is left out is 0
	return n
}

func after(words string, now time.Time) time.Time {
	compact := strings.NewReplacer(
		" ", "", ",", "", "and", "", "days", "d", "day", "d", "hours", "h", "hour", "h",
		"hrs", "h", "hr", "h",
		"minutes", "m", "minute", "m", "mins", "m", "min", "m", "seconds", "s", "second", "s", "secs", "s", "sec", "s",
	).Replace(strings.ToLower(words))
	days := 0
	if before, rest, ok := strings.Cut(compact, "d"); ok {
		days, compact = number(before), rest+"0s"
	}
	delay, err := time.ParseDuration(compact)
	if err != nil {
		return time.Time{}
	}
	return now.AddDate(0, 0, days).Add(delay)
}

// calendar returns the next moment that the words can mean. One that has only
// just passed is meant too, since notices round and clocks differ.
func calendar(words string, now time.Time) time.Time {
	p := resets()
	if zone, err := time.LoadLocation(p.zone.FindString(words)); err == nil && p.zone.MatchString(words) {
		now = now.In(zone)
	}
	hour, minute := 0, 0
	clock := p.clock.FindStringSubmatch(words)
	if clock != nil {
		if hour, minute = number(clock[1])%12+number(clock[4]), number(clock[2]+clock[5]); strings.EqualFold(clock[3], "p") {
			hour += 12
		}
	}
	on := func(year, month, day int) time.Time {
		return time.Date(year, time.Month(month), day, hour, minute, 0, 0, now.Location())
	}
	if m := p.stamp.FindStringSubmatch(words); m != nil {
		if exact, err := time.Parse(time.RFC3339, m[0]); err == nil {
			return exact
		}
		return on(number(m[1]), number(m[2]), number(m[3]))
	}
	if m := p.date.FindStringSubmatch(p.clock.ReplaceAllString(words, "")); m != nil {
		month, day := strings.Index(months, strings.ToLower(m[1]+m[4]))/4+1, number(m[2]+m[3])
		if m[5] != "" {
			return on(number(m[5]), month, day)
		}
		if at := on(now.Year(), month, day); now.Sub(at) < 48*time.Hour {
			return at
		}
		return on(now.Year()+1, month, day)
	}
	weekday := p.weekday.FindStringSubmatch(words)
	if clock == nil && weekday == nil {
		return time.Time{}
	}
	for at := on(now.Year(), int(now.Month()), now.Day()); ; at = at.AddDate(0, 0, 1) {
		fits := weekday == nil || strings.EqualFold(weekday[1], at.Weekday().String()[:3]) || weekday[1] == "" && at.Day() != now.Day()
		if fits && now.Sub(at) < 15*time.Minute {
			return at
		}
	}
}
