package sandbox

import (
	"fmt"
	"path/filepath"

	"aes/internal/project"
)

// consentFile, in aes's state folder, records that the user lets agents run without a sandbox on this machine.
func (s *Sandbox) consentFile() string { return filepath.Join(s.state, "unconfined") }

// Question returns what to ask the user before an agent's code may run, or "" if nothing needs asking.
func (s *Sandbox) Question() string {
	if s == nil || s.cfg.Mode == "required" || exists(s.consentFile()) {
		return ""
	}
	if _, err := s.mechanism(); err != nil {
		return fmt.Sprintf("There is no sandbox here (%v). Agents, and the code that they write, could read and change all of your files. "+
			"Run without a sandbox on this machine, now and later?", err)
	}
	return ""
}

// Consent remembers that the user answered the [Sandbox.Question] with yes.
func (s *Sandbox) Consent() error {
	if err := project.Store(s.consentFile(), []byte("Delete this file to be asked again.\n"), 0o600); err != nil {
		return fmt.Errorf("remember the answer: %w", err)
	}
	return nil
}

// refusal says why no command may run, if none may.
func (s *Sandbox) refusal() error {
	if s == nil {
		return nil
	}
	switch _, err := s.mechanism(); {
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
