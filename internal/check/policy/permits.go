package policy

import (
	"fmt"
	"slices"
	"strings"

	"aes/internal/agent/permit"
	"aes/internal/paths"
	"aes/internal/text"
)

// Permits returns what the policy says of an agent's commands and files. Nobody
// can approve in the middle of a call, so approve entries deny as stop entries do.
func (p *Policy) Permits() permit.Rules {
	r := permit.Rules{Reasons: map[string]string{}}
	for _, e := range p.Proceed {
		r.Allow = append(r.Allow, e.Commands...)
		r.Only = r.Only || e.Only
	}
	for _, e := range slices.Concat(p.Approve, p.Stop) {
		r.Deny = append(r.Deny, e.Commands...)
		r.Closed = append(r.Closed, e.Closed...)
		r.ReadOnly = append(r.ReadOnly, e.ReadOnly...)
		for _, rule := range slices.Concat(e.Commands, e.Closed, e.ReadOnly) {
			r.Reasons[rule] = strings.TrimSpace(e.Words + " " + e.Alternative)
		}
	}
	return r
}

func (e entry) validatePermits() error {
	for _, pattern := range e.Commands {
		if strings.TrimSpace(pattern) == "" || strings.ContainsAny(pattern, "|&;<>()`\"'") {
			return fmt.Errorf(`%.60q is not a command pattern; write the plain words of one command, such as "terraform apply"`, pattern)
		}
	}
	for _, glob := range slices.Concat(e.Closed, e.ReadOnly) {
		if strings.TrimSpace(glob) == "" || glob[0] == '!' || !paths.ValidGlob(glob) || strings.Contains("/"+glob, "/../") {
			return fmt.Errorf("%.60q is not a valid glob of paths in the repository; a leading ! is not supported", glob)
		}
	}
	return nil
}

// permitWords tells the rules to agents whose tools aes does not control.
func (e entry) permitWords() string {
	labels := []string{"Commands", "Do not read", "Do not write"}
	if e.Only {
		labels[0] = "Run only listed commands"
	}
	var words strings.Builder
	for i, list := range [][]string{e.Commands, e.Closed, e.ReadOnly} {
		if len(list) > 0 {
			fmt.Fprintf(&words, " (%s: %s.)", labels[i], text.Code(strings.Join(list, ", ")))
		}
	}
	return words.String()
}
