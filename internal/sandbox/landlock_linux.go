package sandbox

import (
	"errors"
	"fmt"
	"os"
	"slices"

	ll "github.com/landlock-lsm/go-landlock/landlock"
	llsys "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"aes/internal/proc"
)

// confineArg starts the arguments of a copy of this program that restricts
// itself and then becomes the command: PATH... -- ARGV...
const confineArg = "--confine-with-landlock"

// exitCannotRun is the shell's code for a command that could not be started.
const exitCannotRun = 126

// This is not left to main, so that it holds for every program that can make a Sandbox.
func init() {
	if len(os.Args) > 1 && os.Args[1] == confineArg {
		fmt.Fprintln(os.Stderr, "aes: sandbox:", confine(os.Args[2:]))
		os.Exit(exitCannotRun)
	}
}

// probeLandlock wants version 2, before which no file could move between folders.
func probeLandlock() error {
	if version, err := llsys.LandlockGetABIVersion(); err != nil || version < 2 {
		return errors.New("the kernel lacks Landlock as of Linux 5.19")
	}
	return nil
}

func landlockArgv(p plan, argv []string) []string {
	return slices.Concat([]string{"/proc/self/exe", confineArg}, p.writable, []string{"--"}, argv)
}

// confine returns only if it failed.
func confine(args []string) error {
	end := slices.Index(args, "--")
	if end < 0 || end == len(args)-1 {
		return errors.New("no command")
	}
	rules := []ll.Rule{ll.RODirs("/")}
	for _, path := range args[:end] {
		if isDir(path) {
			rules = append(rules, ll.RWDirs(path).WithRefer().IgnoreIfMissing())
		} else {
			rules = append(rules, ll.RWFiles(path).IgnoreIfMissing())
		}
	}
	if err := probeLandlock(); err != nil { // or the best effort would be none
		return err
	}
	if err := ll.V3.BestEffort().RestrictPaths(rules...); err != nil {
		return err
	}
	argv := args[end+1:]
	return fmt.Errorf("start %s: %w", argv[0], proc.Become(argv))
}
