package secret

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"
)

const (
	alnum     = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	hexDigits = "0123456789abcdef"
)

// random builds the samples, so that the repository holds none.
func random(alphabet string, n int) string {
	source, b := rand.New(rand.NewPCG(7, uint64(n))), make([]byte, n)
	for i := range b {
		b[i] = alphabet[source.IntN(len(alphabet))]
	}
	return string(b)
}

var (
	pat    = "ghp_" + random(alnum, 36)
	gcp    = "AIza" + random(alnum, 35)
	plain  = random(alnum, 24)
	body   = random(alnum, 64)
	begin  = "-----BEGIN RSA " + "PRIVATE KEY-----"
	pemKey = begin + "\n" + body + "\n" + body + "\n-----END RSA PRIVATE KEY-----"
)

func TestRedact(t *testing.T) {
	t.Setenv("DEPLOY_TOKEN", "made-up value")
	pem := mark(privateKeyRule)
	for _, c := range []struct{ name, in, want string }{
		{"token", `TOKEN = "` + pat + `"`, `TOKEN = "[redacted: github-pat]"`},
		{"allow comment", pat + " # gitleaks:allow", "[redacted: github-pat] # gitleaks:allow"},
		{"prose", "(" + gcp + "), so", "([redacted: gcp-api-key]), so"},
		{"Japanese", "鍵は" + gcp + "です。token=" + plain + "です", "鍵は[redacted: gcp-api-key]です。token=[redacted: generic-api-key]です"},
		{"colour", "\x1b[31m" + gcp + "\x1b[0m", "\x1b[31m[redacted: gcp-api-key]\x1b[0m"},
		{"JSON", `"a\n` + gcp + `\nkey = \"` + plain + `\""`, `"a\n[redacted: gcp-api-key]\nkey = \"[redacted: generic-api-key]\""`},
		{"repeated bare", "secret: " + plain + "\nsaw " + plain, "secret: [redacted: generic-api-key]\nsaw [redacted: generic-api-key]"},
		{"URL", "postgres://app:" + plain[:9] + "@db/x", "postgres://app:[redacted: url-password]@db/x"},
		{"environment", "got made-up value.", "got [redacted: environment]."},
		{"key", "a\r\n" + strings.ReplaceAll(pemKey, "\n", "\r\n") + "\r\nb", "a\r\n" + strings.Repeat(pem+"\r\n", 4) + "b"},
		{"cut key in a diff", "+" + begin + "\n+" + body + "\nb", "+" + pem + "\n" + pem + "\nb"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := Redact(c.in); got != c.want {
				t.Errorf("got  %q\nwant %q", got, c.want)
			}
			if again := Redact(c.want); again != c.want {
				t.Errorf("a second pass gave %q", again)
			}
		})
	}
}

func TestHashesAndPlaceholdersPass(t *testing.T) {
	t.Setenv("POSTGRES_PASSWORD", "postgres")
	t.Setenv("TOKEN_FILE", "/run/token")
	for _, s := range []string{
		"+golang.org/x/oauth2 v0.21.0 h1:" + random(alnum, 43) + "=",
		`"integrity": "sha512-` + random(alnum, 86) + `=="`,
		`"auth.js": "sha384-` + random(alnum, 64) + `"`,
		`"src/token.go": "` + random(hexDigits, 64) + `"`,
		"api_commit = " + random(hexDigits, 40),
		"sourcegraph/conc at " + random(hexDigits, 40),
		"ghp_" + strings.Repeat("x", 36), "AKIA" + "IOSFODNN7EXAMPLE", `api_key = "YOUR_API_KEY_12345"`,
		"token: ${{ secrets.GITHUB_TOKEN }}", "postgres://postgres:postgres@db", "https://u:${PASSWORD}@host", "https://u:password@host",
		"ssh://git@host:22/x http://localhost:8080/@me /run/token",
		begin + "\n...put the key here, with all of its lines, just as it was given to you...\n-----END RSA PRIVATE KEY-----",
	} {
		if got, found := Redact(s), Scan("a.txt", []byte(s)); got != s || found != nil {
			t.Errorf("%q became %q, with %v", s, got, found)
		}
	}
}

func TestRedactedJSONIsJSON(t *testing.T) {
	for _, s := range []string{pemKey, begin + "\n" + body, "cu" + `rl -u "admin:` + plain + `" host`, "kind: Secret\ndata:\n  a: " + plain, `key="` + plain + `"`} {
		in, _ := json.Marshal([]map[string]string{{"quote": s}, {"fix": "drop it, up to KEY-----"}})
		var out []map[string]string
		got := Redact(string(in))
		if err := json.Unmarshal([]byte(got), &out); err != nil || len(out) != 2 || strings.Contains(got, plain) || strings.Contains(got, body) {
			t.Errorf("got %s (%v)", got, err)
		}
	}
}

func TestScan(t *testing.T) {
	file := "上\nx = " + pat + "\n"
	var wide []byte
	for _, u := range utf16.Encode([]rune("x\nx = " + pat + "\n")) {
		wide = append(wide, byte(u), byte(u>>8))
	}
	found := []Match{{"github-pat", 2, key(pat)}}
	for _, c := range []struct {
		path, content string
		want          []Match
	}{
		{"a.py", file, found},
		{"marked.txt", "\xff\xfe" + string(wide), found},
		{"unmarked.txt", string(wide), found},
		{"a.db", "\x00\xff\n\x00name\x00" + pat + "\x00\x01", found},
		{"src/bootstrap.js", file, found},
		{"package-lock.json", `"key": "` + plain + `"`, nil},
		{"yarn.lock", "https://u:" + plain + "@host/x", []Match{{urlRule, 1, key(plain)}}},
		{"id.p12", "\x00\x01", []Match{{"pkcs12-file", 1, key("\x00\x01")}}},
		{"a.tf", `password = "` + plain[:8] + `"`, []Match{{"hashicorp-tf-password", 1, key(plain[:8])}}},
		{"a.py", `password = "` + plain[:8] + `"`, nil},
	} {
		if got := Scan(c.path, []byte(c.content)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.path, got, c.want)
		}
	}
}

func stream(s string, size int) string {
	var out strings.Builder
	w := NewWriter(&out)
	for chunk := range slices.Chunk([]byte(s), size) {
		_, _ = w.Write(chunk)
	}
	_ = w.Close()
	return out.String()
}

func TestWriterAgreesWithRedact(t *testing.T) {
	parts := []string{pat, pemKey, "token:\n  " + plain, "ok", "日本語", "", "https://u:" + plain[:8] + "@h"}
	rapid.Check(t, func(t *rapid.T) {
		s := strings.Join(rapid.SliceOf(rapid.SampledFrom(parts)).Draw(t, "lines"), "\n")
		if got, want := stream(s, rapid.IntRange(1, 200).Draw(t, "size")), Redact(s); got != want {
			t.Fatalf("got  %q\nwant %q", got, want)
		}
	})
}

func TestWriterCutsLongLinesBetweenSecrets(t *testing.T) {
	const size = 4096
	for _, back := range []int{0, 3, 10, 25} {
		s := strings.Repeat(" ", maxHeld+size-maxSecret-back) + "token=" + plain + strings.Repeat(" ", maxHeld)
		if stream(s, size) != Redact(s) {
			t.Errorf("a secret that starts %d bytes before the cut came through", back)
		}
	}
}

func TestWriterPassesLinesOnAtOnce(t *testing.T) {
	var out strings.Builder
	if _, _ = NewWriter(&out).Write([]byte("one\ntw")); out.String() != "one\n" {
		t.Errorf("got %q", out.String())
	}
}

func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		load()
	}
}

func BenchmarkRedact(b *testing.B) {
	code := strings.Repeat("func (s *Store) Get(key string, token auth.Token) (Task, error) {\n\treturn s.tasks.Find(key, api.DefaultOptions) // see https://example.com/keys\n}\n", 600)
	for name, s := range map[string]string{"code": code, "secret": code + pat, "keywords": strings.Repeat("key=a1", 16000)} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(s)))
			for b.Loop() {
				Redact(s)
			}
		})
	}
}
