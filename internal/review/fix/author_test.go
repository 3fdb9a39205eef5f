package fix

import (
	"testing"

	"aes/internal/finding"
	"aes/internal/review"
)

func TestOnlyTheReviewShowsAFindingMended(t *testing.T) {
	given := []finding.Finding{{ID: "F-0000abcd", Title: "A line is vague", Path: "app.txt", Quote: "a vague line"}}
	reply := func(outcome string) string {
		return `Done. {"advice": [{"id": "f-0000ABCD", "outcome": "` + outcome + `", "reason": "why"}]}`
	}
	for _, tt := range []struct {
		name    string
		said    string
		final   []finding.Finding
		applied bool
		want    string
	}{
		{"gone from the review", reply("mended"), nil, true, review.Mended},
		{"gone, with no answer", "Done.", nil, true, review.Mended},
		{"still in the review", reply("mended"), given, true, review.Open},
		{"not applied", reply("mended"), nil, false, review.Open},
		{"declined", reply("Declined"), given, false, review.Declined},
		{"left, and not reported again", reply("follow-up"), nil, true, review.FollowUp},
		{"an unknown outcome", reply("perhaps"), given, true, review.Open},
	} {
		t.Run(tt.name, func(t *testing.T) {
			answers := map[string]answer{}
			for _, a := range readAnswers(tt.said) {
				answers[a.ID] = a
			}
			got := outcomes(given, answers, tt.final, tt.applied)
			if len(got) != 1 || got[0].Outcome != tt.want {
				t.Errorf("got %+v, want one finding that is %s", got, tt.want)
			}
		})
	}
}

func TestAdviceThatWasSetAsideIsNotGiven(t *testing.T) {
	for _, tt := range []struct {
		name  string
		piece finding.Finding
		want  int
	}{
		{"a warning", finding.Finding{Severity: finding.Warning}, 1},
		{"information", finding.Finding{Severity: finding.Info}, 0},
		{"dismissed", finding.Finding{Severity: finding.Warning, Dismissed: review.WontFix}, 0},
		{"refuted", finding.Finding{Severity: finding.Critical, Demoted: finding.RefutedPrefix + "the caller checks it"}, 0},
	} {
		t.Run(tt.name, func(t *testing.T) {
			got := adviceToGive([]finding.Finding{tt.piece})
			if len(got) != tt.want {
				t.Errorf("got %d pieces, want %d", len(got), tt.want)
			}
		})
	}
}
