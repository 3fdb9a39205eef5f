package modelserver

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strings"
)

// gemini is Google's generateContent API.
type gemini struct{}

func (gemini) serves(path string) bool {
	return strings.HasSuffix(path, ":generateContent") || strings.HasSuffix(path, ":streamGenerateContent")
}

func (gemini) parse(r *http.Request, body []byte) (Request, error) {
	var wire struct {
		Contents []struct {
			Role  string
			Parts []struct {
				Text             string
				FunctionResponse *struct {
					Response struct{ Output, Error string }
				}
			}
		}
		Tools []struct{ FunctionDeclarations []tool }
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return Request{}, err
	}
	model, method, _ := strings.Cut(path.Base(r.URL.Path), ":")
	req := Request{Model: model, Body: string(body), stream: method == "streamGenerateContent"}
	for _, group := range wire.Tools {
		req.addTools(group.FunctionDeclarations)
	}
	var said nodes
	for _, content := range wire.Contents {
		for _, part := range content.Parts {
			result := part.FunctionResponse
			if result != nil {
				req.ToolResults = append(req.ToolResults, result.Response.Output+result.Response.Error)
			} else if content.Role == "user" {
				said = append(said, node{Text: part.Text})
			}
		}
	}
	req.Prompt = said.text()
	return req, nil
}

func (gemini) reply(step Step, _, _ string) (object, []object) {
	var parts []object
	for _, part := range step.parts() {
		if part.tool == "" {
			parts = append(parts, object{"text": part.text})
		} else {
			parts = append(parts, object{"functionCall": object{"name": part.tool, "args": part.args}})
		}
	}
	content := func(parts ...object) object {
		return object{"index": 0, "content": object{"role": "model", "parts": parts}}
	}
	last := func(candidate object) object {
		return object{"candidates": []object{with(candidate, object{"finishReason": "STOP"})}, "usageMetadata": object{
			"promptTokenCount": InputTokens, "cachedContentTokenCount": CachedTokens,
			"candidatesTokenCount": OutputTokens, "totalTokenCount": InputTokens + OutputTokens,
		}}
	}
	empty := content(object{"text": ""})
	return last(content(parts...)), []object{{"candidates": []object{empty}}, {"candidates": []object{content(parts...)}}, last(empty)}
}

func (gemini) refusal(step Step) (object, []object) {
	status := cmp.Or(map[int]string{
		http.StatusBadRequest:      "INVALID_ARGUMENT",
		http.StatusUnauthorized:    "UNAUTHENTICATED",
		http.StatusForbidden:       "PERMISSION_DENIED",
		http.StatusNotFound:        "NOT_FOUND",
		http.StatusTooManyRequests: "RESOURCE_EXHAUSTED",
	}[step.status], "INTERNAL")
	message := "scripted failure"
	switch {
	case step.overflow:
		message = "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."
	case step.status == http.StatusNotFound:
		message = "models/scripted is not found for API version v1beta."
	case step.retryAfter > 0: // this API states the delay in the body
		message = fmt.Sprintf("You exceeded your current quota. Please retry in %gs.", step.retryAfter.Seconds())
	}
	return object{"error": object{"code": step.status, "status": status, "message": message}}, nil
}
