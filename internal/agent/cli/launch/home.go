package launch

import (
	"errors"

	"aes/internal/agent"
	"aes/internal/agent/cli/home"
)

// Within runs a call whose program has the given home, and closes the home.
func (c *Call) Within(h *home.Home, run func() (agent.Result, error)) (agent.Result, error) {
	if err := h.Err(); err != nil {
		return agent.Result{}, errors.Join(&agent.Error{Kind: agent.Unavailable, Message: "cannot start " + c.Name + ": " + err.Error()}, h.Close())
	}
	c.Of.Needs = h.Needs(c.Of.Needs)
	if !c.Of.Sandbox.Confines() {
		c.Env = append(c.Env, h.MoveBases()...)
	}
	res, err := run()
	if failure := h.Close(); failure != nil {
		return res, errors.Join(err, failure)
	}
	return res, err
}

// Denied returns the commands that a CLI should be told to refuse, each as its
// first words. Where aes's sandbox does not stop them, aes's own denials are among them.
func (p Program) Denied(req agent.Request) []string {
	return req.Permits.DeniedPrefixes(!p.Sandbox.Confines())
}
