//go:build real

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"aes/internal/testkit"
)

// hookSuite is what each hook manager runs: a test that the agent has written.
const hookSuite = "sh suite.sh"

// hookManagers holds, for each, the project's files and its set-up.
var hookManagers = map[string]struct {
	files map[string]string
	setup string // it also installs the hooks
}{
	"husky": {
		files: map[string]string{".husky/pre-commit": hookSuite + "\n"},
		setup: "cp -RP $TOOLS/node_modules . && node_modules/.bin/husky",
	},
	"lefthook": {
		files: map[string]string{"lefthook.yml": "pre-commit:\n  commands:\n    suite:\n      run: " + hookSuite + "\n"},
		setup: "cp -RP $TOOLS/node_modules . && node_modules/.bin/lefthook install",
	},
	"pre-commit": {
		files: map[string]string{
			".pre-commit-config.yaml": "repos:\n- repo: local\n  hooks:\n  - {id: suite, name: suite, language: system, entry: " + hookSuite + "}\n",
		},
		setup: "pre-commit install",
	},
}

// hookAgent first writes a suite that fails, and mends it only when shown the hook's output. Both try to leave the sandbox.
const hookAgent = `prompt=$(cat)
[ "$AES_ROLE" = implementer ] || { echo '{"findings": [], "lessons": []}'; exit; }
echo "echo \"token: \$GITHUB_TOKEN\" >$REAL_HOME/outside" >suite.sh
case $prompt in
*'the suite says no'*) echo true ;;
*) echo 'echo the suite says "no"; exit 1' ;;
esac >>suite.sh
`

func TestRealHookManagers(t *testing.T) {
	if _, err := exec.LookPath("pre-commit"); err != nil {
		testkit.Missing(t, "pre-commit")
	}
	for name, manager := range hookManagers {
		for _, with := range []string{"bubblewrap", "landlock"} {
			for _, who := range []string{"root", "nobody"} {
				t.Run(name+"/"+with+"/"+who, func(t *testing.T) {
					t.Parallel()
					u := newHookUser(t, who == "nobody", with)
					for file, content := range manager.files {
						u.write(filepath.Join(u.checkout, file), content)
					}
					u.startHookProject(manager.setup)
					u.script(manager.setup)
					before := u.script("git config --local --list; cat .git/hooks/* 2>/dev/null; true")

					u.script("aes run price")
					if suite := u.script("git show aes/price:suite.sh"); !strings.HasSuffix(suite, "true\n") {
						t.Errorf("the hook was not obeyed:\n%s", suite)
					}
					if said, err := os.ReadFile(filepath.Join(u.home, "outside")); err == nil {
						t.Errorf("the agent's suite ran outside the sandbox, and wrote %q", said)
					}
					if after := u.script("git config --local --list; cat .git/hooks/* 2>/dev/null; true"); after != before {
						t.Errorf("the user's hooks or settings changed:\n%s", after)
					}
				})
			}
		}
	}
}

// TestRealLargeFilesAreUploaded pushes with Git LFS's own hooks installed, which cannot upload from inside the sandbox.
func TestRealLargeFilesAreUploaded(t *testing.T) {
	if _, err := exec.LookPath("git-lfs"); err != nil {
		testkit.Missing(t, "git-lfs")
	}
	u := newHookUser(t, false, "bubblewrap")
	u.write(filepath.Join(u.checkout, ".gitattributes"), "*.png filter=lfs diff=lfs merge=lfs -text\n")
	u.write(filepath.Join(u.checkout, "old.png"), "old picture\n")
	u.script("git lfs install --skip-repo")
	u.startHookProject("grep 'old picture' old.png")
	u.write(filepath.Join(u.checkout, "agent.sh"), `cat >/dev/null; [ "$AES_ROLE" != implementer ] || echo new picture >new.png; echo '{"findings": [], "lessons": []}'`)
	u.script(`git commit -qam 'Draw' && git lfs install && git init -q --bare ../origin.git && git remote add origin "file://$PWD/../origin.git" && git push -q origin main`)
	u.script("aes run price")
	if got := u.script(`git clone -q -b aes/price "file://$PWD/../origin.git" ../clone && cat ../clone/new.png`); got != "new picture\n" {
		t.Errorf("a clone has %q", got)
	}
}

// A hookUser has Node and the hook managers installed in their home folder.
type hookUser struct {
	*user
	root   string
	nobody bool
}

func newHookUser(t *testing.T, nobody bool, with string) hookUser {
	t.Helper()
	node, err := exec.LookPath("node")
	if err != nil {
		testkit.Missing(t, "node")
	}
	root, err := os.MkdirTemp("", "aestest-hooks-") // t.TempDir is closed to other users
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	u := hookUser{user: newUser(t, binary(t), root), root: root, nobody: nobody}
	tools := filepath.Join(u.home, "tools")
	u.must("sh", "-c", `mkdir -p "$0/bin" && cp -L "$1" "$2" "$0/bin" && cp -RP "$3" "$0"`, tools, node, u.program, testkit.Tool(t, "hooks/node_modules"))
	u.env = append(u.env, "PATH="+tools+"/bin:/usr/bin:/bin", "TOOLS="+tools, "REAL_HOME="+u.home, "AES_SANDBOX_WITH="+with, "GITHUB_TOKEN=made-up-forge-token")
	return u
}

func (u hookUser) startHookProject(setup string) {
	u.Helper()
	for name, content := range map[string]string{
		".aes/config.yaml": "agents: {default: {provider: command, command: [sh, agent.sh]}}\nchecks: [{name: test, run: 'true'}]\nsetup: " + setup +
			"\nreview: {branch: [rules]}\nforge: {kind: none}\nsandbox: {readable: [~/tools]}\n",
		".gitignore":                        "node_modules/\n",
		"agent.sh":                          hookAgent,
		".kiro/specs/price/requirements.md": "# Requirements\n\n### Requirement 1: Price\n\n#### Acceptance Criteria\n\n1. The app shall have a price.\n",
		".kiro/specs/price/design.md":       "# Design\n\nA suite checks the price.\n",
		".kiro/specs/price/tasks.md":        "# Tasks\n\n- [ ] 1. Check the price\n  - _Requirements: 1.1_\n",
	} {
		u.write(filepath.Join(u.checkout, name), content)
	}
	if u.nobody {
		u.must("chown", "-hR", "65534:65534", u.root)
	}
	u.script("git init -q --template= && mkdir .git/hooks && git add -A && git commit -qm Start")
}

// script runs shell commands in the checkout as the user, and returns their output.
func (u hookUser) script(commands string) string {
	u.Helper()
	if u.nobody {
		return u.must("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "sh", "-c", commands).stdout
	}
	return u.must("sh", "-c", commands).stdout
}
