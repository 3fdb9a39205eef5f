package modelserver

import (
	"cmp"
	"maps"
	"net/http"
)

// with returns a copy of o with some members replaced.
func with(o, changes object) object {
	o = maps.Clone(o)
	maps.Copy(o, changes)
	return o
}

// messages is Anthropic's Messages API.
type messages struct{}

func (messages) reply(step Step, id, model string) (object, []object) {
	stop := "end_turn"
	block := object{"type": "text", "text": step.text}
	empty := with(block, object{"text": ""})
	delta := object{"type": "text_delta", "text": step.text}
	if step.tool != "" {
		stop = "tool_use"
		block = object{"type": "tool_use", "id": "toolu_" + id, "name": step.tool, "input": step.args}
		empty = with(block, object{"input": object{}})
		delta = object{"type": "input_json_delta", "partial_json": string(step.args)}
	}
	usage := object{
		"input_tokens": InputTokens - CachedTokens, "output_tokens": OutputTokens,
		"cache_read_input_tokens": CachedTokens, "cache_creation_input_tokens": 0,
	}
	message := object{
		"type": "message", "id": "msg_" + id, "role": "assistant", "model": model,
		"content": []object{block}, "stop_reason": stop, "usage": usage,
	}
	return message, []object{
		{"type": "message_start", "message": with(message, object{"content": []object{}, "stop_reason": nil})},
		{"type": "content_block_start", "index": 0, "content_block": empty},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		{"type": "message_stop"},
	}
}

func (messages) refusal(step Step) (object, []object) {
	kind := cmp.Or(map[int]string{
		http.StatusBadRequest:      "invalid_request_error",
		http.StatusUnauthorized:    "authentication_error",
		http.StatusForbidden:       "permission_error",
		http.StatusNotFound:        "not_found_error",
		http.StatusTooManyRequests: "rate_limit_error",
		529:                        "overloaded_error",
	}[step.status], "api_error")
	message := "scripted " + kind
	if step.overflow {
		message = "prompt is too long: 2000000 tokens > 200000 maximum"
	}
	return object{"type": "error", "error": object{"type": kind, "message": message}}, nil
}

// responses is OpenAI's Responses API.
type responses struct{}

func (responses) reply(step Step, id, model string) (object, []object) {
	var item object
	switch {
	case step.tool == "":
		item = object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": step.text}}}
	case step.args == nil:
		item = object{"type": "custom_tool_call", "call_id": "call_" + id, "name": step.tool, "input": step.text}
	default:
		item = object{"type": "function_call", "call_id": "call_" + id, "name": step.tool, "arguments": string(step.args)}
	}
	item = with(item, object{"id": "item_" + id, "status": "completed"})
	started := object{"object": "response", "id": "resp_" + id, "model": model, "status": "in_progress", "output": []object{}}
	response := with(started, object{"status": "completed", "output": []object{item}, "usage": object{
		"input_tokens": InputTokens, "input_tokens_details": object{"cached_tokens": CachedTokens},
		"output_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens,
	}})
	return response, []object{
		{"type": "response.created", "response": started},
		{"type": "response.output_item.added", "output_index": 0, "item": with(item, object{"status": "in_progress"})},
		{"type": "response.output_item.done", "output_index": 0, "item": item},
		{"type": "response.completed", "response": response},
	}
}

func (responses) refusal(step Step) (object, []object) {
	if step.overflow {
		body := object{"error": object{"code": "context_length_exceeded", "message": "scripted overflow"}}
		return body, []object{{"type": "response.failed", "response": with(body, object{"id": "resp_0", "status": "failed"})}}
	}
	code := cmp.Or(map[int]string{
		http.StatusBadRequest:      "invalid_request_error",
		http.StatusUnauthorized:    "invalid_api_key",
		http.StatusNotFound:        "model_not_found",
		http.StatusTooManyRequests: "rate_limit_exceeded",
	}[step.status], "server_error")
	return object{"error": object{"type": code, "code": code, "message": "scripted " + code}}, nil
}
