package reviewers

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"aes/internal/git"
	"aes/internal/paths"
	"aes/internal/text"
)

// Choice is a reviewer that is called, with the reason.
type Choice struct {
	Reviewer
	Why string
}

// maxSpecialists is the most reviewers that a change calls by itself, besides those that are named.
const maxSpecialists = 2

// The sizes, in changed lines outside tests and documents, from which a specialist joins.
const (
	largeChange    = 800
	largeInterface = 300
)

// triggers say when each specialist joins, the most important first. Each returns the reason, or "".
var triggers = []struct {
	name string
	why  func(code []git.FileDiff) string
}{
	{"security", securityReason},
	{"design", designReason},
	{"performance", performanceReason},
	{"ux", interfaceReason},
}

// Choose returns those of a panel that read a change: all that are not on call, and the
// specialists that its size, paths and content call for. It reads nothing but its arguments.
// A file needs only its path, so a caller that knows no more can still predict the calls.
func Choose(panel []Reviewer, change []git.FileDiff) []Choice {
	var chosen []Choice
	automatic := slices.ContainsFunc(panel, func(r Reviewer) bool { return r.OnCall })
	for _, reviewer := range panel {
		switch {
		case reviewer.OnCall:
		case automatic && reviewer.Name == General:
			chosen = append(chosen, Choice{reviewer, "it reads every change"})
		default:
			chosen = append(chosen, Choice{reviewer, Named})
		}
	}
	code := slices.DeleteFunc(slices.Clone(change), func(f git.FileDiff) bool {
		return paths.IsTest(f.Path) || slices.Contains(proseEndings, strings.ToLower(path.Ext(f.Path)))
	})
	joined := 0
	for _, trigger := range triggers {
		i := slices.IndexFunc(panel, func(r Reviewer) bool { return r.OnCall && r.Name == trigger.name })
		if i < 0 || joined == maxSpecialists {
			continue
		}
		why := trigger.why(slices.DeleteFunc(slices.Clone(code), func(f git.FileDiff) bool { return !panel[i].Covers(f.Path) }))
		if why != "" {
			chosen = append(chosen, Choice{panel[i], why})
			joined++
		}
	}
	return chosen
}

// Named is the reason for a reviewer that a list names.
const Named = "it is named"

var (
	proseEndings     = []string{".md", ".mdx", ".rst", ".adoc", ".txt", ".po"}
	dataEndings      = []string{".json", ".yaml", ".yml", ".toml", ".xml", ".csv", ".svg", ".css", ".scss", ".snap"}
	interfaceEndings = []string{".html", ".jsx", ".tsx", ".vue", ".svelte", ".erb", ".xaml"}
)

// sign is a pattern in a changed line, with what it is a sign of.
type sign struct {
	pattern *regexp.Regexp
	meaning string
}

var (
	securityPath = pattern(`(^|[^a-z])(auth[nz]?|authenticat\w+|authoriz\w+|oauth2?|saml|sso|jwt|log_?in|sign_?in|passw(or)?ds?|` +
		`credentials?|crypto|acl|rbac|permissions?|csrf|cors|sandbox|security)([^a-z]|$)`)
	securitySigns = sync.OnceValue(func() []sign {
		const sql = `(?i:select\b.+\bfrom|insert into|update\b.+\bset|delete from)\b`
		return []sign{
			{regexp.MustCompile(`(\bf["']|Sprintf\().*` + sql + `.*(\{|%[sv])|` + sql + `.*([$#]\{|["']\s*(\+|%\s|\.format\())`), "builds a query from text"},
			{regexp.MustCompile(`shell\s*[=:]\s*[Tt]rue|\bos\.(system|popen)\(|\bexecSync\(|"(ba)?sh", "-c"|(^|[^.\w])eval\(|\bshell_exec\(`), "runs text as code"},
			{regexp.MustCompile(`\.innerHTML\s*\+?=|dangerouslySetInnerHTML|\bv-html\b|\btemplate\.HTML\(|\bmark_safe\(|\.html_safe\b`), "writes raw HTML"},
			{regexp.MustCompile(`\bpickle\.loads?\(|\byaml\.(unsafe_)?load\(|\bunserialize\(|\bObjectInputStream\(|\bMarshal\.load\b`), "reads serialised objects"},
			{regexp.MustCompile(`InsecureSkipVerify|\bverify\s*=\s*False|rejectUnauthorized|\bcsrf_exempt\b|Access-Control-Allow-Origin`), "changes a protection"},
			{regexp.MustCompile(`(?i)\b(bcrypt|argon2|pbkdf2|scrypt|hmac|jwt)[._(]|\b(login|permission)_required\b|@PreAuthorize`), "checks who is calling"},
			{regexp.MustCompile(`\bpull_request_target\b|\$\{\{\s*github\.event\.(issue|comment|pull_request)\.(title|body)`), "lets a stranger's text into CI"},
		}
	})
	contractPath = pattern(`(^|/)(migrations?|migrate|alembic)/|\.(proto|avsc|graphqls?)$|(^|/)(schema\.(sql|prisma|rb)|(openapi|swagger)\.(ya?ml|json))$`)
	loopStart    = pattern(`^\s*(for|while|foreach)\b|\.(forEach|each|map)\b.*(\{|\bdo\b.*)\s*$`)
	roundTrip    = pattern(`\.(execute|query|Query(Row)?(Context)?|Exec(Context)?|find(One|Unique|First|ById)|find_by\w*)\(|\.objects\.(get|filter)\(`)
	camelHump    = pattern(`([a-z0-9])([A-Z])`)
)

func pattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

// maxSearched is how much of a line is searched for signs, in bytes.
const maxSearched = 500

func securityReason(code []git.FileDiff) string {
	for _, file := range code {
		if securityPath().MatchString(strings.ToLower(camelHump().ReplaceAllString(file.Path, "${1}_$2"))) {
			return "the change touches " + text.Line(file.Path, 100)
		}
	}
	for _, file := range code {
		for line := range git.HunkLines(file.Hunks...) {
			if line.Op == gitdiff.OpContext {
				continue
			}
			for _, s := range securitySigns() {
				if s.pattern.MatchString(searched(line)) {
					return fmt.Sprintf("%s:%d %s", text.Line(file.Path, 100), line.Number(), s.meaning)
				}
			}
		}
	}
	return ""
}

func designReason(code []git.FileDiff) string {
	for _, file := range code {
		if contractPath().MatchString(strings.ToLower(file.Path)) {
			return text.Line(file.Path, 100) + " is a schema or a migration"
		}
	}
	lines := addedLines(code, func(ending string) bool { return !slices.Contains(dataEndings, ending) })
	if lines >= largeChange {
		return fmt.Sprintf("the change adds %d lines of code", lines)
	}
	return ""
}

// performanceReason looks for a query that the change adds inside a loop, which it tells by the indentation.
func performanceReason(code []git.FileDiff) string {
	for _, file := range code {
		for _, hunk := range file.Hunks {
			loop := -1 // the indentation of the outermost loop that is open
			for line := range git.HunkLines(hunk) {
				source := searched(line)
				if !line.New() || strings.TrimSpace(source) == "" {
					continue
				}
				indent := len(source) - len(strings.TrimLeft(source, " \t"))
				if indent <= loop {
					loop = -1
				}
				if loop >= 0 && line.Op == gitdiff.OpAdd && roundTrip().MatchString(source) {
					return fmt.Sprintf("%s:%d makes a query in a loop", text.Line(file.Path, 100), line.NewNumber)
				}
				if loop < 0 && loopStart().MatchString(source) {
					loop = indent
				}
			}
		}
	}
	return ""
}

func interfaceReason(code []git.FileDiff) string {
	lines := addedLines(code, func(ending string) bool { return slices.Contains(interfaceEndings, ending) })
	if lines >= largeInterface {
		return fmt.Sprintf("the change adds %d lines of user interface", lines)
	}
	return ""
}

// addedLines counts the lines that are added to the files whose ending counts.
func addedLines(files []git.FileDiff, counts func(ending string) bool) int {
	total := 0
	for _, file := range files {
		if counts(strings.ToLower(path.Ext(file.Path))) {
			added, _ := file.Lines()
			total += added
		}
	}
	return total
}

func searched(line git.DiffLine) string {
	return line.Line.Line[:min(len(line.Line.Line), maxSearched)]
}
