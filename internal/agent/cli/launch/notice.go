package launch

import (
	"regexp"
	"strings"
	"sync"

	"aes/internal/agent"
	"aes/internal/text"
)

// maxNotice is longer than any vendor's notice.
const maxNotice = 600

// A notice is one opening sentence that names the trouble, then only advice.
// Each pattern must match a whole sentence, so that an answer which quotes or
// discusses the same words is left alone.
type noticePatterns struct {
	sentenceEnd *regexp.Regexp
	limit       *regexp.Regexp
	login       *regexp.Regexp
	nested      *regexp.Regexp
	advice      *regexp.Regexp
}

var patterns = sync.OnceValue(func() noticePatterns {
	sentence := func(alternatives ...string) *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(?:(?:api )?error: ?)*(?:` + strings.Join(alternatives, "|") + `)$`)
	}
	const (
		plan   = `(?:(?:claude|ai|codex|api|usage|rate|session|daily|weekly|monthly|spend|spending|opus|sonnet|\d+-hour) )*`
		status = `(?:: .*| ?\{.*)?`
	)
	return noticePatterns{
		sentenceEnd: regexp.MustCompile(`[.!](?:\s+|$)|\s*[\n·∙•|]\s*|\s+[-–—]\s+`),
		limit: sentence(
			`you(?:['’]ve| have) (?:hit|reached|exceeded) your `+plan+`limit(?: for \S+)?`,
			`you(?:['’]re| are) out of (?:extra )?usage`,
			plan+`limit (?:reached|exceeded)`,
			`(?:429 )?too many requests`,
			`request rejected \(429\)`,
			`exceeded retry limit, last status: 429 too many requests`,
			`429 \{.*rate_limit.*`,
		),
		login: sentence(
			`invalid api key`,
			`(?:you are )?not (?:logged|signed) in`,
			`please run (?:/|.?(?:claude auth|codex) )login.?`,
			`failed to authenticate`,
			`authentication (?:failed|required)`,
			`oauth token (?:has )?(?:expired|been revoked|revoked)`,
			`credit balance is too low`,
			`(?:unexpected status )?401 unauthorized`+status,
			`401 \{.*authentication_error.*`,
		),
		nested: sentence(`claude code cannot be launched inside another claude code session`),
		advice: sentence(
			`(?:(?:please|or) )?(?:try again|retry|upgrade|visit|contact|wait|switch to|run|log ?in|sign in|obtain|fix external)\b.*`,
			`(?:(?:your|the) )?(?:limits? )?(?:will )?resets?\b.*`,
			`to (?:get|continue|bypass)\b.*`,
			`nested sessions .*`,
			`/\w+.*`, `\d+\b.*`, `\w* ?\w+_error`,
		),
	}
})

// Notice returns the failure that output reports if output is nothing but a
// vendor's notice of a usage limit, a missing login or a nested session, and
// nil otherwise. Programs print these in place of an answer, and may exit 0.
func (c Call) Notice(output string) *agent.Error {
	output = strings.TrimSpace(output)
	if output == "" || len(output) > maxNotice {
		return nil
	}
	p := patterns()
	output = text.Valid(output)
	sentences := p.sentenceEnd.Split(output, -1)
	for _, s := range sentences[1:] {
		s = strings.TrimSpace(s)
		if s != "" && !p.advice.MatchString(s) {
			return nil
		}
	}
	first := strings.TrimSpace(sentences[0])
	switch {
	case p.limit.MatchString(first):
		return c.Error(agent.RateLimit, output)
	case p.login.MatchString(first):
		return c.Error(agent.Login, output)
	case p.nested.MatchString(first):
		e := c.Error(agent.Unavailable, first)
		e.Remedy = "run aes from a terminal outside that session, or unset CLAUDECODE"
		return e
	}
	return nil
}
