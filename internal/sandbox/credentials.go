package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// forgeTokens are for aes alone: no setting passes them on.
var forgeTokens = []string{"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GITLAB_TOKEN", "GITEA_TOKEN", "FORGEJO_TOKEN"}

// credential reports whether a variable's name says that it holds a credential or leads to one.
func credential(name string) bool {
	name = strings.ToUpper(name)
	words := strings.FieldsFunc(name, func(r rune) bool { return r < 'A' || r > 'Z' })
	if len(words) == 0 || strings.HasPrefix(name, "GIT_CONFIG_KEY_") || strings.HasSuffix(name, "_CACHE_DIR") {
		return false
	}
	for _, end := range []string{"TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "CREDENTIALS", "APIKEY", "ASKPASS"} {
		if slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(word, end) }) {
			return true
		}
	}
	if len(words) > 1 && slices.Contains([]string{"KEY", "PASS", "PWD", "PAT", "AUTH", "JWT"}, words[len(words)-1]) {
		return true
	}
	return slices.ContainsFunc([]string{
		"ACCESS_KEY", "API_KEY", "PRIVATE_KEY", "CONNECTION_STRING", "WEBHOOK_URL", "SSH_AUTH_SOCK", "GPG_AGENT_INFO", "KUBECONFIG", "DOCKER_AUTH_CONFIG",
	}, func(part string) bool { return strings.Contains(name, part) })
}

// withheld names the variables that a command with these needs does not get.
func (s *Sandbox) withheld(needs Needs) []string {
	kept := needs.Env
	var keys []string
	if s != nil {
		kept, keys = slices.Concat(kept, s.cfg.Env), s.cfg.Keys
	}
	var names []string
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if slices.Contains(forgeTokens, strings.ToUpper(name)) || (credential(name) || slices.Contains(keys, name)) && !matches(kept, name) {
			names = append(names, name)
		}
	}
	return names
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, "*")
		return name == pattern || open && strings.HasPrefix(name, prefix)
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
		switch name, value, _ := strings.Cut(entry, "="); {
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

// credentialFiles lists where logins are usually kept.
func credentialFiles() []string {
	settings := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), "~/.config")
	return []string{
		"~/.ssh", "~/.gnupg", "~/.git-credentials", "~/.netrc", "~/.aws", "~/.azure", "~/.kube", "~/.docker/config.json",
		"~/.pypirc", "~/.cargo/credentials.toml", "~/.vault-token", "~/.password-store",
		cmp.Or(os.Getenv("GH_CONFIG_DIR"), filepath.Join(settings, "gh")),
		filepath.Join(settings, "git", "credentials"), filepath.Join(settings, "gcloud"),
		filepath.Join(settings, "glab-cli"), filepath.Join(settings, "tea"), filepath.Join(settings, "hub"),
		filepath.Join(settings, "temporalio"), "~/Library/Application Support/temporalio",
	}
}
