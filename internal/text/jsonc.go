package text

import "github.com/tailscale/hujson"

// WithoutJSONComments turns JSON with comments and trailing commas into plain JSON.
// Malformed content is returned as it is, for the caller's decoder to report.
func WithoutJSONComments(content string) string {
	// The library wants a line comment to end with a newline.
	plain, err := hujson.Standardize([]byte(content + "\n"))
	if err != nil {
		return content
	}
	return string(plain)
}
