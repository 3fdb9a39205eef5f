package secret

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestEncodingsOfAHeldTokenAreSecrets(t *testing.T) {
	const token = "made/up+forge?token>>>0123456789-made-up"
	t.Setenv("GITEA_TOKEN", token)
	forms := []string{
		url.QueryEscape(token), lowerEscapes(url.QueryEscape(token)), url.PathEscape(token),
		hex.EncodeToString([]byte(token)), strings.ToUpper(hex.EncodeToString([]byte(token))),
	}
	for _, user := range []string{"", "a:", "git:", "x-access-token:"} {
		forms = append(forms, base64.RawStdEncoding.EncodeToString([]byte(user+token+"\n")), base64.RawURLEncoding.EncodeToString([]byte(user+token)))
	}
	for _, form := range forms {
		if got := Redact(`send("` + form + `")`); got != `send("[redacted: environment]")` {
			t.Errorf("%s gives %s", form, got)
		}
	}
	encoded := base64.StdEncoding.EncodeToString([]byte(token))
	for cut := range len(encoded) {
		if len(Scan("a.txt", []byte(encoded[:cut]+"\n"+encoded[cut:]))) == 0 {
			t.Errorf("it is missed when wrapped at %d", cut)
		}
	}
	if other := base64.StdEncoding.EncodeToString([]byte("some other text of the same length, or so")); Redact(other) != other {
		t.Error("other base64 is redacted")
	}
}

func TestCredentialsInSettings(t *testing.T) {
	const random = "9f8a7b6c5d4e3f2a" + "1b0c9d8e"
	for content, want := range map[string][]string{
		"DB_PASSWORD=Sakura-Tokyo-2291 # ours\r\nA=1":              {"Sakura-Tokyo-2291"},
		`export SMTP_PASS="correct horse battery"`:                 {"correct horse battery"},
		"DB_LOGIN='Sakura-Tokyo-2291'":                             {"Sakura-Tokyo-2291"},
		"SESSION=" + random:                                        {random},
		random + "\n":                                              {random},
		`{"db": {"user": "app", "password": "tr0ub4dor"}}`:         {"tr0ub4dor"},
		"db:\n  apiKey: plum-tree-77":                              {"plum-tree-77"},
		"machine a login b password plum-tree-77":                  {"plum-tree-77"},
		"//npm.invalid/:_authToken=plum-tree-77":                   {"plum-tree-77"},
		"URL=postgres://app:plum%40tree7@db/app":                   {"plum@tree7"},
		"HOOK=https://chat.invalid/services/" + random:             {random},
		"MODE=test\nHOST=localhost\nDEBUG=true\nPORT=5432":         nil,
		"DB_PASSWORD=postgres\nJWT_SECRET=test-secret-key":         nil,
		"PASSWORD=password123\nTOKEN=development\nAUTH=disabled":   nil,
		"REGION=ap-northeast-1\nMODEL=Llama-3-70B-Instruct":        nil,
		"DB=rooms_development\nCACHE_KEY=user_sessions":            nil,
		"API=http://localhost:3000/v1\nTZ=Asia/Tokyo":              nil,
		"URL=postgres://postgres:postgres@localhost/app":           nil,
		"TOKEN=${OTHER}\nCREDENTIALS=./keys/app.json\nSECRET=":     nil,
		"TOKEN_TTL=3600000\nMAIL=Ann1@rooms.invalid\nPASS=rooms":   nil,
		"NEXT_PUBLIC_KEY=" + random + "\nSECRET=changeme-please-1": nil,
	} {
		if got := credentialsIn("settings", content); !slices.Equal(got, want) {
			t.Errorf("%q gives %q, want %q", content, got, want)
		}
	}
}

func TestCarriedValuesAreSecretsUnlessTheExampleHasThem(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		".env":         "A_PASSWORD=Maple-Kyoto-4410\nB_PASSWORD=Shared-Osaka-1200\n",
		".env.example": "B_PASSWORD=Shared-Osaka-1200\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	AddCarried(dir, []string{".env*"})
	if got := Redact("Maple-Kyoto-4410 and Shared-Osaka-1200"); got != "[redacted: carried-file] and Shared-Osaka-1200" {
		t.Errorf("got %q", got)
	}
}
