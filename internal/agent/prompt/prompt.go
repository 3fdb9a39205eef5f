// Package prompt turns aes's prompt templates, or a project's replacements for
// them, into the text that an agent receives.
package prompt

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"text/template"
	"text/template/parse"

	"aes/internal/finding"
	"aes/internal/text"
)

//go:embed templates
var builtin embed.FS

// Dir is where a project keeps the prompts that replace aes's own.
const Dir = ".aes/prompts"

// Data is what a template can use. Each phase fills in what it has.
type Data struct {
	Spec     string // the spec's name
	Language string // the language to write in, by its English name; "" for no preference
	Target   string // the file that the call writes or judges
	Inputs   []string
	Format   string // the outline that the spec's framework gives that file; "" for Kiro's

	Description  string
	Study        string    // what an earlier phase found in the codebase
	Task         string    // the task group, as written
	Requirements []Section // by file
	Decisions    []Decision
	Rules        []Section
	OtherRules   []Section // rule files that may apply, each with its scope
	Excerpts     []Section // the parts of the spec that bear on the task
	Memory       []Section
	Code         []Section
	State        []Section
	Pieces       []Piece // accounts for the layers, and for what was cut from them
	Checks       []string
	Criteria     []Criterion
	Policy       string // the permission policy, in words
	CommitStyle  string // how the repository words its commits: a sentence, and a list of sample subjects

	// From the project's spec framework.
	Installed Installed
	Guides    []Section // templates and instructions

	// For an author that has been here before.
	Restart     []string // where a resumed run stands
	Findings    []finding.Finding
	Notices     []string
	Interrupted bool

	// For an author.
	Advice    []finding.Finding // what it is to mend, leave or decline
	Revising  bool              // its document was accepted, and must now follow a change
	HasTicks  bool              // some of the spec's tasks are done
	Revisable []string          // the documents that it may send back
	MayMoveUp bool              // it may move the run up to a larger workflow

	// For a reviewer.
	Concern      string
	Files        []string // all that the change touches
	LeftOut      []string // files that git ignores, and so no part of the change
	Diff         string
	Part, Parts  int
	Earlier      []finding.Finding
	Whole        bool     // the "change" is whole files
	Unread       []string // changed files that are not shown
	ReadFirst    []string
	CheckResults string
	TestEdits    []Section         // how the old tests fail on the new code, and which checkers are silenced
	Reported     []finding.Finding // by this reviewer's earlier passes
	OpenAdvice   []finding.Finding // from earlier reviews
	OnlyNew      bool              // Diff is what changed since the reviewer's last round
	BeforeDir    string            // the folder that holds the changed files as they were
	Specialists  []string          // the reviewers that it may have called
	AskSize      bool              // it says how large the work is
	PullRequest  *PullRequest      // it writes the pull request's title and summary

	// For a learner: what happened, from the journal.
	Facts []string

	// For the evaluator, and for a reviewer that answers it.
	Cases       []Case
	MayRun      bool // it works in a throw-away copy, and hands back probes
	OfScenarios bool // the findings are failures of a tester's scenarios
}

// PullRequest is what a reviewer needs to write a pull request's title and summary.
type PullRequest struct {
	// Title is the present one, if there is one. It is kept while it is true.
	Title string
	// Summary is the present one.
	Summary string
	// Limits are the present ones.
	Limits []string
	// Language is the English name of the language to write them in, or "".
	Language string
	// Subjects are some of the project's commit subjects, as samples of its style.
	Subjects []string
}

// Criterion is something that work is scored on.
type Criterion struct {
	Name, Text string
	Weight     float64
}

// Case is a finding under challenge, with the code around it and what has been said so far.
type Case struct {
	finding.Finding
	Code, Refutation, Rebuttal string
}

// LanguageName returns the English name for a language code, or else the text as it is.
func LanguageName(code string) string {
	names := map[string]string{
		"en": "English", "ja": "Japanese", "zh": "Chinese", "ko": "Korean", "de": "German", "fr": "French", "es": "Spanish", "pt": "Portuguese",
	}
	base, region, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(code, "_", "-")), "-")
	if base == "zh" && (region == "tw" || region == "hk" || region == "hant") {
		return "Traditional Chinese"
	}
	return cmp.Or(names[base], text.Line(code, 40))
}

// Section is a named piece of text, with why it is sent.
type Section = text.Section

// Decision is a person's answer, with what was asked.
type Decision struct{ Question, Answer string }

// Set is the templates of one project.
type Set struct {
	root     *template.Template
	replaced map[string]bool
	// limited holds the parsed templates that the limits of Render can stop.
	limited map[*parse.Tree]bool
}

// Replaced reports whether the project has its own version of a template.
func (s *Set) Replaced(name string) bool { return s.replaced[name+".md"] }

// Load parses the built-in templates, each replaced by the project's file of the
// same name under Dir, which read returns.
func Load(read func(name string) ([]byte, error)) (*Set, error) {
	root := template.New("").Funcs(limitedFuncs()).Funcs(template.FuncMap{
		"data": func(s string) string { return text.Fence(strings.TrimRight(s, "\n"), "") },
		"line": func(s string) string { return text.Line(s, 0) },
		"join": strings.Join,
	})
	files, err := builtin.ReadDir("templates")
	if err != nil {
		return nil, err
	}
	s := &Set{root: root, replaced: map[string]bool{}, limited: map[*parse.Tree]bool{}}
	for _, file := range files {
		source := path.Join(Dir, file.Name())
		data, err := read(source)
		s.replaced[file.Name()] = err == nil
		if errors.Is(err, fs.ErrNotExist) {
			data, err = builtin.ReadFile("templates/" + file.Name())
		}
		if err != nil {
			return nil, err
		}
		body, err := text.Decode(data)
		if err == nil {
			err = s.add(strings.TrimSuffix(file.Name(), ".md"), body)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", source, err)
		}
	}
	return s, nil
}

// Add makes sure of a template that a workflow names: a built-in one, or a further one of the project's.
func (s *Set) Add(name string, read func(name string) ([]byte, error)) error {
	if _, err := fs.Stat(builtin, "templates/"+name+".md"); err == nil {
		return nil
	}
	source := Dir + "/" + name + ".md"
	if !fs.ValidPath(source) || strings.Contains(name, `\`) {
		return fmt.Errorf("%.60q is not a prompt's name: use the NAME of %s/NAME.md", name, Dir)
	}
	data, err := read(source)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("unknown prompt %.60q: write %s", name, text.Line(source, 100))
	} else if err != nil {
		return err
	}
	body, err := text.Decode(data)
	if err == nil {
		err = s.add(name, body)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	return nil
}

// Installed is a framework's command, expanded for one call.
type Installed struct {
	Source, Text, Arguments string
	Job                     string // the name of aes's own prompt for it
	Skill, Dir              string // the skill's folder, and the spec's
	Package                 string // the spec's package, if any
	Borrowed                bool   // the command and its files are the root's
	Env                     []string
}
