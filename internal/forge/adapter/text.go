package adapter

import (
	"strings"
	"unicode"

	"aes/internal/secret"
)

const (
	// MaxTitle is Gitea's limit on a title in characters, one below GitHub's.
	MaxTitle = 255
	// MaxBody is GitHub's limit on a description or a comment, in characters.
	MaxBody = 65536
	// FindingMarker starts each inline comment that aes posts.
	FindingMarker = "<!-- aes:finding "
	// ReviewBody is the text of a review that holds inline comments. GitHub requires one.
	ReviewBody = "Findings of `aes review`. Its summary comment has the verdict."
	// MissingReview says that the base's protection waits for an approval.
	MissingReview = "a required review is missing"
	// IsDraft says that a person must first mark the pull request as ready.
	IsDraft = "it is a draft"
	// OpenThread says that the base's protection waits for a thread to be resolved.
	OpenThread = "a thread is not resolved"
)

// ChangesRequested says that a reviewer objects.
func ChangesRequested(login string) string { return login + " asked for changes" }

// ReviewRequested says that a person's or a team's review is outstanding.
func ReviewRequested(name string) string { return name + "'s review is requested" }

// SameText allows for a forge that trims what it stores.
func SameText(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }

// OneLine makes s a single line of at most limit characters, free of controls and secrets.
func OneLine(s string, limit int) string {
	words := strings.FieldsFunc(secret.Redact(s), func(r rune) bool { return r == ' ' || unicode.IsControl(r) })
	line := []rune(strings.TrimSpace(strings.Join(words, " ")))
	if len(line) > limit {
		return string(line[:limit-1]) + "…"
	}
	return string(line)
}

// SplitTeams tells a team, written as organisation/team, from a login.
func SplitTeams(names []string) (people, teams []string) {
	for _, name := range names {
		if _, team, ok := strings.Cut(name, "/"); ok {
			teams = append(teams, team)
		} else {
			people = append(people, name)
		}
	}
	return people, teams
}

// CheckStateOf reads the words of GitHub and Gitea. One that it does not know is no pass.
func CheckStateOf(word string) CheckState {
	switch word {
	case "success", "neutral":
		return CheckPassed
	case "skipped":
		return CheckSkipped
	case "pending", "action_required":
		return CheckPending
	}
	return CheckFailed
}
