package detect

import "strings"

// FoundNoTests reports whether a detected check failed only because it had nothing to run.
// It goes by the exit code or the closing line, which a failing test cannot
// produce by printing the same words.
func FoundNoTests(command string, exitCode int, output string) bool {
	output = strings.TrimSpace(output)
	lastLine := output[strings.LastIndexByte(output, '\n')+1:]
	switch {
	case strings.HasSuffix(command, " ./...") && containsAny(command, "go vet ", "go test "):
		return exitCode == 1 && (lastLine == "no packages to vet" || lastLine == "no packages to test")
	case strings.Contains(command, " -m pytest"):
		return exitCode == 5
	case strings.Contains(command, " -m unittest "):
		return exitCode == 5 && lastLine == "NO TESTS RAN"
	}
	return false
}
