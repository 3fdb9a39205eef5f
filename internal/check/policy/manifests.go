package policy

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"aes/internal/config"
	"aes/internal/paths"
	"aes/internal/text"
)

// A readFunc adds a file's dependencies to d, and reports whether it understood the file.
type readFunc func(content string, d deps) bool

// reader returns the reader for a manifest or lock file, or nil for any other file.
func reader(name string) readFunc {
	base := strings.ToLower(path.Base(name))
	switch base {
	case "go.mod", "go.work":
		return readGoMod
	case "go.sum", "go.work.sum":
		return statements(`(?m)^(\S+ \S+) (\S+)`)
	case "package.json":
		return tables(json.Unmarshal, "dependencies devDependencies peerDependencies optionalDependencies overrides resolutions pnpm.overrides")
	case "composer.json":
		return tables(json.Unmarshal, "require require-dev repositories")
	case "deno.json":
		return tables(json.Unmarshal, "imports")
	case "pipfile.lock":
		return tables(json.Unmarshal, "default develop")
	case "packages.lock.json":
		return tables(json.Unmarshal, "dependencies.*")
	case "composer.lock":
		return tables(json.Unmarshal, "packages packages-dev")
	case "package-lock.json", "npm-shrinkwrap.json":
		return readNPMLock
	case "pyproject.toml":
		return readPyproject
	case "pipfile":
		return tables(config.DecodeTOML, "packages dev-packages source")
	case "cargo.toml":
		return tables(config.DecodeTOML, "dependencies dev-dependencies build-dependencies workspace.dependencies patch.* replace "+
			"target.*.dependencies target.*.dev-dependencies target.*.build-dependencies")
	case "libs.versions.toml":
		return tables(config.DecodeTOML, "versions libraries plugins")
	case "cargo.lock", "uv.lock":
		return tomlLock(true)
	case "poetry.lock", "pdm.lock":
		return tomlLock(false)
	case "setup.py":
		return requirementLists(`(?s)(?:_requires?|\b(?i:requirements|requires))\s*=\s*(\[(?:"[^"]*"|'[^']*'|[^\]"'])*\]|\{.*?\})`, `["']([^"'\n]+)["']`)
	case "setup.cfg":
		return requirementLists(`(?m)(?:^\w+_requires?\s*=(.*(?:\n[ \t]+.*)*)|^\[options\.extras_require\]((?:\n[^\[\n].*|\n)*))`, `(?m)^\s*(\w.*)`)
	case "gemfile":
		return statements(`(?m)^\s*(?:gem|source|git)[ (]+["']([^"']+)["']([^#\n]*)`)
	case "gemfile.lock":
		return readGemLock
	case "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts":
		return statements(`["']([\w.-]+:[\w.-]+)(:[^"'\s]+)?["']`, `\bid[ (]+["']([\w.-]+)["']\)?\s+version(.*)`,
			`\b(libs\.[\w.]+)()`, `\bname\s*[:=]\s*["']([\w.-]+)["']\s*,\s*version(.*)`, `\b(maven)\s*[({]\s*(.*)`)
	case "gradle.lockfile":
		return statements(`(?m)^([\w.-]+:[\w.-]+):([^=]+)`)
	case "pom.xml", "packages.config":
		return readXML
	case ".gitmodules":
		return statements(`(?m)^\s*(url|branch)\s*=(.*)`)
	case "yarn.lock", "pnpm-lock.yaml":
		return readBlocks
	}
	ext := path.Ext(base)
	switch {
	case paths.NamedAsLockFile(base) || base == "paket.dependencies": // any edit counts
		return func(string, deps) bool { return false }
	case text.OneOf(ext, ".csproj", ".fsproj", ".vbproj", ".props"):
		return readXML
	case ext == ".gemspec":
		return statements(`add_\w*dependency[ (]+["']([^"']+)["']([^#\n]*)`)
	case text.OneOf(ext, ".txt", ".in") && (strings.Contains(base, "requirements") || base == "constraints.txt" || path.Base(path.Dir(name)) == "requirements"):
		return readRequirements
	}
	return nil
}

// statements returns a reader that uses patterns with two groups: a dependency's name, and its version or
// source.
func statements(patterns ...string) readFunc {
	return func(content string, d deps) bool {
		for _, pattern := range patterns {
			for _, m := range regexp.MustCompile(pattern).FindAllStringSubmatch(content, -1) {
				d.add(m[1], strings.Trim(squeeze(strings.ReplaceAll(m[2], "'", `"`)), ",:)"))
			}
		}
		return true
	}
}

func squeeze(s string) string { return strings.Join(strings.Fields(s), "") }

// readGoMod reads go.mod and go.work. It uses the syntax tree, since a lax parse drops replace and exclude.
func readGoMod(content string, d deps) bool {
	file, err := modfile.ParseLax("go.mod", []byte(content), nil)
	if err != nil {
		return false
	}
	for _, require := range file.Require {
		d.add(require.Mod.Path, require.Mod.Version)
		if require.Indirect {
			d.add(require.Mod.Path, indirect)
		}
	}
	add := func(words []string) {
		if len(words) > 1 && text.OneOf(words[0], "replace", "exclude") {
			d.add(strings.Trim(words[1], `"`), strings.ReplaceAll(strings.Join(words, " "), `"`, ""))
		}
	}
	for _, statement := range file.Syntax.Stmt {
		switch statement := statement.(type) {
		case *modfile.Line:
			add(statement.Token)
		case *modfile.LineBlock:
			for _, line := range statement.Line {
				add(slices.Concat(statement.Token, line.Token))
			}
		}
	}
	return true
}

func readRequirements(content string, d deps) bool {
	for line := range strings.Lines(strings.ReplaceAll(content, "\\\n", " ")) {
		line, _, _ = strings.Cut(" "+line, " #")
		d.addRequirement(line)
	}
	return true
}

// addRequirement adds a Python requirement. An option or an address is its own name.
func (d deps) addRequirement(line string) {
	line = strings.TrimSpace(line)
	if line == "" || line[0] == '#' {
		return
	}
	end := strings.IndexAny(line+" ", " \t<>=!~;[(@")
	if line[0] == '-' || strings.Contains(line[:end], "/") {
		end = len(line)
	}
	d.add(strings.ToLower(line[:end]), squeeze(line[end:]))
}

// requirementLists reads the Python requirements, matched by item, in the parts of a file matched by list.
func requirementLists(list, item string) readFunc {
	return func(content string, d deps) bool {
		items := regexp.MustCompile(item)
		for _, part := range regexp.MustCompile(list).FindAllStringSubmatch(content, -1) {
			if strings.HasPrefix(part[0], "python_") {
				continue
			}
			for _, m := range items.FindAllStringSubmatch(strings.Join(part[1:], "\n"), -1) {
				d.addRequirement(m[1])
			}
		}
		return true
	}
}

func readPyproject(content string, d deps) bool {
	ok := tables(config.DecodeTOML, "project.dependencies project.optional-dependencies.* dependency-groups.* build-system.requires "+
		"tool.poetry.dependencies tool.poetry.dev-dependencies tool.poetry.group.*.dependencies tool.poetry.source "+
		"tool.uv.dev-dependencies tool.uv.sources tool.uv.index tool.uv.override-dependencies tool.pdm.dev-dependencies.*")(content, d)
	// The interpreter and the usual build back ends are part of any new project.
	for name := range strings.FieldsSeq("python setuptools wheel hatchling poetry-core flit_core flit-core pdm-backend uv_build") {
		if !d[name].fromOtherSource() {
			delete(d, name)
		}
	}
	return ok
}

// tables reads the tables or lists at dotted paths, in which * is any key.
func tables(unmarshal func([]byte, any) error, paths string) readFunc {
	return func(content string, d deps) bool {
		var root map[string]any
		if unmarshal([]byte(content), &root) != nil {
			return false
		}
		for at := range strings.FieldsSeq(paths) {
			d.addTable(root, strings.Split(at, "."))
		}
		delete(d, "php")
		return true
	}
}

func (d deps) addTable(node any, at []string) {
	switch node := node.(type) {
	case map[string]any:
		for key, value := range node {
			if len(at) == 0 {
				d.addValue(key, value)
			} else if at[0] == "*" || at[0] == key {
				d.addTable(value, at[1:])
			}
		}
	case []map[string]any:
		for _, item := range node {
			d.addTable([]any{item}, at)
		}
	case []any:
		for _, item := range node {
			switch item := item.(type) {
			case string:
				d.addRequirement(item)
			case map[string]any:
				name, _ := item["name"].(string)
				d.addValue(cmp.Or(name, "a source"), item)
			}
		}
	}
}

// addValue adds one dependency, unless it is a package of the same workspace, whose version changes with
// each release.
func (d deps) addValue(name string, value any) {
	table, _ := value.(map[string]any)
	local, _ := table["path"].(string)
	spec, _ := value.(string)
	if table["workspace"] == true || local != "" && !path.IsAbs(local) || strings.HasPrefix(spec, "workspace:") {
		return
	}
	d.add(name, cmp.Or(spec, canonical(value)))
}

// canonical writes decoded JSON or TOML with its keys in order.
func canonical(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		return err.Error()
	}
	return string(data)
}

func readNPMLock(content string, d deps) bool {
	var lock struct {
		Packages map[string]struct {
			Version, Resolved, Integrity string
			Link                         bool
		}
	}
	if json.Unmarshal([]byte(content), &lock) != nil {
		return false
	}
	if lock.Packages == nil {
		return tables(json.Unmarshal, "dependencies")(content, d)
	}
	const folder = "node_modules/"
	for at, p := range lock.Packages {
		i := strings.LastIndex(at, folder)
		if i >= 0 && !p.Link {
			d.add(at[i+len(folder):], p.Version+" "+p.Resolved+" "+p.Integrity)
		}
	}
	return true
}

// tomlLock reads [[package]] tables. In a lock that listsOwn packages, those have no outside source.
func tomlLock(listsOwn bool) readFunc {
	return func(content string, d deps) bool {
		var lock struct{ Package []map[string]any }
		if config.DecodeTOML([]byte(content), &lock) != nil {
			return false
		}
		for _, p := range lock.Package {
			source, _ := p["source"].(map[string]any)
			if listsOwn && (p["source"] == nil || source["editable"] != nil || source["virtual"] != nil) {
				continue
			}
			name, _ := p["name"].(string)
			d.add(name, canonical([]any{p["version"], p["source"], p["checksum"], p["sdist"], p["wheels"], p["files"]}))
		}
		return true
	}
}

func readGemLock(content string, d deps) bool {
	for section := range strings.SplitSeq(content, "\n\n") {
		if strings.HasPrefix(section, "GEM") || strings.HasPrefix(section, "GIT") {
			statements(`(?m)^ {4}(\S+) \((.*)\)`, `(?m)^ {2}(remote|revision): (.*)`)(section, d)
		}
	}
	return true
}

// readBlocks reads the locks of Yarn and pnpm: a "name@range:" line, then its indented facts.
func readBlocks(content string, d deps) bool {
	head := regexp.MustCompile(`^(?:  )?["']?/?(@?[^@\s"']+)(?:@|/\d).*:\s*$`)
	name := ""
	for line := range strings.Lines(content) {
		m := head.FindStringSubmatch(line)
		if m != nil {
			name = m[1]
			if strings.Contains(line, "@workspace:") {
				name = ""
			} else if line[0] == ' ' {
				d.add(name, strings.TrimSpace(line))
			}
		} else if words := strings.Fields(line); name != "" && len(words) > 1 &&
			text.OneOf(strings.TrimSuffix(words[0], ":"), "version", "resolved", "resolution", "integrity", "checksum") {
			d.add(name, squeeze(line))
		}
	}
	return true
}

// element is any XML element.
type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Children   []element  `xml:",any"`
	Text       string     `xml:",chardata"`
}

// get returns the attribute or the child with a name.
func (e element) get(name string) string {
	for _, a := range e.Attributes {
		if strings.EqualFold(a.Name.Local, name) {
			return a.Value
		}
	}
	for _, child := range e.Children {
		if strings.EqualFold(child.XMLName.Local, name) {
			return strings.TrimSpace(child.Text)
		}
	}
	return ""
}

func (e element) walk(visit func(element)) {
	visit(e)
	for _, child := range e.Children {
		child.walk(visit)
	}
}

// readXML reads Maven's and .NET's project files.
func readXML(content string, d deps) bool {
	var root element
	decoder := xml.NewDecoder(strings.NewReader(content))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil } // already decoded
	if err := decoder.Decode(&root); err != nil {
		return errors.Is(err, io.EOF)
	}
	own := root
	properties := map[string]string{}
	root.walk(func(e element) {
		if e.XMLName.Local == "parent" && root.get("groupId") == "" {
			own = e
		}
		if text.OneOf(e.XMLName.Local, "properties", "PropertyGroup") {
			for _, p := range e.Children {
				properties[p.XMLName.Local] = strings.TrimSpace(p.Text)
			}
		}
	})
	root.walk(func(e element) {
		version := e.get("version")
		version = cmp.Or(properties[strings.Trim(version, "${}()")], version)
		switch e.XMLName.Local {
		case "dependency", "plugin", "extension", "parent":
			if e.get("groupId") != own.get("groupId") || e.get("version") != own.get("version") { // not a sibling module
				d.add(e.get("groupId")+":"+e.get("artifactId"), version)
			}
		case "repository", "pluginRepository":
			d.add("the repository "+e.get("id"), e.get("url"))
		case "PackageReference", "PackageVersion", "GlobalPackageReference", "package":
			d.add(cmp.Or(e.get("Include"), e.get("Update"), e.get("id")), cmp.Or(e.get("VersionOverride"), version))
		}
	})
	return true
}
