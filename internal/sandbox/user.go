package sandbox

import (
	"os"
	osuser "os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// movedFolders are the variables that move a folder out of its usual place in the home folder.
// A command gets none of them, and finds what it may see in the usual place of its own home.
var movedFolders = []struct{ variable, usual string }{
	{"XDG_CONFIG_HOME", ".config"},
	{"XDG_DATA_HOME", ".local/share"},
	{"XDG_STATE_HOME", ".local/state"},
	{"XDG_CACHE_HOME", ".cache"},
	{"CARGO_HOME", ".cargo"},
	{"GRADLE_USER_HOME", ".gradle"},
	{"COMPOSER_HOME", ".config/composer"},
}

// loginVariables name places that hold logins, and that may lie outside the home folder.
var loginVariables = []string{
	"XDG_RUNTIME_DIR", "GH_CONFIG_DIR", "GLAB_CONFIG_DIR", "GNUPGHOME", "KUBECONFIG", "DOCKER_CONFIG", "NETRC", "GIT_CONFIG_GLOBAL",
	"AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AZURE_CONFIG_DIR", "CLOUDSDK_CONFIG", "GOOGLE_APPLICATION_CREDENTIALS",
	"CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME", "NPM_CONFIG_USERCONFIG", "npm_config_userconfig", "PIP_CONFIG_FILE",
}

// userPath returns where the user keeps what is usually at a slash-separated path of the home folder.
func userPath(usual string) string {
	for _, moved := range movedFolders {
		dir := os.Getenv(moved.variable)
		if filepath.IsAbs(dir) && within(usual, moved.usual) {
			return filepath.Join(dir, usual[len(moved.usual):])
		}
	}
	home, _ := os.UserHomeDir()
	return filepath.Join(home, usual)
}

// homePaths returns the paths at which a command's own home must hold one of the user's files.
func homePaths(path string) []string {
	var names []string
	add := func(dir, usual string) {
		dir = filepath.Clean(dir)
		if filepath.IsAbs(dir) && dir != "/" && within(path, dir) {
			names = append(names, filepath.Join(".", usual, path[len(dir):]))
		}
	}
	add(os.Getenv("HOME"), "")
	for _, moved := range movedFolders {
		add(os.Getenv(moved.variable), moved.usual)
	}
	return names
}

// homeFolders returns HOME, and the account's home folder if that is another.
func homeFolders() []string {
	homes := []string{os.Getenv("HOME")}
	if account, err := osuser.Current(); err == nil && account.HomeDir != homes[0] {
		homes = append(homes, account.HomeDir)
	}
	return slices.DeleteFunc(homes, func(home string) bool { return !filepath.IsAbs(home) || isSystem(resolve(home)) })
}

// personalPaths returns what is the user's own, wherever it is.
func personalPaths() []string {
	paths := append(homeFolders(), "/run/user/"+strconv.Itoa(os.Getuid()))
	for _, moved := range movedFolders {
		paths = append(paths, os.Getenv(moved.variable))
	}
	for _, name := range loginVariables {
		paths = append(paths, filepath.SplitList(os.Getenv(name))...)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) || isSystem(resolve(path)) })
}

// isSystem reports whether programs need a path, which a service account's home folder may be.
func isSystem(path string) bool {
	return strings.HasPrefix(path, "/dev/") || slices.Contains([]string{
		"/", "/bin", "/dev", "/etc", "/lib", "/opt", "/run", "/sbin", "/usr", "/usr/bin", "/usr/local", "/usr/sbin", "/var",
	}, path)
}
