//go:build unix

package sandbox

import (
	"slices"
	"strings"
	"testing"
)

func TestSettingsLoseTheirLogins(t *testing.T) {
	const login = "LOGIN"
	for name, c := range map[string]struct{ in, kept string }{
		"npm":         {"@a:registry=https://m.invalid/\n//m.invalid/:_authToken=LOGIN\n_auth = LOGIN\n//m.invalid/:_password=\"LOGIN\"\n", "@a:registry=https://m.invalid/\n"},
		"granted":     {"//m.invalid/:_authToken=${GRANTED}\n//n.invalid/:_authToken=${LOGIN}\n", "=${GRANTED}\n"},
		"pip":         {"[global]\nindex-url = https://me:LOGIN@m.invalid/simple\nextra-index-url = https://LOGIN@n.invalid\n", "index-url = https://m.invalid/simple\n"},
		"Yarn":        {"npmScopes:\n  a:\n    npmAuthToken: LOGIN\n    npmAuthIdent: 'me:LOGIN'\n", "    npmAuthToken: \"\"\n"},
		"Bun":         {`a = { token = "LOGIN", url = "https://m.invalid" }`, `{ token = "", url = "https://m.invalid" }`},
		"Cargo":       {"[registries.a]\ntoken = \"\"\"\nLOGIN\n\"\"\"\nindex = \"sparse+https://m.invalid/\"\n", "token = \"\"\nindex = \"sparse+https://m.invalid/\""},
		"Gradle":      {"org.gradle.jvmargs=-Xmx2g\nsigningKey=a\\\nLOGIN\nrepoPassword=LOGIN\n", "org.gradle.jvmargs=-Xmx2g\n"},
		"Bundler":     {"BUNDLE_GEMS__EXAMPLE__COM: \"me:LOGIN\"\nBUNDLE_MIRROR__ALL: \"https://m.invalid\"\n", "BUNDLE_MIRROR__ALL: \"https://m.invalid\""},
		"Maven":       {"<settings><servers>\n<server><value>LOGIN</value></server></servers><mirror>m</mirror><db.password>LOGIN</db.password></settings>", "<settings><mirror>m</mirror></settings>"},
		"NuGet":       {`<c><add key="m" value="https://m.invalid"/><packageSourceCredentials><m>LOGIN</m></packageSourceCredentials></c>`, `<add key="m" value="https://m.invalid"/></c>`},
		"Composer":    {`{"http-basic": {"m.invalid": {"password": "LOGIN", "username": "me"}}}`, `"password": "", "username": "me"`},
		"Go settings": {"GOPROXY=https://me:LOGIN@m.invalid,direct\n", "GOPROXY=https://m.invalid,direct\n"},
	} {
		if got := withoutLogins(c.in, []string{"GRANTED"}); strings.Contains(got, login) || !strings.Contains(got, c.kept) {
			t.Errorf("%s: got %q, want it to keep %q", name, got, c.kept)
		}
	}
}

func TestVariablesAreJudgedByValue(t *testing.T) {
	const made = "Zq81xKfw0pLm3"
	for _, c := range []struct {
		name, value string
		want        bool
	}{
		{"DATABASE_URL", "postgres://admin:" + made + "@db.invalid/x", true},
		{"DB", "Server=db;User Id=sa;Password=" + made, true},
		{"OTEL_EXPORTER_OTLP_HEADERS", "Authorization=Bearer " + made, true},
		{"PLAIN", "gh" + "p_" + made + "aB3dE5gH7jK9mN1pQ2sT4vW", true},
		{"BUNDLE_GEMS__EXAMPLE__COM", "me:" + made, true},
		{"DATABASE_URL", "postgres://postgres:postgres@localhost/test", false},
		{"REDIS_URL", "redis://localhost:6379/0", false},
		{"COMMIT", "193c575f105dd074dd2d07ad7142c3a07ee12345", false},
		{"BUNDLE_MIRROR__ALL", "https://m.invalid", false},
	} {
		if got := holdsSecret(c.name, c.value); got != c.want {
			t.Errorf("%s=%s: got %t", c.name, c.value, got)
		}
	}
}

func TestSeatbeltProfile(t *testing.T) {
	const work = `/Users/a/state/w "x"`
	v := newView()
	v.set(work+"/.git", readable)
	v.set(work, writable)
	v.set("/Users/a/.nvm", readable)
	v.set("/Users/a/.nvm/bin", readable)
	v.set("/Users/a", hidden)
	argv := seatbeltArgv(v, work, false, []string{"/bin/sh", "-c", ":"})
	want := []string{"-DP0=/Users/a", "-DP1=/Users/a/.nvm", "-DP2=" + work, "-DP3=" + work + "/.git", "-DP4=/Users/a/state", "-DP5=/Users/a", "--", "/bin/sh", "-c", ":"}
	if argv[0] != "/usr/bin/sandbox-exec" || argv[1] != "-p" || !slices.Equal(argv[3:], want) {
		t.Errorf("the arguments are %q", argv[3:])
	}
	profile := argv[2]
	rest := profile
	for _, line := range []string{
		"(deny default)", "(allow file-read*)",
		`(deny file-read* (subpath (param "P0")))`, `(deny file-write* (subpath (param "P0")))`,
		`(deny network-outbound (remote unix-socket (subpath (param "P0"))))`,
		`(allow file-read* (subpath (param "P1")))`, `(deny file-write* (subpath (param "P1")))`,
		`(allow file-read* (subpath (param "P2")))`, `(allow file-write* (subpath (param "P2")))`,
		`(deny file-write* (subpath (param "P3")))`, `(allow file-read* (literal (param "P4")))`,
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, line+"\n"); !found {
			t.Fatalf("%s is missing or too early in:\n%s", line, profile)
		}
	}
	if strings.Count(profile, "(") != strings.Count(profile, ")") {
		t.Errorf("the brackets do not match in:\n%s", profile)
	}
	if strings.Contains(profile, "SecurityServer") || !strings.Contains(seatbeltArgv(v, work, true, nil)[2], "SecurityServer") {
		t.Error("the keychain is not for just the agents that need it")
	}
}

func TestUserCachesOfEachSystem(t *testing.T) {
	t.Setenv("HOME", "/h")
	t.Setenv("LOCALAPPDATA", "/local")
	for _, name := range []string{"XDG_CACHE_HOME", "XDG_DATA_HOME", "UV_CACHE_DIR", "PNPM_HOME", "npm_config_store_dir"} {
		t.Setenv(name, "")
	}
	for system, want := range map[string][]string{
		"linux":   {"/h/.cache/uv", "/h/.local/share/pnpm/store"},
		"darwin":  {"/h/.cache/uv", "/h/Library/pnpm/store"},
		"windows": {"/local/uv/cache", "/local/pnpm/store"},
	} {
		got := findUserCaches(system).forBuilds(system)
		if !slices.Contains(got, want[0]) || !slices.Contains(got, want[1]) || slices.Contains(got, "/local") {
			t.Errorf("%s: got %q", system, got)
		}
	}
}
