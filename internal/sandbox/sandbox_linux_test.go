package sandbox_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"aes/internal/config"
	"aes/internal/proc"
	"aes/internal/project"
	"aes/internal/sandbox"
	"aes/internal/testkit"
)

// A rig is a home, a checkout and a run's worktree, all under one folder.
type rig struct {
	*testing.T
	root, work string
	project    *project.Project
	cfg        config.Sandbox
}

func underEach(t *testing.T, test func(*rig)) {
	for _, with := range []string{"bubblewrap", "landlock"} {
		t.Run(with, func(t *testing.T) {
			r := &rig{T: t, root: t.TempDir(), cfg: config.Sandbox{Mode: "required", With: with}}
			t.Setenv("ROOT", r.root)
			t.Setenv("HOME", filepath.Join(r.root, "home"))
			for _, name := range []string{"XDG_STATE_HOME", "XDG_CONFIG_HOME"} {
				t.Setenv(name, "")
			}
			r.work = filepath.Join(r.root, "home/.local/state/aes/worktrees/f")
			r.outside(`mkdir -p home/.ssh home/.agent extra repo && echo key >home/.ssh/id && echo login >home/.netrc && cd repo &&
				git init -qb main && echo one >a.txt && git add . && git -c user.name=t -c user.email=t@example.invalid commit -qm Start &&
				git worktree add -q ~/.local/state/aes/worktrees/f && mkdir .git/aes && echo reply >.git/aes/journal`)
			var err error
			if r.project, err = project.Open(t.Context(), filepath.Join(r.root, "repo")); err != nil {
				t.Fatal(err)
			}
			t.Cleanup(r.project.Close)
			if _, err := r.box().Notices(t.Context()); err != nil {
				t.Log(err)
				testkit.Missing(t, with)
			}
			test(r)
		})
	}
}

func (r *rig) box() *sandbox.Sandbox { return sandbox.New(r.cfg, r.project) }

func (r *rig) outside(script string) {
	r.Helper()
	var out strings.Builder
	if err := proc.Run(r.Context(), proc.Cmd{Argv: proc.Shell(script), Dir: r.root, Stderr: &out}); err != nil {
		r.Fatalf("%s: %v: %s", script, err, &out)
	}
}

// expect runs each script inside, and checks whether it succeeds.
func (r *rig) expect(access sandbox.Access, scripts map[string]bool) {
	r.Helper()
	box := r.box()
	for script, want := range scripts {
		out, err := r.inside(box, access, script)
		if _, exited := errors.AsType[*proc.ExitError](err); (err == nil) != want || err != nil && !exited {
			r.Errorf("%s: got %v, want success %t: %s", script, err, want, out)
		}
	}
}

func (r *rig) inside(box *sandbox.Sandbox, access sandbox.Access, script string) (string, error) {
	var out strings.Builder
	err := box.Run(r.Context(), proc.Cmd{Argv: proc.Shell(script), Dir: access.Workspace, Stdout: &out, Stderr: &out}, access)
	return out.String(), err
}

func (r *rig) author() sandbox.Access { return sandbox.Access{Workspace: r.work, Write: true} }

// put writes executable files, by their paths from the root.
func (r *rig) put(files map[string]string) {
	r.Helper()
	for name, content := range files {
		if err := project.Store(filepath.Join(r.root, name), []byte(content), 0o700); err != nil {
			r.Fatal(err)
		}
	}
}

func TestAuthorWritesOnlyWhatItNeeds(t *testing.T) {
	underEach(t, func(r *rig) {
		r.cfg.Writable = []string{"../extra"}
		r.expect(sandbox.Access{Workspace: r.work, Write: true, Needs: sandbox.Needs{State: []string{"~/.new"}}}, map[string]bool{
			"echo two >>a.txt && git status --short | grep a.txt && git diff | grep +two": true,
			"mkdir d && touch d/x $TMPDIR/y && ln d/x z && mv $TMPDIR/y d":                true,
			"touch ~/.cache/x ~/.new/x $ROOT/extra/x && echo >/dev/null >/dev/stderr":     true,

			"touch $ROOT/home/.profile":                false,
			"touch $ROOT/home/.agent/x":                false,
			"touch ../other":                           false,
			"echo >$ROOT/repo/a.txt":                   false,
			"touch $ROOT/repo/.git/hooks/post-commit":  false,
			"echo >$ROOT/repo/.git/aes/journal":        false,
			"touch $(git rev-parse --git-dir)/HEAD2":   false,
			"git update-ref -d refs/heads/main":        false,
			"git config core.hooksPath somewhere/else": false,
		})
	})
}

func TestReviewerWritesNothing(t *testing.T) {
	underEach(t, func(r *rig) {
		r.expect(sandbox.Access{Workspace: r.work, Needs: sandbox.Needs{State: []string{"~/.agent"}}}, map[string]bool{
			"cat a.txt && touch $TMPDIR/x ~/.agent/x": true,
			"touch b.txt":                     false,
			"cat $ROOT/repo/.git/aes/journal": false,
		})
	})
}

func TestNoGrantOpensTheCheckout(t *testing.T) {
	underEach(t, func(r *rig) {
		r.cfg.Writable = []string{r.root, ".git/hooks"}
		carves := r.cfg.With == "bubblewrap"
		r.expect(sandbox.Access{Workspace: r.work, Write: true}, map[string]bool{
			"touch $ROOT/extra/x": carves, "touch b.txt": true,
			"touch $ROOT/repo/x": false, "touch $ROOT/repo/.git/hooks/x": false, "touch $ROOT/home/.local/state/aes/x": false,
		})
		notices, err := r.box().Notices(r.Context())
		said := strings.Join(notices, "\n")
		if err != nil || !strings.Contains(said, "hooks stays read-only") || strings.Contains(said, "only bubblewrap could") == carves {
			r.Errorf("got %q, %v", notices, err)
		}
	})
}

func TestLinkInGrantedFolderIsNotFollowed(t *testing.T) {
	underEach(t, func(r *rig) {
		r.Setenv("XDG_CACHE_HOME", "")
		r.outside("mkdir -p home/.cache/agent home/.cache/build private && ln -s home/.cache/build chain && ln -s extra own")
		author := sandbox.Access{Workspace: r.work, Write: true}
		r.cfg.Writable = []string{"~/.cache"}
		r.expect(author, map[string]bool{`cd ~/.cache && rmdir agent build && ln -s $ROOT/private agent && ln -s $ROOT/private build`: true})

		r.cfg.Writable = []string{"~/.cache", "~/.cache/build", "../chain", "../own"}
		reviewer := sandbox.Access{Workspace: r.work, Needs: sandbox.Needs{State: []string{"~/.cache/agent", "~/.cache/agent/new"}}}
		for _, access := range []sandbox.Access{author, reviewer} {
			r.expect(access, map[string]bool{"touch $ROOT/private/x": false, "test -e $ROOT/private/new": false, "touch $ROOT/own/x": true})
		}
		if notices, _ := r.box().Notices(r.Context()); !strings.Contains(strings.Join(notices, "\n"), ".cache/build is not followed") {
			r.Errorf("the notices are %q", notices)
		}
	})
}

func TestWorkspaceKeepsItsGit(t *testing.T) {
	underEach(t, func(r *rig) {
		r.expect(sandbox.Access{Workspace: r.work, Write: true}, map[string]bool{"rm .git; git init -q; true": true})
		r.outside(fmt.Sprintf("grep -q worktrees/f %q/.git", r.work))
		// A person's own change is checked in the checkout itself.
		r.expect(sandbox.Access{Workspace: r.project.Checkout, Write: true}, map[string]bool{
			"echo two >>a.txt": true, "touch .git/hooks/x": false, "mv .git old": false,
		})
	})
}

func TestCommandEndsAsItWouldOutside(t *testing.T) {
	underEach(t, func(r *rig) {
		box := r.box()
		run := func(c proc.Cmd) error {
			c.Dir = r.work
			return box.Run(r.Context(), c, sandbox.Access{Workspace: r.work, Write: true})
		}
		for script, code := range map[string]int{"exit 75": 75, "kill -9 $$": 137} {
			if exit, _ := errors.AsType[*proc.ExitError](run(proc.Cmd{Argv: proc.Shell(script)})); exit == nil || exit.Code != code {
				r.Errorf("%s: got %v", script, exit)
			}
		}
		for _, program := range []string{"no-such-program", "./no-such-program"} {
			if err := run(proc.Cmd{Argv: []string{program}}); !errors.Is(err, exec.ErrNotFound) {
				r.Errorf("%s: got %v", program, err)
			}
		}
		err := run(proc.Cmd{Idle: time.Second, Argv: proc.Shell(
			`trap 'sleep 0.1; touch tidied; exit' TERM; echo $TMPDIR >temp; setsid flock lock sleep 100 & wait`)})
		if !errors.Is(err, proc.ErrIdle) {
			r.Errorf("got %v", err)
		}
		r.outside(fmt.Sprintf(`cd %q && test -e tidied && flock -n lock true && test ! -e "$(cat temp)"`, r.work))
	})
}

func TestCredentialVariablesAreWithheld(t *testing.T) {
	underEach(t, func(r *rig) {
		passes := map[string]bool{
			"GITHUB_TOKEN": false, "GH_ENTERPRISE_TOKEN": false, "FORGEJO_TOKEN": false, "NPM_TOKEN": false, "PGPASSWORD": false,
			"AWS_ACCESS_KEY_ID": false, "AWS_SECRET_ACCESS_KEY": false, "SSH_AUTH_SOCK": false, "stripe_key": false, "OTHER_API_KEY": false,
			"OWN_API_KEY": true, "TEST_DB_PASSWORD": true, "AWS_REGION": true, "TOKENIZERS_PARALLELISM": true, "MONKEY": true,
		}
		scripts := map[string]bool{}
		for name, passed := range passes {
			r.Setenv(name, "made-up")
			scripts["test -n \"$"+name+"\""] = passed
		}
		r.cfg.Env = []string{"TEST_DB_PASSWORD", "GITHUB_TOKEN"}
		access := sandbox.Access{Workspace: r.work, Needs: sandbox.Needs{Env: []string{"OWN_*"}}}
		r.expect(access, scripts)
		r.cfg.Mode = "off"
		r.expect(access, scripts)

		notices, _ := r.box().Notices(r.Context(), access.Needs)
		said := strings.Join(notices, "\n")
		if !strings.Contains(said, ": OWN_API_KEY, TEST_DB_PASSWORD.") || !strings.Contains(said, "GITHUB_TOKEN is a forge token") || strings.Contains(said, "made-up") {
			r.Errorf("got %q", notices)
		}
	})
}

func TestNilSandboxWithholdsCredentials(t *testing.T) {
	t.Setenv("GITEA_TOKEN", "made-up")
	var none *sandbox.Sandbox
	if err := none.Run(t.Context(), proc.Cmd{Argv: proc.Shell(`test -z "$GITEA_TOKEN"`)}, sandbox.Access{}); err != nil {
		t.Error(err)
	}
}

func TestLandlockStandsInForBrokenBubblewrap(t *testing.T) {
	underEach(t, func(r *rig) {
		r.outside(`printf '#!/bin/sh\necho no namespaces >&2; exit 1' >extra/bwrap && chmod +x extra/bwrap`)
		r.Setenv("PATH", filepath.Join(r.root, "extra")+":"+os.Getenv("PATH"))
		if r.cfg.With == "landlock" {
			r.cfg.With = ""
			r.expect(sandbox.Access{Workspace: r.work, Write: true}, map[string]bool{"touch x": true, "touch $ROOT/home/x": false})
			return
		}
		if err := r.box().Run(r.Context(), proc.Cmd{Argv: proc.Shell(":")}, sandbox.Access{}); err == nil || !strings.Contains(err.Error(), "no namespaces") {
			r.Errorf("required: got %v", err)
		}
		r.cfg.Mode = "auto"
		box := r.box()
		err := box.Run(r.Context(), proc.Cmd{Argv: proc.Shell("touch ran"), Dir: r.work}, sandbox.Access{})
		if err == nil || !strings.Contains(err.Error(), "sandbox.mode to off") || !strings.Contains(box.Question(), "no namespaces") {
			r.Errorf("auto, unasked: got %v and the question %q", err, box.Question())
		}
		r.outside(fmt.Sprintf("test ! -e %q/ran", r.work))
		if err := box.Consent(); err != nil || r.box().Question() != "" {
			r.Errorf("consent is not remembered: %v", err)
		}
		if notices, err := r.box().Notices(r.Context()); err != nil || !strings.Contains(strings.Join(notices, ""), "No sandbox") {
			r.Errorf("auto: got %q, %v", notices, err)
		}
	})
}
