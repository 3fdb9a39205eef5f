//go:build real

package main

import (
	"path/filepath"
	"strings"
	"testing"

	"aes/internal/testkit"
)

// wordyAgent proposes what commitlint refuses: a capital, an unknown scope, a full stop and long lines.
const wordyAgent = `cat >/dev/null
[ "$AES_ROLE" = implementer ] || { echo '{"findings": [], "lessons": []}'; exit; }
echo "$AES_TASKS" >>price.txt
words='that it shows on every page of the shop, in the currency of the visitor, and rounded as the law of their country demands'
[ "$AES_TASKS" != 1 ] || echo "{\"commit\": {\"subject\": \"Feature(shop): PriceTag gives the app a price $words.\", \"body\": \"It had none $words.\"}}"
`

func TestRealCommitlint(t *testing.T) {
	const lint = "node $TOOLS/commitlint/node_modules/@commitlint/cli/cli.js"
	for name, tt := range map[string]struct {
		file, config string
		hook         bool
	}{
		// With no hook nothing is mended, so the messages must be right at once.
		"data":    {".commitlintrc.json", `{"extends": ["@commitlint/config-conventional"], "rules": {"scope-enum": [2, "always", ["api"]]}}`, false},
		"program": {"commitlint.config.cjs", `module.exports = {extends: ['@commitlint/config-conventional'], rules: {'header-max-length': [2, 'always', 45], 'signed-off-by': [2, 'always', 'Signed-off-by:']}}`, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newHookUser(t, false, "bubblewrap")
			u.must("cp", "-RP", testkit.Tool(t, "commitlint"), filepath.Join(u.home, "tools"))
			u.write(filepath.Join(u.checkout, tt.file), tt.config)
			const setup = "mkdir -p node_modules && ln -sfn $TOOLS/commitlint/node_modules/@commitlint node_modules/"
			u.startHookProject(setup)
			u.script(setup)
			u.write(filepath.Join(u.checkout, "agent.sh"), wordyAgent)
			u.script("git commit -qam 'Be wordy'")
			u.write(filepath.Join(u.checkout, ".kiro/specs/price/tasks.md"), "# Tasks\n\n- [ ] 1. Check the price\n- [ ] 2. API route for the price\n")
			if tt.hook {
				u.write(filepath.Join(u.checkout, ".git/hooks/commit-msg"), "#!/bin/sh\nexec "+lint+" --edit \"$1\"\n")
				u.script("chmod 755 .git/hooks/commit-msg")
			}

			u.script("aes run price")
			u.script(lint + " --strict --from main --to aes/price")
			log := u.script("git log --format=%B main..aes/price")
			if strings.Count(log, "Aes-Spec: price") != 3 || !strings.Contains(log, ": `PriceTag` gives the app a price") {
				t.Errorf("the commits are:\n%s", log)
			}
		})
	}
}
