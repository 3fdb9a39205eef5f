//go:build real

package provider_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"aes/internal/testkit"
	"aes/internal/testkit/agentcli"
)

// TestClaudeAndCodexWorkWithoutRoot runs some of their cases again as nobody, from a copy of the CLIs in a folder open to that user.
func TestClaudeAndCodexWorkWithoutRoot(t *testing.T) {
	const nobody = 65534
	// The CLIs' files are hard links where they can be, so only the top folder changes owner.
	const install = `set -e; chown 65534 .; cp "$1" tests; cp "$2/go.mod" .; mkdir .tools bin
		cp -al "$3" .tools/ 2>/dev/null || { rm -rf .tools/npm; cp -a "$3" .tools/; }
		cp -L "$(command -v node)" bin/`
	home := agentcli.TempDir(t)
	self, _ := os.Executable()
	setup := exec.CommandContext(t.Context(), "sh", "-c", install, "sh", self, testkit.Root(t), testkit.Tool(t, "npm"))
	setup.Dir = home
	if out, err := setup.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	tests := exec.CommandContext(t.Context(), filepath.Join(home, "tests"), "-test.v", "-test.run", "^TestConformance(Claude|Codex)$/writes_only_the_workspace")
	tests.Dir = home
	tests.Env = []string{"HOME=" + home, "PATH=" + home + "/bin:/usr/bin:/bin", "AESTEST_REQUIRE=1", "AESTEST_LONG=1"}
	tests.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	// Two CLIs, each with a case for each mechanism.
	if out, err := tests.CombinedOutput(); err != nil || strings.Count(string(out), "    --- PASS: ") != 4 {
		t.Errorf("%v: %s", err, out)
	}
}
