package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"aes/internal/agent"
	"aes/internal/agent/cli/launch"
)

const (
	codeAuthRequired = -32000
	copilot          = "Copilot" // as it names itself
)

// failure explains a request that failed. otherwise is its kind if nothing says more.
func (s *session) failure(ctx context.Context, err error, otherwise agent.Kind) *agent.Error {
	reply, ok := errors.AsType[*sdk.RequestError](err)
	if !ok {
		return s.call.Error(otherwise, err.Error())
	}
	// The library reports a lost connection in the form of the agent's own errors.
	var data struct {
		Error      string
		Status     int
		StatusCode int
	}
	_ = json.Unmarshal(reply.Data, &data)
	s.disconnected = data.Error != "" && (s.exited.Load() || ctx.Err() != nil)

	detail := strings.TrimSpace(reply.Message + " " + string(reply.Data))
	if reply.Code == codeAuthRequired || s.wantsToken.Load() {
		return s.call.Error(agent.Login, detail)
	}
	kind := launch.StatusKind(cmp.Or(data.StatusCode, data.Status, reply.Code))
	if kind != agent.Failed {
		return s.call.Error(kind, detail)
	}
	notice := s.call.Notice(strings.TrimPrefix(reply.Message, "Internal error: "))
	if notice != nil {
		return notice
	}
	return s.call.Error(cmp.Or(kindFromMessage(detail), otherwise), detail)
}

// turnError returns the failure, if any, of a turn that ended.
func (s *session) turnError(stop sdk.StopReason) *agent.Error {
	message, last := s.turn.finalMessage()
	switch stop {
	case sdk.StopReasonEndTurn:
	case sdk.StopReasonMaxTokens:
		return s.call.Error(agent.Overflow, "it stopped at its token limit")
	default:
		return s.call.Error(agent.Failed, "it stopped with the reason "+cmp.Or(string(stop), "left out")+": "+message)
	}
	// Copilot ends a failed turn like any other, with the error as a chunk of its own.
	if detail, failed := strings.CutPrefix(last, "Error: "); failed && s.agentName == copilot {
		return s.call.Error(cmp.Or(kindFromMessage(detail), agent.Failed), detail)
	}
	if strings.EqualFold(strings.Trim(message, " .\n"), "Upgrade your plan to continue") { // Cursor
		return s.call.Error(agent.RateLimit, message)
	}
	return s.call.Notice(message)
}

// kindFromMessage classifies an error that has no status, by the names that agents
// and model APIs give it. It must never see an answer, which may discuss them.
func kindFromMessage(detail string) agent.Kind {
	detail = strings.NewReplacer("_", "", " ", "").Replace(strings.ToLower(detail))
	for _, class := range []struct {
		kind  agent.Kind
		signs string
	}{
		{agent.Overflow, "contextoverflow contextlengthexceeded promptistoolong promptastoolong exceedsthemaximumnumberoftokens"},
		{agent.Login, "http401 http403 providerautherror authenticationerror authenticationfailed invalidapikey incorrectapikey apikeynotvalid notloggedin"},
		{agent.RateLimit, "http429 lasterror:429 ratelimit toomanyrequests resourceexhausted throttl"},
		{agent.Unavailable, "http404 modelnotfound isnotfoundforapiversion"},
	} {
		for sign := range strings.FieldsSeq(class.signs) {
			if strings.Contains(detail, sign) {
				return class.kind
			}
		}
	}
	return ""
}
