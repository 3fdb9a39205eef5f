package launch

import (
	"errors"

	"aes/internal/agent"
	"aes/internal/agent/cli/home"
)

// RunWithHome calls run with the sandbox and the environment set up for the home, and then closes the home.
func (c *Call) RunWithHome(h *home.Home, run func() (agent.Result, error)) (agent.Result, error) {
	if err := h.Err(); err != nil {
		return agent.Result{}, errors.Join(&agent.Error{Kind: agent.Unavailable, Message: "cannot start " + c.Name + ": " + err.Error()}, h.Close())
	}
	c.Program.Needs = h.Needs(c.Program.Needs)
	if !c.Program.Sandbox.Confines() {
		c.Env = append(c.Env, h.RedirectEnv()...)
	}
	res, err := run()
	if failure := h.Close(); failure != nil {
		return res, errors.Join(err, failure)
	}
	return res, err
}

// CacheGroup names the calls that may share a [home.Home.Cache] with this one.
func CacheGroup(req agent.Request) string {
	switch {
	case !req.Write:
		return "readers"
	case req.IsReview(): // it runs the code under review
		return "testers"
	}
	return "authors"
}

// Denied returns the commands that a CLI should be told to refuse, each as its
// first words. Where aes's sandbox does not stop them, aes's own denials are among them.
func (p Program) Denied(req agent.Request) []string {
	return req.Permits.DeniedPrefixes(!p.Sandbox.Confines())
}
