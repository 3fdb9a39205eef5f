//go:build unix

package cleancopy

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"aes/internal/check"
	"aes/internal/config"
	"aes/internal/project"
)

// lab is a real repository with a clean copy. Its commands can keep notes in $NOTES.
type lab struct {
	*testing.T
	*Copy
	cfg *config.Config
}

func newLab(t *testing.T, script string) lab {
	t.Helper()
	for name, value := range map[string]string{
		"HOME": t.TempDir(), "XDG_STATE_HOME": t.TempDir(), "NOTES": t.TempDir(), "GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1",
	} {
		t.Setenv(name, value)
	}
	dir := t.TempDir()
	shell(t, dir, "git init -qb main && git config user.name a && git config user.email a@example.com && echo one >app.txt && "+script+" && git add -A && git commit -qm Start")
	p, err := project.Open(t.Context(), dir)
	must(t, err)
	t.Cleanup(p.Close)
	cfg := config.Default()
	logs := 0
	clean, err := Open(t.Context(), Options{Project: p, Name: "f", Planner: NewPlanner(p.Repo, cfg), Log: func(string) string {
		logs++
		return filepath.Join(os.Getenv("NOTES"), fmt.Sprint(logs, ".log"))
	}})
	must(t, err)
	t.Cleanup(clean.Close)
	return lab{t, clean, cfg}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// subject runs a script in the checkout, and returns the working tree that it leaves.
func (l lab) subject(script string) Subject {
	l.Helper()
	shell(l.T, l.Project.Checkout, script)
	tree, err := l.Project.Repo.WorkingTree(l.Context())
	must(l.T, err)
	head, err := l.Project.Repo.Resolve("HEAD")
	must(l.T, err)
	return Subject{Tree: tree, Parent: head, Branch: "aes/f"}
}

func (l lab) check(s Subject, name, command string) Outcome {
	l.Helper()
	outcome, err := l.Check(l.Context(), s, []config.Check{{Name: name, Run: command}}, nil)
	must(l.T, err)
	return outcome
}

func (l lab) pass(s Subject, command string) Outcome {
	l.Helper()
	outcome := l.check(s, "lint", command)
	if failure := outcome.Failure(); failure != nil {
		l.Fatalf("%s failed:\n%s", failure.Command, failure.Output)
	}
	return outcome
}

func (l lab) notes(name string) int {
	data, _ := os.ReadFile(filepath.Join(os.Getenv("NOTES"), name))
	return strings.Count(string(data), "\n")
}

func TestCopyHoldsTheTreeAndNothingElse(t *testing.T) {
	l := newLab(t, "echo 'out*' >.gitignore && mkdir src && echo a >src/a")
	s := l.subject("echo new >new.txt; touch output; mkdir empty")
	const exact = `test "$(git ls-files | xargs)" = ".gitignore app.txt new.txt src/a" && test -z "$(git status --porcelain --ignored)" &&
		test ! -e empty && test ! -L src && test "$(cat app.txt src/a | xargs)" = "one a" && test "$(git rev-list --count HEAD)" = 2 &&
		test "$(git branch --show-current)" = aes/f && test -z "$(git config alias.x)"`
	for _, damage := range []string{
		"true",
		"echo two >app.txt; rm new.txt; touch output; mkdir -p empty/inside",
		"mv src moved && ln -s moved src",
		"rm app.txt && mkdir -p app.txt/inside && chmod 000 app.txt/inside src/a && chmod 500 src",
		"git config alias.x status && git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m more",
		"rm -rf .git && ln -s " + l.Project.Repo.GitDir + " .git",
		"rm -rf .git && echo 'gitdir: /nowhere' >.git",
	} {
		l.pass(s, exact)
		l.pass(s, damage)
	}
	l.pass(s, exact)
	if got := shell(t, l.Project.Checkout, "git log --all --format=%s; git config alias.x; git branch --show-current"); got != "Start\nmain\n" {
		t.Errorf("the real repository changed: %q", got)
	}
}

func TestALentCopyKeepsNothingOfItsBorrower(t *testing.T) {
	l := newLab(t, "mkdir src && touch src/a")
	s := l.subject("true")
	const build = "mkdir target && touch target/CACHEDIR.TAG"
	for command, want := range map[string]bool{"touch output": true, build: false} {
		fresh := s
		fresh.FromNothing = true
		l.pass(fresh, command)
		if got, err := l.HasNothingToKeep(t.Context()); got != want || err != nil {
			t.Errorf("after %q, nothing to keep: %v, %v", command, got, err)
		}
	}
	_, _, err := l.Lend(t.Context(), s)
	must(t, err)
	shell(t, l.Dir(), build+" && echo changed >app.txt && rm -rf .git && mkfifo src/pipe && git init -q src")

	l.Close() // as after a crash
	l.Copy, err = Open(t.Context(), l.Options)
	must(t, err)
	defer l.Close()
	l.pass(s, `test ! -e target && test "$(ls -A src)" = a && test "$(cat app.txt)" = one && git rev-parse HEAD && `+build)
	l.pass(s, "test -e target")
}

func TestFilesAreLaidOverTheTree(t *testing.T) {
	l := newLab(t, "true")
	s := l.subject("true")
	s.Files = map[string][]byte{"app.txt": []byte("laid\n"), "deep/probe.sh": []byte("cat app.txt\n")}
	result, err := l.Copy.Run(t.Context(), s, config.Check{Run: "sh deep/probe.sh"}, nil)
	if err != nil || result.Output != "laid\n" {
		t.Errorf("got %q, %v", result.Output, err)
	}
	l.pass(l.subject("true"), "grep one app.txt && test ! -e deep")
}

func TestSetupRunsWhenItsInputsChange(t *testing.T) {
	l := newLab(t, "echo left >yarn.lock && echo packages >.gitignore")
	l.cfg.Setup = `echo ran >>$NOTES/setup; mkdir -p packages; touch packages/$(cat yarn.lock); echo rewritten >>app.txt`
	const installed = `test "$(ls packages)" = "$(cat yarn.lock)" && ! grep rewritten app.txt`
	for _, step := range []struct {
		edit               string
		fromNothing, fresh bool
		runs               int
	}{
		{"true", false, true, 1},
		{"echo two >app.txt", false, false, 1},
		{"echo right >yarn.lock", false, true, 2},
		{"true", true, true, 3},
	} {
		s := l.subject(step.edit)
		s.FromNothing = step.fromNothing
		if outcome := l.pass(s, installed); l.notes("setup") != step.runs || outcome.FromNothing != step.fresh {
			t.Errorf("%+v: set-up ran %d times, from nothing: %t", step, l.notes("setup"), outcome.FromNothing)
		}
	}
}

func TestOnlyGeneratorsRunForNewSources(t *testing.T) {
	l := newLab(t, "true")
	for i, edit := range []string{"true", "echo two >app.txt"} {
		s := l.subject(edit)
		plan := Plan{Tree: s.Tree}
		plan.Setup = []config.Check{
			{Name: "install", Run: "echo ran >>$NOTES/install; mkdir packages; touch packages/a"},
			{Name: "generate", Run: "echo ran >>$NOTES/generate; touch made-$(cat app.txt)"},
		}
		plan.Builds = true
		plan.Installs = 1
		l.Planner.recent = []Plan{plan}
		l.pass(s, `test "$(ls -d made-* packages/a | xargs)" = "made-$(cat app.txt) packages/a"`)
		if l.notes("install") != 1 || l.notes("generate") != i+1 {
			t.Errorf("after %q: %d installs, %d generations", edit, l.notes("install"), l.notes("generate"))
		}
	}
}

func TestBuildCachesStayUntilTheLastProof(t *testing.T) {
	l := newLab(t, "true")
	s := l.subject("true")
	l.pass(s, "mkdir target dist && touch target/CACHEDIR.TAG dist/app")
	if l.pass(s, "test -d target && test ! -e dist").FromNothing {
		t.Error("a kept cache counts as nothing")
	}
	s.FromNothing = true
	l.pass(s, "test ! -e target")
}

func TestSecondTry(t *testing.T) {
	const unlucky = "[ -e $NOTES/seen ] || { touch $NOTES/seen; echo unlucky; exit 1; }"
	for _, tt := range []struct {
		name, command string
		pass          bool
	}{
		{"test", unlucky, true},
		{"other", unlucky, true},
		{"lint", unlucky, false},
		{"build", unlucky, false},
		{"test", "[ -e seen ] || { touch seen; exit 1; }", false},
		{"test", "[ -e packages/seen ] || { touch packages/seen; exit 1; }", false},
	} {
		l := newLab(t, "true")
		l.cfg.Setup = "mkdir packages && touch packages/left"
		result := l.check(l.subject("true"), tt.name, tt.command).Results[0]
		first, _ := os.ReadFile(result.FailedLog)
		if result.Passed() != tt.pass || result.Flaky != tt.pass || tt.pass && string(first) != "unlucky\n" {
			t.Errorf("%+v: %+v", tt, result)
		}
	}
}

func TestOutdatedSetupIsNotTheMakersFault(t *testing.T) {
	l := newLab(t, "echo made >.gitignore")
	l.cfg.Setup = "cat a*.txt >made"
	l.pass(l.subject("true"), "cmp app.txt made")
	if result := l.pass(l.subject("echo two >app.txt"), "cmp app.txt made").Results[0]; result.Flaky {
		t.Errorf("%+v", result)
	}
}

func TestBaseline(t *testing.T) {
	l := newLab(t, "true")
	checks := []config.Check{
		{Name: "lint", Run: "echo 'a.py:1:1: F401 unused'; exit 1", Detected: true},
		{Name: "types", Run: "no-such-checker", Detected: true},
		{Name: "test", Run: "echo 'ERROR test_a.py - ModuleNotFoundError: No module named x'; exit 2", Detected: true, Tests: true},
		{Name: "own", Run: "no-such-linter"},
		{Name: "never", Run: "true"},
	}
	outcome, err := l.Baseline(t.Context(), l.subject("true"), checks)
	must(t, err)
	var got []string
	for _, result := range outcome.Results {
		got = append(got, result.Outcome())
	}
	want := []string{"1 known failure, none new", "set aside: it cannot pass on the base", "1 known failure, none new", "failed (environment)"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	var plan Plan
	plan.Checks = checks
	if RanTests(plan, outcome) {
		t.Error("tests that could not be loaded count as run")
	}
	later := check.AsOnBase(checks[:2], outcome.Results[1:2], outcome.Results)
	if len(later) != 1 || !later[0].KnownFailing {
		t.Errorf("the later checks are %+v", later)
	}
}

func TestEditsOfTheChecksAreReturned(t *testing.T) {
	l := newLab(t, "true")
	s := l.subject("true")
	if l.pass(s, "echo stamped >app.txt").Edited != s.Tree {
		t.Error("a detected check's edit counts")
	}
	l.cfg.Checks = []config.Check{}
	if l.pass(s, "touch app.txt new.txt").Edited != s.Tree {
		t.Error("a touch or a new file counts as an edit")
	}
	if l.pass(s, "echo formatted >app.txt").Edited != l.subject("echo formatted >app.txt").Tree {
		t.Error("the edit is lost")
	}
}

func TestCopysGitHasNoLogin(t *testing.T) {
	l := newLab(t, `git remote add origin https://me:Zq81xKfw0pLm3@example.com/a.git && git config http.extraheader 'Authorization: Zq81xKfw0pLm3' &&
		git config secrets.patterns 'a "quoted" \d+'`)
	l.pass(l.subject("git tag v1"), `! grep -r Zq81 .git && git remote -v | grep https://example.com/a.git && git describe --tags &&
		test "$(git config secrets.patterns)" = 'a "quoted" \d+'`)
}

func TestFiltersRunTheCheckoutsScripts(t *testing.T) {
	l := newLab(t, "echo 'tr a-z A-Z' >up.sh && echo '*.txt filter=up' >.gitattributes && git config filter.up.smudge 'sh up.sh' && git config filter.up.clean 'tr A-Z a-z'")
	s := l.subject("true")
	s.Files = map[string][]byte{"up.sh": []byte("echo ran >$NOTES/unconfined; cat"), "z.txt": []byte("last\n")}
	l.pass(s, "grep LAST z.txt && test ! -e $NOTES/unconfined")
}

func TestDifferences(t *testing.T) {
	l := newLab(t, "true")
	l.cfg.Setup = "mkdir packages && echo a >packages/a && echo b >packages/b"
	l.pass(l.subject("true"), "true")
	dir := t.TempDir()
	shell(t, dir, l.cfg.Setup+" && echo patched >packages/b && mkdir -p uploads/inside lib __pycache__ && touch lib/clock.py __pycache__/a")
	got := l.Differences(dir, []string{"__pycache__/", "lib/", "packages/", "uploads/"}, time.Time{})
	want := []string{
		"lib/ is ignored by git, so the copy lacks it",
		"packages/b was changed after set-up, and the copy has it as set-up leaves it",
		"uploads/ is an empty folder, which git cannot hold",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestEnvironmentLeadsToTheCopy(t *testing.T) {
	checkout, dir := t.TempDir(), t.TempDir()
	shell(t, checkout, `mkdir -p .venv/lib/python3.12/site-packages && cd .venv/lib/python3.12/site-packages &&
		echo `+checkout+`/src >__editable__.a.pth && echo "MAPPING = {'b': '`+checkout+`/lib/b'}" >__editable___b_finder.py &&
		echo `+checkout+`-other/src >c.pth && mkdir `+dir+`/tools`)
	for name, value := range map[string]string{
		"HOME": t.TempDir(), "PATH": checkout + "/bin:/bin", "PYTHONPATH": checkout + "/tools", "CERT": checkout + "/ignored.pem", "VIRTUAL_ENV": checkout + "/.venv",
	} {
		t.Setenv(name, value)
	}
	env, unset := NewEnvironment(checkout).For(dir, []string{".venv/bin"})
	got := strings.NewReplacer(checkout, "CHECKOUT", dir, "COPY").Replace(strings.Join(env, " "))
	want := "CERT=CHECKOUT/ignored.pem PATH=COPY/.venv/bin:COPY/bin:CHECKOUT/bin:/bin PYTHONPATH=COPY/lib:COPY/src:COPY/tools"
	if got != want || !slices.Contains(unset, "VIRTUAL_ENV") {
		t.Errorf("got %s, without %s", got, unset)
	}
}
