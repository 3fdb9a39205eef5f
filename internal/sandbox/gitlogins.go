package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"aes/internal/text"
)

const sshAgent = "SSH_AUTH_SOCK"

// readStoredLogins is git's store helper without its writes, which would fail.
const readStoredLogins = `!f() { test "$1" != get || git credential-store get; }; f`

// grantsStoredLogins reports whether the user lets commands read a file of git's store helper.
func (s *Sandbox) grantsStoredLogins() bool {
	return slices.ContainsFunc([]string{".git-credentials", ".config/git/credentials"}, func(name string) bool {
		return exists(userPath(name)) && s.granted(resolve(userPath(name)), s.cfg.Readable)
	})
}

// grantsSSH reports whether the user gives commands the SSH agent or a file in ~/.ssh.
func (s *Sandbox) grantsSSH() bool {
	dir := s.expand("~/.ssh")
	return matches(s.cfg.Env, sshAgent) || slices.ContainsFunc(s.cfg.Readable, func(grant string) bool {
		return within(s.expand(grant), dir) || within(dir, s.expand(grant))
	})
}

// planGitLogins adds what git and ssh need to use a login that the user has granted.
func (s *Sandbox) planGitLogins(p *plan) {
	if s.grantsStoredLogins() {
		p.git = append(p.git, gitSetting{"credential.helper", readStoredLogins})
	}
	if !s.grantsSSH() {
		return
	}
	for _, home := range homeFolders() { // ssh ignores HOME
		for pattern := range strings.FieldsSeq("known_hosts known_hosts2 config config.d conf.d *.pub") {
			for _, path := range glob(filepath.Join(home, ".ssh"), pattern) {
				p.grant(path)
			}
		}
	}
	if !p.mounts || os.Geteuid() == 0 {
		return
	}
	// In a user namespace root's files belong to nobody, and ssh refuses to include those.
	for i, path := range glob("/etc/ssh/ssh_config.d", "*.conf") {
		if data, err := text.ReadFile(path, maxSettings); err == nil {
			p.replace(resolve(path), ".aes/ssh/"+strconv.Itoa(i), string(data))
		}
	}
}

// explainGitLogin names the setting that grants a login which git or ssh has asked for.
func (s *Sandbox) explainGitLogin(output string) string {
	if s == nil {
		return ""
	}
	switch {
	case strings.Contains(output, "Permission denied (publickey"), strings.Contains(output, "Host key verification failed"):
		if s.Confines() && !s.grantsSSH() {
			return "aes withholds your SSH agent and keys. To let commands use them, name " + sshAgent +
				" in sandbox.env, or a key in ~/.ssh in sandbox.readable."
		}
		if os.Getenv(sshAgent) != "" && !matches(s.cfg.Env, sshAgent) {
			return "aes withholds your SSH agent. To let commands use it, name " + sshAgent + " in sandbox.env."
		}
	case strings.Contains(output, "terminal prompts disabled"), strings.Contains(output, "could not read Username for"):
		if s.Confines() && !s.grantsStoredLogins() {
			return "aes withholds git's credential helpers. To give commands a login for that host, keep it in ~/.git-credentials or ~/.netrc, " +
				"and name that file in sandbox.readable."
		}
	}
	return ""
}
