package launch

import (
	"net/http"
	"strings"

	"aes/internal/agent"
)

const statusOverloaded = 529

// ExceedsRateLimit reports whether an API's error says that one request is larger than a
// whole rate limit. OpenAI gives that the status 429, although no wait would help.
func ExceedsRateLimit(detail string) bool { return strings.Contains(detail, "Request too large for ") }

// StatusKind classifies a model API's refusal by its HTTP status.
func StatusKind(status int) agent.Kind {
	switch status {
	case http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden:
		return agent.Login
	case http.StatusTooManyRequests, statusOverloaded:
		return agent.RateLimit
	case http.StatusNotFound:
		return agent.Unavailable
	}
	return agent.Failed
}
