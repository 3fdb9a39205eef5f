package acp

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"aes/internal/agent"
	"aes/internal/agent/cli/launch"
)

const (
	// loginLimit ends a login that is waiting for a person.
	loginLimit = 30 * time.Second
	// maxResumes is how often a turn that ended on a refusal is taken up again.
	maxResumes = 3
)

// A session is the client's side of the ACP session of one call.
type session struct {
	call   launch.Call
	req    agent.Request
	vendor vendor
	conn   *sdk.Connection
	turn   *turn
	// active is done once the call is cancelled or its budget spent.
	active context.Context

	exited     atomic.Bool // the program has ended
	wantsToken atomic.Bool // it asked the client for a login

	// These belong to converse until it returns.
	agentName    string // the agent's name for itself
	initialized  bool   // it answered initialize
	disconnected bool   // it ended with a request open
}

type authMethod struct{ ID, Type string }

// converse initializes the agent, opens a session and sends the prompt. Once active is
// done it starts no new turn, but waits for the end of the current one.
func (s *session) converse(ctx context.Context) *agent.Error {
	hello, err := sdk.SendRequest[struct {
		ProtocolVersion int
		AgentInfo       struct{ Name string }
		AuthMethods     []authMethod
	}](s.conn, ctx, sdk.AgentMethodInitialize, sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber})
	if err != nil {
		return s.failure(ctx, err, agent.Unavailable)
	}
	s.initialized = true
	s.agentName = hello.AgentInfo.Name
	if hello.ProtocolVersion != sdk.ProtocolVersionNumber {
		return s.call.Error(agent.Unavailable, fmt.Sprintf("it speaks version %d of ACP, and aes version %d", hello.ProtocolVersion, sdk.ProtocolVersionNumber))
	}
	offered, failure := s.open(ctx, hello.AuthMethods)
	if failure != nil {
		return failure
	}
	s.turn.setSession(offered.SessionID, s.agentName)
	if failure := s.configure(ctx, offered); failure != nil {
		return failure
	}

	prompt := launch.PromptWithSchema(s.req)
	for resumes := 0; s.active.Err() == nil; resumes++ {
		stop, failure := s.prompt(ctx, offered.SessionID, prompt)
		if failure != nil {
			return failure
		}
		// Some agents end the turn when a request is refused, with the work half done.
		refusal := s.turn.endedOnRefusal()
		if refusal == nil || stop != sdk.StopReasonEndTurn && stop != sdk.StopReasonCancelled {
			return s.turnError(stop)
		}
		if resumes == maxResumes {
			return s.call.Error(agent.Failed, "it kept stopping at refused requests: "+refusal.Error())
		}
		prompt = "Your last tool call was refused: " + refusal.Error() + ".\nDo not repeat it. Finish the request without it."
	}
	return s.call.Error(agent.Failed, "it was interrupted")
}

// open starts the session, after a login if the agent needs one.
func (s *session) open(ctx context.Context, methods []authMethod) (offer, *agent.Error) {
	dir, err := filepath.Abs(s.req.Dir)
	if err != nil {
		return offer{}, s.call.Error(agent.Unavailable, err.Error())
	}
	servers := []sdk.McpServer{}
	// A request for permission does not say whose tool it is for, so a read-only call would refuse them all.
	argv := s.req.MCP
	if len(argv) > 0 && s.req.Write {
		servers = append(servers, sdk.McpServer{Stdio: &sdk.McpServerStdio{Name: agent.ServerName, Command: argv[0], Args: argv[1:], Env: []sdk.EnvVariable{}}})
	}
	start := func(login string) (offer, *agent.Error) {
		if login != "" {
			limited, stop := context.WithTimeout(ctx, loginLimit)
			defer stop()
			if err := s.conn.SendRequestNoResult(limited, sdk.AgentMethodAuthenticate, map[string]string{"methodId": login}); err != nil {
				return offer{}, s.failure(ctx, err, agent.Login)
			}
		}
		o, err := sdk.SendRequest[offer](s.conn, ctx, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: dir, McpServers: servers})
		if err != nil {
			return o, s.failure(ctx, err, agent.Unavailable)
		}
		return o, nil
	}
	o, failure := start(s.vendor.login)
	// Choosing among several methods could replace the login that the user chose.
	if failure != nil && failure.Kind == agent.Login && s.vendor.login == "" && len(methods) == 1 && methods[0].Type != "terminal" {
		return start(methods[0].ID)
	}
	return o, failure
}

func (s *session) prompt(ctx context.Context, id, text string) (sdk.StopReason, *agent.Error) {
	s.turn.begin()
	reply, err := sdk.SendRequest[struct {
		StopReason sdk.StopReason
		Usage      *tokens
	}](s.conn, ctx, sdk.AgentMethodSessionPrompt, sdk.PromptRequest{
		SessionId: sdk.SessionId(id), Prompt: []sdk.ContentBlock{sdk.TextBlock(strings.ToValidUTF8(text, "\uFFFD"))},
	})
	if err != nil {
		return "", s.failure(ctx, err, agent.Failed)
	}
	if reply.Usage != nil {
		s.turn.recordTokens(*reply.Usage)
	}
	return reply.StopReason, nil
}

func (s *session) cancel(ctx context.Context) {
	id := s.turn.sessionID()
	if id != "" {
		_ = s.conn.SendNotification(ctx, sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: sdk.SessionId(id)})
	}
}
