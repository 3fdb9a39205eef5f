package secret

import (
	"math/rand/v2"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"

	"github.com/zricethezav/gitleaks/v8/detect"
)

// sample writes a random string that an expression matches, in ASCII.
func sample(b *strings.Builder, re *syntax.Regexp, source *rand.Rand) {
	least, most := 1, 1
	switch re.Op { //nolint:exhaustive // the others match the empty string
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase != 0 {
			b.WriteString(strings.ToLower(string(re.Rune)))
		} else {
			b.WriteString(string(re.Rune))
		}
	case syntax.OpCharClass:
		var choices []rune
		for pair := range slices.Chunk(re.Rune, 2) {
			for c := pair[0]; c <= min(pair[1], '~'); c++ {
				if c >= ' ' || c == '\n' {
					choices = append(choices, c)
				}
			}
		}
		b.WriteRune(choices[source.IntN(len(choices))])
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		b.WriteByte('.') // several rules leave the dots of a host name unescaped
	case syntax.OpAlternate:
		sample(b, re.Sub[source.IntN(len(re.Sub))], source)
		return
	case syntax.OpQuest:
		least = 0
	case syntax.OpStar, syntax.OpPlus:
		most = 12
	case syntax.OpRepeat:
		if least, most = re.Min, re.Max; most < 0 {
			most = least + 20
		}
	}
	for range least + source.IntN(most-least+1) {
		for _, sub := range re.Sub {
			sample(b, sub, source)
		}
	}
}

func TestAgreesWithGitleaks(t *testing.T) {
	detector, err := detect.NewDetectorDefaultConfig()
	if err != nil {
		t.Fatal(err)
	}
	paths := map[string]string{
		"freemius-secret-key": "a.php", "hashicorp-tf-password": "a.tf", "kubernetes-secret-yaml": "a.yaml", "nuget-config-password": "nuget.config",
	}
	source, samples, positive := rand.New(rand.NewPCG(1, 2)), 0, 0
	for _, id := range detector.Config.OrderedRules {
		theirs := detector.Config.Rules[id]
		i := slices.IndexFunc(rules().rules, func(r *rule) bool { return r.id == id })
		if i < 0 {
			t.Fatalf("rule %s was not read", id)
		}
		ours := rules().rules[i]
		if ours.entropy != theirs.Entropy || ours.group != theirs.SecretGroup || !slices.Equal(ours.keywords[:len(theirs.Keywords)], theirs.Keywords) ||
			len(ours.allowlists) != len(theirs.Allowlists) || len(theirs.RequiredRules) > 0 {
			t.Errorf("rule %s was read differently", id)
		}
		if theirs.Regex == nil {
			continue
		}
		re, _ := syntax.Parse(theirs.Regex.String(), syntax.Perl)
		for range 12 {
			var b strings.Builder
			sample(&b, re, source)
			s, path := "# "+theirs.Keywords[0]+"\n\n"+b.String()+"\nend\n", paths[id]
			if path == "" {
				path = "a.txt"
			}
			want, got := detector.Detect(detect.Fragment{Raw: s, FilePath: path}), find(path, s) //nolint:staticcheck // the detector takes nothing else
			samples++
			if len(want) == 0 && len(got) > 0 && ours.reach == assignment {
				t.Errorf("%s: only aes reports %q, as %s", id, s, got[0].rule)
			}
			for _, f := range want {
				// These differ on purpose: see flatten and harmless.
				if strings.Contains(f.Secret, `\`) || f.RuleID == privateKeyRule || f.RuleID == "sourcegraph-access-token" && !strings.HasPrefix(f.Secret, "sgp_") {
					continue
				}
				positive++
				if value := strings.Trim(f.Secret, "\"' \n"); !slices.ContainsFunc(got, func(g span) bool { return strings.Contains(s[g.start:g.end], value) }) {
					t.Errorf("%s: aes misses %q in %q", f.RuleID, value, s)
				}
			}
		}
	}
	if t.Logf("%d samples, %d secrets", samples, positive); positive < samples/2 {
		t.Error("too few samples are secrets")
	}
}
