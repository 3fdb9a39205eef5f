package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"aes/internal/secret"
	"aes/internal/text"
)

// A settingsFile is a package manager's, at its usual path in the home folder.
type settingsFile struct {
	usual string
	// variables may name another path. A command does not get them.
	variables []string
	// loginsOnly says that nothing is left once the logins are taken out.
	loginsOnly bool
}

func settingsFiles() []settingsFile {
	files := []settingsFile{
		{usual: ".npmrc", variables: []string{"npm_config_userconfig", "NPM_CONFIG_USERCONFIG"}},
		{usual: ".config/pip/pip.conf", variables: []string{"PIP_CONFIG_FILE"}},
		{usual: ".config/uv/uv.toml", variables: []string{"UV_CONFIG_FILE"}},
		{usual: goSettings(), variables: []string{"GOENV"}},
		{usual: ".netrc", variables: []string{"NETRC"}, loginsOnly: true},
	}
	const mac = "Library/Application Support/"
	for _, usual := range append(strings.Fields(`
		.config/pnpm/rc .config/pnpm/config.yaml Library/Preferences/pnpm/rc Library/Preferences/pnpm/config.yaml
		.yarnrc .yarnrc.yml .bunfig.toml .config/.bunfig.toml .pip/pip.conf .config/pypoetry/config.toml .condarc
		.cargo/config .cargo/config.toml .m2/settings.xml .mavenrc .gradle/gradle.properties .gradle/init.gradle
		.nuget/NuGet/NuGet.Config .config/NuGet/NuGet.Config .bundle/config .gemrc .composer/config.json .config/composer/config.json
		.config/mise/config.toml .asdfrc`), mac+"pip/pip.conf", mac+"pypoetry/config.toml") {
		files = append(files, settingsFile{usual: usual})
	}
	for _, usual := range append(strings.Fields(`
		.config/pnpm/auth.ini Library/Preferences/pnpm/auth.ini .config/pypoetry/auth.toml .local/share/uv/credentials/credentials.toml
		.cargo/credentials .cargo/credentials.toml .m2/settings-security.xml .composer/auth.json .config/composer/auth.json`),
		mac+"pypoetry/auth.toml") {
		files = append(files, settingsFile{usual: usual, loginsOnly: true})
	}
	return files
}

// source returns the path of the user's own file.
func (f settingsFile) source() string {
	path := userPath(f.usual)
	for _, name := range f.variables {
		path = cmp.Or(os.Getenv(name), path)
	}
	return path
}

const maxSettings = 1 << 20

// copySettings puts the package managers' settings in the command's home. Their logins are taken out unless asked for.
func (p *plan) copySettings(logins bool, granted []string) {
	for _, file := range settingsFiles() {
		p.unset = append(p.unset, file.variables...)
		data, err := text.ReadFile(file.source(), maxSettings)
		if err != nil || file.loginsOnly && !logins {
			continue
		}
		content := withoutForgeTokens(string(data))
		if !logins {
			content = scrubSettings(content, granted)
		}
		p.home[file.usual] = homeFile{text: content}
		for _, match := range patterns().certificate.FindAllStringSubmatch(content, -1) {
			p.showNarrow(expandHome(match[1]))
		}
		// Cargo and Yarn also read the settings of every folder above the workspace, and stop at one that they can see but not open.
		if !p.mounts && content == string(data) {
			p.show(file.source())
		}
	}
}

// withheldFiles lists the settings files whose logins only set-up gets.
func (s *Sandbox) withheldFiles() []string {
	if !s.Confines() {
		return nil
	}
	var files []string
	for _, file := range settingsFiles() {
		data, err := text.ReadFile(file.source(), maxSettings)
		if err == nil && !s.granted(resolve(file.source()), s.cfg.Readable) &&
			(file.loginsOnly || scrubSettings(string(data), s.cfg.Env) != string(data)) {
			files = append(files, "~/"+file.usual)
		}
	}
	for _, file := range s.basis().logins {
		if file.forSetup && !s.granted(file.path, s.cfg.Readable) {
			files = append(files, file.path)
		}
	}
	return files
}

func isXML(content string) bool {
	return strings.HasPrefix(strings.TrimLeft(content, "\uFEFF \t\r\n"), "<")
}

func expandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	return path
}

type loginPatterns struct {
	element     *regexp.Regexp
	assignment  *regexp.Regexp
	bundler     *regexp.Regexp
	userInfo    *regexp.Regexp
	reference   *regexp.Regexp
	certificate *regexp.Regexp
}

var patterns = sync.OnceValue(func() loginPatterns {
	var elements []string
	for name := range strings.FieldsSeq(`servers packageSourceCredentials apikeys [\w.-]*(?:password|passphrase|token|secret|key)`) {
		elements = append(elements, `<`+name+`>.*?</`+name+`>`)
	}
	const value = `(?:"""(?s:.*?)"""|'''(?s:.*?)'''|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[^\s{\[](?:\\\r?\n|[^\r\n])*)`
	return loginPatterns{
		element: regexp.MustCompile(`(?is)` + strings.Join(elements, "|") + `|<add\s[^>]*key="[^"]*password"[^>]*>`),
		assignment: regexp.MustCompile(
			`(?i)((?:token|password|passwd|passphrase|secret|_auth|authident|key|pass|pwd)["']?[ \t]*(?:=|:[ \t])[ \t]*)(` + value + `)`),
		bundler:     regexp.MustCompile(`(?m)^BUNDLE_(\S+__\S*): .*\n?`),
		userInfo:    regexp.MustCompile(`(?i)(https?://)[^/\s"']*@`),
		reference:   regexp.MustCompile(`^["']?\$\{(\w+)\}["']?$`),
		certificate: regexp.MustCompile(`(?im)^\s*(?:cafile|cert|cainfo|httpsCaFilePath|ssl_verify|BUNDLE_SSL_CA_CERT)\s*[=:]\s*["']?([~/][^"'\r\n]*)`),
	}
})

// withoutLogins returns a settings file with its tokens and passwords emptied. It keeps a reference to a granted variable.
func withoutLogins(content string, granted []string) string {
	re := patterns()
	content = withoutUserInfo(content)
	if isXML(content) {
		return secret.Redact(re.element.ReplaceAllString(content, ""))
	}
	content = re.assignment.ReplaceAllStringFunc(content, func(assignment string) string {
		parts := re.assignment.FindStringSubmatch(assignment)
		name := re.reference.FindStringSubmatch(parts[2])
		if name != nil && matches(granted, name[1]) {
			return assignment
		}
		return parts[1] + `""`
	})
	// Bundler keeps a login under the name of its host.
	content = re.bundler.ReplaceAllStringFunc(content, func(line string) string {
		kind, _, _ := strings.Cut(strings.TrimPrefix(line, "BUNDLE_"), "__")
		if kind == "MIRROR" || kind == "BUILD" || kind == "PATH" {
			return line
		}
		return ""
	})
	return secret.Redact(content)
}

// withoutUserInfo takes the user and the password out of web addresses.
func withoutUserInfo(s string) string {
	if !strings.Contains(s, "@") {
		return s
	}
	return patterns().userInfo.ReplaceAllString(s, "$1")
}
