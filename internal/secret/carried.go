package secret

import (
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"aes/internal/paths"
)

const (
	// maxCarried is the size above which a carried file is data, and no list of settings.
	maxCarried = 256 << 10
	// shortestPassword is the length below which even a password is too common to be looked for.
	shortestPassword = 6
)

// AddCarried makes the credentials in the settings files that globs name under
// dir count as secrets. A value that a file's example also has is a public one.
func AddCarried(dir string, globs []string) {
	files := os.DirFS(dir)
	for _, glob := range globs {
		// What cannot be read here fails with its own message when it is carried.
		names, _ := paths.Expand(files, glob)
		for _, name := range names {
			_ = fs.WalkDir(files, name, func(file string, entry fs.DirEntry, _ error) error {
				switch {
				case entry == nil:
				case entry.IsDir() && (entry.Name() == ".git" || paths.IsDependencyFolder(entry.Name())):
					return fs.SkipDir
				case !entry.IsDir() && holdsSettings(file, file == name):
					addFile(files, file)
				}
				return nil
			})
		}
	}
}

var exampleWords = []string{"example", "sample", "template", "dist", "defaults"}

// holdsSettings reports whether a carried file may hold credentials. Any file may
// that carry names by itself, and in a carried folder those that look like settings.
func holdsSettings(file string, named bool) bool {
	words := strings.Split(strings.ToLower(path.Base(file)), ".")
	has := func(list ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(list, word) })
	}
	if has(exampleWords...) || has("lock", "package-lock", "md", "sum") {
		return false
	}
	return named || len(words) == 1 ||
		has("env", "envrc", "vars", "json", "yaml", "yml", "toml", "ini", "cfg", "conf", "properties", "tfvars", "key", "txt", "npmrc", "pypirc", "netrc")
}

func addFile(files fs.FS, name string) {
	values := credentialsIn(name, readSmall(files, name))
	if len(values) == 0 {
		return
	}
	var examples strings.Builder
	ext := path.Ext(name)
	for _, word := range exampleWords {
		for _, example := range []string{name + "." + word, strings.TrimSuffix(name, ext) + "." + word + ext, path.Join(path.Dir(name), ".env."+word)} {
			examples.WriteString(readSmall(files, example))
		}
	}
	for _, value := range values {
		if !strings.Contains(examples.String(), value) {
			add(carriedRule, value)
		}
	}
}

func readSmall(files fs.FS, name string) string {
	info, err := fs.Stat(files, name)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxCarried {
		return ""
	}
	data, _ := fs.ReadFile(files, name) // what cannot be read is not carried either
	return asText(data)
}

// setting matches a name and its value, as in .env, YAML, JSON, TOML, INI and .netrc.
var setting = pattern{source: `(?:([\w.-]+)["']?[ \t]*[=:][ \t]*|\b(password)[ \t]+)(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|([^\s{\[].*))`}

// credentialsIn returns the values in a settings file that are no ordinary ones.
func credentialsIn(file, content string) []string {
	found := map[string]bool{}
	content = strings.TrimSpace(content)
	if !strings.ContainsAny(strings.TrimRight(content, "="), "=: \n") && secretSetting(path.Base(file), content) {
		found[content] = true // the whole file is a key
	}
	for rest := content; ; {
		m := setting.get().FindStringSubmatch(rest)
		if m == nil {
			return slices.Sorted(maps.Keys(found))
		}
		_, rest, _ = strings.Cut(rest, m[0])
		bare, _, _ := strings.Cut(m[5], " #")
		name := m[1] + m[2]
		value := m[3] + m[4] + strings.TrimSpace(bare)
		if strings.HasPrefix(value, "/") && m[5] != "" { // as in //registry/:_authToken=VALUE
			rest = m[5] + rest
		}
		if strings.HasPrefix(value, "//") {
			value = name + ":" + value
		}
		if strings.Contains(value, "://") {
			for _, part := range secretsInURL(value, true) {
				found[part] = true
			}
		} else if secretSetting(name, value) {
			found[value] = true
		}
	}
}

// secretsInURL returns an address's password and, with keys, the keys in its user, path and query.
func secretsInURL(value string, keys bool) []string {
	address, err := url.Parse(strings.TrimPrefix(value, "jdbc:"))
	if err != nil || address.Host == "" {
		return nil
	}
	var found []string
	password, _ := address.User.Password()
	if password != address.User.Username() && secretSetting("password", password) {
		found = append(found, password)
	}
	if !keys {
		return found
	}
	for _, part := range append(strings.Split(address.Path, "/"), address.User.Username()) {
		if looksRandom(part) {
			found = append(found, part)
		}
	}
	for name, values := range address.Query() {
		if secretSetting(name, values[0]) {
			found = append(found, values[0])
		}
	}
	return found
}

var (
	secretName = pattern{source: `(?i)(pass(word|wd|phrase|code)?|pwd?|secret|token|credentials?|salt|auth|` +
		`(api|access|secret|private|master|signing|encryption|license|app)[_.-]?key([_.-]?base)?)[_.-]?\d*$`}
	publicName = pattern{source: `(?i)public|publishable|(name|user|host|region|zone|version|model|image|tag|branch|bucket|dir|path|file|agent|id|arn|` +
		`sha\d*|hash|commit|class|module|driver|algorithm|ciphers?|format|date|at)$`}
	// ordinaryValue is made of the words and short numbers that development settings use.
	ordinaryValue = pattern{source: `(?i)^(?:[ _.:/!-]*(?:true|false|none|null|yes|no|not|on|off|enabled|disabled|required|optional|default|local|host|` +
		`test(?:ing)?|dev(?:elopment)?|prod(?:uction)?|staging|debug|dummy|fake|mock|demo|sample|insecure|only|for|a|my|super|top|` +
		`pass(?:word|wd)?|secret|token|key|api|app|jwt|session|sk|db|user|admin|root|guest|postgres|mysql|redis|mongo|minio|rabbitmq|` +
		`basic|bearer|oauth|change|me|this|todo))+[ _.!-]*(?:\d{1,3}|1234\d*)?!?$|^[\d.:]{1,11}$|^123456\d*$`}
	// reference is a variable or a path, which stands for a value that is elsewhere.
	reference = pattern{source: `^(?:\$[{(]|\$[A-Z_]+$|\{\{|<.*>$|~?\.{0,2}/[a-z.][\w.-]*(?:/[a-z.][\w.-]*)*$)`}
)

// secretSetting reports whether a setting is a credential, by its name or by the look of its value.
func secretSetting(name, value string) bool {
	switch {
	case len(value) < shortestPassword, placeholder(value), ordinaryValue.get().MatchString(value), reference.get().MatchString(value):
		return false
	case secretName.get().MatchString(name):
		return len(value) >= shortest || strings.ContainsFunc(value, func(c rune) bool { return !unicode.IsLower(c) }) // not one plain word
	case publicName.get().MatchString(name), strings.ContainsAny(value, " \t,"):
		return false
	}
	mixed := strings.ContainsFunc(value, unicode.IsUpper) && strings.ContainsFunc(value, unicode.IsLower) && strings.ContainsFunc(value, unicode.IsDigit)
	return looksRandom(value) || mixed && len(value) >= shortest && !strings.ContainsAny(value, "./:")
}

// looksRandom reports whether a value has a long run of mixed letters and digits, as a generated key does.
func looksRandom(value string) bool {
	runs := strings.FieldsFunc(value, func(c rune) bool { return !isAlnum(c) })
	return slices.ContainsFunc(runs, func(run string) bool {
		return len(run) >= 16 && strings.ContainsFunc(run, unicode.IsDigit) && strings.ContainsFunc(run, unicode.IsLetter) && entropy(run) > 3
	})
}
