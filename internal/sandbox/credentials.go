package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aes/internal/secret"
)

// forgeTokens are for aes alone: no setting passes them on.
var forgeTokens = []string{"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GITLAB_TOKEN", "GITEA_TOKEN", "FORGEJO_TOKEN"}

var (
	// keyWords end the name of a credential, apart from qualifiers.
	keyWords   = strings.Fields("KEY PASS PW PWD PAT AUTH JWT CREDS")
	qualifiers = strings.Fields("LIVE PROD PRODUCTION STAGE STAGING DEV DEVELOPMENT TEST SANDBOX LOCAL OLD NEW PRIMARY SECONDARY BASE B HEX RO RW V")
	// sessionVariables unlock a password manager or a ticket, or hold an encoded copy of the environment.
	sessionVariables = strings.Fields("BW_SESSION OP_SESSION_* KRB5CCNAME DIRENV_* __MISE_* __RTX_* __SHADOWENV_*")
)

func wordsOf(name string) []string {
	return strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return r < 'A' || r > 'Z' })
}

// suggestsKey reports whether a name makes a random value a credential, where another would make it a hash or an id.
func suggestsKey(name string) bool {
	words := wordsOf(name)
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains(keyWords, word) || slices.Contains([]string{"KEYS", "SESSION", "COOKIE", "SALT", "BEARER"}, word)
	}) && !slices.Contains([]string{"ID", "SHA", "HASH", "NAME", "PREFIX", "FINGERPRINT"}, words[len(words)-1])
}

// credential reports whether a variable's name says that it holds a credential or leads to one.
func credential(name string) bool {
	name = strings.ToUpper(name)
	words := wordsOf(name)
	if len(words) == 0 || strings.HasPrefix(name, "GIT_CONFIG_KEY_") || strings.HasSuffix(name, "_CACHE_DIR") {
		return false
	}
	for _, end := range []string{"TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "CREDENTIALS", "APIKEY", "ASKPASS"} {
		if slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(word, end) }) {
			return true
		}
	}
	for len(words) > 2 && slices.Contains(qualifiers, words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	if len(words) > 1 && slices.Contains(keyWords, words[len(words)-1]) || matches(sessionVariables, name) {
		return true
	}
	return slices.ContainsFunc([]string{
		"ACCESS_KEY", "API_KEY", "PRIVATE_KEY", "CONNECTION_STRING", "WEBHOOK_URL", "SSH_AUTH_SOCK", "GPG_AGENT_INFO", "KUBECONFIG", "DOCKER_AUTH_CONFIG",
	}, func(part string) bool { return strings.Contains(name, part) })
}

// shortestToken keeps a placeholder in a forge token's variable from matching ordinary text.
const shortestToken = 8

// withoutForgeTokens replaces the values of the forge tokens.
func withoutForgeTokens(s string) string {
	for _, name := range forgeTokens {
		token := os.Getenv(name)
		if len(token) >= shortestToken {
			s = strings.ReplaceAll(s, token, "withheld")
		}
	}
	return s
}

// forRegistry reports whether a variable is a package manager's.
func forRegistry(name string) bool {
	return matches(strings.Fields(`
		NPM_* NODE_AUTH_TOKEN PNPM_* YARN_* BUN_* COREPACK_* PIP_* PIPENV_* UV_* POETRY_* CARGO_REGISTRIES_* GOPROXY GOSUMDB GOAUTH
		MAVEN_* ORG_GRADLE_PROJECT_* NUGET* VSS_NUGET_* BUNDLE_* COMPOSER_AUTH ARTIFACTORY_* NEXUS_* CODEARTIFACT_AUTH_TOKEN *_PROXY`), strings.ToUpper(name))
}

// forPublishing reports whether a package manager's variable serves to publish or to sign, which no set-up does.
func forPublishing(name string) bool {
	name = strings.ToUpper(name)
	return slices.ContainsFunc([]string{"PUBLISH", "PYPI_TOKEN", "SIGNING", "GPG", "NUGET_API_KEY"}, func(part string) bool { return strings.Contains(name, part) })
}

// holdsSecret reports whether a variable's value is or holds a credential, whatever its name.
func holdsSecret(name, value string) bool {
	lower := strings.ToLower(value)
	switch {
	case len(value) < shortestToken, strings.HasSuffix(name, "PATH"), filepath.IsAbs(value) && exists(value):
		return false
	case strings.HasPrefix(name, "BUNDLE_") && strings.Contains(name, "__"):
		return withoutLogins(name+": "+value, nil) != name+": "+value
	case strings.Contains(lower, "password="), strings.Contains(lower, ";pwd="), strings.Contains(lower, "authorization:"), strings.Contains(lower, "authorization="):
		return true
	case suggestsKey(name) && isToken(value):
		return true
	case strings.Contains(value, "@") && (holdsDatabaseLogin(value) || tokens().keyInAddress.MatchString(value)):
		return true
	case slices.Contains(wordsOf(name), "DSN") && withoutUserInfo(value) != value:
		return true
	}
	return secret.Redact(value) != value
}

// A sensitive variable is one of the user's that a command gets only by a grant.
type sensitive struct {
	name  string
	value string
	// harmless, if set, is the value without its login. A command gets that in its place.
	harmless string
}

// sensitiveVariables judges the environment. keys are the names that the settings give for API keys.
func sensitiveVariables(keys []string) []sensitive {
	var found []sensitive
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		address := withoutUserInfo(value)
		if forRegistry(name) {
			address = withoutPathTokens(address)
		}
		switch {
		case isGitSetting(name):
		case credential(name), slices.Contains(keys, name):
			found = append(found, sensitive{name, value, ""})
		case address != value && forRegistry(name) && !holdsSecret(name, address):
			found = append(found, sensitive{name, value, address})
		case name == "GIT_CONFIG_PARAMETERS" && (address != value || strings.Contains(strings.ToLower(value), "extraheader")), holdsSecret(name, value):
			found = append(found, sensitive{name, value, ""})
		}
	}
	return found
}

func (s *Sandbox) sensitiveEnv() []sensitive {
	if s == nil {
		return sensitiveVariables(nil)
	}
	return s.variables()
}

// passes reports whether a command gets a sensitive variable as it is.
func (s *Sandbox) passes(v sensitive, access Access) bool {
	switch {
	case slices.Contains(forgeTokens, strings.ToUpper(v.name)):
		return false
	case matches(access.Needs.Env, v.name), s != nil && matches(s.cfg.Env, v.name):
		return true
	}
	return access.Registries && forRegistry(v.name) && !forPublishing(v.name) && withoutForgeTokens(v.value) == v.value
}

// environment returns the variables to set for a command, and the names of those to withhold.
func (s *Sandbox) environment(access Access) (set, unset []string) {
	for _, v := range s.sensitiveEnv() {
		switch {
		case s.passes(v, access):
		case v.harmless != "":
			set = append(set, v.name+"="+v.harmless)
		default:
			unset = append(unset, v.name)
		}
	}
	return set, unset
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, "*")
		suffix, openStart := strings.CutPrefix(pattern, "*")
		return name == pattern || open && strings.HasPrefix(name, prefix) || openStart && strings.HasSuffix(name, suffix)
	})
}

// envNotices names the keys that agents get, since a key displaces a subscription without a word.
func (s *Sandbox) envNotices(agents []Needs) []string {
	var own, asked, passed, notices []string
	for _, needs := range agents {
		own = append(own, needs.Env...)
	}
	if s != nil {
		asked = s.cfg.Env
	}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		switch {
		case value == "" || !credential(name):
		case slices.Contains(forgeTokens, strings.ToUpper(name)):
			if matches(asked, name) {
				notices = append(notices, name+" is a forge token, so sandbox.env does not pass it on. Give the command a token of its own, under another name.")
			}
		case matches(own, name), matches(asked, name):
			passed = append(passed, name)
		}
	}
	if len(passed) > 0 {
		slices.Sort(passed)
		notices = append(notices, "Passed on to the agent from your environment: "+strings.Join(passed, ", ")+
			". An agent may bill an API key in place of your subscription.")
	}
	return notices
}
