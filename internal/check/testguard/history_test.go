package testguard

import (
	"fmt"
	"os"
	"testing"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"aes/internal/git"
	"aes/internal/secret"
)

// BenchmarkHistory prints every alarm that the guards raise on the last 200
// commits of the clone that AESTEST_HISTORY names, for a reader to label.
func BenchmarkHistory(b *testing.B) {
	dir := os.Getenv("AESTEST_HISTORY")
	if dir == "" {
		b.Skip("set AESTEST_HISTORY to the path of a clone")
	}
	repo, err := git.Open(b.Context(), dir)
	must(b, err)
	defer repo.Close()
	commits, err := repo.History().Log(b.Context(), "HEAD", 200)
	must(b, err)
	var read, weak, leaks float64
	for _, commit := range commits {
		if len(commit.Parents) == 0 {
			continue
		}
		diff, err := repo.Diff(b.Context(), commit.Parents[0], commit.ID)
		if err != nil {
			fmt.Printf("%.8s is not counted: %v\n", commit.ID, err)
			continue
		}
		found, err := Weakened(repo, diff)
		must(b, err)
		secrets := addedSecrets(b, repo, diff)
		read++
		weak += float64(min(len(found), 1))
		leaks += float64(min(len(secrets), 1))
		if len(found)+len(secrets) > 0 {
			fmt.Printf("%.8s %s\n", commit.ID, commit.Subject())
		}
		for _, w := range found {
			fmt.Printf("\t%s:%d: %s\n", w.Path, w.Line, w.How)
		}
		for _, s := range secrets {
			fmt.Printf("\t%s\n", s)
		}
	}
	b.ReportMetric(read, "commits")
	b.ReportMetric(weak, "weakened")
	b.ReportMetric(leaks, "secrets")
}

func addedSecrets(b *testing.B, repo *git.Repo, diff []git.FileDiff) []string {
	var found []string
	for _, file := range diff {
		if file.New.ID == "" || file.Binary || file.New.Mode == git.ModeSubmodule {
			continue
		}
		added := map[int]bool{}
		for _, hunk := range file.Hunks {
			at := int(hunk.NewPosition)
			for _, line := range hunk.Lines {
				if line.New() {
					added[at] = line.Op == gitdiff.OpAdd
					at++
				}
			}
		}
		content, err := repo.Blob(file.New)
		must(b, err)
		for _, match := range secret.Scan(file.Path, content) {
			if added[match.Line] {
				found = append(found, fmt.Sprintf("%s:%d: secret (%s)", file.Path, match.Line, match.Rule))
			}
		}
	}
	return found
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
