package proc

import (
	"context"
	"os"
	"slices"
)

// delegateSuffix follows the mark of something that a command works for.
const delegateSuffix = "-delegate"

type delegateKey struct{}

// AsDelegate returns a context whose commands, and all that those start, are
// marked as working for each of the ids, so that they cannot pass for a person.
func AsDelegate(ctx context.Context, ids ...string) context.Context {
	marks := make([]string, len(ids))
	for i, id := range ids {
		marks[i] = ownerMark(id) + delegateSuffix
	}
	return context.WithValue(ctx, delegateKey{}, marks)
}

func delegateMarks(ctx context.Context) []string {
	marks, _ := ctx.Value(delegateKey{}).([]string)
	return marks
}

// IsDelegate reports whether this process descends from a command that works for id.
// It asks the ancestors too, where it can, since a command may clear its environment.
func IsDelegate(id string) bool {
	mark := ownerMark(id) + delegateSuffix
	return slices.Contains(splitMarks(os.Getenv(marksVar)), mark) || slices.Contains(ancestorMarks(), mark)
}
