package provider

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"aes/internal/agent"
	"aes/internal/agent/cli/home"
	"aes/internal/paths"
	"aes/internal/text"
)

// asideSuffix ends the name of a file for as long as a CLI must not load it.
const asideSuffix = ".aes-aside"

// The files that a CLI loads from its workspace, where no flag stops it.
const (
	geminiFiles  = ".gemini/settings.json .gemini/.env .gemini/agents .gemini/extensions .gemini/policies .gemini/system.md"
	copilotFiles = ".github/agents .claude/agents"
	// An ACP server may be any CLI, and the CLIs read one another's files.
	anyAgentsFiles = geminiFiles + " " + copilotFiles + ` .env .mcp.json .lsp.json .vscode/mcp.json .agents/plugins
		.claude/settings.json .claude/settings.local.json .claude/plugins .codex opencode.json opencode.jsonc .opencode
		.github/hooks .github/mcp.json .github/lsp.json .github/copilot .github/extensions
		.cursor/cli.json .cursor/hooks.json .cursor/mcp.json .cursor/sandbox.json .cursor/permissions.json .cursor/agents .cursor/plugins
		.kiro/agents .kiro/hooks .kiro/powers .kiro/settings/cli.json .kiro/settings/mcp.json .kiro/settings/lsp.json .kiro/settings/permissions.yaml
		.amazonq .qwen .goose .factory .augment`
	// A reviewer must not load instructions that the change under review may have written.
	instructionFiles = `.cursor/rules .cursor/skills .cursorrules .kiro/steering .kiro/skills .claude/rules .claude/skills .claude/CLAUDE.md
		.agents/skills .gemini/skills .github/copilot-instructions.md .github/instructions .github/skills`
	// A CLI loads files of these names from any folder.
	instructionNames = "AGENTS.md AGENTS.override.md CLAUDE.md CLAUDE.local.md GEMINI.md"
)

// asideByWorkspace holds what is set aside in each workspace, until the last call there ends.
var asideByWorkspace home.Shared[*asideFiles] //nolint:gochecknoglobals // The calls of a process share their workspaces.

// filesToSetAside returns the paths in the workspace that a provider must not load.
func (r Router) filesToSetAside(provider string, req agent.Request) []string {
	var settings []string
	// A CLI's flags keep instruction files out only in its read-only mode.
	loadsInstructions := req.Write
	switch provider {
	case "claude", "codex":
	case "copilot":
		settings = strings.Fields(copilotFiles)
	case "gemini":
		if req.Write {
			settings = strings.Fields(geminiFiles)
		}
	case "opencode":
		loadsInstructions = true // it attaches them to any file that it reads
	case "acp", "cursor", "kiro":
		settings = strings.Fields(anyAgentsFiles)
		loadsInstructions = true
	default:
		return nil
	}
	// Instruction files are renamed only in a review's copy, which is repaired if a kill leaves them so.
	if !req.IsReview() {
		return slices.DeleteFunc(settings, func(name string) bool { return isACP(provider) && r.isUsersOwnFile(req.Dir, name) })
	}
	if loadsInstructions {
		return slices.Concat(settings, strings.Fields(instructionFiles), instructionsIn(req.Dir))
	}
	return settings
}

func isACP(provider string) bool {
	return provider == "acp" || provider == "cursor" || provider == "kiro"
}

// isUsersOwnFile reports whether a file is an unchanged copy of one in the user's checkout, such as
// a .env that the config's carry list names. The author's tests may need it.
func (r Router) isUsersOwnFile(workspace, name string) bool {
	if !slices.ContainsFunc(r.Config.Carry, func(glob string) bool { return paths.MatchAtAnyDepth(glob, name) }) {
		return false
	}
	own, ownErr := text.ReadFile(filepath.Join(r.Root, name), agent.MaxText)
	there, thereErr := text.ReadFile(filepath.Join(workspace, name), agent.MaxText)
	return ownErr == nil && thereErr == nil && bytes.Equal(own, there)
}

// instructionsIn lists a workspace's instruction files, also those that a killed call left aside.
func instructionsIn(dir string) []string {
	var found []string
	names := strings.Fields(strings.ToLower(instructionNames))
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		name = strings.TrimSuffix(name, asideSuffix)
		if err == nil && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		if slices.Contains(names, strings.ToLower(path.Base(name))) {
			found = append(found, name)
		}
		return nil // what cannot be listed cannot be loaded
	})
	return found
}

// withoutFiles runs a with the named files of the workspace under other names. What
// the agent writes under a file's real name replaces the file.
func withoutFiles(a agent.Agent, names []string) agent.Agent {
	return agent.Func(func(ctx context.Context, req agent.Request) (res agent.Result, err error) {
		files, release := asideByWorkspace.Hold(req.Dir, func() (*asideFiles, func() error) {
			files := &asideFiles{dir: req.Dir}
			return files, files.restoreAll
		})
		defer func() {
			if failure := release(); failure != nil {
				err = errors.Join(err, fmt.Errorf("rename the files that end in %s back: %w", asideSuffix, failure))
			}
		}()
		moved, err := files.setAside(names)
		if err != nil {
			return res, fmt.Errorf("keep the workspace's agent settings from loading: %w", err)
		}
		if moved {
			req.Prompt += "\n\nDuring this call, some settings and instruction files for agents have " + asideSuffix +
				" added to their names. That is no part of the change. Use them where they are, and refer to them by their real names.\n"
		}
		return a.Run(ctx, req)
	})
}

// asideFiles are the files that are set aside in one workspace.
type asideFiles struct {
	dir   string
	mu    sync.Mutex
	names []string
}

// setAside adds asideSuffix to the names of the files that exist, and reports whether any file has it.
func (a *asideFiles) setAside(names []string) (bool, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, name := range names {
		name = cutAtFirstLink(a.dir, name)
		file := filepath.Join(a.dir, name)
		if exists(file) {
			if err := errors.Join(restore(file), os.Rename(file, file+asideSuffix)); err != nil {
				return false, err
			}
		}
		if exists(file + asideSuffix) {
			a.names = append(a.names, name)
		}
	}
	return len(a.names) > 0, nil
}

// restoreAll gives the files their real names again, also those that a killed call left aside.
func (a *asideFiles) restoreAll() error {
	slices.Reverse(a.names)
	var err error
	for _, name := range slices.Concat(a.names, strings.Fields(anyAgentsFiles)) {
		err = errors.Join(err, restore(filepath.Join(a.dir, cutAtFirstLink(a.dir, name))))
	}
	return err
}

// cutAtFirstLink cuts a path at its first link, so that nothing outside the workspace is renamed.
func cutAtFirstLink(dir, name string) string {
	parts := strings.Split(name, "/")
	for i := range parts {
		start := path.Join(parts[:i+1]...)
		for _, spelling := range []string{start, start + asideSuffix} {
			info, err := os.Lstat(filepath.Join(dir, spelling))
			if err == nil && info.Mode().Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
				return start
			}
		}
	}
	return name
}

// restore gives a file that is set aside its real name.
func restore(file string) error {
	if !exists(file + asideSuffix) {
		return nil
	}
	return renameOrMerge(file+asideSuffix, file)
}

// renameOrMerge renames old to name. A file that is already there is kept, and two folders are merged.
func renameOrMerge(old, name string) error {
	info, err := os.Lstat(name)
	if err != nil {
		return os.Rename(old, name)
	}
	oldInfo, err := os.Lstat(old)
	if err == nil && oldInfo.IsDir() && info.IsDir() {
		entries, err := os.ReadDir(old)
		for _, entry := range entries {
			err = errors.Join(err, renameOrMerge(filepath.Join(old, entry.Name()), filepath.Join(name, entry.Name())))
		}
		if err != nil {
			return err
		}
	}
	return os.RemoveAll(old)
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}
