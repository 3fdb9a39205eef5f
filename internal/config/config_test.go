package config

import (
	"encoding/binary"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"pgregory.net/rapid"

	"aes/internal/config/yamlfile"
)

func mustParse(t *testing.T, text string) *Config {
	t.Helper()
	c, err := Parse("config.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestFilesReadAlike(t *testing.T) {
	const clean = "# 設定\nchecks:\n  - name: 試験\n    run: echo 予約　取消\nlimits:\n  attempts: 5\n  call_timeout: 2s\nsandbox: {mode: off}\n"
	wide := func(order binary.AppendByteOrder) string {
		var data []byte
		for _, unit := range utf16.Encode([]rune("\ufeff" + clean)) {
			data = order.AppendUint16(data, unit)
		}
		return string(data)
	}
	want := Default()
	want.Checks = []Check{{Name: "試験", Run: "echo 予約　取消"}}
	want.Limits.Attempts, want.Limits.CallTimeout, want.Sandbox.Mode = 5, 2*time.Second, "off"
	for name, text := range map[string]string{
		"clean":      clean,
		"BOM, CRLF":  "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16LE":   wide(binary.LittleEndian),
		"UTF-16BE":   wide(binary.BigEndian),
		"markers":    "---\n" + clean + "...\n",
		"JSON":       `{"checks":[{"name":"\u8a66\u9a13","run":"echo 予約　取消"}],"limits":{"attempts":5,"call_timeout":"2s"},"sandbox":{"mode":"off"}}`,
		"JSON, tabs": "{\n\t\"checks\": [{\"name\": \"試験\", \"run\": \"echo 予約　取消\"}],\n\t\"limits\": {\n\t\t\"attempts\": 5,\n\t\t\"call_timeout\": \"2s\"\n\t},\n\t\"sandbox\": {\"mode\": \"off\"}\n}\n",
		"full-width": "checks:　\n　-　name:　試験　# 名前\n　　run: echo 予約　取消　\n　\nlimits: {attempts:　５,　call_timeout: 2s}\nsandbox:\n　mode: off",
		"case":       strings.NewReplacer("limits", "Limits", "off", "OFF", "2s", "2S").Replace(clean),
	} {
		t.Run(name, func(t *testing.T) { equal(t, mustParse(t, text), want) })
	}
	for _, empty := range []string{"", "\n", "# nothing\n", "---\n", "{}", "null", "limits:\nchecks:\n"} {
		equal(t, mustParse(t, empty), Default())
	}
}

func TestValues(t *testing.T) {
	equal(t, mustParse(t, "checks: []").Checks, []Check{})
	equal(t, mustParse(t, "setup: |\n  a # b\n  c\n").Setup, "a # b\nc\n")
	equal(t, mustParse(t, `setup: "echo a:　b"`).Setup, "echo a:　b")
	equal(t, mustParse(t, "agents: {default: {model: 4.10}}").Agent("planner").Model, "4.10")
	equal(t, mustParse(t, "checks:\n- &a {run: true, timeout: 1m}\n- {run: false, <<: *a}\n").Checks, []Check{
		{Name: "check-1", Run: "true", Timeout: time.Minute}, {Name: "check-2", Run: "false", Timeout: time.Minute},
	})
}

func TestErrors(t *testing.T) {
	for _, tt := range []struct{ text, want string }{
		{"# a\nlimits:\n  atempts: 2", `config.yaml:3: unknown key "limits.atempts"; the nearest is "limits.attempts"`},
		{"agents: {review: {}}", `the nearest is "agents.reviewer"`},
		{"limits: {cost: 2}", `the nearest is "limits.cost_usd"`},
		{"checks: [{run: a, detected: true}]", `unknown key "checks.detected"`},
		{`"\e[2J": 1`, `unknown key "\x1b[2J"`},
		{"limits: {attempts: 0}", "limits.attempts: want a whole number above 0"},
		{"limits: {cost_usd: nan}", "want a number above 0"},
		{"limits: {wait: 30}", "with a unit"},
		{"limits: 3", `want "key: value" pairs`},
		{"tasks: {optional: maybe}", "want true or false"},
		{"sandbox: {mode: on}", "one of auto, required, off"},
		{"agents: {default: {provider: clod}}", "one of claude, codex, "},
		{"agents: {reviewer: {provider: command}}", "agents.reviewer.command names no program"},
		{"agents: {default: {command: ./agent --flag}}", "want a list"},
		{"checks:\n- {name: a, run: x}\n- {name: A, run: y}", `:3: checks: two checks are named "A"`},
		{"checks: [{name: a}]", "has no command"},
		{"setup: [a]", "want a single value"},
		{"setup: ! grep x", "in quotes"},
		{"setup: a\nSetup: b", ":2: setup: is set twice"},
		{"setup: a\n---\nsetup: b", "a second YAML document"},
		{"carry: [../secrets]", "outside the repository"},
		{"carry: ['[a']", "not a valid glob"},
		{"carry:\n- *.env", "in quotes"},
		{"git: {remote: --upload-pack=x}", "no leading dash"},
		{"forge: {url: git.example.com}", "want an address"},
		{"checks: [\n", "invalid YAML"},
		{"setup: \x97\x5c\x96\xf1", "save it as UTF-8"},
		{strings.Repeat("#", yamlfile.MaxBytes+1), "limit of 1 MB"},
		{"a: " + strings.Repeat("[", 50_000), "over the limit"},
		{"a: " + strings.Repeat("[", 9_000), "limit of 64 levels"},
		{"limits: &a {<<: *a}", "aliases expand"},
		{"limits: {<<: [&a {calls: 1}, &b [*a,*a,*a,*a,*a,*a], &c [*b,*b,*b,*b,*b,*b], &d [*c,*c,*c,*c,*c,*c], " +
			"&e [*d,*d,*d,*d,*d,*d], &f [*e,*e,*e,*e,*e,*e], [*f,*f,*f,*f,*f,*f]]}", "aliases expand"},
	} {
		if _, err := Parse("config.yaml", []byte(tt.text)); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%.60q: got %v, want %q", tt.text, err, tt.want)
		}
	}
}

func TestAnyTextIsReadOrRefusedByName(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
	piece := rapid.SampledFrom([]string{
		"limits", "checks", "agents", "default", "run", "setup", "carry", ": ", ":", "\n", "  ", "　", "\t", "- ", "? ", "[", "]", "{", "}",
		",", "&a ", "*a ", "&", "*", "<<", "|", ">", "'", `"`, "\\", "#", "!!str ", "~", "1", "---", "%",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(piece, 0, 20).Draw(t, "pieces"), "")
		if c, err := Parse("config.yaml", []byte(text)); (c == nil) == (err == nil) || err != nil && !strings.HasPrefix(err.Error(), "config.yaml:") {
			t.Fatalf("got %v, %v", c, err)
		}
	})
}

func TestRoles(t *testing.T) {
	c := mustParse(t, `agents:
  default: {provider: claude, model: big, args: [--a]}
  planner: {model: small, args: []}
  reviewer: {provider: codex, model: other}`)
	equal(t, c.Agent("implementer"), Agent{Provider: "claude", Model: "big", Args: []string{"--a"}})
	equal(t, c.Agent("planner"), Agent{Provider: "claude", Model: "small", Args: []string{}})
	equal(t, c.Agent("reviewer"), Agent{Provider: "codex", Model: "other"})
	c.UseProvider("codex")
	equal(t, c.Agent("planner"), Agent{Provider: "codex"})
	equal(t, c.Agent("reviewer"), Agent{Provider: "codex", Model: "other"})
	equal(t, mustParse(t, "agents: {default: {command: [./a]}}").Agent("planner").Provider, "command")
}

func TestLoadOrder(t *testing.T) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AES_") {
			t.Setenv(name, "")
		}
	}
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(name, t.TempDir())
	}
	for _, name := range []string{"ROLE", "PHASE", "SPEC_DIR", "TASKS", "REVIEWER", "SCHEMA", "USAGE"} {
		t.Setenv("AES_"+name, "1,2")
	}
	write := func(path, text string) {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	root := t.TempDir()
	load := func() *Config {
		c, err := Load(root)
		if err != nil {
			t.Fatal(err)
		}
		c.project = nil
		return c
	}
	refused := func(want string) {
		if _, err := Load(root); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	equal(t, load(), Default())

	user, _ := os.UserConfigDir()
	write(filepath.Join(user, "aes", "config.yaml"), "limits: {attempts: 7, calls: 7, cost_usd: 7}\nagents: {default: {provider: claude, model: big}}")
	write(filepath.Join(root, ".aes", "config.yml"), "limits: {calls: 8, cost_usd: 8}\nagents: {default: {provider: codex}}")
	t.Setenv("AES_LIMITS_COST_USD", "9.5")
	c := load()
	equal(t, []float64{float64(c.Limits.Attempts), float64(c.Limits.Calls), c.Limits.CostUSD}, []float64{7, 8, 9.5})
	equal(t, c.Agent("planner"), Agent{Provider: "codex"})

	t.Setenv("AES_PROVIDER", "claude")
	t.Setenv("AES_AGENTS_REVIEWER_MODEL", "small")
	equal(t, load().Agent("reviewer"), Agent{Provider: "claude", Model: "small"})

	t.Setenv("AES_LIMITS_ATTEMPTS", "many")
	refused("AES_LIMITS_ATTEMPTS: want a whole number")
	write(filepath.Join(root, ".aes", "config.yaml"), "")
	refused("merge them")
}
