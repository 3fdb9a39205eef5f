package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"

	ll "github.com/landlock-lsm/go-landlock/landlock"
	llsys "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"aes/internal/proc"
)

// devices are all that a command may open in /dev, where root could otherwise read the disks.
var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/shm"}

// hasLandlock wants version 2, before which no file could move between folders.
func hasLandlock() error {
	if version, err := llsys.LandlockGetABIVersion(); err != nil || version < 2 {
		return errors.New("the kernel lacks Landlock as of Linux 5.19")
	}
	return nil
}

// landlockArgv passes the workspace, and then each rule as its level's digit and its path.
func landlockArgv(v view, workspace string, argv []string) []string {
	args := []string{"/proc/self/exe", confineArg, workspace}
	for _, r := range v.ordered() {
		// Protecting a worktree's .git file would close the whole top of the worktree. See keepGitLink.
		if r.path != filepath.Join(workspace, ".git") || isDir(r.path) {
			args = append(args, strconv.Itoa(int(r.level))+r.path)
		}
	}
	return slices.Concat(args, []string{"--"}, argv)
}

// confine restricts this process and becomes the command. It returns only if that failed.
func confine(args []string) error {
	end := slices.Index(args, "--")
	if end < 1 || end == len(args)-1 {
		return errors.New("no command")
	}
	rules := []rule{{path: "/", level: readable}, {path: "/dev", level: hidden}}
	for _, device := range devices {
		rules = append(rules, rule{path: device, level: writable})
	}
	for _, arg := range args[1:end] {
		rules = append(rules, rule{path: arg[1:], level: level(arg[0] - '0')})
	}
	// A checkout is granted around its hidden .git, and must still be listed.
	granted := []ll.Rule{ll.PathAccess(llsys.AccessFSReadDir, args[0]).IgnoreIfMissing()}
	for _, r := range rules {
		// So must a toolchain's folders, in which only files are hidden.
		except := below(rules, r.path, readable)
		if r.level > hidden && len(except) > 0 && isDir(r.path) && !slices.ContainsFunc(except, isDir) {
			granted = append(granted, ll.PathAccess(llsys.AccessFSReadDir, r.path).IgnoreIfMissing())
		}
		for l := readable; l <= r.level; l++ {
			for _, path := range around(r.path, below(rules, r.path, l)) {
				granted = append(granted, landlockRule(path, l).WithResolveUnix())
			}
		}
	}
	if err := hasLandlock(); err != nil { // or the best effort would be none
		return err
	}
	runtime.LockOSThread()                                                                   // capabilities belong to a thread
	handled := ll.Config{HandledAccessFS: ll.V3.HandledAccessFS | llsys.AccessFSResolveUnix} // the self-test finds what the kernel lacks
	if err := handled.BestEffort().RestrictPaths(granted...); err != nil {
		return fmt.Errorf("apply Landlock's rules: %w", err)
	}
	// Root's capabilities would open other processes' environments in /proc.
	var none [2]unix.CapUserData
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]); err != nil {
		return fmt.Errorf("drop capabilities: %w", err)
	}
	argv := args[end+1:]
	return fmt.Errorf("start %s: %w", argv[0], proc.Become(argv))
}

func landlockRule(path string, l level) ll.FSRule {
	dir := isDir(path)
	switch {
	case l == writable && dir:
		return ll.RWDirs(path).WithRefer().IgnoreIfMissing()
	case l == writable:
		return ll.RWFiles(path).IgnoreIfMissing()
	case dir:
		return ll.RODirs(path).IgnoreIfMissing()
	}
	return ll.ROFiles(path).IgnoreIfMissing()
}

// below returns the paths inside dir whose rules allow less than l.
func below(rules []rule, dir string, l level) []string {
	var paths []string
	for _, r := range rules {
		if r.level < l && within(r.path, dir) {
			paths = append(paths, r.path)
		}
	}
	return paths
}

// around returns dir or, if it holds an excepted path, all that it holds besides. Landlock can only add rights.
func around(dir string, excepted []string) []string {
	if slices.Contains(excepted, dir) {
		return nil
	}
	if !slices.ContainsFunc(excepted, func(path string) bool { return within(path, dir) }) {
		return []string{dir}
	}
	var paths []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		// A link would grant its target, and a stranger's mount may refuse even a look.
		if entry.Type()&os.ModeSymlink == 0 && exists(path) {
			paths = append(paths, around(path, excepted)...)
		}
	}
	return paths
}
