package sandbox

import (
	"fmt"
	"path/filepath"
	"strings"

	"aes/internal/project"
)

// consentFile, in aes's state folder, records that the user lets agents run without a sandbox on this machine.
func (s *Sandbox) consentFile() string { return filepath.Join(s.state, "unconfined") }

// gapsFile records that the user accepts a sandbox with gaps on this machine.
func (s *Sandbox) gapsFile() string { return filepath.Join(s.state, "partly-confined") }

// unacceptedGaps says what the sandbox leaves open, unless that is nothing or the user has accepted it.
func (s *Sandbox) unacceptedGaps() string {
	mechanism, _ := s.mechanism()
	if len(s.gaps()) == 0 || s.cfg.With == mechanism || exists(s.gapsFile()) {
		return ""
	}
	acts := strings.Join(s.gaps(), " and ")
	if mechanism == landlock {
		return "this kernel's Landlock lets a command " + acts + "; installing a working bubblewrap closes that"
	}
	return mechanism + " lets a command " + acts
}

// Question returns what to ask the user before an agent's code may run, or "" if nothing needs asking.
func (s *Sandbox) Question() string {
	if s == nil {
		return ""
	}
	gaps := s.unacceptedGaps()
	if gaps != "" {
		return "The sandbox is incomplete: " + gaps + ". Use it as it is on this machine, now and later?"
	}
	if _, err := s.mechanism(); err != nil && s.cfg.Mode != "required" && !exists(s.consentFile()) {
		return fmt.Sprintf("There is no sandbox here (%v). Agents, and the code that they write, could read and change all of your files. "+
			"Run without a sandbox on this machine, now and later?", err)
	}
	return ""
}

// Consent remembers that the user answered the [Sandbox.Question] with yes.
func (s *Sandbox) Consent() error {
	file := s.consentFile()
	if s.Confines() {
		file = s.gapsFile()
	}
	if err := project.Store(file, []byte("Delete this file to be asked again.\n"), 0o600); err != nil {
		return fmt.Errorf("remember the answer: %w", err)
	}
	return nil
}

// refusal says why no command may run, if none may.
func (s *Sandbox) refusal() error {
	if s == nil {
		return nil
	}
	mechanism, err := s.mechanism()
	switch {
	case s.unacceptedGaps() != "":
		remedy := "answer aes's question in a terminal"
		if mechanism == landlock {
			remedy += ", or set sandbox.with to landlock (AES_SANDBOX_WITH=landlock)"
		}
		return fmt.Errorf("the sandbox is incomplete: %s; to use it as it is, %s", s.unacceptedGaps(), remedy)
	case err == nil:
		return nil
	case s.cfg.Mode == "required":
		return fmt.Errorf("sandbox.mode is required, and there is no sandbox (%w): "+
			"run aes on macOS, or on Linux with a working bubblewrap, or set sandbox.mode to auto", err)
	case !exists(s.consentFile()):
		return fmt.Errorf("there is no sandbox (%w), so agents and their code could read and change all of your files: "+
			"on Linux, install bubblewrap; or, to run without one, answer aes's question in a terminal, "+
			"or set sandbox.mode to off (AES_SANDBOX_MODE=off)", err)
	}
	return nil
}
