package checklist

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"aes/internal/text"
)

var patterns = sync.OnceValue(func() (p struct{ keep, nonGoals, label, marker, boundary, path, file *regexp.Regexp }) {
	re := regexp.MustCompile
	p.keep = re(`(?i)(?:unchanged|preserved) behaviou?r|behaviou?r to (?:keep|preserve)|regression prevention|(?:変更しない|変わらない|維持する|不変の)(?:動作|振る舞い|挙動)`)
	p.nonGoals = re(`(?i)non[- ]?goals?|out of (?:scope|boundary)|非目標|非ゴール|対象外|スコープ外|やらないこと`)
	p.label = re(`^(?:[-*] +)?\*\*([^*]+)\*\*[:：]?(.*)`)
	p.marker = re(`^(?:[-*+・]|\d+(?:\.\d+)*\.?\s)\s*`)
	p.boundary = re(`(?im)_(?:Boundary|境界)[:：](.*?)_?\s*$`)
	p.path = re(`[\w./-]*[\w-](?:/[\w.-]*|\.[A-Za-z]\w*)`)
	p.file = re(`\.(?:go|py|[cm]?[jt]sx?|rs|java|kt|rb|php|cs|c|cc|cpp|h|swift|sh|sql|html|css|vue|mdx?|rst|txt|json|ya?ml|toml)$`)
	return p
})

// statements returns the lines under the headings or bold labels that match title.
func statements(doc string, title *regexp.Regexp) (found []string) {
	const labelLevel = 7
	p := patterns()
	open := 0 // the level of the matching heading, while inside it
	fenced := false
	for line := range strings.Lines(doc) {
		line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
		if strings.HasPrefix(line, "```") {
			fenced = !fenced
			continue
		}
		level := len(line) - len(strings.TrimLeft(line, "#"))
		heading := line
		rest := ""
		m := p.label.FindStringSubmatch(line)
		if m != nil && (open == 0 || open == labelLevel) {
			level = labelLevel
			heading = m[1]
			rest = m[2]
		}
		switch {
		case fenced || strings.HasPrefix(line, "<!--"):
			continue
		case level > 0 && title.MatchString(heading):
			open = level
			line = rest
		case level > 0 && level <= open:
			open = 0
		}
		if open == 0 {
			continue
		}
		line = strings.TrimSpace(p.marker.ReplaceAllString(line, ""))
		if line != "" && line[0] != '#' {
			found = append(found, line)
		}
	}
	return found
}

func (f Facts) spec() string { return f.Requirements + "\n#\n" + f.Design }

func (f Facts) behaviour() (State, string) {
	p := patterns()
	keep := statements(f.spec(), p.keep)
	for line := range strings.Lines(f.spec()) {
		if !strings.Contains(strings.ToLower(line), "shall continue to") && !strings.Contains(line, "引き続き") {
			continue
		}
		line = p.marker.ReplaceAllString(strings.TrimSpace(line), "")
		if !slices.Contains(keep, line) {
			keep = append(keep, line)
		}
	}
	switch {
	case len(keep) > 0:
		return OK, text.Count(len(keep), "statement") + " in the spec\n" + some(keep, "\n")
	case f.Bugfix && !f.ReportOnly:
		return Note, "the spec of this bug fix does not say what must keep working"
	}
	return OK, "none is stated, beyond what the checks cover"
}

func (f Facts) nonGoals() (State, string) {
	stated := statements(f.spec(), patterns().nonGoals)
	if len(stated) == 0 {
		return OK, "none is stated"
	}
	names := pathsIn(strings.Join(stated, "\n"))
	asked := pathsIn(f.Task)
	touched := slices.DeleteFunc(f.paths(), func(name string) bool { return !covers(names, name) || covers(asked, name) })
	if len(touched) > 0 {
		return Note, "the spec's non-goals name " + some(touched, ", ") + ", which the change touches"
	}
	return OK, text.Count(len(stated), "statement") + " in the spec, naming no changed file\n" + some(stated, "\n")
}

// pathsIn returns the words of a text that look like a file or a folder.
func pathsIn(s string) (names []string) {
	p := patterns()
	for _, at := range p.path.FindAllStringIndex(s, -1) {
		name := strings.TrimRight(strings.TrimPrefix(s[at[0]:at[1]], "./"), ".")
		quoted := at[0] > 0 && s[at[0]-1] == '`'
		isFile := p.file.MatchString(name) && (quoted || strings.Contains(name, "/") || path.Ext(name) != ".js" || !unicode.IsUpper(rune(name[0]))) // not Node.js
		isFolder := strings.HasSuffix(name, "/") || quoted && strings.Contains(name, "/")
		if (isFile || isFolder) && name[0] != '/' && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// covers reports whether one of the names is the file, the end of its path, or a folder above it.
func covers(names []string, file string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return strings.Contains("/"+file+"/", "/"+strings.Trim(name, "/")+"/")
	})
}

// fold keeps only letters and digits, so that BookingStore matches booking_store.py.
func fold(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, s)
}
