// Package notify tells a person that a run has ended or needs them.
package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"aes/internal/config"
	"aes/internal/proc"
	"aes/internal/run/status"
	"aes/internal/secret"
	"aes/internal/text"
)

const timeLimit = 10 * time.Second

// Send gives the status to the command, which runs in dir, and to the webhook.
// It also reports a run that was interrupted, so ctx's end does not stop it.
func Send(ctx context.Context, to config.Notify, dir string, st status.Status) error {
	if len(to.Command) == 0 && to.Webhook == "" {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	body, err := message(st)
	if err != nil {
		return err
	}
	var errs []error
	if len(to.Command) > 0 {
		if err := proc.Run(ctx, proc.Cmd{Argv: to.Command, Dir: dir, Stdin: bytes.NewReader(body), Timeout: timeLimit}); err != nil {
			errs = append(errs, fmt.Errorf("notify.command: %w", err))
		}
	}
	if to.Webhook != "" {
		if err := post(ctx, to.Webhook, body); err != nil {
			errs = append(errs, fmt.Errorf("notify.webhook: %w", err))
		}
	}
	return errors.Join(errs...)
}

func message(st status.Status) ([]byte, error) {
	summary := fmt.Sprintf("aes %s: %s: %s", st.Spec, st.State, strings.Join(append([]string{st.Reason}, st.Questions...), " "))
	summary = text.Line(secret.Redact(summary), 1000) + "\nNext: " + text.Line(st.Next, 0)
	// Chat tools read <…> and @… as links and mentions, which a model must not make.
	summary = strings.NewReplacer("<", "‹", ">", "›", "@", "＠").Replace(summary)
	body, err := json.Marshal(struct {
		Text string `json:"text"`
		status.Status
	}{summary, st})
	// String by string, since quoting hides a secret from the patterns.
	return regexp.MustCompile(`"(?:[^"\\]|\\.)*"`).ReplaceAllFunc(append(body, '\n'), func(quoted []byte) []byte {
		var s string
		_ = json.Unmarshal(quoted, &s) // Marshal has just written it
		clean, _ := json.Marshal(secret.Redact(s))
		return clean
	}), err
}

// post never names the address in an error, since its path is the password.
func post(ctx context.Context, address string, body []byte) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return errors.New("it is not a web address")
	}
	req.Header.Set("Content-Type", "application/json")
	client := http.Client{Timeout: timeLimit, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := client.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	} else if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("the server answered with status %d", resp.StatusCode)
	}
	return nil
}
