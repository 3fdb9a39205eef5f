//go:build real

package sandbox_test

import (
	"testing"

	"aes/internal/sandbox"
)

func TestRealToolchainsWorkInside(t *testing.T) {
	underEach(t, func(r *rig) {
		r.outside(`cd ~/.local/state/aes/worktrees/f && mkdir src dep
echo 'module m' >go.mod
echo 'package m; import "testing"; func TestTemp(t *testing.T) { t.TempDir() }' >m_test.go
echo '{"name": "dep", "version": "1.0.0"}' >dep/package.json
echo 'module.exports = 2' >dep/index.js
echo '{"scripts": {"test": "node --test m.test.js"}}' >package.json
echo 'require("node:test")("dep", () => require("node:assert").equal(require("dep"), 2))' >m.test.js
printf '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n' >Cargo.toml
echo '#[test] fn temp() { std::fs::write(std::env::temp_dir().join("x"), "").unwrap() }' >src/lib.rs`)
		r.expect(sandbox.Access{Workspace: r.work, Write: true}, map[string]bool{
			"go test -vet=off -count=1 -v . >go.out && grep 'PASS: TestTemp' go.out":                                                                 true,
			"npm pack ./dep && npm install --offline --no-audit ./dep-1.0.0.tgz && npm test >npm.out && grep 'pass 1' npm.out && ls ~/.npm/_cacache": true,
			"cargo test --offline >cargo.out && grep '1 passed' cargo.out":                                                                           true,
		})
	})
}
