//go:build unix

package sandbox

import (
	"slices"
	"strings"
	"testing"
)

const random = "q8Hs72kQp0ZxAAb3k29"

func TestSettingsLoseTheirTokens(t *testing.T) {
	for in, kept := range map[string]string{
		`"//m.invalid/:_authToken" "LOGIN"`:                        `"//m.invalid/:_authToken" ""`,
		"//m.invalid/:_authToken LOGIN\nregistry x":                "\nregistry x",
		"credentials { username 'me'; password 'LOGIN' }":          `{ username 'me'; password "" }`,
		"setPassword('LOGIN')\n  value = 'Bearer LOGIN'":           `setPassword("")`,
		"githubPat=LOGIN\nnexusPw = LOGIN\nother=" + random + "\n": "githubPat=",
		"- https://conda.invalid/t/me-LOGIN-1/channel":             "/t/withheld/channel",
		"index-url=https://m.invalid/" + random + "/org/simple/":   "https://m.invalid/withheld/org/simple/",
		"[env]\nSECRET_KEY_BASE = 'LOGIN'\nDB_PASSWORD_PROD = { value = 'LOGIN', redact = true }\nDB = 'a:LOGIN@tcp(db)/x'\nEDITOR = 'vi'": "EDITOR = 'vi'",
	} {
		if got := scrubSettings(in, nil); strings.Contains(got, "LOGIN") || strings.Contains(got, random) || !strings.Contains(got, kept) {
			t.Errorf("got %q, want it to keep %q", got, kept)
		}
	}
	for _, harmless := range []string{
		"always-auth=true\nregistry=https://m.invalid/artifactory/api/npm/MyCompanyInternalRepo-2024/\n//m.invalid/:_authToken=${GRANTED}",
		"index-url=https://pkgs.dev.azure.com/org/6f1c2a9e-77aa-4b2c-9d1e-0a1b2c3d4e5f/_packaging/feed/pypi/simple/",
		"[registry]\nglobal-credential-providers = ['cargo:token']\ncredential-provider = 'cargo:token'\n[build]\ntarget = 'x86_64-unknown-linux-gnu'",
		"maven { url 'https://m.invalid/maven2'\n credentials(PasswordCredentials) }",
		"org.gradle.jvmargs=-Xmx2048m -XX:MaxMetaspaceSize=512m\n[tools]\njava = 'temurin-21.0.2+13.0.LTS'",
	} {
		if got := scrubSettings(harmless, []string{"GRANTED"}); got != harmless {
			t.Errorf("%q became %q", harmless, got)
		}
	}
}

func TestWhichVariablesAreWithheld(t *testing.T) {
	const hash = "193c575f105dd074dd2d07ad7142c3a07ee12345"
	for entry, want := range map[string]bool{
		"DIRENV_DIFF=eJx": true, "__MISE_DIFF=eAF": true, "BW_SESSION=x": true, "OP_SESSION_my=x": true, "DB_PW=x": true, "STRIPE_KEY_LIVE=x": true,
		"SIGNING_KEY_FOR_EU=" + random:                  true,
		"SENTRY_DSN=https://abc@o1.example.invalid/1":   true,
		"REPORTS=https://" + hash + "@example.invalid":  true,
		"DB=user:pw@tcp(db)/x":                          true,
		"DB=jdbc:oracle:thin:scott/pw@db:1521/x":        true,
		"DB=scott/pw@//db:1521/x":                       true,
		"PIP_INDEX_URL=https://m.invalid/" + random:     true,
		"DB=root:root@tcp(localhost:3306)/test":         false,
		"DB=root@tcp(db)/test":                          false,
		"DB_DSN=postgres://localhost/test":              false,
		"GITHUB_SHA=" + hash:                            false,
		"GITHUB_WORKFLOW_REF=a/b/ci.yml@refs/heads/x":   false,
		"IMAGE=library/nginx:1.2@sha256:" + hash:        false,
		"REMOTE=git@example.invalid:22/a.git":           false,
		"CACHE_KEY_PREFIX=" + hash:                      false,
		"XDG_SESSION_TYPE=wayland":                      false,
		"DESKTOP_SESSION=ubuntu-wayland":                false,
		"CFLAGS=-O2 -march=x86-64-v3":                   false,
		"OLDPWD=/nowhere/" + random:                     false,
		"TERM_SESSION_ID=6f1c2a9e-77aa-4b2c-9d1e-0a1b2": false,
	} {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
		if got := slices.ContainsFunc(sensitiveVariables(nil), func(v sensitive) bool { return v.name == name }); got != want {
			t.Errorf("%s: got %t", entry, got)
		}
	}
}

func TestSandboxWithGapsNeedsConsent(t *testing.T) {
	output := "allowed\n" + truncates + "\n" + connects + "\n"
	if _, err := judgeSelfTest(bubblewrap, output); err == nil {
		t.Error("bubblewrap may have no gaps")
	}
	if _, err := judgeSelfTest(landlock, output+"read a hidden file\n"); err == nil {
		t.Error("a hidden file that can be read is more than a gap")
	}
	gaps, err := judgeSelfTest(landlock, output)
	s := &Sandbox{state: t.TempDir(), mechanism: func() (string, error) { return landlock, err }, gaps: func() []string { return gaps }}
	for _, part := range []string{truncates, connects, "bubblewrap closes"} {
		if err := s.refusal(); err == nil || !strings.Contains(err.Error(), part) || !strings.Contains(s.Question(), part) {
			t.Errorf("%q is missing in %v or %q", part, err, s.Question())
		}
	}
	s.cfg.With = landlock
	if s.refusal() != nil || s.Question() != "" {
		t.Error("sandbox.with is not taken for consent")
	}
	s.cfg.With = ""
	if err := s.Consent(); err != nil || s.refusal() != nil || s.Question() != "" || !s.Confines() || exists(s.consentFile()) {
		t.Errorf("after a yes: %v, %v, %q", err, s.refusal(), s.Question())
	}
}
