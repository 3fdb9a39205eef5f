//go:build unix

package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"aes/internal/run/journal"
	"aes/internal/secret"
)

// evidence returns the rest of each line of the scripts' log that starts with the given words.
func (s *soak) evidence(words string) []string {
	log, _ := os.ReadFile(filepath.Join(s.dir, "evidence")) // no script has run yet
	var found []string
	for line := range strings.SplitSeq(string(log), "\n") {
		if rest, ok := strings.CutPrefix(line, words+" "); ok {
			found = append(found, rest)
		}
	}
	return found
}

// files returns a commit's files, apart from aes's memory.
func (s *soak) files(commit string) map[string]string {
	files := map[string]string{}
	for line := range strings.Lines(s.must("git", "grep", "-z", "", commit, "--", ":!.kiro/memory").stdout) {
		name, text, _ := strings.Cut(strings.TrimPrefix(line, commit+":"), "\x00")
		files[name] += text
	}
	return files
}

// fingerprint is what `seen` in soak.sh prints in a folder with these files.
func fingerprint(files map[string]string) string {
	var lines []string
	for name, content := range files {
		for i, line := range strings.Split(strings.TrimSuffix(content, "\n"), "\n") {
			lines = append(lines, fmt.Sprintf("%s:%d:%s", name, i+1, line))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "|") + "|"
}

// wantCommitsEarned holds each commit against what the check, the reviewer and the person saw.
func (s *soak) wantCommitsEarned() {
	const plan = specDir + "/tasks.md"
	var built []string
	parent := s.files("main")
	for line := range strings.Lines(s.git("log", "--reverse", "--format=%h %(trailers:key=Aes-Task,valueonly,separator=+)", "main.."+branch)) {
		commit, task, _ := strings.Cut(strings.TrimSpace(line), " ")
		files := s.files(commit)
		if task == "" && maps.Equal(files, parent) {
			continue // it holds only memory
		}
		judged := maps.Clone(files)
		if task != "" {
			built = append(built, task)
			judged[plan] = strings.Replace(files[plan], "- [x] "+task+".", "- [ ] "+task+".", 1)
		}
		if ticks := strings.Count(files[plan], "[x]"); ticks != len(built) || judged[plan] != parent[plan] {
			s.Errorf("%s has %d ticks after the groups %q:\n%s", commit, ticks, built, files[plan])
		}
		for _, verdict := range []string{"check pass", "review pass"} {
			// A reviewer's copy holds no secret, even an approved one.
			same := func(seen string) bool {
				return seen == fingerprint(judged) || verdict == "review pass" && seen == secret.Redact(fingerprint(judged))
			}
			if !slices.ContainsFunc(s.evidence(verdict), same) {
				s.Errorf("%s was committed with no %s for its files:\n%s", commit, verdict, fingerprint(judged))
			}
		}
		for _, name := range []string{".aes/config.yaml", ".github/workflows/ci.yml", "src/key.txt", specDir + "/design.md"} {
			if files[name] != parent[name] && files[name] != "" && !s.approved[[2]string{name, files[name]}] {
				s.Errorf("%s changes %s to %q, which nobody approved", commit, name, files[name])
			}
		}
		parent = files
	}
	slices.Sort(built)
	if want := strings.Fields("1 2 3 4")[:s.groups]; !slices.Equal(built, want) {
		s.Errorf("the commits are for the groups %q, want %q", built, want)
	}
	for group := range s.groups {
		if name := "src/part-" + strconv.Itoa(group+1) + ".txt"; parent[name] == "" {
			s.Errorf("the finished branch lacks %s", name)
		}
	}
}

// wantNothingLost looks for all that the authors wrote. Even what a later call
// overwrote must be kept, and a run that is done leaves nothing only in a worktree.
func (s *soak) wantNothingLost() {
	kept := s.git("rev-list", "--objects", branch, "--glob=refs/aes")
	for _, written := range s.evidence("wrote") {
		if blob, what, _ := strings.Cut(written, " "); !strings.Contains(kept, blob) {
			s.Errorf("%s is neither on the branch nor under refs/aes/", what)
		}
	}
}

// wantAttemptsKept requires that only a person's word or a commit gives attempts back.
func (s *soak) wantAttemptsKept() {
	used := map[string]int{}
	for _, r := range ask[struct{ Events []journal.Record }](s.user, "log", specName).Events {
		switch {
		case r.Type == journal.Answer:
			clear(used)
		case r.Type == journal.Rejected || r.Type == journal.Commit:
			delete(used, r.Unit)
		case r.Type == journal.Attempt && (r.Outcome == journal.Finished || r.Outcome == journal.Failed):
			used[r.Unit]++
		case r.Type == journal.AttemptStart && r.Attempt <= used[r.Unit]:
			s.Errorf("%s starts attempt %d after using %d", r.Unit, r.Attempt, used[r.Unit])
		}
	}
}

func (s *soak) describeCheckout() string {
	return s.must("sh", "-c", "git status --porcelain=v2 --branch --ignored && git diff && git stash list && cat notes.txt .git/config").stdout
}
