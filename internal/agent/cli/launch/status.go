package launch

import (
	"net/http"

	"aes/internal/agent"
)

const statusOverloaded = 529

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
