package modelserver

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const tooLargeMessage = "Request too large for scripted on tokens per min (TPM): Limit 30000, Requested 40000."

// with returns a copy of o with some members replaced.
func with(o, changes object) object {
	o = maps.Clone(o)
	maps.Copy(o, changes)
	return o
}

// messages is Anthropic's Messages API.
type messages struct{ common }

func (messages) serves(path string) bool { return strings.HasSuffix(path, "/messages") }

func (messages) reply(step Step, id, model string) (object, []object) {
	stop := "end_turn"
	var blocks, events []object
	for i, part := range step.parts() {
		block := object{"type": "text", "text": part.text}
		empty := with(block, object{"text": ""})
		delta := object{"type": "text_delta", "text": part.text}
		if part.tool != "" {
			stop = "tool_use"
			block = object{"type": "tool_use", "id": "toolu_" + id + "_" + strconv.Itoa(i), "name": part.tool, "input": part.args}
			empty = with(block, object{"input": object{}})
			delta = object{"type": "input_json_delta", "partial_json": string(part.args)}
		}
		blocks = append(blocks, block)
		events = append(events,
			object{"type": "content_block_start", "index": i, "content_block": empty},
			object{"type": "content_block_delta", "index": i, "delta": delta},
			object{"type": "content_block_stop", "index": i})
	}
	usage := object{
		"input_tokens": InputTokens - CachedTokens, "output_tokens": OutputTokens,
		"cache_read_input_tokens": CachedTokens, "cache_creation_input_tokens": 0,
	}
	message := object{
		"type": "message", "id": "msg_" + id, "role": "assistant", "model": model,
		"content": blocks, "stop_reason": stop, "usage": usage,
	}
	start := object{"type": "message_start", "message": with(message, object{"content": []object{}, "stop_reason": nil})}
	return message, slices.Concat([]object{start}, events, []object{
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		{"type": "message_stop"},
	})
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
	if step.tooLarge { // as a gateway passes it on
		message = tooLargeMessage
	}
	if step.overflow {
		message = "prompt is too long: 2000000 tokens > 200000 maximum"
	}
	return object{"type": "error", "error": object{"type": kind, "message": message}}, nil
}

// responses is OpenAI's Responses API.
type responses struct{ common }

func (responses) serves(path string) bool { return strings.HasSuffix(path, "/responses") }

func (responses) reply(step Step, id, model string) (object, []object) {
	var items, events []object
	for i, part := range step.parts() {
		id := id + "_" + strconv.Itoa(i)
		var item object
		switch {
		case part.tool == "":
			item = object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": part.text}}}
		case part.args == nil:
			item = object{"type": "custom_tool_call", "call_id": "call_" + id, "name": part.tool, "input": part.text}
		default:
			item = object{"type": "function_call", "call_id": "call_" + id, "name": part.tool, "arguments": string(part.args)}
			if namespace, name, ok := strings.Cut(part.tool, "."); ok { // as Codex groups a server's tools
				item["namespace"] = namespace
				item["name"] = name
			}
		}
		item = with(item, object{"id": "item_" + id, "status": "completed"})
		items = append(items, item)
		events = append(events,
			object{"type": "response.output_item.added", "output_index": i, "item": with(item, object{"status": "in_progress"})},
			object{"type": "response.output_item.done", "output_index": i, "item": item})
	}
	started := object{"object": "response", "id": "resp_" + id, "model": model, "status": "in_progress", "output": []object{}}
	response := with(started, object{"status": "completed", "output": items, "usage": object{
		"input_tokens": InputTokens, "input_tokens_details": object{"cached_tokens": CachedTokens},
		"output_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens,
	}})
	return response, slices.Concat(
		[]object{{"type": "response.created", "response": started}}, events,
		[]object{{"type": "response.completed", "response": response}})
}

func (responses) refusal(step Step) (object, []object) {
	if step.tooLarge {
		return object{"error": object{"type": "tokens", "code": "rate_limit_exceeded", "message": tooLargeMessage}}, nil
	}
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
