package launch

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // notices name zones, and Windows has no database of them
)

// resetPatterns match the parts of a notice that say when a limit ends.
type resetPatterns struct {
	epoch   *regexp.Regexp // |1767225600
	delay   *regexp.Regexp // try again in 2 hours
	cue     *regexp.Regexp // the word before a time, such as "resets"
	stamp   *regexp.Regexp // 2026-01-01T15:00:00Z
	clock   *regexp.Regexp // 3pm, or 15:00
	date    *regexp.Regexp // Jan 1st, 2026
	weekday *regexp.Regexp // Monday, or tomorrow
	zone    *regexp.Regexp // Asia/Tokyo
}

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

// parseResetTime reads when a limit ends from a notice that gives a Unix time, a delay,
// or a time of day with or without a date and a zone. It returns zero for any other.
func parseResetTime(notice string, now time.Time) time.Time {
	p := resets()
	epoch := p.epoch.FindStringSubmatch(notice)
	if epoch != nil {
		return time.Unix(int64(number(epoch[1])), 0)
	}
	delay := p.delay.FindStringSubmatch(notice)
	if delay != nil {
		return parseDelay(delay[1], now)
	}
	cue := p.cue.FindStringIndex(notice)
	if cue != nil {
		return parseDate(notice[cue[1]:], now)
	}
	return time.Time{}
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // a part that is left out is 0
	return n
}

// parseDelay returns the moment that a delay such as "2 hours and 5 minutes" ends.
func parseDelay(words string, now time.Time) time.Time {
	compact := strings.NewReplacer(
		" ", "", ",", "", "and", "", "days", "d", "day", "d", "hours", "h", "hour", "h",
		"hrs", "h", "hr", "h",
		"minutes", "m", "minute", "m", "mins", "m", "min", "m", "seconds", "s", "second", "s", "secs", "s", "sec", "s",
	).Replace(strings.ToLower(words))
	days := 0
	if before, rest, ok := strings.Cut(compact, "d"); ok {
		days = number(before)
		compact = rest + "0s"
	}
	delay, err := time.ParseDuration(compact)
	if err != nil {
		return time.Time{}
	}
	return now.AddDate(0, 0, days).Add(delay)
}

// parseDate returns the next moment that the words can mean. One that has only
// just passed is meant too, since notices round and clocks differ.
func parseDate(words string, now time.Time) time.Time {
	p := resets()
	zone, err := time.LoadLocation(p.zone.FindString(words))
	if err == nil && p.zone.MatchString(words) {
		now = now.In(zone)
	}
	hour := 0
	minute := 0
	clock := p.clock.FindStringSubmatch(words)
	if clock != nil {
		hour = number(clock[1])%12 + number(clock[4])
		minute = number(clock[2] + clock[5])
		if strings.EqualFold(clock[3], "p") {
			hour += 12
		}
	}
	on := func(year, month, day int) time.Time {
		return time.Date(year, time.Month(month), day, hour, minute, 0, 0, now.Location())
	}
	stamp := p.stamp.FindStringSubmatch(words)
	if stamp != nil {
		exact, err := time.Parse(time.RFC3339, stamp[0])
		if err == nil {
			return exact
		}
		return on(number(stamp[1]), number(stamp[2]), number(stamp[3]))
	}
	m := p.date.FindStringSubmatch(p.clock.ReplaceAllString(words, ""))
	if m != nil {
		month := strings.Index(months, strings.ToLower(m[1]+m[4]))/4 + 1
		day := number(m[2] + m[3])
		if m[5] != "" {
			return on(number(m[5]), month, day)
		}
		at := on(now.Year(), month, day)
		if now.Sub(at) < 48*time.Hour {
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
