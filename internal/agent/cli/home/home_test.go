package home

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestMerge(t *testing.T) {
	const lastSynced = `{"a":{"type":"oauth","token":1},"b":1}`
	for _, c := range []struct{ name, lastSynced, user, copied, want string }{
		{"renewed", lastSynced, lastSynced, `{"a":{"type":"oauth","token":2},"b":1}`, `{"a":{"type":"oauth","token":2},"b":1}`},
		{"each side renewed one", lastSynced, `{"a":{"type":"oauth","token":1},"b":3}`, `{"a":{"type":"oauth","token":2},"b":1}`, `{"a":{"type":"oauth","token":2},"b":3}`},
		{"both renewed the same", `{"b":1}`, `{"b":3}`, `{"b":2}`, `{"b":3}`},
		{"only spaced otherwise", `{ "b": [ 1 ] }`, `{ "b": [ 1 ] }`, `{"b":[1]}`, `{ "b": [ 1 ] }`},
		{"entry added", `{"b":1}`, `{"b":1}`, `{"b":1,"c":1}`, `{"b":1}`},
		{"entry removed", lastSynced, lastSynced, `{}`, lastSynced},
		{"type changed", lastSynced, lastSynced, `{"a":{"type":"wellknown"},"b":1}`, lastSynced},
		{"half written", lastSynced, lastSynced, `{"a":`, ""},
		{"another format", "one", "one", "two", "two"},
		{"another format, both renewed", "one", "three", "two", "three"},
	} {
		if got, ok := merge([]byte(c.lastSynced), []byte(c.user), []byte(c.copied)); string(got) != c.want || ok != (c.want != "") {
			t.Errorf("%s: got %s, %v", c.name, got, ok)
		}
	}
}

func write(t *testing.T, file, content string) {
	t.Helper()
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func await(t *testing.T, file, want string) {
	t.Helper()
	for end := time.Now().Add(20 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		got, _ := os.ReadFile(file)
		if string(got) == want {
			return
		}
		if time.Now().After(end) {
			t.Fatalf("%s holds %q, not %q", file, got, want)
		}
	}
}

func TestARenewedLoginReachesBothSides(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	file := filepath.Join(t.TempDir(), "login.json")
	write(t, file, `{"token":1}`)
	first, second := New(), New()
	dir := first.SharedLogin(file)
	if other := second.SharedLogin(file); other != dir || first.Close() != nil {
		t.Fatalf("two calls have the folders %s and %s", dir, other)
	}
	copied := filepath.Join(dir, "login.json")

	write(t, file, `{"token":2}`)
	await(t, copied, `{"token":2}`)
	write(t, copied, `{"token":3}`)
	await(t, file, `{"token":3}`)
	write(t, copied, `{"token":4}`)
	if err := second.Close(); err != nil {
		t.Fatal(err)
	}
	await(t, file, `{"token":4}`)
	if left, _ := os.ReadDir(root()); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestALinkInTheLoginsPlaceIsNotFollowed(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	file, hidden := filepath.Join(t.TempDir(), "login.json"), filepath.Join(t.TempDir(), "hidden.json")
	write(t, file, `{"token":1}`)
	write(t, hidden, `{"token":"another program's"}`)
	h := New()
	h.Login(file, "login.json")
	if os.Remove(h.Path("login.json")) != nil || os.Symlink(hidden, h.Path("login.json")) != nil {
		t.Skip("there are no symbolic links here")
	}
	if err := h.Close(); err != nil {
		t.Fatal(err)
	}
	await(t, file, `{"token":1}`)
}
