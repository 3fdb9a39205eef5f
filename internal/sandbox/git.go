package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"aes/internal/proc"
	"aes/internal/secret"
	"aes/internal/text"
)

// gitFolder, in a command's home, stands in for the repository's common git folder.
const gitFolder = ".aes/git"

// sharedGitFiles are what a worktree's git reads of the common folder, besides the settings.
var sharedGitFiles = strings.Fields("objects refs packed-refs reftable shallow info lfs/objects git-crypt")

// A gitSetting is one line of `git config --list`.
type gitSetting struct {
	key   string
	value string
}

// harmless returns a setting without its login, or false if a command must not have it at all.
func (g gitSetting) harmless() (gitSetting, bool) {
	key := strings.ToLower(g.key)
	section, _, _ := strings.Cut(key, ".")
	name := key[strings.LastIndexByte(key, '.')+1:]
	g.value = withoutUserInfo(g.value)
	line := g.key + " = " + g.value
	switch {
	case slices.Contains([]string{"credential", "include", "includeif", "sendemail", "imap"}, section):
	case name == "extraheader", name == "cookiefile", credential(section + "_" + name):
	case name == "gpgsign": // the keys are hidden, so a test's own commits would fail
	case withoutUserInfo(g.key) != g.key, secret.Redact(line) != line:
	default:
		return g, true
	}
	return g, false
}

// String returns the setting as a git config file has it.
func (g gitSetting) String() string {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	section, name, _ := strings.Cut(g.key, ".")
	i := strings.LastIndexByte(name, '.')
	if i >= 0 {
		section += ` "` + quote(name[:i]) + `"`
		name = name[i+1:]
	}
	return fmt.Sprintf("[%s]\n\t%s = \"%s\"\n", section, name, quote(g.value))
}

// gitSettings are the user's and the repository's, without their logins.
type gitSettings struct {
	global string
	local  string
	// altered says that the repository's own file holds more than local does.
	altered bool
	// files and programs are those that the settings name.
	files    []string
	programs []string
	lfs      bool
}

// A gitReader reads git's settings again only when the repository's file has changed.
type gitReader struct {
	checkout string
	file     string

	mu       sync.Mutex
	settings *gitSettings
	modified time.Time
}

func (r *gitReader) read(ctx context.Context) (*gitSettings, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var modified time.Time
	if info, err := os.Stat(r.file); err == nil {
		modified = info.ModTime()
	}
	if r.settings != nil && modified.Equal(r.modified) {
		return r.settings, nil
	}
	var out, said strings.Builder
	err := proc.Run(ctx, proc.Cmd{
		Argv: []string{"git", "config", "--list", "-z", "--show-scope"}, Dir: r.checkout, Stdout: &out, Stderr: &said, Trusted: true,
	})
	if err != nil {
		return nil, fmt.Errorf("read git's settings: %w: %s", err, said.String())
	}
	r.settings = parseGitSettings(out.String())
	r.modified = modified
	return r.settings, nil
}

func parseGitSettings(list string) *gitSettings {
	settings := &gitSettings{}
	fields := strings.Split(list, "\x00")
	for i := 0; i+1 < len(fields); i += 2 {
		scope := fields[i]
		key, value, hasValue := strings.Cut(fields[i+1], "\n")
		if !hasValue {
			value = "true"
		}
		setting, kept := gitSetting{key, value}.harmless()
		settings.altered = settings.altered || scope == "local" && (!kept || setting.value != value)
		switch {
		case !kept:
			continue
		case scope == "global":
			settings.global += setting.String()
		case scope == "local":
			settings.local += setting.String()
		}
		program, _, _ := strings.Cut(strings.TrimSpace(value), " ")
		switch {
		case key == "core.excludesfile", key == "core.attributesfile", strings.HasSuffix(key, ".sslcainfo"), strings.HasSuffix(key, ".sslcapath"):
			settings.files = append(settings.files, expandHome(value))
		case strings.HasPrefix(key, "filter."), strings.HasSuffix(key, ".textconv"):
			settings.programs = append(settings.programs, expandHome(strings.Trim(program, `"'`)))
			settings.lfs = settings.lfs || strings.HasPrefix(key, "filter.lfs.")
		}
	}
	return settings
}

// isGitSetting reports whether a variable is part of the list that GIT_CONFIG_COUNT counts.
func isGitSetting(name string) bool {
	return name == "GIT_CONFIG_COUNT" || strings.HasPrefix(name, "GIT_CONFIG_KEY_") || strings.HasPrefix(name, "GIT_CONFIG_VALUE_")
}

// gitEnvironment rewrites the git settings in the environment without their logins, and adds more.
func gitEnvironment(more []gitSetting) (set, unset []string) {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if isGitSetting(name) {
			unset = append(unset, name)
		}
	}
	var settings []gitSetting
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	for i := range min(count, len(unset)) {
		n := strconv.Itoa(i)
		if setting, kept := (gitSetting{os.Getenv("GIT_CONFIG_KEY_" + n), os.Getenv("GIT_CONFIG_VALUE_" + n)}).harmless(); kept {
			settings = append(settings, setting)
		}
	}
	settings = append(settings, more...)
	for i, setting := range settings {
		set = append(set, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting.value))
	}
	if len(settings) > 0 {
		set = append(set, "GIT_CONFIG_COUNT="+strconv.Itoa(len(settings)))
	}
	return set, unset
}

// gitDirOf returns the git folder that a working tree's .git is or names, or "" if it has none.
func gitDirOf(tree string) string {
	path := filepath.Join(tree, ".git")
	if isDir(path) {
		return resolve(path)
	}
	data, _ := text.ReadFile(path, maxSettings)
	dir, found := strings.CutPrefix(strings.TrimSpace(string(data)), "gitdir: ")
	if !found {
		return ""
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(tree, dir)
	}
	return resolve(dir)
}

// belongsTo reports whether gitDir is that of one of the repository's working trees.
func belongsTo(gitDir, common string) bool {
	return gitDir == common || filepath.Dir(gitDir) == filepath.Join(common, "worktrees")
}

// showGit shows what git needs to read a working tree's state and history.
// A tree with a git folder of its own only borrows the repository's objects.
func (p *plan) showGit(tree, common string, settings *gitSettings) {
	gitDir := gitDirOf(tree)
	if gitDir == "" {
		return
	}
	p.showObjects(filepath.Join(common, "objects"), 0)
	p.show(filepath.Join(common, "lfs", "objects"))
	keys, _ := os.Readlink(filepath.Join(gitDir, "git-crypt"))
	if filepath.Base(keys) == "git-crypt" && belongsTo(resolve(filepath.Dir(keys)), common) {
		p.show(keys)
	}
	if !belongsTo(gitDir, common) {
		return
	}
	dotGit := filepath.Join(tree, ".git")
	if !isDir(dotGit) {
		p.show(dotGit)
	}
	for _, name := range sharedGitFiles {
		p.show(filepath.Join(common, name))
	}
	p.showGitDir(gitDir, common)
	p.standInForConfig(common, settings)
	if settings.lfs {
		// Its clean filter stores what it reads.
		p.git = append(p.git, gitSetting{"lfs.storage", filepath.Join(p.homeDir, ".aes", "lfs")})
	}
}

// showObjects shows a folder of objects and those that it borrows from.
func (p *plan) showObjects(dir string, depth int) {
	const deepest = 5 // as in git
	if !p.show(dir) || depth == deepest {
		return
	}
	data, _ := os.ReadFile(filepath.Join(dir, "info", "alternates"))
	for line := range strings.Lines(string(data)) {
		line = strings.TrimSpace(line)
		if !filepath.IsAbs(line) {
			line = filepath.Join(dir, line)
		}
		if line != dir {
			p.showObjects(line, depth+1)
		}
	}
}

// showGitDir shows one working tree's own git files.
func (p *plan) showGitDir(gitDir, common string) {
	if gitDir != common {
		p.show(gitDir)
	} else {
		shared, _ := filepath.Glob(filepath.Join(gitDir, "sharedindex.*"))
		for _, name := range []string{"HEAD", "index", "modules", "config.worktree"} {
			shared = append(shared, filepath.Join(gitDir, name))
		}
		for _, path := range shared {
			p.show(path)
		}
	}
	p.scrubGitConfig(filepath.Join(gitDir, "config.worktree"))
	p.scrubSubmodules(filepath.Join(gitDir, "modules"))
}

func (p *plan) scrubSubmodules(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if exists(filepath.Join(path, "HEAD")) {
			p.scrubGitConfig(filepath.Join(path, "config"))
			path = filepath.Join(path, "modules")
		}
		if entry.IsDir() {
			p.scrubSubmodules(path)
		}
	}
}

// scrubGitConfig hides one of git's lesser settings files if it holds a login, and offers a copy without it.
func (p *plan) scrubGitConfig(path string) {
	data, err := text.ReadFile(path, maxSettings)
	if err != nil {
		return
	}
	lines := slices.DeleteFunc(strings.SplitAfter(string(data), "\n"), func(line string) bool {
		return strings.Contains(strings.ToLower(line), "extraheader")
	})
	clean := withoutLogins(strings.Join(lines, ""), nil)
	if clean != string(data) {
		p.replace(path, gitFolder+"-"+strconv.Itoa(len(p.home)), clean)
	}
}

// replace hides a file. Bubblewrap shows in its place the content, which is kept under name in the command's home.
func (p *plan) replace(path, name, content string) {
	p.home[name] = homeFile{text: content}
	p.rules[path] = rule{path: path, level: hidden, from: filepath.Join(p.homeDir, name)}
}

// standInForConfig gives git the repository's settings without their logins.
func (p *plan) standInForConfig(common string, settings *gitSettings) {
	config := filepath.Join(common, "config")
	if !p.mounts && !settings.altered {
		p.show(config)
		return
	}
	p.replace(config, gitFolder+"/config", settings.local)
	program, err := exec.LookPath("git")
	if p.mounts || err != nil {
		return
	}
	for _, name := range append([]string{"HEAD", "worktrees"}, sharedGitFiles...) {
		p.home[gitFolder+"/"+name] = homeFile{link: filepath.Join(common, name)}
	}
	var words []string
	for _, arg := range []string{p.self, gitArg, common, filepath.Join(p.homeDir, gitFolder), program} {
		words = append(words, "'"+strings.ReplaceAll(arg, "'", `'\''`)+"'")
	}
	p.home[".aes/bin/git"] = homeFile{text: "#!/bin/sh\nexec " + strings.Join(words, " ") + ` "$@"` + "\n", executable: true}
	p.bin = filepath.Join(p.homeDir, ".aes", "bin")
}

// runGit becomes git, which it sends to the stand-in for the common folder if it is to work on the repository.
// It returns only if that failed.
func runGit(common, standIn string, argv []string) error {
	if os.Getenv("GIT_COMMON_DIR") == standIn {
		_ = os.Unsetenv("GIT_COMMON_DIR") // an outer git has passed it on
	}
	dir, _ := os.Getwd()
	args := argv[1:]
	for ; len(args) > 1 && strings.HasPrefix(args[0], "-"); args = args[1:] {
		if args[0] == "-C" && filepath.IsAbs(args[1]) {
			dir = args[1]
		} else if args[0] == "-C" {
			dir = filepath.Join(dir, args[1])
		}
		if args[0] == "-C" || args[0] == "-c" {
			args = args[1:]
		}
	}
	dir = resolve(dir)
	for gitDirOf(dir) == "" && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	makesRepository := len(args) > 0 && (args[0] == "init" || args[0] == "clone")
	if belongsTo(gitDirOf(dir), common) && !makesRepository {
		_ = os.Setenv("GIT_COMMON_DIR", standIn) // the name is valid
	}
	return proc.Become(argv)
}
