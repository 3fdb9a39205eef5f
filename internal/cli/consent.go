package cli

import (
	"bufio"
	"context"
	"fmt"
	"slices"
	"strings"

	"aes/internal/sandbox"
	"aes/internal/text"
	"aes/internal/ui/tui"
)

// askWithoutSandbox asks a person at a terminal whether agents may run where no sandbox works.
// Without a yes, now or earlier, the sandbox itself refuses every command.
func (a *App) askWithoutSandbox(ctx context.Context, box *sandbox.Sandbox) error {
	if tui.Open(a.Stdin, a.Stderr) == nil {
		return nil
	}
	question := box.Question()
	if question == "" {
		return nil
	}
	fmt.Fprintf(a.Stderr, "%s [y/N] ", text.Line(question, 0))
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.Stdin).ReadString('\n') // the end of input is a no
		typed <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case answer := <-typed:
		if slices.Contains([]string{"y", "yes"}, answer) {
			return box.Consent()
		}
		return nil
	}
}
