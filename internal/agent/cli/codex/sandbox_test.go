package codex

import (
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
)

func TestWindowsSandboxIsTurnedOn(t *testing.T) {
	for _, c := range []struct{ goos, config, want string }{
		{"windows", "", `-c windows.sandbox="unelevated"`},
		{"windows", "[windows]\nsandbox = \"elevated\"", ""},
		{"linux", "", ""},
	} {
		var user settings
		if _, err := toml.Decode(c.config, &user); err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(windowsFlags(c.goos, user), " "); got != c.want {
			t.Errorf("%s with %q: got %q, want %q", c.goos, c.config, got, c.want)
		}
	}
}
