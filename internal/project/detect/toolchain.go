package detect

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
)

// host is the machine's programs: those on PATH, and those that mise, asdf or nvm keep.
type host struct {
	getenv  func(name string) string
	folders []string // the toolchains chosen so far
	found   map[string]bool
}

func thisHost() *host { return &host{getenv: os.Getenv, found: map[string]bool{}} }

// programsOf returns the programs that all of a stack's commands rest on.
func programsOf(stack string) []string {
	switch stack {
	case python:
		return []string{"python3"}
	case maven, gradle:
		return []string{"java"}
	case "":
		return nil
	}
	return []string{stack}
}

// toolNames returns the names under which version managers keep a tool or a program.
func toolNames(name string) []string {
	for _, names := range [][]string{
		{"node", "nodejs"}, {"go", "golang"}, {"python", "python3"}, {"rust", "cargo"}, {"maven", "mvn"}, {"dotnet", "dotnet-core"},
	} {
		if slices.Contains(names, name) {
			return names
		}
	}
	return []string{name}
}

// pin chooses the installed toolchains whose versions the project names.
func (h *host) pin(t *tree) {
	pinned := map[string]bool{}
	use := func(tool, version string) {
		tool = toolNames(tool)[0]
		if !pinned[tool] && version != "" && version != "system" {
			pinned[tool] = h.use(tool, version)
		}
	}
	dirs := slices.Concat([]string{"."}, t.folders(anyStack, "*mise.toml", ".tool-versions"), t.folders(node, ".n*"),
		t.folders(python, ".python-version"), t.folders(ruby, ".ruby-version"))
	for _, dir := range slices.Compact(dirs) {
		var mise struct{ Tools map[string]any }
		text := t.read(dir, "mise.toml", ".mise.toml", ".config/mise.toml", ".config/mise/config.toml")
		if text != "" {
			_, _ = toml.Decode(text, &mise) // A broken file pins nothing.
		}
		for _, tool := range slices.Sorted(maps.Keys(mise.Tools)) {
			for _, value := range asList(mise.Tools[tool]) {
				use(tool, cmp.Or(asText(value), asText(asMap(value)["version"])))
			}
		}
		for row := range strings.Lines(t.read(dir, ".tool-versions")) {
			fields := strings.Fields(row)
			if len(fields) > 1 {
				use(fields[0], fields[1])
			}
		}
		for _, file := range []string{".nvmrc", ".node-version", ".python-version", ".ruby-version", ".java-version"} {
			tool := strings.NewReplacer("-version", "", "nvmrc", "node").Replace(file[1:])
			use(tool, strings.TrimPrefix(pinnedVersion(t.read(dir, file)), tool+"-"))
		}
	}
}

// pinnedVersion returns the first line of a version file that is neither empty nor a comment.
func pinnedVersion(content string) string {
	for row := range strings.Lines(content) {
		row, _, _ = strings.Cut(row, "#")
		version := strings.TrimSpace(row)
		if version != "" {
			return version
		}
	}
	return ""
}

// has reports whether a program can run. For one that is not on PATH, it chooses a version manager's newest.
func (h *host) has(program string) bool {
	program = firstWord(program)
	found, cached := h.found[program]
	if cached || program == "" || isPlumbing(program) {
		return found
	}
	found = slices.ContainsFunc(slices.Concat(h.folders, filepath.SplitList(h.getenv("PATH"))), func(dir string) bool {
		// The checks cannot reach the user's active virtual environment.
		return filepath.IsAbs(dir) && filepath.Dir(dir) != h.getenv("VIRTUAL_ENV") && isProgram(filepath.Join(dir, program))
	})
	h.found[program] = found || h.use(program, "latest")
	return h.found[program]
}

// use chooses the newest installed version of a tool that fits, and reports whether there is one.
func (h *host) use(tool, version string) bool {
	home := h.getenv("HOME")
	if home == "" || !filepath.IsLocal(tool) {
		return false
	}
	data := cmp.Or(h.getenv("XDG_DATA_HOME"), filepath.Join(home, ".local/share"))
	var stores []string
	for _, name := range toolNames(tool) {
		stores = append(stores,
			filepath.Join(cmp.Or(h.getenv("MISE_DATA_DIR"), filepath.Join(data, "mise")), "installs", name),
			filepath.Join(cmp.Or(h.getenv("ASDF_DATA_DIR"), filepath.Join(home, ".asdf")), "installs", name))
	}
	if tool == "node" {
		nvm := cmp.Or(h.getenv("NVM_DIR"), filepath.Join(home, ".nvm"))
		stores = append(stores, filepath.Join(nvm, "versions/node"))
		version = nvmAlias(nvm, version)
	}
	version = strings.TrimSuffix(strings.TrimPrefix(version, "v"), ".x")
	best := ""
	bestVersion := ""
	for _, store := range stores {
		entries, _ := os.ReadDir(store) // Most stores do not exist.
		for _, entry := range entries {
			installed := strings.TrimPrefix(entry.Name(), "v")
			fits := installed == version || strings.HasPrefix(installed, version+".") || version == "latest" && entry.IsDir()
			if fits && (best == "" || compareVersions(installed, bestVersion) > 0) {
				best = filepath.Join(store, entry.Name())
				bestVersion = installed
			}
		}
	}
	if best == "" {
		return false
	}
	dir := programFolder(best)
	if !slices.Contains(h.folders, dir) {
		h.folders = append(h.folders, dir)
	}
	return true
}

// nvmAlias follows a name such as lts/iron to its version.
func nvmAlias(nvm, version string) string {
	for range 3 {
		if !filepath.IsLocal(version) {
			break
		}
		target, err := os.ReadFile(filepath.Join(nvm, "alias", version))
		if err != nil {
			break
		}
		version = strings.TrimSpace(string(target))
	}
	return version
}

// programFolder returns the folder of an installed tool that holds its programs.
func programFolder(installed string) string {
	candidates := []string{filepath.Join(installed, "go/bin"), filepath.Join(installed, "bin")}
	entries, _ := os.ReadDir(installed) // An archive may have brought a folder of its own.
	if len(entries) == 1 {
		inner := filepath.Join(installed, entries[0].Name())
		candidates = append(candidates, filepath.Join(inner, "bin"), inner)
	}
	for _, dir := range candidates {
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			return dir
		}
	}
	return installed
}

func isProgram(name string) bool {
	for _, suffix := range []string{"", ".exe", ".cmd"} {
		if info, err := os.Stat(name + suffix); err == nil && !info.IsDir() {
			return true
		}
	}
	return false
}

func compareVersions(a, b string) int {
	return slices.CompareFunc(words(a), words(b), func(a, b string) int {
		m, _ := strconv.Atoi(a) // A word counts as 0.
		n, _ := strconv.Atoi(b)
		return cmp.Compare(m, n)
	})
}
