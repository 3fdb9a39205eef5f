package reviewers

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/text/width"

	"aes/internal/project/rules"
)

// Criterion is one thing by which a change is scored.
type Criterion struct {
	// Name is short ASCII, as providers ask of the keys of an answer's schema.
	Name   string
	Text   string
	Weight float64
}

const maxName = 32

var (
	listMarker = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:[-*+][\s　]|・|[0-9０-９]{1,3}(?:[.)][\s　]|[．）]))[\s　]*(?:\[[ xX]\] )?`)
	})
	weightNote = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)[\s　]*[(（\[][\s　]*(?:weight|重み)[\s　:：=]*([0-9０-９]{1,6}(?:[.．][0-9０-９]+)?)[\s　]*[)）\]]`)
	})
	comment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)<!--.*?-->`) })
)

func defaultCriteria() []Criterion {
	return []Criterion{
		{"correctness", "It does all that was asked, also for empty, repeated and failing input, and breaks nothing that worked.", 3},
		{"safety", "No data is lost or exposed, input is not trusted, and a failure is reported instead of hidden.", 3},
		{"tests", "A test would fail if the new behaviour broke, and none was weakened.", 2},
		{"simplicity", "It is the smallest change that serves the purpose, and it reuses what the project has.", 1},
		{"clarity", "It follows the code around it, and its names and messages say what they mean.", 1},
	}
}

// Criteria returns the defaults and the list items of the project's criteria
// files. An item replaces an earlier one of the same name, or with weight 0
// removes it. A file that cannot be read as text adds nothing.
func Criteria(src rules.Source) []Criterion {
	all := defaultCriteria()
	for _, name := range []string{".kiro/steering/criteria.md", ".aes/criteria.md"} {
		file, ok := find(src, name)
		if !ok {
			continue
		}
		if content, err := read(src, file); err == nil {
			for _, item := range listItems(content) {
				all = addCriterion(all, item)
			}
		}
	}
	return slices.DeleteFunc(all, func(c Criterion) bool { return c.Weight == 0 })
}

func addCriterion(all []Criterion, item string) []Criterion {
	c := Criterion{Text: item, Weight: 1}
	note := weightNote().FindStringSubmatch(item)
	if note != nil {
		c.Weight, _ = strconv.ParseFloat(width.Fold.String(note[1]), 64) // the pattern admits only numbers
		c.Text = strings.TrimSpace(strings.Replace(item, note[0], "", 1))
	}
	if c.Text == "" {
		return all
	}
	label, rest, _ := strings.Cut(strings.Replace(c.Text, "：", ": ", 1)+" ", ": ")
	rest = strings.TrimSpace(rest)
	name, whole := slug(label)
	if whole && rest != "" {
		c.Text = rest
	}
	i := slices.IndexFunc(all, func(o Criterion) bool { return whole && o.Name == name || o.Text == c.Text })
	if i < 0 {
		c.Name = freeName(all, name)
		return append(all, c)
	}
	if rest != "" { // a name alone changes only the weight
		all[i].Text = c.Text
	}
	if note != nil {
		all[i].Weight = c.Weight
	}
	return all
}

// slug joins the first ASCII words of a label, and reports whether they are all of it.
func slug(label string) (name string, whole bool) {
	label = strings.ToLower(width.Fold.String(label))
	whole = !strings.ContainsFunc(label, func(r rune) bool { return r > '~' })
	for word := range strings.FieldsFuncSeq(label, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '_' }) {
		longer := strings.TrimPrefix(name+"-"+word, "-")
		if len(longer) > maxName {
			return name, false
		}
		name = longer
	}
	return name, whole && name != ""
}

func freeName(all []Criterion, stem string) string {
	name := stem
	n := 1
	if stem == "" {
		stem = "criterion"
		name = "criterion-1"
	}
	taken := make(map[string]bool, len(all))
	for _, c := range all {
		taken[c.Name] = true
	}
	for taken[name] {
		n++
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	return name
}

// listItems returns a document's outermost list items, each on one line.
func listItems(content string) []string {
	_, body := rules.SplitFrontMatter(content)
	var items []string
	margin := -1 // the open item's indentation
	var fenced, gap bool
	for line := range strings.Lines(comment().ReplaceAllString(body, "")) {
		inner := strings.TrimSpace(line)
		indent := strings.Index(line, inner)
		marker := listMarker().FindString(inner)
		words := strings.ReplaceAll(inner[len(marker):], "**", "")
		switch {
		case strings.HasPrefix(inner, "```") || strings.HasPrefix(inner, "~~~"):
			fenced = !fenced
		case fenced || inner == "":
		case marker != "" && (margin < 0 || indent <= margin):
			items = append(items, words)
			margin = indent
		case margin >= 0 && (indent > margin || !gap && inner[0] != '#'):
			items[len(items)-1] += " " + words
		default:
			margin = -1
		}
		gap = inner == ""
	}
	return items
}
