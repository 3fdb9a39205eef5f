package proc

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestShimTarget(t *testing.T) {
	const (
		head = "@ECHO off\r\nCALL :find_dp0\r\n"
		node = `SET "_prog=%dp0%\node.exe"` + "\r\n" + `SET "_prog=node"` + "\r\n" + `title %COMSPEC% & "%_prog%" `
	)
	for name, c := range map[string]struct {
		script  string
		ownNode bool
		want    []string // a leading / stands for the shim's folder
	}{
		"a script":              {script: head + node + ` "%dp0%\lib\cli.js" %*`, want: []string{"node", "/lib/cli.js"}},
		"interpreter arguments": {script: head + node + `--no-warnings "%dp0%\cli.js" %*`, want: []string{"node", "--no-warnings", "/cli.js"}},
		"its own node":          {script: head + node + ` "%dp0%\cli.js" %*`, ownNode: true, want: []string{"/node.exe", "/cli.js"}},
		"a program":             {script: head + `"%dp0%\..\bin\agent.exe"   %*`, want: []string{"/../bin/agent.exe"}},
		"another batch file":    {script: head + `"%dp0%\other.cmd"   %*`},
		"variables":             {script: head + "@SET A=b\r\n" + node + ` "%dp0%\cli.js" %*`},
		"not npm's":             {script: "@ECHO off\r\n" + `"%dp0%\agent.exe" %*`},
	} {
		dir := filepath.Join(t.TempDir(), "with space")
		files := map[string]string{"agent.CMD": c.script + "\r\n"}
		if c.ownNode {
			files["node.exe"] = ""
		}
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		for file, content := range files {
			if err := os.WriteFile(filepath.Join(dir, file), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		for i, word := range c.want {
			if word[0] == '/' {
				c.want[i] = filepath.Join(dir, word)
			}
		}
		if got := shimTarget(filepath.Join(dir, "agent.CMD")); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
