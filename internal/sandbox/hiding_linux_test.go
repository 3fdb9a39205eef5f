package sandbox_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"aes/internal/proc"
	"aes/internal/sandbox"
)

const madeUp = "Zq81xKfw0pLm3"

func TestHomeAndCheckoutAreHidden(t *testing.T) {
	underEach(t, func(r *rig) {
		scripts := map[string]bool{"ls $ROOT/home | grep notes": false, "cat a.txt": true}
		for _, name := range []string{
			"home/notes.txt", "home/.codex/auth.json", "home/.local/share/app/login", "home/.cargo/credentials.toml", "moved/gh/hosts.yml",
			"repo/.env", "repo/.git/aes/journal", "other/.env", "home/.local/state/aes/worktrees/g/a.txt", "home/.local/state/aes/copies/c/a.txt",
		} {
			if name == "other/.env" {
				r.outside("git -C repo worktree add -q ../other")
			}
			r.put(map[string]string{name: madeUp})
			scripts["grep . $ROOT/"+name] = false
		}
		r.Setenv("GH_CONFIG_DIR", filepath.Join(r.root, "moved/gh"))
		aes := "/proc/" + strconv.Itoa(os.Getpid())
		for _, path := range []string{aes + "/environ", aes + "/root$ROOT/repo/.env", aes + "/cwd/"} {
			scripts["test -d "+path+" || grep -q . "+path] = false
		}
		r.expect(r.author(), scripts)

		access := r.author()
		r.cfg.Readable = []string{"~/notes.txt", ".env"}
		access.Needs.Logins = []string{"~/.codex"}
		access.Readable = []string{filepath.Join(r.root, "other")}
		r.expect(access, map[string]bool{
			"cat ~/notes.txt $ROOT/home/notes.txt $ROOT/repo/.env ~/.codex/auth.json $ROOT/other/.env": true,
			"echo >~/notes.txt": false, "cat $ROOT/repo/a.txt": false,
		})
	})
}

func TestOneCommandCannotEnterAnother(t *testing.T) {
	underEach(t, func(r *rig) {
		box := r.box()
		done := make(chan error)
		go func() {
			_, err := r.inside(box, r.author(), "echo $$ >pid.new; mv pid.new pid; while ! test -e done; do sleep 0.05; done")
			done <- err
		}()
		r.expect(r.author(), map[string]bool{
			"while ! test -e pid; do sleep 0.05; done; cd /proc/$(cat pid) && ! grep -q . environ && ! ls root/ && ! ls cwd/": true,
		})
		r.outside("touch " + r.work + "/done")
		if err := <-done; err != nil {
			r.Error(err)
		}
	})
}

func TestLinkThatAnAgentMadeShowsNothing(t *testing.T) {
	underEach(t, func(r *rig) {
		access := r.author()
		access.Needs = sandbox.Needs{State: []string{"~/.agent"}, Logins: []string{"~/.agent/login"}}
		r.expect(access, map[string]bool{"ln -s $ROOT/home/.ssh/id ~/.agent/login": true})
		r.expect(access, map[string]bool{"cat ~/.agent/login": false})
	})
}

func TestToolchainsInTheHomeFolderRun(t *testing.T) {
	underEach(t, func(r *rig) {
		const script = "#!/bin/sh\n"
		r.put(map[string]string{
			"home/bin/own":                              script,
			"home/loose":                                script,
			"home/.pyenv/shims/shim":                    script + "exec ~/.pyenv/versions/3/bin/real",
			"home/.pyenv/versions/3/bin/real":           script,
			"home/opt/node/bin/tool":                    script + `cat "${0%/*}/../lib/data"`,
			"home/opt/node/lib/data":                    "",
			"home/opt/node/.env":                        madeUp,
			"home/apps/lib/node_modules/cli/bin/cli.sh": script + `cat "$(dirname "$(readlink -f "$0")")/../../dep/data"`,
			"home/apps/lib/node_modules/dep/data":       "",
			"home/store/profile-1/bin/linked":           script,
			"home/.local/share/app/login":               madeUp,
			"home/ca.pem":                               "certificate",
			"repo/my-agent":                             script + `cat "$1"`,
			"repo/agent.json":                           "{}",
			"repo/tools/agent.sh":                       `. "${0%/*}/lib.sh"`,
			"repo/tools/lib.sh":                         "",
		})
		r.outside(`cd home && mkdir .local/bin && ln -s ../../apps/lib/node_modules/cli/bin/cli.sh .local/bin/cli &&
			ln -s profile-1 store/current && ln -s store/current .profile-link`)
		path := []string{os.Getenv("PATH")}
		for dir := range strings.FieldsSeq(". bin .local/bin .pyenv/shims opt/node/bin .profile-link/bin") {
			path = append(path, filepath.Join(r.root, "home", dir))
		}
		r.Setenv("PATH", strings.Join(path, ":"))
		r.Setenv("SSL_CERT_FILE", filepath.Join(r.root, "home/ca.pem"))
		r.expect(r.author(), map[string]bool{
			"own && loose && shim && tool && cli && linked && cat $SSL_CERT_FILE": true,

			"cat $ROOT/home/.ssh/id": false, "cat $ROOT/home/.local/share/app/login": false, "cat $ROOT/home/opt/node/.env": false,
			"touch $ROOT/home/bin/new": false, "touch ~/.pyenv/new": false,
		})

		repo := r.project.Checkout
		for _, argv := range [][]string{{repo + "/my-agent", repo + "/agent.json"}, {"sh", repo + "/tools/agent.sh"}} {
			access := r.author()
			access.Command = argv
			var said strings.Builder
			if err := r.box().Run(r.Context(), proc.Cmd{Argv: argv, Dir: r.work, Stderr: &said}, access); err != nil {
				r.Errorf("%s: %v: %s", argv, err, &said)
			}
			r.expect(access, map[string]bool{"cat $ROOT/repo/a.txt": false})
		}
	})
}

func TestGitWorksWithoutItsLogins(t *testing.T) {
	underEach(t, func(r *rig) {
		r.outside(`git config --global user.name 'A "B" C' && git config --global user.email a@example.invalid &&
			git config --global url.https://u:` + madeUp + `@example.invalid/.insteadOf x: && cd repo &&
			git remote add origin https://u:` + madeUp + `@example.invalid/r.git && git config http.extraheader 'Authorization: Basic ` + madeUp + `' &&
			git pack-refs --all`)
		for name, value := range map[string]string{
			"COUNT": "2", "KEY_0": "http.https://example.invalid/.extraheader", "VALUE_0": "Authorization: Basic " + madeUp, "KEY_1": "a.b", "VALUE_1": "c",
		} {
			r.Setenv("GIT_CONFIG_"+name, value)
		}
		r.expect(r.author(), map[string]bool{
			"echo two >>a.txt && git status --short | grep a.txt && git diff | grep +two && git log main | grep Start":             true,
			`test "$(git config user.name; git config a.b)" = "$(printf 'A "B" C\nc')" && git remote -v | grep //example.invalid`:  true,
			"git init -q $TMPDIR/own && git -C $TMPDIR/own commit -q --allow-empty -m Own && cd $TMPDIR/own && git log | grep Own": true,

			"{ git config --list; env; cat ~/.gitconfig $ROOT/home/.gitconfig $ROOT/repo/.git/config; } | grep " + madeUp: false,
		})
		r.expect(sandbox.Access{Workspace: r.project.Checkout}, map[string]bool{"ls && git status && ! grep " + madeUp + " .git/config": true})
		reviewer := sandbox.Access{Workspace: filepath.Join(r.root, "extra")}
		r.expect(reviewer, map[string]bool{"ls $ROOT/repo/.git/objects/*/*": false})
		reviewer.Repository = r.work
		r.expect(reviewer, map[string]bool{"git -C " + r.work + " show HEAD:a.txt": true, "cat " + r.work + "/a.txt": false})
	})
}

func TestOnlySetupGetsRegistryLogins(t *testing.T) {
	underEach(t, func(r *rig) {
		r.put(map[string]string{
			"home/.npmrc": "registry=https://mirror.invalid/\n//mirror.invalid/:_authToken=" + madeUp + "\n",
			"home/.netrc": "machine mirror.invalid password " + madeUp + "\nmachine forge.invalid password made-up-forge-token\n",
		})
		for name, value := range map[string]string{
			"GITHUB_TOKEN": "made-up-forge-token", "NODE_AUTH_TOKEN": "made-up-forge-token", "NPM_TOKEN": madeUp + "n",
			"PIP_INDEX_URL": "https://u:" + madeUp + "@mirror.invalid/simple", "DATABASE_URL": "postgres://u:" + madeUp + "@db.invalid/x",
		} {
			r.Setenv(name, value)
		}
		setup := r.author()
		setup.Registries = true
		r.expect(setup, map[string]bool{
			`for text in "$(cat ~/.npmrc)" "$(cat ~/.netrc)" $NPM_TOKEN "$PIP_INDEX_URL"; do echo "$text" | grep ` + madeUp + ` || exit; done`: true,

			"{ env; cat ~/.netrc $ROOT/home/.netrc; } | grep forge-token": false, `test -n "$DATABASE_URL"`: false,
		})
		r.outside("! grep -r " + madeUp + " home/.local/state")
		r.expect(r.author(), map[string]bool{
			"grep registry=https://mirror ~/.npmrc && test $PIP_INDEX_URL = https://mirror.invalid/simple": true,
			"{ env; cat ~/.npmrc ~/.netrc $ROOT/home/.npmrc; } | grep " + madeUp:                           false,
		})
	})
}

func TestCachesAreKeptAndKeptApart(t *testing.T) {
	underEach(t, func(r *rig) {
		r.put(map[string]string{"home/.cache/tool/theirs": "theirs", "home/.cache/pip/http-v2/a/body": "theirs", "home/.local/state/aes/worktrees/f/setup.py": ""})
		r.Setenv("TOOL_CACHE_DIR", filepath.Join(r.root, "home/.cache/tool"))
		r.expect(r.author(), map[string]bool{
			"mkdir -p $TOOL_CACHE_DIR && touch ~/.cache/made $TOOL_CACHE_DIR/made ~/.bashrc && echo $HOME >home": true,
			"grep theirs ~/.cache/pip/http-v2/a/body":                                                            true,

			"echo >~/.cache/pip/http-v2/a/body": false, "echo >$ROOT/home/.cache/tool/theirs": false,
		})
		r.outside("test ! -e home/.cache/made && test ! -e home/.bashrc && rm -r home/.cache/pip/http-v2")
		r.expect(r.author(), map[string]bool{
			"ls ~/.cache/made $TOOL_CACHE_DIR/made && grep -x $HOME home": true, "ls ~/.bashrc": false, "test -L ~/.cache/pip/http-v2/a/body": false,
		})
		r.expect(sandbox.Access{Workspace: r.work, Write: true, OwnGit: true}, map[string]bool{
			"touch ~/.cache/checked": true, "ls ~/.cache/made": false, "cat $ROOT/home/.local/state/aes/caches/*/authors/.cache/made": false,
		})
		r.expect(r.author(), map[string]bool{"ls ~/.cache/checked": false})
		if r.cfg.With == "bubblewrap" {
			name := "/tmp/" + filepath.Base(filepath.Dir(r.root)) + "-own"
			r.expect(r.author(), map[string]bool{"touch " + name: true})
			r.outside("test ! -e " + name)
		}
	})
}

func TestFailureNamesWhatWasWithheld(t *testing.T) {
	underEach(t, func(r *rig) {
		r.put(map[string]string{"home/.tool/settings": "", "home/.npmrc": "//mirror.invalid/:_authToken=" + madeUp})
		r.Setenv("DATABASE_URL", "postgres://u:"+madeUp+"@db.invalid/x")
		box := r.box()
		for script, want := range map[string]string{
			"cat ~/.tool/settings":             "hides ~/.tool/settings. To let commands read it, name it in sandbox.readable",
			"cat $ROOT/repo/a.txt":             "repo/a.txt. To let commands read it, name it in sandbox.readable",
			"touch $ROOT/extra/x":              "extra/x. To allow that, name its folder in sandbox.writable",
			"git add .":                        "git can only read",
			": ${DATABASE_URL?}":               "DATABASE_URL, which looks like a credential. To pass it on, name it in sandbox.env",
			"echo npm error code E401; exit 1": "~/.npmrc, ~/.netrc. To give one to every command, name the file in sandbox.readable",
			"cat ~/missing $PWD/missing":       "",
			"echo FAIL: TestPrice; exit 1":     "",
		} {
			out, err := r.inside(box, r.author(), script)
			if got := box.Explain(out); err == nil || !strings.Contains(got, want) || want == "" && got != "" {
				r.Errorf("%s: got %q for %q (%v), want %q", script, got, out, err, want)
			}
		}
	})
}

func TestSandboxThatConfinesNothingIsRefused(t *testing.T) {
	underEach(t, func(r *rig) {
		r.cfg.With = "bubblewrap"
		r.put(map[string]string{"extra/bwrap": "#!/bin/sh\nwhile [ \"$1\" != -- ]; do shift; done; shift; exec \"$@\""})
		r.Setenv("PATH", filepath.Join(r.root, "extra")+":"+os.Getenv("PATH"))
		const want = "lets a command write a forbidden file and read a hidden file and read another process and empty any file of yours and connect to your sockets"
		if _, err := r.box().Notices(r.Context()); err == nil || !strings.Contains(err.Error(), want) {
			r.Errorf("got %v", err)
		}
	})
}
