package sandbox_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	llsys "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"aes/internal/sandbox"
)

func TestSetupWithLoginsRunsNothingThatAgentsWrote(t *testing.T) {
	underEach(t, func(r *rig) {
		setup := r.author()
		setup.Registries = true
		r.outside("rm home/.netrc")
		// Without a login, set-up shares the authors' set. A login that comes later must not meet that.
		r.expect(setup, map[string]bool{"echo shared >~/.cache/tool": true})
		r.expect(r.author(), map[string]bool{"grep shared ~/.cache/tool && echo patched >~/.cache/tool": true})
		r.outside("test ! -e home/.local/state/aes/caches/*/setup")

		r.Setenv("NPM_TOKEN", madeUp)
		const wheel = "~/.cache/pip/http-v2/private"
		r.expect(setup, map[string]bool{
			"test ! -e ~/.cache/tool && mkdir -p ~/.cache/pip/http-v2 && echo good | tee ~/.cache/tool " + wheel +
				` && realpath ~/.cache/tool >recorded && echo "$pnpm_config_store_dir" >store`: true,
		})
		checks := sandbox.Access{Workspace: r.work, Write: true, OwnGit: true}
		renewed := checks
		renewed.Caches = filepath.Join(r.root, "extra/caches")
		for _, access := range []sandbox.Access{r.author(), checks, renewed} {
			r.expect(access, map[string]bool{
				`for f in ~/.cache/tool $(cat recorded) ` + wheel + `; do grep good $f || exit; done; echo patched >~/.cache/tool &&
					test "$pnpm_config_store_dir" = "$(cat store)" && ! (echo >$(cat recorded)) && ! (echo >` + wheel + `)`: true,
			})
			access.Registries = true
			r.expect(access, map[string]bool{"grep good ~/.cache/tool": true})
		}
	})
}

// connect returns a script that succeeds if it can reach a new socket at path.
func (r *rig) connect(path string) string {
	r.Helper()
	r.Chdir(filepath.Dir(path)) // a socket's address is short
	listener, err := new(net.ListenConfig).Listen(r.Context(), "unix", filepath.Base(path))
	if err != nil {
		r.Fatal(err)
	}
	listener.(*net.UnixListener).SetUnlinkOnClose(false)
	r.Cleanup(func() { _ = listener.Close() })
	self, _ := os.Executable()
	return fmt.Sprintf("cd %q && %q --probe-sandbox none %s | grep connect", filepath.Dir(path), self, filepath.Base(path))
}

func TestSessionsAreOutOfReach(t *testing.T) {
	elsewhere, err := os.MkdirTemp("/tmp", "session-") //nolint:usetesting // It must not lie beside the project.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(elsewhere) })
	underEach(t, func(r *rig) {
		dir := filepath.Join(elsewhere, r.cfg.With)
		r.outside("mkdir -p run " + dir + "/bin && cd " + dir + " && echo ticket >ticket && echo true >bin/tool && chmod +x bin/tool")
		r.Setenv("PATH", os.Getenv("PATH")+":"+dir+"/bin")
		r.Setenv("TMUX", dir+"/tmux,1,0")
		r.Setenv("KRB5CCNAME", "FILE:"+dir+"/ticket")
		r.Setenv("SSH_AUTH_SOCK", dir+"/agent")
		r.Setenv("XDG_RUNTIME_DIR", r.root+"/run")
		agent := r.connect(dir + "/agent")
		scripts := map[string]bool{"tool": true, "cat " + dir + "/ticket": false, r.connect(r.root + "/extra/server"): true}
		if version, _ := llsys.LandlockGetABIVersion(); version >= 9 || r.cfg.With == "bubblewrap" {
			for _, script := range []string{agent, r.connect(dir + "/tmux"), r.connect(r.root + "/home/socket"), r.connect(r.root + "/run/bus")} {
				scripts[script] = false
			}
		}
		r.expect(r.author(), scripts)

		r.put(map[string]string{"home/.ssh/known_hosts": "host"})
		r.cfg.Env = []string{"SSH_AUTH_SOCK", "KRB5CCNAME"}
		r.expect(r.author(), map[string]bool{
			agent: true, "cat " + dir + "/ticket $ROOT/home/.ssh/known_hosts": true, "cat $ROOT/home/.ssh/id": false,
		})
	})
}

func TestToolchainsAreShownWithoutLogins(t *testing.T) {
	underEach(t, func(r *rig) {
		const npmrc = "home/.nvm/versions/node/v20/etc/npmrc"
		r.put(map[string]string{
			npmrc:                                   "//r.invalid/:_authToken=" + madeUp,
			"home/.nvm/versions/node/v22/etc/npmrc": "fund=false",
			"home/.virtualenvs/shop/bin/postactivate":      "export DB=" + madeUp,
			"home/.virtualenvs/shop/bin/activate":          "export VIRTUAL_ENV=/shop",
			"home/miniconda3/.condarc":                     "channels: [https://me:" + madeUp + "@x.invalid/c]",
			"home/.local/share/uv/tools/x/uv-receipt.toml": `index-url = "https://me:` + madeUp + `@x.invalid"`,
			"home/dotfiles/tool":                           "#!/bin/sh",
			"home/dotfiles/secrets.zsh":                    madeUp,
		})
		r.outside("cd home/dotfiles && chmod -x secrets.zsh && ln -s ../.netrc netrc")
		r.Setenv("PATH", os.Getenv("PATH")+":"+r.root+"/home/dotfiles")
		r.expect(r.author(), map[string]bool{
			"tool && ls ~/.nvm/versions/node && cat ~/.nvm/versions/node/v22/etc/npmrc ~/.virtualenvs/shop/bin/activate": true,

			"cd $ROOT/home; cat $ROOT/" + npmrc + " .virtualenvs/shop/bin/postactivate miniconda3/.condarc " +
				".local/share/uv/tools/x/uv-receipt.toml dotfiles/secrets.zsh | grep " + madeUp: false,
			"cat $ROOT/home/.netrc": false,
		})
		setup := r.author()
		setup.Registries = true
		r.expect(setup, map[string]bool{"grep " + madeUp + " $ROOT/" + npmrc: true, "grep " + madeUp + " ~/.virtualenvs/shop/bin/postactivate": false})
	})
}

func TestWithheldGitLoginIsNamedAndCanBeGranted(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if _, password, _ := req.BasicAuth(); password != madeUp {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	underEach(t, func(r *rig) {
		r.put(map[string]string{"home/.git-credentials": strings.Replace(server.URL, "//", "//me:"+madeUp+"@", 1) + "\n"})
		fetch := "GIT_TERMINAL_PROMPT=0 git ls-remote " + server.URL + "/r.git"
		box := r.box()
		out, err := r.inside(box, r.author(), fetch)
		if got := box.Explain(out); err == nil || !strings.Contains(got, "~/.git-credentials or ~/.netrc, and name that file in sandbox.readable") {
			r.Errorf("got %q for %q (%v)", got, out, err)
		}
		const refused = "git@example.invalid: Permission denied (publickey)."
		if got := box.Explain(refused); !strings.Contains(got, "SSH_AUTH_SOCK in sandbox.env") {
			r.Errorf("got %q", got)
		}
		r.cfg.Readable, r.cfg.Env = []string{"~/.git-credentials"}, []string{"SSH_AUTH_SOCK"}
		r.expect(r.author(), map[string]bool{fetch: true})
		if got := r.box().Explain(refused); got != "" {
			r.Errorf("once granted: got %q", got)
		}
	})
}

func TestSettingsAboveTheWorkspaceAreAbsentOrReadable(t *testing.T) {
	underEach(t, func(r *rig) {
		r.put(map[string]string{
			"home/.browserslistrc": "defaults", "home/package.json": `{"dependencies": {"jsonwebtoken": "^9"}}`, "home/.env": madeUp,
			"home/pyproject.toml": "url = 'https://me:" + madeUp + "@x.invalid'",
		})
		r.expect(r.author(), map[string]bool{
			"cd $ROOT/home; for f in .browserslistrc package.json; do test ! -e $f || cat $f || exit; done": true,
			"cat $ROOT/home/.env $ROOT/home/pyproject.toml | grep " + madeUp:                                false,
		})
	})
}
