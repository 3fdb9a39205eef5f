package provider

import (
	"context"
	"os/exec"
	"slices"
	"strings"
	"time"

	"aes/internal/config"
	"aes/internal/proc"
	"aes/internal/text"
)

const versionTimeout = 20 * time.Second

// Installed lists the agent CLIs on the PATH, in order of preference. It starts none.
func Installed() []string {
	names := []string{}
	for _, p := range providers() {
		if _, err := exec.LookPath(p.program); err == nil {
			names = append(names, p.name)
		}
	}
	return names
}

// Version asks an agent's CLI for its version. It is "" for an API, and for a
// user's own program, which might take the question for a call.
func Version(ctx context.Context, cfg config.Agent) (string, error) {
	p, err := findProvider(cfg)
	if err != nil || p.program == "" {
		return "", err
	}
	argv := cfg.Command
	if len(argv) == 0 {
		argv = []string{p.program}
	}
	out := proc.NewClip(1000, 0)
	err = proc.Run(ctx, proc.Cmd{Argv: slices.Concat(argv, []string{"--version"}), Stdout: out, Timeout: versionTimeout})
	line, _, _ := strings.Cut(strings.TrimSpace(out.String()), "\n")
	return text.Line(line, 80), err
}
