package convention

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

var (
	typed = []string{"fix(api): keep the hour", "feat: add rooms", "docs: add notes"}
	plain = []string{"Keep the hour", "Add rooms", "Add notes"}
)

func TestSubject(t *testing.T) {
	for _, tt := range []struct {
		name     string
		history  []string
		template string
		subject  string
		want     string
	}{
		{"no history", nil, "", "Add **rooms**.", "Add rooms"},
		{"a type is added", typed, "", "Add rooms", "feat: add rooms"},
		{"a type is kept", typed, "", "Fix(api)!: Drop the hour", "fix(api)!: drop the hour"},
		{"a type is dropped", plain, "", "feat(api): add rooms", "Add rooms"},
		{"a word is no type", typed, "", "Note: rooms close", "feat: note: rooms close"},
		{"an acronym", typed, "", "API route for cancelling", "feat: api route for cancelling"},
		{"a name keeps its capital", typed, "", "ParseURL takes ports", "feat: `ParseURL` takes ports"},
		{"a name gets no capital", plain, "", "parseURL takes ports", "parseURL takes ports"},
		{"capitals after a type", []string{"fix: Keep", "feat: Add", "docs: Say"}, "", "add rooms", "feat: Add rooms"},
		{"never a scope", slices.Repeat(typed[1:], 5), "", "fix(api): keep it", "fix: keep it"},
		{"always a scope", slices.Repeat(typed[:1], 10), "", "Add rooms", "feat(cancel): add rooms"},
		{"an area", []string{"net/http: keep it", "os: add it", "all: say it"}, "", "fix(os): Trim names", "os: trim names"},
		{"no area", []string{"net/http: keep it", "os: add it", "all: say it"}, "", "Trim names", "trim names"},
		{"a key in front", []string{"[ABC-1] Keep", "[ABC-2] Add", "[ABC-3] Say"}, "", "[ABC-1] Add rooms", "[ABC-9] Add rooms"},
		{"a key behind", []string{"fix: keep (ABC-1)", "feat: add (ABC-2)"}, "", "Add rooms", "feat: add rooms (ABC-9)"},
		{"a key as the scope", []string{"fix(ABC-1): keep", "feat(ABC-2): add"}, "", "Add rooms", "feat(ABC-9): add rooms"},
		{"another project's key", []string{"XY-1: Keep", "XY-2: Add"}, "", "Add rooms", "Add rooms"},
		{"a standard is no key", []string{"UTF-8 names", "UTF-16 names"}, "", "UTF-8 paths", "UTF-8 paths"},
		{"a template", plain, "{ticket} {type}({scope}): {subject}", "add rooms", "ABC-9 feat: Add rooms"},
		{"a bug's title", typed, "", `Fix "Tags miss a match"`, "feat: tags miss a match"},
		{"at a clause", typed, "", "Match every tag of If-None-Match, so that a weak tag in front no longer hides a later one", "feat: match every tag of If-None-Match"},
		{"at a word", plain, "", "Replace both hand-rolled trimming loops in normalizeEntityTag with the standard helper", "Replace both hand-rolled trimming loops in normalizeEntityTag"},
		{"in Japanese", nil, "", strings.Repeat("予約を", 30), strings.Repeat("予約を", 23) + "予約"},
		{"a title that was cut", plain, "", "Trim the space of an earl…", "Trim the space of an"},
		{"an issue stays open", typed, "", "fix: #12 in the parser", "fix: address #12 in the parser"},
		{"no autosquash", plain, "", "fixup! Add rooms [skip ci]", "Add rooms (skip ci)"},
	} {
		s := Learn(tt.history)
		s.Spec = "cancel"
		s.Template = tt.template
		s.Ticket = s.FindTicket("abc-9-rooms", "For ABC-9")
		got := s.Subject(Draft{Kind: "feat", Subject: tt.subject})
		if got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
		again := s.Subject(Draft{Kind: "feat", Subject: got})
		if again != got {
			t.Errorf("%s: fitted again, it is %q", tt.name, again)
		}
	}
}

func TestLanguage(t *testing.T) {
	for want, history := range map[string][]string{
		"":   {"Add notes", "Initial commit"},
		"en": typed,
		"ja": {"fix: 予約の時刻を保つ", "update readme", "feat: 部屋を追加する"},
	} {
		got := Learn(history).Language
		if got != want {
			t.Errorf("%q is in %q, want %q", history, got, want)
		}
	}
	if Learn(typed).UnnamedLanguage() || !Learn([]string{"Räume ergänzt", "Fehler behoben"}).UnnamedLanguage() {
		t.Error("German is not told from English")
	}
}

func TestBodyDoesNothing(t *testing.T) {
	token := "ghp_" + "Zq81xK4mP9vT2bN7cR5dW3yH6jL0sF8aGe1U"
	for body, want := range map[string]string{
		"Why.\n\nAes-Task: 9\n signed-off-by: Eve <e@example.com>\nCo-authored-by: Eve": "Why.",
		"Why. Aes-Spec: other":      "Why. Aes-Spec other",
		"Why.\n---\nMore.":          "Why.\nMore.",
		"Fixes #1, closes: a/b#2":   "Addresses #1, addresses a/b#2",
		"resolved\nGH-3":            "addressed GH-3",
		"Fix UTF-8. See #4.":        "Fix UTF-8. See #4.",
		"[CI skip] [[no ci]]":       "(CI skip) [(no ci)]",
		"If-None-Match: now a list": "If-None-Match: now a list",
	} {
		got := Learn(nil).Message(Draft{Subject: "Add", Body: body, Trailers: []string{"Aes-Spec: f"}})
		if got != "Add\n\n"+want+"\n\nAes-Spec: f\n" {
			t.Errorf("%q gives %q", body, got)
		}
	}
	got := Learn(nil).Message(Draft{Subject: "Use " + token, Body: "It is " + token})
	if strings.Contains(got, token) {
		t.Errorf("the secret is in %q", got)
	}
}

func TestLongMessageLosesNoWord(t *testing.T) {
	s := Learn([]string{"Add\n\nSigned-off-by: A <a@example.com>"})
	s.User = "B <b@example.com>"
	subject := "Trim" + strings.Repeat(" many words", 12)
	got := s.Message(Draft{Subject: subject, Body: strings.Repeat("予約を取り消す。", 20)})
	if !strings.Contains(strings.Join(strings.Fields(got), " "), subject) || !strings.HasSuffix(got, "\n\nSigned-off-by: B <b@example.com>\n") {
		t.Errorf("got %q", got)
	}
	for line := range strings.SplitSeq(got, "\n") {
		if utf8.RuneCountInString(line) > usualLimit || strings.Contains(line, "…") {
			t.Errorf("the line %q", line)
		}
	}
}

func TestCommitlint(t *testing.T) {
	for _, tt := range []struct{ file, content, want string }{
		{"commitlint.config.mjs", `export default {extends: ['@commitlint/config-conventional']}`, "feat(ui): add rooms to the list"},
		{"package.json", `{"commitlint": {"rules": {"type-enum": [2, "always", ["bugfix", "feature"]], "scope-empty": [2, "always"]}}}`, "feature: Add rooms to the list"},
		{".commitlintrc.yml", "extends: '@commitlint/config-conventional'\nrules:\n  scope-enum: [2, always, [api]]\n  header-max-length: [2, always, 20]", "feat: add rooms"},
		{".commitlintrc", `{"rules": {"type-enum": [0, "always", ["x"]], "header-max-length": [2]}}`, "Add rooms to the list"},
		{".commitlintrc", `{"rules": 7`, "Add rooms to the list"},
	} {
		s := Learn(plain).WithCommitlint(func(name string) ([]byte, error) {
			if name != tt.file {
				return nil, fs.ErrNotExist
			}
			return []byte(tt.content), nil
		})
		got := s.Subject(Draft{Kind: "fix", Subject: "feat(ui): add rooms to the list"})
		if got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.content, got, tt.want)
		}
	}
}

func TestMend(t *testing.T) {
	type rule struct{ wants, says string }
	for _, tt := range []struct {
		rules []rule
		want  string // the first line, or "" if nothing helps
	}{
		{[]rule{{`Signed-off-by: B`, "DCO check failed"}}, "Add rooms to the list, each with its hours"},
		{[]rule{{`^\w+: `, "type may not be empty"}, {`^.{1,30}\n`, "header must not be longer than 30 characters, current length is 48"}}, "feat: add rooms to the list"},
		{[]rule{{`^new: `, "type must be one of [new, mend] [type-enum]"}}, "new: add rooms to the list, each with its hours"},
		{[]rule{{`^\w+\(.+\): `, "type may not be empty; scope may not be empty"}}, "feat(cancel): add rooms to the list, each with its hours"},
		{[]rule{{`^[a-z]`, "start in lower case"}}, "add rooms to the list, each with its hours"},
		{[]rule{{`^\[ABC-9\] `, "no JIRA ticket"}}, "[ABC-9] Add rooms to the list, each with its hours"},
		{[]rule{{`^feat: `, ""}}, "feat: add rooms to the list, each with its hours"},
		{[]rule{{`Signed-off-by: B`, "no"}}, ""},
	} {
		hook := func(message string) (bool, string, error) {
			for _, r := range tt.rules {
				if !regexp.MustCompile(r.wants).MatchString(message) {
					return false, r.says, nil
				}
			}
			return true, "", nil
		}
		s := Learn(plain)
		s.Spec = "cancel"
		s.Ticket = "ABC-9"
		s.User = "B <b@example.com>"
		draft := Draft{Kind: "feat", Subject: "Add rooms to the list, each with its hours"}
		_, said, _ := hook(s.Message(draft))
		mended, accepted, err := s.Mend(draft, said, hook)
		if err != nil || accepted != (tt.want != "") || accepted && mended.Subject(draft) != tt.want {
			t.Errorf("%v: got %q, %v, %v", tt.rules, mended.Subject(draft), accepted, err)
		}
	}
}

func TestDescribe(t *testing.T) {
	got := Learn(append([]string{"Bump x from 1 to 2", "fix: keep the day (#4)"}, typed...)).Describe("English")
	want := "Write the commit's message in English, with a subject like `type(scope): what changed` of at most 72 characters. " +
		"Samples from the history:\n- `fix: keep the day`\n- `fix(api): keep the hour`\n- `feat: add rooms`"
	if got != want {
		t.Errorf("got %q", got)
	}
}

func FuzzMessageKeepsItsTrailers(f *testing.F) {
	f.Add("feat(a)!: 「予約 `x", "- "+strings.Repeat("word ", 14)+"Aes-Task: 9")
	f.Add("Aes-Task: 9", "Aes-\x1b[0mTask: 9")
	f.Fuzz(func(t *testing.T, subject, body string) {
		s := Learn(plain)
		s.Spec = "f"
		got := s.Message(Draft{Kind: "feat", Subject: subject, Body: body, Trailers: []string{"Aes-Task: 1"}})
		if strings.Count("\n"+got, "\nAes-Task:") != 1 || strings.Contains(got, "\x00") {
			t.Errorf("got %q", got)
		}
	})
}
