package proc

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"runtime"
	"slices"
	"strings"
)

// marksVar holds a comma-separated list of marks. Every descendant inherits
// it, which identifies a process that has left its parent and its session. The
// list only grows, so an aes that runs under another hides nothing from it.
const marksVar = "AES_PROCESS_MARKS"

// trustedSuffix follows the owner's mark on a trusted command.
const trustedSuffix = "-trusted"

// gitLocation lists the variables that tie git to one repository. Git sets
// them for hooks, and inherited they would aim every command at that one.
var gitLocation = []string{
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_DIR", "GIT_GRAFT_FILE",
	"GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_INTERNAL_SUPER_PREFIX", "GIT_NAMESPACE",
	"GIT_OBJECT_DIRECTORY", "GIT_PREFIX", "GIT_QUARANTINE_PATH", "GIT_SHALLOW_FILE", "GIT_WORK_TREE",
}

type ownerKey struct{}

// WithOwner returns a context whose commands are marked as belonging to id, so
// that Sweep can find them after aes was killed. The id must be unique on the
// machine and the same after a restart, like the path of a run's folder.
func WithOwner(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, ownerKey{}, ownerMark(id))
}

func ownerMark(id string) string {
	sum := sha256.Sum256([]byte(id))
	return hex.EncodeToString(sum[:12])
}

// newMark returns the mark of one command.
func newMark() string { return rand.Text() }

// marks returns the value of marksVar for a command.
func marks(ctx context.Context, mark string, trusted bool) string {
	list := append(splitMarks(os.Getenv(marksVar)), delegateMarks(ctx)...)
	if owner, ok := ctx.Value(ownerKey{}).(string); ok {
		if trusted {
			owner += trustedSuffix
		}
		list = append(list, owner)
	}
	return strings.Join(append(list, mark), ",")
}

func splitMarks(value string) []string {
	return strings.FieldsFunc(value, func(r rune) bool { return r == ',' })
}

// environ returns c's environment. Of two entries with one name, os/exec keeps
// the later.
func environ(inherited []string, c Cmd, marks string) []string {
	env := slices.DeleteFunc(inherited, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		same := func(other string) bool {
			return name == other || runtime.GOOS == "windows" && strings.EqualFold(name, other)
		}
		return slices.ContainsFunc(gitLocation, same) || slices.ContainsFunc(c.Unset, same)
	})
	return append(append(env, c.Env...), marksVar+"="+marks)
}
