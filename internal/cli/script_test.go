package cli_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"aes/internal/cli"
	"aes/internal/testkit"
)

// systemPrograms is all that a script finds on its PATH besides aes, so that no
// installed agent can be detected.
const systemPrograms = "git sh basename bwrap cat chmod cp cut dirname env grep head ls make mkdir mkfifo mktemp mv readlink rm sed seq sleep touch tr true uname wc yes"

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"aes": func() {
		app := cli.App{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
		var printed strings.Builder
		if slices.Contains(os.Args, "--json") {
			app.Stdout = io.MultiWriter(os.Stdout, &printed)
		}
		code := app.Main(os.Args[1:])
		for _, field := range nullField.FindAllStringSubmatch(printed.String(), -1) {
			if !slices.Contains([]string{"cost_usd", "score", "checklist"}, field[1]) {
				fmt.Fprintf(os.Stderr, "the JSON field %s is null, which docs/scripting.md rules out\n", field[1])
				code = 99
			}
		}
		os.Exit(code)
	}})
}

var nullField = regexp.MustCompile(`(?m)^ +"(\w+)": null,?$`)

// TestScript runs testdata/script/*.txtar. The scripts' own commands are in
// commands_test.go, and their agent is testdata/agent.sh.
func TestScript(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a POSIX shell and signals")
	}
	system := t.TempDir()
	for name := range strings.FieldsSeq(systemPrograms) {
		program, err := exec.LookPath(name)
		if name == "bwrap" && runtime.GOOS != "linux" {
			continue
		}
		if err != nil {
			testkit.Missing(t, name)
		}
		if err := os.Symlink(program, filepath.Join(system, name)); err != nil {
			t.Fatal(err)
		}
	}
	filters := t.TempDir() // a script that needs these adds $FILTERS to its PATH
	for _, name := range []string{"git-crypt", "git-lfs"} {
		if program, err := exec.LookPath(name); err == nil {
			if err := os.Symlink(program, filepath.Join(filters, name)); err != nil {
				t.Fatal(err)
			}
		}
	}
	own := filepath.SplitList(os.Getenv("PATH"))[0] // testscript.Main puts aes there
	agent, err := filepath.Abs("testdata/agent.sh")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		Cmds:                commands,
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Setup: func(env *testscript.Env) error {
			home, log := filepath.Join(env.WorkDir, "home"), filepath.Join(env.WorkDir, "log")
			env.Vars = append(env.Vars, "PATH="+own+":"+system, "HOME="+home, "LOG="+log, "AGENT="+agent, "FILTERS="+filters,
				"GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES="+env.WorkDir)
			if with := os.Getenv("AESTEST_SANDBOX"); with != "" {
				env.Setenv("AES_SANDBOX_WITH", with)
			}
			for _, dir := range []string{home, log} {
				if err := os.MkdirAll(dir, 0o777); err != nil {
					return err
				}
			}
			return os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(gitConfig), 0o666)
		},
	})
}

const gitConfig = `[user]
name = test
email = test@example.invalid
[init]
defaultBranch = main
[maintenance]
auto = false
`
