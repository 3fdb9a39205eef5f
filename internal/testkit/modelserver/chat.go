package modelserver

import (
	"strconv"
	"strings"
)

// chat is OpenAI's Chat Completions API.
type chat struct{ common }

func (chat) serves(path string) bool { return strings.HasSuffix(path, "/chat/completions") }

func (chat) reply(step Step, id, model string) (object, []object) {
	head := object{"id": "chatcmpl-" + id, "object": "chat.completion.chunk", "created": 1, "model": model}
	chunk := func(delta object, finish any) object {
		return with(head, object{"choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}})
	}
	finish := "stop"
	message := object{"role": "assistant", "content": nil}
	events := []object{chunk(object{"role": "assistant", "content": ""}, nil)}
	var calls []object
	for _, part := range step.parts() {
		if part.tool == "" {
			message["content"] = part.text
			events = append(events, chunk(object{"content": part.text}, nil))
			continue
		}
		i := len(calls)
		function := object{"name": part.tool, "arguments": string(part.args)}
		call := object{"id": "call_" + id + "_" + strconv.Itoa(i), "type": "function", "function": function}
		if i == 0 && signsThoughts(model) {
			call["extra_content"] = object{"google": object{"thought_signature": thoughtSignature}}
		}
		calls = append(calls, call)
		finish = "tool_calls"
		message["tool_calls"] = calls
		// The name comes first and the arguments later, as from the real API.
		events = append(events,
			chunk(object{"tool_calls": []object{with(call, object{"index": i, "function": with(function, object{"arguments": ""})})}}, nil),
			chunk(object{"tool_calls": []object{{"index": i, "function": object{"arguments": string(part.args)}}}}, nil))
	}
	usage := object{
		"prompt_tokens": InputTokens, "prompt_tokens_details": object{"cached_tokens": CachedTokens},
		"completion_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens,
	}
	whole := with(head, object{
		"object": "chat.completion", "usage": usage,
		"choices": []object{{"index": 0, "message": message, "finish_reason": finish}},
	})
	return whole, append(events, chunk(object{}, finish), with(head, object{"choices": []object{}, "usage": usage}), nil)
}

func (chat) refusal(step Step) (object, []object) {
	if step.overflow {
		return object{"error": object{
			"type": "invalid_request_error", "code": "context_length_exceeded", "param": "messages",
			"message": "This model's maximum context length is 200000 tokens. However, your messages resulted in 2000000 tokens.",
		}}, nil
	}
	return responses{}.refusal(step)
}
