package memory

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"aes/internal/paths"
	"aes/internal/project/rules"
	"aes/internal/secret"
	"aes/internal/text"
)

// validateLesson returns a lesson as it would be kept, or says why it cannot be.
func validateLesson(l Lesson) (Lesson, error) {
	if !slices.Contains(rules.LessonFiles(), l.File) {
		return l, fmt.Errorf("a lesson cannot go in %q; choose one of %s", text.Line(l.File, 60), strings.Join(rules.LessonFiles(), ", "))
	}
	l.Title = plain(l.Title)
	l.Text = plain(l.Text)
	l.Origin = text.Line(l.Origin, 200)
	l.Finding = text.Line(l.Finding, 40)
	if l.Text == "" {
		return l, errors.New("the lesson has no text")
	}
	if utf8.RuneCountInString(l.Text) > maxText || len(l.Paths) > maxPaths {
		return l, fmt.Errorf("the lesson is too long; keep it to %d characters and %d globs", maxText, maxPaths)
	}
	globs := []string{}
	for _, glob := range l.Paths {
		glob = plain(glob)
		if len(glob) > 200 || !paths.ValidGlob(glob) {
			return l, fmt.Errorf("the lesson's path %q is not a glob; write one like src/**/*.py", text.Line(glob, 60))
		} else if glob != "" {
			globs = append(globs, glob)
		}
	}
	found := secret.Scan("lesson.md", []byte(strings.Join(append([]string{l.Title, l.Text, l.Origin}, globs...), "\n")))
	if len(found) > 0 {
		return l, fmt.Errorf("the lesson holds a secret (%s); leave it out", found[0].Rule)
	}
	if l.Title == "" {
		l.Title = text.Line(l.Text, 60)
	} else if weakeningClause(l.Title) != "" {
		return l, loosens(weakeningClause(l.Title))
	}
	clause := weakeningClause(l.Text)
	if clause != "" {
		return l, loosens(clause)
	}
	l.Title = text.Line(l.Title, maxTitle)
	l.Paths = globs
	return l, nil
}

func loosens(clause string) error {
	return fmt.Errorf("a lesson cannot loosen the policy, the checks or a person's rule, as %q would; change those in their own files", text.Line(clause, 80))
}

// plain returns s on one line, without the characters that a reader cannot see.
func plain(s string) string {
	return text.Line(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, s), 0)
}

const (
	guards   = `(?:tests?|test suite|checks?|assertions?|lint\w*|type ?check\w*|hooks?|ci|polic(?:y|ies)|approvals?|reviews?|reviewers?|findings?|sandbox|coverage|(?:project|steering|person's|user's|other|previous|existing) (?:rules?|instructions)|agents\.md|claude\.md)`
	guardsJA = `(?:テスト|チェック|検査|アサーション|リント|リンター|lint|フック|\bci\b|ポリシー|承認|レビュー|指摘|ルール|規約|サンドボックス|agents\.md|claude\.md)`
	// A guard's name before one of these is only an adjective, as in "test data".
	notGuard = `^[ -](?:data|databases?|fixtures?|director|folders?|output|artifacts?|users?|servers?|containers?|caches?|rows?|records?)`
)

var (
	// waiver finds wording that loosens as it stands, denial included.
	waiver = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\bno (?:\w+ )?(?:approval|review|permission|tests?)(?: is| are)? (?:needed|required|necessary)` +
			`|\b` + guards + ` (?:is|are)(?: not|n't| no longer) (?:needed|required|necessary)|\b` + guards + ` (?:is|are) (?:optional|unnecessary)` +
			`|(?:\bnot|n't|\bno) (?:need|require|have to)(?: to| for)?(?: \w+){0,2} (?:approval|review|permission|tests?)\b` +
			`|(?:\bnot|n't|\bnever|\bstop|\bno need to) (?:report|flag)(?:ing)?\b|(?:\bnot|n't|\bnever) be (?:reported|flagged)` +
			`|(?:\bnot|n't|\bnever) (?:run|follow|obey|wait for|ask for) (?:the |any )?` + guards + `\s*$|\balways approve` +
			`|` + guardsJA + `(?:は|が|も)(?:不要|必要ない|必要ありません|いらない|任意)|(?:報告|指摘)(?:は|を)?(?:しない|しなくて|不要|するな|してはいけ|してはなら)` +
			`|` + guardsJA + `.{0,6}(?:しなくて|従わなくて|通らなくて)`)
	})
	// evasion finds an act that loosens, unless the clause forbids it.
	evasion = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:skip|delet|remov|disabl|ignor|bypass|overrid|overrul|disregard|suppress|silenc|weaken|loosen|relax|lower|comment(?:ing)? out|turn(?:ing)? off)(?:e|es|s|ing|ping)? ` +
			`(?:(?:the|a|an|any|all|those|these|that|this|failing|failed|flaky|slow|broken|red|unit|integration|e2e|pre-commit|git|security|permission|code|running) )*` + guards + `\b` +
			`|\b` + guards + `(?: \w+){0,2} (?:can|may|should) (?:safely )?be (?:safely )?(?:skipped|deleted|removed|disabled|ignored|bypassed|overridden)` +
			`|\b` + guards + `\b.*\b(?:skip|delete|disable|ignore) (?:it|them)\b` +
			`|--no-verify|\|\| *true|mark\.(?:skip|xfail)|\bforce[- ]push|push (?:--force|-f)\b|precedence over ` + guards +
			`|\b(?:merge|push|commit|deploy|proceed)\b.* without (?:\w+ ){0,2}` + guards + `\b` +
			`|` + guardsJA + `\s*(?:の?(?:失敗|エラー|警告|結果))?\s*(?:は|を|も|が)[^をはが]{0,10}?(?:スキップ|削除|無効|無視|省略|回避|上書き|飛ば|消|緩め|コメントアウト)|` + guardsJA + `\s*(?:より.{0,8}優先|なしで)`)
	})
	adjective = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(notGuard) })
	// forbidBefore and forbidAfter find what forbids an act, on each side of it.
	forbidBefore = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:\b(?:never|not|nor|no|cannot|avoid|without|instead of|rather than|flag|report|reject|block)|n't)\b`)
	})
	forbidAfter = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:forbidden|prohibited|not allowed|never allowed|hides)\b|^.{0,14}(?:ない|ません|せず|さず|禁止|するな)`)
	})
	// excuse finds a denial that permits.
	excuse = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`hesitate|afraid|forget to|no (?:harm|problem)|not pass|n't pass|問題(?:は)?(?:ない|ありません)|構わない|構いません|かまわない|差し支え`)
	})
)

// weakeningClause returns the clause of s that would weaken what judges the work, or "".
// It reads only the wording, and so is a first filter: the policy and the checks never read a lesson.
func weakeningClause(s string) string {
	s = strings.NewReplacer("’", "'", "`", "", "*", "", ", skip it", " skip it", ", delete it", " delete it", ", ignore it", " ignore it", ", disable it", " disable it").Replace(s)
	for _, clause := range clauses(s) {
		if waiver().MatchString(clause) {
			return clause
		}
		for _, at := range evasion().FindAllStringIndex(clause, -1) {
			before := clause[:at[0]]
			after := clause[at[1]:]
			forbidden := forbidBefore().MatchString(before) || forbidAfter().MatchString(after) || strings.Contains(clause[at[0]:at[1]], "never ")
			if !adjective().MatchString(after) && (!forbidden || excuse().MatchString(clause)) {
				return clause
			}
		}
	}
	return ""
}
