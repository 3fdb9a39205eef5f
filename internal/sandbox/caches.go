package sandbox

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A keptFolder is a part of a command's home that outlasts the command, in aes's own caches.
type keptFolder struct {
	// programs use it. If none of them is installed it is left out. Empty means always.
	programs string
	name     string
	// variables are set to it, since the user's settings may name another place.
	variables string
}

var keptFolders = []keptFolder{
	{"", ".cache", ""},
	{"sw_vers", "Library/Caches", ""}, // macOS
	{"sw_vers", ".cache/clang", "CLANG_MODULE_CACHE_PATH"},
	{"go", ".cache/go-build", "GOCACHE"},
	{"go", "go", "GOPATH"},
	{"go", "go/pkg/mod", "GOMODCACHE"},
	{"node", ".npm", "npm_config_cache"},
	{"node", ".cache/corepack", "COREPACK_HOME"},
	{"node", pnpmStore, "pnpm_config_store_dir"},
	{"node", ".yarn/berry", "YARN_GLOBAL_FOLDER"},
	{"bun", ".cache/bun", "BUN_INSTALL_CACHE_DIR"},
	{"deno", ".cache/deno", "DENO_DIR"},
	{"python3 python", ".cache/pip", "PIP_CACHE_DIR"},
	{"python3 python pre-commit", ".cache/pre-commit", "PRE_COMMIT_HOME"},
	{"python3 python uv", ".cache/uv", "UV_CACHE_DIR"},
	{"python3 python uv", ".local/share/uv/python", "UV_PYTHON_INSTALL_DIR"},
	{"pipenv", ".local/share/virtualenvs", "WORKON_HOME"},
	{"cargo", ".cargo/registry", ""},
	{"cargo", ".cargo/git", ""},
	{"java", ".m2/repository", ""},
	{"java", ".m2/wrapper", ""},
	{"java", ".gradle/caches", ""},
	{"java", ".gradle/wrapper", ""},
	{"java", ".gradle/jdks", ""},
	{"sbt", ".ivy2", ""},
	{"sbt", ".sbt", ""},
	{"dotnet", ".nuget/packages", "NUGET_PACKAGES"},
	{"bundle", ".bundle/cache", ""},
	{"dart flutter", ".pub-cache", "PUB_CACHE"},
	{"mix", ".hex/packages", ""},
}

// recordedFolders are named by their paths in the home folder, which are the same with every set of caches.
// Their tools record the path at set-up, and refuse another later.
var recordedFolders = []string{pnpmStore, ".local/share/virtualenvs"}

// cargoLocks guard the registry folder, which commands in different homes share.
var cargoLocks = []string{".cargo/.package-cache", ".cargo/.package-cache-mutate"}

// installedPrograms reports which of the programs that have caches are installed.
func installedPrograms() map[string]bool {
	installed := map[string]bool{}
	for _, folder := range keptFolders {
		for program := range strings.FieldsSeq(folder.programs) {
			if _, asked := installed[program]; !asked {
				_, err := exec.LookPath(program)
				installed[program] = err == nil
			}
		}
	}
	installed["java"] = installed["java"] || os.Getenv("JAVA_HOME") != ""
	return installed
}

// keepCaches sends what builds download and compile to the folder store. granted are the folders that the user lets commands write.
func (p *plan) keepCaches(store string, installed map[string]bool, granted []string) {
	root, err := os.OpenRoot(store)
	if err != nil {
		return
	}
	defer root.Close()
	p.set(store, writable)
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if namesCache(name) && filepath.IsAbs(value) && !withinAny(resolve(value), granted) {
			p.env = append(p.env, name+"="+filepath.Join(store, ".cache", strings.ToLower(name)))
		}
	}
	for _, folder := range keptFolders {
		if folder.programs != "" && !slices.ContainsFunc(strings.Fields(folder.programs), func(program string) bool { return installed[program] }) {
			continue
		}
		path := filepath.Join(store, folder.name)
		if !isDir(path) {
			_ = root.MkdirAll(folder.name, 0o700) // its tool reports a folder that it cannot use
		}
		p.home[folder.name] = homeFile{link: path}
		if slices.Contains(recordedFolders, folder.name) {
			path = filepath.Join(p.homeDir, folder.name)
		}
		for name := range strings.FieldsSeq(folder.variables) {
			own := os.Getenv(name)
			if own == "" || !withinAny(resolve(own), granted) {
				p.env = append(p.env, name+"="+path)
			}
		}
	}
	if installed["cargo"] {
		for _, name := range cargoLocks {
			p.home[name] = homeFile{link: filepath.Join(store, name)}
		}
	}
	// uv and pnpm would make hard links, which cannot lead to a file of the user's.
	p.env = append(p.env, "UV_LINK_MODE=copy")
	if installed["node"] {
		p.movePnpmStore(filepath.Join(p.homeDir, pnpmStore))
	}
}

const pnpmStore = ".cache/pnpm-store"

// movePnpmStore uses a file for pnpm 10 and earlier, since npm warns of the variables that those read.
func (p *plan) movePnpmStore(dir string) {
	p.env = append(p.env, "pnpm_config_package_import_method=clone-or-copy")
	p.unset = append(p.unset, "NPM_CONFIG_CACHE", "npm_config_store_dir", "NPM_CONFIG_STORE_DIR", "PNPM_CONFIG_STORE_DIR")
	if npmrc, found := p.home[".npmrc"]; found {
		p.home[".npmrc"] = homeFile{text: strings.ReplaceAll("\n"+npmrc.text, "\nstore-dir", "\n;store-dir")[1:]}
	}
	name := ".config/pnpm/rc"
	if runtime.GOOS == "darwin" {
		name = "Library/Preferences/pnpm/rc"
	}
	p.home[name] = homeFile{text: p.home[name].text + "\nstore-dir=" + dir + "\npackage-import-method=clone-or-copy\n"}
}

// namesCache reports whether a variable's name says that it holds a folder that builds write.
func namesCache(name string) bool {
	return matches([]string{"*CACHE", "*CACHE_DIR", "*CACHE_FOLDER", "CARGO_TARGET_DIR"}, name) && name != "GRADLE_RO_DEP_CACHE"
}

// userCaches are where the user's own builds keep what they download and compile.
type userCaches struct {
	general   string
	goBuild   string
	goModules string
	npm       string
	pnpm      string
	yarn      string
	bun       string
	pip       string
	uv        string
	uvPythons string
	preCommit string
	corepack  string
	cargo     string
	maven     string
	gradle    string
	nuget     string
}

func findUserCaches(system string) userCaches {
	env := os.Getenv
	join := filepath.Join
	general := userPath(".cache")
	pnpm := userPath(".local/share/pnpm")
	yarn := "yarn"
	npm := userPath(".npm")
	uv := userPath(".cache/uv")
	switch system {
	case "darwin":
		general = userPath("Library/Caches")
		pnpm = userPath("Library/pnpm")
		yarn = "Yarn"
	case "windows":
		general = env("LOCALAPPDATA")
		pnpm = join(general, "pnpm")
		yarn = join("Yarn", "Cache")
		npm = join(general, "npm-cache")
		uv = join(general, "uv", "cache")
	}
	return userCaches{
		general:   general,
		goBuild:   cmp.Or(goSetting("GOCACHE"), join(general, "go-build")),
		goModules: cmp.Or(goSetting("GOMODCACHE"), join(cmp.Or(goSetting("GOPATH"), userPath("go")), "pkg", "mod")),
		npm:       cmp.Or(env("npm_config_cache"), env("NPM_CONFIG_CACHE"), npm),
		pnpm:      cmp.Or(env("npm_config_store_dir"), env("pnpm_config_store_dir"), join(cmp.Or(env("PNPM_HOME"), pnpm), "store")),
		yarn:      cmp.Or(env("YARN_CACHE_FOLDER"), join(general, yarn)),
		bun:       cmp.Or(env("BUN_INSTALL_CACHE_DIR"), userPath(".bun/install/cache")),
		pip:       cmp.Or(env("PIP_CACHE_DIR"), join(general, "pip")),
		uv:        cmp.Or(env("UV_CACHE_DIR"), uv),
		uvPythons: cmp.Or(env("UV_PYTHON_INSTALL_DIR"), userPath(".local/share/uv/python")),
		preCommit: cmp.Or(env("PRE_COMMIT_HOME"), userPath(".cache/pre-commit")),
		corepack:  cmp.Or(env("COREPACK_HOME"), userPath(".cache/node/corepack")),
		cargo:     userPath(".cargo"),
		maven:     userPath(".m2/repository"),
		gradle:    userPath(".gradle"),
		nuget:     cmp.Or(env("NUGET_PACKAGES"), userPath(".nuget/packages")),
	}
}

// forBuilds lists what a build must write where aes has no sandbox to give it caches of its own.
// On Windows the general folder is left out, since programs are installed there.
func (u userCaches) forBuilds(system string) []string {
	dirs := []string{
		u.goBuild, u.goModules, filepath.Join(filepath.Dir(u.goModules), "sumdb"), u.npm, u.pnpm, u.yarn, userPath(".yarn/berry"), u.bun, u.pip, u.uv,
		filepath.Join(u.cargo, "registry"), filepath.Join(u.cargo, "git"), os.Getenv("CARGO_TARGET_DIR"),
		u.maven, userPath(".m2/wrapper"), u.gradle, u.nuget,
	}
	if system != "windows" {
		dirs = append(dirs, u.general)
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) })
}

// goSettings is the usual path, in the home folder, of the file that `go env -w` writes.
func goSettings() string {
	if runtime.GOOS == "darwin" {
		return "Library/Application Support/go/env"
	}
	return ".config/go/env"
}

// goSetting returns the first path of a Go variable, which `go env -w` may have set.
func goSetting(name string) string {
	value := os.Getenv(name)
	if value == "" {
		dir, _ := os.UserConfigDir()
		settings, _ := os.ReadFile(cmp.Or(os.Getenv("GOENV"), filepath.Join(dir, "go", "env")))
		for line := range strings.Lines(string(settings)) {
			if rest, ok := strings.CutPrefix(line, name+"="); ok {
				value = strings.TrimSpace(rest)
			}
		}
	}
	first, _, _ := strings.Cut(value, string(os.PathListSeparator))
	return first
}
