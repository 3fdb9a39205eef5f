package git

import (
	"context"
	"fmt"
	"strings"
)

// Version returns the version of the git program. One that is too old for aes is an error.
func Version(ctx context.Context) (string, error) {
	out, err := command{}.text(ctx, "version")
	if err != nil {
		return "", err
	}
	version := strings.TrimPrefix(out, "git version ")
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err == nil && (major < 2 || major == 2 && minor < 38) {
		return version, fmt.Errorf("git %s is too old", version)
	}
	return version, nil
}
