package permit

import "testing"

func FuzzCommand(f *testing.F) {
	f.Add("X=1 env -i sh -c 'echo $(ls {a,b}) > out' <<E\nx\nE")
	f.Add("for f in *; do timeout 5 xargs cat \"${f:-a}\" $((1+2)); done")
	rules := Rules{Deny: []string{"forbidden"}}
	f.Fuzz(func(t *testing.T, line string) {
		_ = rules.Command(line)
		if rules.Command("forbidden\n"+line) == nil {
			t.Fatal("what follows a denied command let it through")
		}
	})
}
