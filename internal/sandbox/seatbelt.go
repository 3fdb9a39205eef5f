package sandbox

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// seatbeltProgram is named in full, so that nothing on the PATH can take its place.
const seatbeltProgram = "/usr/bin/sandbox-exec"

// seatbeltBase allows what builds and tests need besides files. It leaves out other
// processes' arguments and environments, and the services that start programs outside.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
(allow mach-priv-task-port (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow sysctl-write (sysctl-name "kern.grade_cputype") (sysctl-name "kern.tcsm_enable"))
(allow network* system-socket)
(allow ipc-posix-sem ipc-posix-shm pseudo-tty user-preference-read iokit-get-properties)
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow file-read*)
(allow file-write* file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/random") (literal "/dev/urandom") (literal "/dev/dtracehelper")
  (literal "/dev/tty") (literal "/dev/ptmx") (regex #"^/dev/ttys[0-9]+$") (subpath "/dev/fd"))
`

// machServices give users and groups, logs, file events, name lookups and certificate checks.
var machServices = strings.Fields(`
	system.opendirectoryd.libinfo system.opendirectoryd.membership system.notification_center system.logger logd diagnosticd
	bsd.dirhelper cfprefsd.agent cfprefsd.daemon PowerManagement.control FSEvents fonts FontObjectsServer
	SystemConfiguration.configd SystemConfiguration.DNSConfiguration dnssd.service networkd trustd trustd.agent ocspd`)

var keychainServices = []string{"SecurityServer", "securityd.xpc"}

// seatbeltArgv passes the paths as parameters, so that none needs quoting. Of two rules that match, the later decides.
func seatbeltArgv(v view, workspace string, keychain bool, argv []string) []string {
	var profile strings.Builder
	var parameters []string
	parameter := func(path string) string {
		name := fmt.Sprint("P", len(parameters))
		parameters = append(parameters, "-D"+name+"="+path)
		return `(param "` + name + `")`
	}
	profile.WriteString(seatbeltBase)
	services := machServices
	if keychain {
		services = slices.Concat(services, keychainServices)
	}
	for _, service := range services {
		fmt.Fprintf(&profile, "(allow mach-lookup (global-name \"com.apple.%s\"))\n", service)
	}
	for _, r := range v.ordered() {
		read := "allow"
		write := "deny"
		if r.level == hidden {
			read = "deny"
		}
		if r.level == writable {
			write = "allow"
		}
		path := parameter(r.path)
		fmt.Fprintf(&profile, "(%s file-read* (subpath %s))\n", read, path)
		fmt.Fprintf(&profile, "(%s file-write* (subpath %s))\n", write, path)
		fmt.Fprintf(&profile, "(%s network-outbound (remote unix-socket (subpath %s)))\n", read, path)
	}
	// Finding the working folder, and resolving a link, read the folders on the way.
	for dir := filepath.Dir(workspace); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if v.hides(dir) {
			fmt.Fprintf(&profile, "(allow file-read* (literal %s))\n", parameter(dir))
		}
	}
	profile.WriteString("(allow file-read-metadata)\n")
	return slices.Concat([]string{seatbeltProgram, "-p", profile.String()}, parameters, []string{"--"}, argv)
}
