package commit

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"aes/internal/agent/prompt"
	"aes/internal/git"
	"aes/internal/run/convention"
	"aes/internal/run/phrase"
	"aes/internal/run/settings"
	"aes/internal/run/unit"
	"aes/internal/spec"
	"aes/internal/spec/folder"
	"aes/internal/text"
)

const (
	taskTrailer = "Aes-Task: "
	// recentCommits is how many of the base's commits show its conventions.
	recentCommits = 40
)

// TypeOf returns a unit's type in a conventional commit.
func TypeOf(u *unit.Unit) string {
	if u.Author.Proof {
		return "fix"
	}
	return "feat"
}

// Conventions returns how the run's commits are worded. Its Language is the configured one, or the history's, or the spec's.
func (c *Committer) Conventions(ctx context.Context) convention.Style {
	style := c.baseStyle()
	style.Language = c.language(c.Specs.Latest())
	style.Spec = c.Name
	style.Ticket = style.FindTicket(c.Name, c.Branch, c.History.Branch.From, c.History.Description)
	if c.user == "" {
		c.user = c.Repo.User(ctx)
	}
	style.User = c.user
	return style
}

// DescribeStyle tells an author how to word a commit.
func (c *Committer) DescribeStyle(ctx context.Context) string {
	style := c.Conventions(ctx)
	if c.Config.Language == "" && style.UnnamedLanguage() {
		return style.Describe("")
	}
	return style.Describe(prompt.LanguageName(style.Language))
}

// baseStyle returns the style that the base and the settings show, with what hooks have taught this session.
func (c *Committer) baseStyle() convention.Style {
	if c.style != nil {
		return *c.style
	}
	style := convention.Learn(recentMessages(c.Repo, c.History.BaseCommit))
	style.Template = c.Config.Git.CommitTemplate
	if strings.Contains(style.Template, "{type}") {
		style.Prefix = convention.TypePrefix
	}
	tree, err := c.Repo.TreeAt(c.History.BaseCommit)
	if err != nil { // before the branch is begun there is no base
		return style
	}
	style = style.WithCommitlint(tree.Read)
	c.style = &style
	return style
}

// recentMessages returns the messages of the commits nearest to tip, without merges, and without aes's own if there are others.
func recentMessages(repo *git.Repo, tip string) []string {
	var others, own []string
	queue := []string{tip}
	for i := 0; i < len(queue) && i < 5*recentCommits && len(others) < recentCommits; i++ {
		commit, err := repo.Commit(queue[i])
		switch {
		case err != nil, len(commit.Parents) > 1: // a shallow clone lacks the older ones
		case strings.Contains(commit.Message, "\n"+settings.SpecTrailer):
			own = append(own, commit.Message)
		default:
			others = append(others, commit.Message)
		}
		for _, parent := range commit.Parents {
			if !slices.Contains(queue, parent) {
				queue = append(queue, parent)
			}
		}
	}
	if len(others) == 0 {
		return own
	}
	return others
}

func (c *Committer) language(docs *folder.Folder) string {
	return cmp.Or(c.Config.Language, c.baseStyle().Language, c.Specs.LanguageOf(docs))
}

// Phrases returns aes's own phrases in the language of the run's commits.
func (c *Committer) Phrases() phrase.Book { return c.phrasesWith(c.Specs.Latest()) }

// phrasesWith is Phrases for a commit that brings a new version of the spec.
func (c *Committer) phrasesWith(docs *folder.Folder) phrase.Book { return phrase.In(c.language(docs)) }

// Subject fits a title, which may have a type and a scope already, to the repository's conventions. kind is the type of one that has none.
func (c *Committer) Subject(ctx context.Context, kind, title string) string {
	return c.Conventions(ctx).Subject(convention.Draft{Kind: kind, Subject: title})
}

// word gives a plan its message.
func (c *Committer) word(ctx context.Context, plan *Plan, draft convention.Draft) {
	plan.draft = draft
	plan.Title = c.Conventions(ctx).Subject(draft)
}

// unitDraft returns the message that a unit's author proposed, or else one made of a title. aes cannot translate,
// so a subject in another script than the history's goes into the body, under one of aes's own.
func (c *Committer) unitDraft(u *unit.Unit, kind, title string) convention.Draft {
	draft := convention.Draft{Kind: kind, Subject: title}
	subjects := []string{title}
	proposed := c.History.Unit(u.Key).Message
	if proposed != nil {
		draft.Subject = proposed.Subject
		draft.Body = proposed.Body
	}
	if c.Config.Language != "" || c.baseStyle().Language != "en" || spec.Language(draft.Subject) == "en" {
		return draft
	}
	if u.Kind == unit.Group {
		subjects = append(subjects, c.Phrases().Say("Implement %s", u.Key+" of "+c.Name))
	}
	draft.Body = draft.Subject + "\n\n" + draft.Body
	draft.Subject = c.Phrases().Say("Work on %s", c.Name)
	i := slices.IndexFunc(subjects, func(s string) bool { return spec.Language(s) == "en" })
	if i >= 0 {
		draft.Subject = subjects[i]
	}
	return draft
}

// wholeTitle restores a task's title that quotes the start of the run's description, as a bug's does.
func (c *Committer) wholeTitle(title string) string {
	heading, _, _ := strings.Cut(c.History.Description, "\n")
	heading = text.Line(strings.Trim(heading, "# "), 0)
	verb, start, _ := strings.Cut(title, `"`)
	start, isCut := strings.CutSuffix(start, `…"`)
	if !isCut || !strings.HasPrefix(heading, start) {
		return title
	}
	return verb + `"` + heading + `"`
}

func mergeDraft(title string) convention.Draft {
	return convention.Draft{Kind: "chore", Subject: title, Merge: true}
}

// draftOf returns a plan's message with aes's trailers.
func (c *Committer) draftOf(plan Plan) convention.Draft {
	draft := plan.draft
	draft.Subject = cmp.Or(draft.Subject, plan.Title)
	draft.Trailers = []string{c.Trailer()}
	for _, task := range plan.Tasks {
		draft.Trailers = append(draft.Trailers, taskTrailer+task)
	}
	return draft
}
