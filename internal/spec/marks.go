package spec

import (
	"cmp"
	"slices"
	"strings"

	"aes/internal/text"
)

const (
	labelEnd = `[_*]* ?:[_* ]*`
	taskWord = `(?:(?i:tasks?) ?|タスク ?|任务 ?|#)`
	// linkedID is a task's id, or "2.x" for all of task 2.
	linkedID = `T?\d+(?:\.\d+)*(?:\.x|[A-Za-z])?`
)

var (
	dependsLabel = text.LazyPattern(`(?:^|[_*(])(?:(?i:depends(?: on)?|dependenc(?:y|ies|ias)|blocked by|depende de|dépend de|abhängig von|зависит от)|` +
		`依存(?:タスク|関係|先)?|(?:前提|先行)タスク|依[赖賴](?:任[务務])?|前置任务|의존성?)` + labelEnd +
		`|(?:^|[_*(]|[,;.–—-] )(?i:depends on|blocked by) `)
	dependsSuffix = text.LazyPattern(`\(([^()]+?) ?に依存\)`)
	dependency    = text.LazyPattern(`^(` + taskWord + `)?(` + linkedID + `)\b(?:` + rangeMark + taskWord + `?(` + linkedID + `)\b)?`)
	nextInList    = text.LazyPattern(`^(?: ?\([^()]*\))? ?(?:, ?and |[,、;/&+・と]|and ) ?`)
	nothing       = text.LazyPattern(`^(?i:none|no|n/a|なし|無し|无|[-–—])[.。]?(?:$|[_*)])`)
	boundaryLabel = text.LazyPattern(`(?:^|[_*])(?i:boundary|boundaries|境界|[边邊]界|경계)` + labelEnd)
	// blockedLabel needs its emphasis, since a detail such as "Blocked: answer 403" describes a feature.
	blockedLabel = text.LazyPattern(`(?:^| )[_*]+(?i:blocked|ブロック(?:中|理由)?|保留|阻塞)` + labelEnd)
	nameJoiner   = text.LazyPattern(`[,、;]| [/+&] `)
)

// readMarks takes what one line of the task says about it.
func (it *item) readMarks(body string) {
	it.Requirements = append(append(it.Requirements, citations(body)...), stories(body)...)
	if !mayContain(body, ":", "：", "依存", "depends on", "blocked by") {
		return
	}
	// Code is blanked rune for rune, so that a place in plain is a place in body.
	plain := codeSpan().ReplaceAllStringFunc(toHalfWidth(body), func(s string) string { return strings.Repeat("`", len([]rune(s))) })
	at := dependsLabel().FindStringIndex(plain)
	if at != nil {
		it.readDepends(plain[at[1]:])
	} else if m := dependsSuffix().FindStringSubmatch(plain); m != nil {
		it.readDepends(m[1])
	}
	value := func(at []int) string {
		s, _, _ := strings.Cut(string([]rune(body)[len([]rune(plain[:at[1]])):]), "_ _")
		return strings.Trim(s, "_* \u3000")
	}
	if at := boundaryLabel().FindStringIndex(plain); at != nil {
		for _, name := range nameJoiner().Split(aside().ReplaceAllString(toHalfWidth(value(at)), ""), -1) {
			name = strings.Trim(name, "` ")
			if name != "" && !nothing().MatchString(name) {
				it.Boundary = append(it.Boundary, name)
			}
		}
	}
	if at := blockedLabel().FindStringIndex(plain); at != nil && !nothing().MatchString(plain[at[1]:]) {
		it.Blocked = cmp.Or(value(at), "no reason is given")
	}
}

// readDepends reads the ids that list starts with, and stops at the first other word.
func (it *item) readDepends(list string) {
	it.standalone = it.standalone || nothing().MatchString(list)
	list, _, _ = strings.Cut(strings.ReplaceAll(list, "*", ""), "_")
	for {
		m := dependency().FindStringSubmatch(list)
		if m == nil {
			return
		}
		list = list[len(m[0]):]
		joiner := nextInList().FindString(list)
		if m[1] == "" && m[2][0] != 'T' && joiner == "" && quantity().MatchString(list) && !strings.Contains(m[2], ".") {
			return // "Depends on 2 services"
		}
		it.Depends = append(it.Depends, strings.TrimSuffix(m[2]+"-"+m[3], "-"))
		if joiner == "" {
			return
		}
		list = list[len(joiner):]
	}
}

var quantity = text.LazyPattern(`^[ -]?\pL`)

// A task that is wrongly left to a person is never built, so these match only
// explicit marks and titles that can mean nothing else.
const (
	personMark = `[(\[【](?:manual(?:ly| (?:step|task|qa|testing)(?: required)?)?|human(?: only)?|user testing required|手動(?:作業|確認|テスト)?|手作業|人手|手动)[)\]】]`
	people     = `(?:stakeholders?|product (?:owner|manager)|legal|management|vendor|administrator|\w+ team)`
)

var manualTitle = text.LazyPattern(`(?i)^` + personMark + `|` + personMark + `[.。]?$|^(?:manual|手動|手动) ?:` +
	`|^(?:(?:perform|run|do|conduct) )?(?:a |full |final )?manual (?:qa|smoke test|acceptance test(?:ing)?|testing)(?:$|[:.]| (?:of|on|in|per|by|across) )` +
	`|^(?:(?:get|obtain) )?(?:final )?` + people + ` sign[- ]?off(?:$|\.| (?:on|for) )` +
	`|^(?:get|obtain|request) (?:[\w-]+ ){0,3}(?:sign[- ]?off|approval|credentials|api keys?) from (?:the )?` + people + `(?:$|\.| (?:on|for) )` +
	`|^(?:deploy|release|roll out) (?:it |the [\w-]+ )?to prod(?:uction)?\.?$` +
	`|^手動(?:テスト|確認|QA)(?:[をの](?:行う|実施(?:する)?))?。?$|手動で(?:動作)?(?:確認|テスト)する。?$` +
	`|^本番(?:環境)?(?:へ|に|への)(?:デプロイ|リリース)(?:する)?。?$|^(?:関係者|ステークホルダー|責任者)(?:の|から)承認を(?:得る|もらう)。?$`)

var leadingLabels = text.LazyPattern(`^(?:\[(?:US[^\]]*|P)\] *)+`)

func isManual(title string) bool {
	title = strings.Trim(leadingLabels().ReplaceAllString(toHalfWidth(title), ""), "*_ ")
	return mayContain(title, "manual", "human", "user testing", "sign", " from ", " prod", "手", "本番", "承認") && manualTitle().MatchString(title)
}

// mayContain reports whether s holds one of words in any case, to spare most lines a slow pattern.
func mayContain(s string, words ...string) bool {
	s = strings.ToLower(s)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(s, word) })
}

var (
	aboutTests = text.LazyPattern(`(?i)\btest|テスト|测试|checkpoint|チェックポイント`)
	// makesPass matches a title that also does the work, or that looks at tests after it.
	makesPass = text.LazyPattern(`(?i)^(?:\[\w+\] )*(?:implement|fix)\b|\b(?:then|and) (?:implement|fix)\b|\bmake .*\bpass\b|\bnow pass|\bgreen\b|` +
		`実装(?:する|し|$)|修正(?:する|し|$)|通す|(?:成功|パス)すること|通ること`)
	// failsFirst matches what is said of a test that fails until later work, and not of one that tests a failure.
	failsFirst = text.LazyPattern(`(?i)bug[- ]condition (?:exploration|exploratory)|\b(?:write|add|create) (?:an? |the )?failing (?:\w+ ){0,2}tests?\b|` +
		`\bfail(?:s|ing)?\W+(?:on (?:the )?unfixed|before (?:any |the )?(?:implement|fix))|\btests first\b|(?-i:\bRED (?:\w+ )?test|\(RED\)|tests?\b.*\b(?i:must) FAIL\W*$)|` +
		`バグ条件の?(?:探索|検証|再現)|失敗する(?:再現)?テストを(?:先に)?(?:書|作成|追加)|(?:未修正|修正前|実装前).{0,20}失敗|テストファースト`)
)

// onlyTests reports whether the item's work is tests and nothing that they test.
func (it *item) onlyTests() bool {
	return aboutTests().MatchString(it.Title) && !makesPass().MatchString(it.Title)
}

// failing reports whether the item's purpose is a test that fails for now.
func (it *item) failing() bool {
	return (it.testsFirst || saysFailsFirst(it.Text)) && it.onlyTests()
}

func saysFailsFirst(s string) bool {
	return mayContain(s, "fail", "condition", "first", "red ", "(red)", "バグ条件", "失敗", "ファースト") && failsFirst().MatchString(s)
}

// pairTests gives each failing test the task that makes it pass: the next that is not about tests.
func pairTests(items []*item) {
	var waiting []*item
	for _, it := range items {
		switch {
		case it.Optional || it.Manual:
		case it.failing():
			waiting = append(waiting, it)
		case len(waiting) == 0 || it.onlyTests() || it.ID == "" && it.parent != nil:
		case it.parent == nil || !it.parent.failing():
			for _, test := range waiting {
				test.fix = it
			}
			waiting = nil
		}
	}
}
