package cmdline

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"aes/internal/text"
)

// maxText is the longest description or answer, in bytes.
const maxText = 100 << 10

// Text returns what a person typed as an argument.
func Text(what, arg string) (string, error) {
	typed := strings.TrimSpace(text.Valid(arg))
	if typed == "" || len(typed) > maxText {
		return "", errors.New(what + " needs some text, and at most 100 KB of it")
	}
	return typed, nil
}

// Description returns the text of -m or of the file that --from names.
func Description(message, from string, stdin io.Reader) (string, error) {
	if from != "" {
		source := stdin
		if from != "-" {
			file, err := os.Open(from)
			if err != nil {
				return "", fmt.Errorf("--from: %w; name a file, or give the text itself with -m", err)
			}
			defer file.Close()
			source = file
		}
		data, err := io.ReadAll(io.LimitReader(source, 4*maxText))
		if err != nil {
			return "", fmt.Errorf("--from: %w", err)
		}
		message = string(data)
		if len(data) < 4*maxText {
			message, err = text.Decode(data)
			if err != nil {
				return "", fmt.Errorf("--from %s: %w", from, err)
			}
		}
		if strings.TrimSpace(message) == "" {
			return "", fmt.Errorf("--from: %s is empty: write what to build in it", from)
		}
	}
	if len(message) > maxText {
		return "", errors.New("the description is over 100 KB: shorten it, and refer to files in the repository for the rest")
	}
	return text.Valid(message), nil
}
