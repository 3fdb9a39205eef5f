package sandbox

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// systemTemp is where tools that ignore TMPDIR write.
const systemTemp = "/tmp"

// unusedAfter is how long a repository's caches are kept without being used.
const unusedAfter = 30 * 24 * time.Hour

// A plan is all that a command gets: its view of the files, a home folder and variables.
type plan struct {
	view
	// mounts says that the mechanism is bubblewrap.
	mounts   bool
	checkout string
	self     string // this program

	homeDir string
	home    map[string]homeFile // by their slash-separated paths
	env     []string
	unset   []string
	git     []gitSetting
	bin     string // if set, it comes first on the PATH
}

// A sharedPlan is the part of the plans that holds for all of a Sandbox's commands.
type sharedPlan struct {
	plan
	installed map[string]bool
	caches    userCaches
	seeder    *seeder
	logins    []loginFile
}

func (p *plan) clone() *plan {
	c := *p
	c.view = p.view.clone()
	c.home = maps.Clone(p.home)
	c.env = slices.Clone(p.env)
	c.unset = slices.Clone(p.unset)
	return &c
}

// grant shows a path, also at its usual place in the command's home, and reports whether it did.
func (p *plan) grant(path string) bool {
	if !p.show(path) {
		return false
	}
	for _, name := range homePaths(path) {
		if name != "." {
			p.home[name] = homeFile{link: path}
			continue
		}
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			p.home[entry.Name()] = homeFile{link: filepath.Join(path, entry.Name())}
		}
	}
	return true
}

// grantWhole is grant, and takes away the copies that would stand in for files under the path.
func (p *plan) grantWhole(path string) {
	for _, name := range homePaths(path) {
		maps.DeleteFunc(p.home, func(other string, _ homeFile) bool { return name != "." && within(other, name) && exists(path) })
	}
	p.grant(path)
}

func (s *Sandbox) newSharedPlan() *sharedPlan {
	b := &sharedPlan{installed: installedPrograms(), caches: findUserCaches(runtime.GOOS)}
	b.seeder = newSeeder(s.checkout, b.caches)
	b.plan = plan{view: newView(), mounts: s.EnforcesReadOnly(), checkout: resolve(s.checkout), home: map[string]homeFile{}}
	b.self, _ = os.Executable() // only helpers that it cannot start are lost

	for _, path := range slices.Concat(personalPaths(), s.private, s.otherTrees()) {
		if resolved, links := follow(path); resolved != "" {
			b.set(resolved, hidden)
			b.keep(links)
		}
	}
	b.hideTemp()
	b.showToolchains()
	b.logins = b.hideToolchainLogins(s.cfg.Env)
	b.show(b.self)
	b.show("/var/run/docker.sock") // it may lead into the home folder
	if socket, isLocal := strings.CutPrefix(os.Getenv("DOCKER_HOST"), "unix://"); isLocal {
		b.show(socket)
	}
	b.copySettings(false, s.cfg.Env)
	for _, moved := range movedFolders {
		b.unset = append(b.unset, moved.variable)
	}
	b.unset = append(b.unset, "GIT_CONFIG_GLOBAL")
	s.dropUnusedCaches()
	return b
}

// otherTrees lists the repository's linked working trees, any of which may hold the user's .env.
func (s *Sandbox) otherTrees() []string {
	var trees []string
	entries, _ := os.ReadDir(filepath.Join(s.common, "worktrees"))
	for _, entry := range entries {
		data, _ := os.ReadFile(filepath.Join(s.common, "worktrees", entry.Name(), "gitdir"))
		path := strings.TrimSpace(string(data))
		if filepath.IsAbs(path) {
			trees = append(trees, filepath.Dir(path))
		}
	}
	return trees
}

// hideTemp hides /tmp, where the user's sessions keep sockets and tickets. Under bubblewrap commands get one of their own.
// The servers' sockets stay in it, and so does the folder that holds the project.
func (p *plan) hideTemp() {
	temp := resolve(systemTemp)
	p.rules[temp] = rule{path: temp, level: hidden, private: p.mounts}
	var kept []string
	for _, pattern := range []string{".s.PGSQL.*[0-9]", "mysql*.sock", "mongodb-*.sock", "redis*.sock", ".X11-unix"} {
		kept = append(kept, glob(temp, pattern)...)
	}
	if rest, inside := strings.CutPrefix(p.checkout, temp+"/"); inside {
		top, _, _ := strings.Cut(rest, "/")
		kept = append(kept, filepath.Join(temp, top))
	}
	for _, path := range kept {
		if p.ruleFor(resolve(path)).path == temp {
			p.show(path)
		}
	}
}

// dropUnusedCaches removes the caches and homes of every repository in which aes has long run no command.
func (s *Sandbox) dropUnusedCaches() {
	now := time.Now()
	_ = os.Chtimes(s.store, now, now) // a store that is not there yet will be new
	entries, _ := os.ReadDir(filepath.Dir(s.store))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && now.Sub(info.ModTime()) > unusedAfter {
			remove(filepath.Join(filepath.Dir(s.store), entry.Name()))
		}
	}
}

// plan works out what one command gets.
func (s *Sandbox) plan(ctx context.Context, program string, access Access, home, temp string) (*plan, error) {
	settings, err := s.git.read(ctx)
	if err != nil {
		return nil, err
	}
	b := s.basis()
	p := b.clone()
	p.homeDir = home
	p.home[".gitconfig"] = homeFile{text: settings.global}
	if access.Registries {
		p.copySettings(true, nil)
	}
	p.standInForLogins(b.logins, access.Registries)
	p.placeWorkspace(access)
	if access.Write {
		if err := s.planCaches(ctx, p, access); err != nil {
			return nil, err
		}
	}
	s.planWrites(p, access, home, temp)

	p.showProgram(program)
	p.showCommand(access.Command)
	for _, path := range settings.files {
		p.showNarrow(path)
	}
	for _, path := range settings.programs {
		p.showProgram(path)
	}
	p.showGit(resolve(access.Workspace), s.common, settings)
	if access.Repository != "" {
		p.showGit(resolve(access.Repository), s.common, settings)
	}
	s.planReads(p, access)
	s.planGitLogins(p)
	if !p.mounts {
		p.showSettingsAbove(resolve(access.Workspace))
	}

	p.env = append(p.env, "HOME="+home)
	for _, name := range slices.Concat(tempVariables, access.Needs.TempVars) {
		p.env = append(p.env, name+"="+temp)
	}
	if b.installed["java"] { // it reads neither HOME nor TMPDIR
		options := fmt.Sprintf(`-Duser.home="%s" -Djava.io.tmpdir="%s"`, home, temp)
		own := os.Getenv("JAVA_TOOL_OPTIONS")
		if own != "" && (!holdsSecret("", own) || matches(s.cfg.Env, "JAVA_TOOL_OPTIONS")) {
			options = own + " " + options
		}
		p.env = append(p.env, "JAVA_TOOL_OPTIONS="+options)
	}
	return p, nil
}

var tempVariables = []string{"TMPDIR", "TMP", "TEMP", "GOTMPDIR"}

func (p *plan) placeWorkspace(access Access) {
	workspace, links := follow(access.Workspace)
	if workspace == "" {
		workspace = resolve(access.Workspace)
	}
	p.keep(links)
	p.set(workspace, readable)
	if !access.Write {
		return
	}
	p.set(workspace, writable)
	dotGit := filepath.Join(workspace, ".git")
	if _, ruled := p.rules[dotGit]; !ruled && !access.OwnGit && exists(dotGit) {
		p.set(resolve(dotGit), min(readable, p.ruleFor(resolve(dotGit)).level))
	}
}

// planCaches gives authors, checks and set-up separate caches, so that nothing which one of them writes is
// read by a more trusted one.
func (s *Sandbox) planCaches(ctx context.Context, p *plan, access Access) error {
	store := filepath.Join(s.store, "authors")
	if access.OwnGit {
		store = filepath.Join(s.store, "checks")
	}
	if access.Caches != "" {
		store = resolve(access.Caches)
	}
	if access.Registries {
		store = s.setupCaches()
	}
	if err := os.MkdirAll(store, 0o700); err != nil {
		return fmt.Errorf("make a folder for build caches: %w", err)
	}
	var granted []string
	for _, path := range s.cfg.Writable {
		granted = append(granted, s.expand(path))
	}
	b := s.basis()
	p.keepCaches(store, b.installed, granted)
	if !access.Registries && p.show(s.setupCaches()) { // what set-up installed may name files there
		b.seeder.inherit(ctx, s.setupCaches(), store)
	}
	for _, used := range b.seeder.fill(ctx, store, access.Workspace) {
		p.show(used.from)
		switch {
		case used.variable != "":
			p.env = append(p.env, used.variable+"="+used.from)
		case used.from == b.caches.goBuild && p.self != "" && goSetting("GOCACHEPROG") == "" && !withinAny(resolve(used.from), granted):
			own := filepath.Join(store, ".cache", "go-build")
			p.env = append(p.env, fmt.Sprintf(`GOCACHEPROG="%s" %s "%s" "%s"`, p.self, goCacheArg, own, used.from))
		}
	}
	return nil
}

// planWrites opens the folders that a command may write, besides its workspace and the caches.
func (s *Sandbox) planWrites(p *plan, access Access, home, temp string) {
	protected := slices.Clone(s.protected)
	if !access.Write {
		protected = append(protected, resolve(access.Workspace))
	}
	// A confined command could not make them. One that we cannot make is left out.
	missing := slices.DeleteFunc(slices.Clone(access.Needs.State), func(dir string) bool { return isDir(s.absolute(dir)) })
	missing, _ = s.grants(missing, protected, p.mounts)
	for _, dir := range missing {
		_ = os.MkdirAll(dir, 0o700)
	}
	wanted := slices.Concat(s.cfg.Writable, access.Needs.State, access.Needs.StateFiles)
	granted, _ := s.grants(wanted, protected, p.mounts)
	for _, path := range wanted {
		if slices.Contains(granted, s.expand(path)) {
			p.grantWhole(s.absolute(path))
		}
	}
	for _, path := range granted {
		if exists(path) || runtime.GOOS == "darwin" { // only macOS can grant what is yet to be made, such as a login's lock
			p.set(path, writable)
		}
	}
	for _, path := range protected {
		r := p.ruleFor(path)
		if r.level == writable && r.path != resolve(access.Workspace) && exists(path) {
			p.set(path, readable)
		}
	}

	p.set(home, writable)
	for _, dir := range []string{temp, access.Scratch} {
		if resolved, links := follow(dir); resolved != "" {
			p.set(resolved, writable)
			p.keep(links)
		}
	}
	for _, dir := range access.Needs.Private {
		if p.mounts && !p.ruleFor(dir).private {
			_ = os.Mkdir(dir, 0o700) // a mount needs a place
			p.rules[resolve(dir)] = rule{path: resolve(dir), level: hidden, private: true}
		}
	}
}

// planReads shows what the user, the caller and the agent's needs name.
func (s *Sandbox) planReads(p *plan, access Access) {
	paths := slices.Concat(access.Needs.Logins, access.Readable, s.cfg.Readable)
	for _, v := range s.sensitiveEnv() {
		path := strings.TrimPrefix(v.value, "FILE:")
		if filepath.IsAbs(path) && s.passes(v, access) && !isDir(path) {
			paths = append(paths, path) // a file of credentials, or an agent's socket
		}
	}
	if access.Needs.Keyring {
		paths = append(paths, "~/Library/Keychains")
		dir := os.Getenv("XDG_RUNTIME_DIR")
		if filepath.IsAbs(dir) {
			paths = append(paths, filepath.Join(dir, "bus"))
		}
	}
	if access.Repository != "" && access.Write {
		paths = append(paths, filepath.Join(s.records, "index"), filepath.Join(s.records, "search"))
	}
	for _, path := range paths {
		p.grantWhole(s.absolute(path))
	}
	for name, target := range access.Needs.Links {
		maps.DeleteFunc(p.home, func(other string, _ homeFile) bool { return within(other, name) })
		p.home[name] = homeFile{link: target}
	}
}
