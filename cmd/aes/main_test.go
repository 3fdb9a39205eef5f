//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"

	"aes/internal/cli"
	"aes/internal/testkit"
)

// crashVariable turns the test binary into an aes that dies at the failpoint of
// that number, counted from 1. With 0 it lives, and reports how many it passed.
const crashVariable = "AESTEST_CRASH_AT"

// fillVariable names a file that takes all of its disk's room at that failpoint, in place of the kill.
const fillVariable = "AESTEST_FILL"

const failpointReport = "failpoints passed: "

// buildDir holds the binary that the tests share.
var buildDir string

func TestMain(m *testing.M) {
	if at, err := strconv.Atoi(os.Getenv(crashVariable)); err == nil {
		os.Exit(crashingMain(at))
	}
	var err error
	if buildDir, err = os.MkdirTemp("", "aestest-bin-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	m.Run()
	_ = os.RemoveAll(buildDir)
}

func crashingMain(at int) int {
	passed := 0
	app := cli.App{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Failpoint: func() {
		if passed++; passed == at && os.Getenv(fillVariable) != "" {
			fill(os.Getenv(fillVariable))
		} else if passed == at {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			select {} // nothing more may happen while the signal is on its way
		}
	}}
	code := app.Main(os.Args[1:])
	fmt.Fprintf(os.Stderr, "%s%d\n", failpointReport, passed)
	return code
}

func fill(name string) {
	file, err := os.Create(name)
	for err == nil {
		_, err = file.Write(make([]byte, 4096))
	}
	_ = file.Close()
}

var build = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-buildvcs=false", "-o", buildDir, ".").CombinedOutput() //nolint:noctx // it outlives the test that asks first
})

// binary returns the path of aes as users build it.
func binary(t *testing.T) string {
	t.Helper()
	if _, err := exec.LookPath("go"); err != nil {
		testkit.Missing(t, "go")
	}
	if out, err := build(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	return filepath.Join(buildDir, "aes")
}
