package sandbox

import (
	"fmt"
	"os"
)

// These start the arguments of a copy of this program that helps a confined command.
const (
	confineArg = "--confine-with-landlock" // RULE... -- ARGV...
	gitArg     = "--git-with-stand-in"     // COMMON STAND-IN ARGV...
	goCacheArg = "--serve-go-cache"        // OWN USERS
	probeArg   = "--probe-sandbox"         // FILE SOCKET
)

// exitCannotRun is the shell's code for a command that could not be started.
const exitCannotRun = 126

// This is not left to main, so that it holds for every program that can make a Sandbox.
func init() {
	var err error
	args := os.Args
	switch {
	case len(args) > 2 && args[1] == confineArg:
		err = confine(args[2:])
	case len(args) > 4 && args[1] == gitArg:
		err = runGit(args[2], args[3], args[4:])
	case len(args) == 4 && args[1] == goCacheArg:
		err = serveGoCache(args[2], args[3], os.Stdin, os.Stdout)
	case len(args) == 4 && args[1] == probeArg:
		probe(args[2], args[3])
	default:
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "aes: sandbox:", err)
		os.Exit(exitCannotRun)
	}
	os.Exit(0)
}
