package sandbox

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"aes/internal/secret"
)

type tokenPatterns struct {
	assignment   *regexp.Regexp
	table        *regexp.Regexp
	call         *regexp.Regexp
	yarn         *regexp.Regexp
	hump         *regexp.Regexp
	address      *regexp.Regexp
	uuid         *regexp.Regexp
	opaque       *regexp.Regexp
	keyInAddress *regexp.Regexp
	// databases match a user, a password and a host that are not written as a URL.
	databases []*regexp.Regexp
}

var tokens = sync.OnceValue(func() tokenPatterns {
	const (
		name   = `(?m)((?:^|[{;,])[ \t]*(?:export[ \t]+)?["']?([^\s"'=(){};,#]+?)["']?`
		quoted = `"""(?s:.*?)"""|'''(?s:.*?)'''|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'`
		port   = `:\d{2,5}(?:[:/]|$)`
	)
	return tokenPatterns{
		assignment:   regexp.MustCompile(name + `(?:[ \t]*=|:[ \t])[ \t]*)(` + quoted + `|[^\s{\[](?:\\\r?\n|[^\r\n])*)`),
		table:        regexp.MustCompile(name + `[ \t]*=[ \t]*)(\{[ \t]*value\b.*\})`),
		call:         regexp.MustCompile(name + `(?:[ \t]+|[ \t]*\([ \t]*))(` + quoted + `)`),
		yarn:         regexp.MustCompile(`(?m)^((\S*(?:_authToken|_auth|_password))"?[ \t]+)([^\s=:"'].*)`),
		hump:         regexp.MustCompile(`([a-z0-9])([A-Z])`),
		address:      regexp.MustCompile(`(?i)(https?://[^/\s"'<>,|]+)(/[^\s"'<>,|?#]*)`),
		uuid:         regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`),
		opaque:       regexp.MustCompile(`^[\w+=-][\w+/=.-]{15,}$`),
		keyInAddress: regexp.MustCompile(`(?i)https?://[\w-]{16,}@`),
		databases: []*regexp.Regexp{
			regexp.MustCompile(`([\w.-]*):([^\s/]\S*)@(?:tcp[46]?|unix|cloudsql[\w-]*)\(([^):]*)`),
			regexp.MustCompile(`^([\w.-]+):([^\s/]\S*)@()/`),
			regexp.MustCompile(`(?i)jdbc:oracle:\w+:([^\s/@]+)/(\S+)@/*([\w.-]*)`),
			regexp.MustCompile(`^([\w.-]+)[:/]([^\s/]+)@/*([\w.-]+)` + port),
		},
	}
})

// looksRandom reports whether a text holds a long word that changes between letters, capitals and digits too often to be a name.
func looksRandom(s string) bool {
	for word := range strings.FieldsFuncSeq(s, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		changes := 0
		for i := 1; i < len(word); i++ {
			before := rune(word[i-1])
			now := rune(word[i])
			if unicode.IsDigit(before) != unicode.IsDigit(now) || unicode.IsLower(before) && unicode.IsUpper(now) {
				changes++
			}
		}
		if len(word) >= 12 && changes >= 4 && changes*5 >= len(word) {
			return true
		}
	}
	return false
}

// isToken reports whether a whole value is one made-up string. A hash is one too, so the name must decide.
func isToken(value string) bool {
	return tokens().opaque.MatchString(value) && (looksRandom(value) || tokens().uuid.MatchString(value))
}

// holdsDatabaseLogin finds a password in the forms of Go's MySQL driver and of Oracle. A local default is no secret.
func holdsDatabaseLogin(value string) bool {
	for _, form := range tokens().databases {
		parts := form.FindStringSubmatch(value)
		if parts == nil || parts[1] == parts[2] {
			continue
		}
		address := "mysql://" + parts[1] + ":" + parts[2] + "@localhost/db"
		if !slices.Contains([]string{"", "localhost", "127.0.0.1"}, parts[3]) || secret.Redact(address) != address {
			return true
		}
	}
	return false
}

// withoutPathTokens takes out the tokens that registries such as Anaconda's and Cloudsmith have in their addresses' paths.
func withoutPathTokens(s string) string {
	if !strings.Contains(s, "://") {
		return s
	}
	re := tokens()
	return re.address.ReplaceAllStringFunc(s, func(address string) string {
		parts := re.address.FindStringSubmatch(address)
		idsInPath := matches([]string{"*.azure.com", "*.visualstudio.com"}, parts[1])
		segments := strings.Split(parts[2], "/")
		for i := 1; i < len(segments); i++ {
			announced := slices.Contains([]string{"t", "auth", "priv", "token"}, segments[i-1]) || i == 1 && strings.Contains(parts[1], "//dl.cloudsmith.")
			if announced && len(segments[i]) >= shortestToken && !strings.Contains(segments[i], "$") || !idsInPath && isToken(segments[i]) {
				segments[i] = "withheld"
			}
		}
		return parts[1] + strings.Join(segments, "/")
	})
}

// scrubSettings returns a tool's settings without their logins. Each setting is judged as a variable is, by its name and its value.
func scrubSettings(content string, granted []string) string {
	content = withoutPathTokens(withoutLogins(content, granted))
	if isXML(content) {
		return content
	}
	re := tokens()
	for _, form := range []*regexp.Regexp{re.table, re.assignment, re.call, re.yarn} {
		content = form.ReplaceAllStringFunc(content, func(setting string) string {
			parts := form.FindStringSubmatch(setting)
			if parts == nil || !isLoginSetting(parts[2], parts[3], granted) {
				return setting
			}
			return parts[1] + `""`
		})
	}
	return content
}

func isLoginSetting(name, value string, granted []string) bool {
	reference := patterns().reference.FindStringSubmatch(value)
	if matches(granted, name) || reference != nil && matches(granted, reference[1]) {
		return false
	}
	value = strings.Trim(value, "\"' \t")
	name = strings.ToUpper(tokens().hump.ReplaceAllString(name[strings.LastIndexByte(name, ':')+1:], "${1}_$2"))
	switch {
	case slices.Contains([]string{"", "true", "false"}, strings.ToLower(value)):
		return false
	case matches(strings.Fields("*PROVIDER *PROVIDERS *HELPER *FILE *PATH *DIR *TYPE *SHA *SHA256 *SUM *HASH *REV *COMMIT *VERSION *ID"), name):
		return false
	}
	return credential(name) || isToken(value) && !strings.Contains(value, "/") || strings.HasPrefix(value, "Bearer ") || holdsSecret(name, value)
}
