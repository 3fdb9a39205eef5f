package sandbox

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// homeToolchains are the usual places of toolchains in a home folder. None is where its tool keeps a login.
var homeToolchains = strings.Fields(`
	.local/share/mise .local/state/mise .asdf .tool-versions .proto .local/share/aquaproj-aqua .pixi/envs .linuxbrew
	.nvm .config/nvm .nvmrc .node-version .volta .fnm .local/share/fnm .nodenv .bun .deno .node_modules
	.pyenv .python-version .local/share/uv/python .local/share/uv/tools .local/pipx .local/share/pipx .local/lib .rye .virtualenvs
	.conda/envs miniconda3 anaconda3 miniforge3 mambaforge micromamba .local/share/mamba
	.rustup .goenv .gvm sdk .sdkman .jenv .jdks .m2/toolchains.xml Android/Sdk .konan
	.rbenv .rvm .rubies .ruby-version .gem/ruby .local/share/gem/ruby .dotnet .ghcup .opam .juliaup .swiftly
	.nix-profile .local/state/nix/profile .guix-profile
	.config/git/ignore .config/git/attributes .editorconfig
	Library/Python Library/Java Library/Android/sdk Library/Developer/Toolchains`)

// toolchainVariables name a toolchain's folders, or certificates.
var toolchainVariables = strings.Fields(`
	MISE_DATA_DIR ASDF_DIR ASDF_DATA_DIR NVM_DIR VOLTA_HOME FNM_DIR BUN_INSTALL DENO_INSTALL NODE_PATH
	PYENV_ROOT VIRTUAL_ENV CONDA_PREFIX MAMBA_ROOT_PREFIX PIPX_HOME UV_PYTHON_INSTALL_DIR UV_TOOL_DIR
	RUSTUP_HOME GOROOT GOENV_ROOT SDKMAN_DIR JAVA_HOME MAVEN_HOME M2_HOME GRADLE_HOME ANDROID_HOME ANDROID_SDK_ROOT
	RBENV_ROOT GEM_HOME GEM_PATH DOTNET_ROOT LD_LIBRARY_PATH PKG_CONFIG_PATH CC CXX
	SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO GIT_SSL_CAPATH
	PIP_CERT CARGO_HTTP_CAINFO AWS_CA_BUNDLE NIX_SSL_CERT_FILE DENO_CERT CODEX_CA_CERTIFICATE NPM_CONFIG_CAFILE npm_config_cafile`)

// prefixParts are what programs in a bin folder need of the folder that holds it.
var prefixParts = strings.Fields("lib lib64 libexec include share conf boot jmods release")

// goRootParts are what Go needs besides.
var goRootParts = strings.Fields("pkg src go.env VERSION")

// generalFolders, in the home folder, hold the files of many programs.
var generalFolders = []string{
	".local", ".local/share", ".local/state", ".config", ".cache", "Library", "Library/Application Support", "Desktop", "Documents", "Downloads",
}

// showToolchains shows the toolchains in the home folders, and all that the PATH leads to.
func (p *plan) showToolchains() {
	for _, name := range append([]string{"Library/Application Support/fnm", "Library/Application Support/pipx"}, homeToolchains...) {
		p.showNarrow(userPath(name))
		for _, home := range homeFolders() {
			p.showNarrow(filepath.Join(home, name))
		}
	}
	for _, name := range toolchainVariables {
		for _, path := range filepath.SplitList(os.Getenv(name)) {
			p.showNarrow(path)
		}
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if !filepath.IsAbs(dir) || slices.Contains([]string{"/bin", "/sbin", "/usr/bin", "/usr/sbin"}, dir) {
			continue
		}
		dir = filepath.Clean(dir)
		if isBin(dir) || isBin(resolve(dir)) {
			p.showBin(dir)
		}
		p.showEntries(dir)
	}
}

// isBin reports whether a folder's name says that it holds only programs and their parts.
func isBin(dir string) bool {
	return matches([]string{"*bin", "shims", "libexec", "pnpm"}, filepath.Base(dir)) || strings.Contains(dir, "/node_modules/")
}

// showEntries shows what the links in a folder on the PATH lead to. Of a folder that is still hidden,
// such as one of dotfiles, it shows the programs and their libraries.
func (p *plan) showEntries(dir string) {
	isHidden := p.hides(resolve(dir))
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !isHidden && entry.Type()&os.ModeSymlink == 0 {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		info, err := os.Stat(path)
		switch {
		case err != nil:
		case !isHidden, info.Mode().IsRegular() && info.Mode()&0o100 != 0:
			p.showProgram(path)
		case p.isGeneral(resolve(dir)):
		case info.IsDir() && slices.Contains([]string{"lib", "lib64", "libexec", "node_modules"}, entry.Name()),
			matches([]string{"*.so", "*.dylib", "*.dll", "*.jar"}, entry.Name()), strings.Contains(entry.Name(), ".so."):
			p.showNarrow(path)
		}
	}
}

// isGeneral reports whether a folder holds more than one program's files.
func (p *plan) isGeneral(dir string) bool {
	for path, r := range p.rules {
		if r.level == hidden && within(path, dir) {
			return true
		}
	}
	return slices.ContainsFunc(homePaths(dir), func(name string) bool { return slices.Contains(generalFolders, name) })
}

// showNarrow shows a path unless it is a general folder.
func (p *plan) showNarrow(path string) {
	if exists(path) && filepath.IsAbs(path) && !p.isGeneral(resolve(path)) {
		p.grant(filepath.Clean(path))
	}
}

// showBin shows a folder of programs, and the installation that they run from.
func (p *plan) showBin(dir string) {
	if !isDir(dir) {
		return
	}
	p.showNarrow(dir)
	for _, bin := range slices.Compact([]string{dir, resolve(dir)}) {
		prefix := filepath.Dir(bin)
		packages, _, inPackages := strings.Cut(bin+"/", "/node_modules/")
		switch {
		case !p.hides(prefix):
		case inPackages:
			p.showNarrow(packages + "/node_modules")
		case filepath.Base(bin) != "bin":
		case exists(filepath.Join(prefix, "pyvenv.cfg")), exists(filepath.Join(prefix, "conda-meta")):
			p.showNarrow(prefix)
			p.showProgram(filepath.Join(bin, "python"))
		case within(prefix, p.checkout): // its lib is the project's code
		default:
			parts := prefixParts
			if exists(filepath.Join(prefix, "pkg", "tool")) {
				parts = slices.Concat(parts, goRootParts)
			}
			for _, part := range parts {
				p.showNarrow(filepath.Join(prefix, part))
			}
		}
	}
}

// showProgram shows a program and its installation, where the layout tells what that is.
func (p *plan) showProgram(path string) {
	resolved, links := follow(path)
	if resolved == "" || isDir(resolved) {
		return
	}
	wasHidden := p.hides(resolved)
	if !p.grant(path) || !wasHidden {
		return
	}
	for _, l := range append(links, link{path: resolved}) {
		dir := filepath.Dir(l.path)
		if filepath.Base(dir) == "bin" || strings.Contains(dir, "/node_modules/") {
			p.showBin(dir)
		}
	}
	for _, apps := range []string{userPath(".local/share"), userPath(".local/opt"), userPath("opt")} {
		if within(filepath.Dir(resolved), apps) {
			p.showFolderOf(resolved)
		}
	}
	p.showInterpreter(resolved)
}

// showFolderOf shows the folder that holds a program, unless that is general or the top of a repository.
func (p *plan) showFolderOf(program string) {
	dir := filepath.Dir(resolve(program))
	if p.hides(dir) && !exists(filepath.Join(dir, ".git")) {
		p.showNarrow(dir)
	}
}

// showInterpreter shows the program on a script's first line.
func (p *plan) showInterpreter(script string) {
	if info, err := os.Stat(script); err != nil || !info.Mode().IsRegular() {
		return
	}
	file, err := os.Open(script)
	if err != nil {
		return
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 256))
	line, _, _ := bytes.Cut(start, []byte("\n"))
	command, isScript := strings.CutPrefix(string(line), "#!")
	words := strings.Fields(command)
	if isScript && len(words) > 0 {
		p.showProgram(words[0])
	}
}

// showCommand shows what a command line of the user's names: the program's installation, and the files in its arguments.
func (p *plan) showCommand(argv []string) {
	for i, arg := range argv {
		if _, value, isFlag := strings.Cut(arg, "="); isFlag && strings.HasPrefix(arg, "-") {
			arg = value
		}
		if i == 0 {
			arg, _ = exec.LookPath(arg)
		}
		switch {
		case !filepath.IsAbs(arg) || !exists(arg):
		case isDir(arg):
			p.showNarrow(arg)
		case i == 0 || isScript(arg):
			p.showProgram(arg)
			p.showFolderOf(arg)
		default:
			p.grant(arg)
		}
	}
}

// isScript reports whether a file is code, which may load the files beside it.
func isScript(path string) bool {
	return slices.Contains(strings.Fields(".sh .bash .py .js .mjs .cjs .ts .rb .pl .php .jar"), filepath.Ext(path))
}
