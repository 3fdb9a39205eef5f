package project

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"aes/internal/config"
	"aes/internal/text"
)

// CheckTrust refuses settings that came with the repository and would run a program, or
// send a token somewhere, until the user has trusted them. rev is the commit
// that the configuration was read from, or "" for the checkout. The settings
// must all come from one file.
func (p *Project) CheckTrust(ctx context.Context, settings []config.TrustedSetting, rev string) error {
	var lines []string
	for _, setting := range settings {
		name, err := p.trustFile(setting)
		if err != nil {
			return err
		}
		if _, err := os.Stat(name); err != nil {
			lines = append(lines, text.Line(setting.Key+": "+strings.Join(setting.Value, " "), 0))
		}
	}
	if len(lines) == 0 || p.isOwnConfig(ctx, settings, rev) {
		return nil
	}
	return fmt.Errorf("this repository's %s was written by someone else, and sets:\n  %s\nIf you trust that, repeat the command with --trust",
		cmp.Or(settings[0].File, ".aes/config.yaml"), strings.Join(lines, "\n  "))
}

// Trust remembers that the user allows these settings in this repository.
func (p *Project) Trust(settings []config.TrustedSetting) error {
	for _, setting := range settings {
		name, err := p.trustFile(setting)
		if err == nil {
			err = Store(name, nil, 0o600)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Project) trustFile(setting config.TrustedSetting) (string, error) {
	return p.ScratchDir("trust", Digest(append([]string{setting.Key}, setting.Value...)...))
}

// isOwnConfig reports whether the user wrote the configuration: it was never
// committed, or its last commit was made in this clone. A commit that only bears
// their address, which anyone can put there, does not vouch for an agent that
// lives in the repository.
func (p *Project) isOwnConfig(ctx context.Context, settings []config.TrustedSetting, rev string) bool {
	rev = cmp.Or(rev, p.source.commit, "HEAD")
	if head, err := p.Repo.Resolve(rev); err != nil || head == "" {
		return err == nil
	}
	files := []string{".aes/config.yaml", ".aes/config.yml"}
	if settings[0].File != "" {
		files = []string{settings[0].File}
	}
	commit, committer, err := p.Repo.History().LastChange(ctx, rev, files...)
	if err != nil {
		return false
	}
	if commit == "" {
		// A link or a submodule in the folder's place brings a file that git does not list.
		return !slices.ContainsFunc([]string{".aes", path.Dir(files[0])}, func(dir string) bool {
			folder, _ := p.Repo.Resolve(rev + ":" + dir)
			isTree, _ := p.Repo.Resolve(folder + "^{tree}")
			_, gitErr := os.Lstat(filepath.Join(p.Checkout, dir, ".git"))
			return folder != "" && isTree != folder || gitErr == nil
		})
	}
	if p.Repo.History().CommittedInClone(ctx, commit) {
		return true
	}
	inRepository := func(setting config.TrustedSetting) bool {
		return strings.HasPrefix(setting.Key, "agents.") && slices.ContainsFunc(setting.Value, func(arg string) bool {
			_, err := os.Stat(filepath.Join(p.Checkout, arg))
			return err == nil && filepath.IsLocal(arg) || strings.ContainsAny(arg, " \t\n")
		})
	}
	return strings.HasSuffix(p.Repo.User(ctx), "<"+committer+">") && !slices.ContainsFunc(settings, inRepository)
}
