//go:build !cgo

package symbol

// Lacks names the languages that this build cannot parse.
func Lacks() []string { return []string{"java", "javascript", "python", "rust", "typescript"} }

func parseTree(_, _ string, _ []byte) File { return File{} }
