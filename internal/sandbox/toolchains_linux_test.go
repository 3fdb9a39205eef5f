//go:build real

package sandbox_test

import (
	"archive/zip"
	"bytes"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"aes/internal/sandbox"
	"aes/internal/testkit"
	"aes/internal/testkit/agentcli"
)

// installedHome names, for a copy of the tests that runs as another user, a home folder with toolchains in it.
const installedHome = "AESTEST_HOME"

// install puts the toolchains where their version managers would. Files are hard links, so only folders change owner.
const install = `set -e
copy() { mkdir -p "$(dirname "$2")"; cp -al "$1" "$2" 2>/dev/null || { rm -rf "$2"; cp -a "$1" "$2"; }; }
top() { dirname "$(dirname "$(readlink -f "$(command -v "$1")")")"; }
cp "$TESTS" tests; mkdir home; cd home
node=.nvm/versions/node/current
copy "$(top go)" sdk/go
copy "$(readlink -f "$(command -v node)")" $node/bin/node
copy "$(top npm)" $node/lib/node_modules/npm && ln -s ../lib/node_modules/npm/bin/npm-cli.js $node/bin/npm
copy "$(top "$PNPM")" $node/lib/node_modules/pnpm && ln -s ../lib/node_modules/pnpm/bin/pnpm.cjs $node/bin/pnpm
copy "$(top "$UV")" tools/uv && mkdir -p .local/bin && ln -s ../../tools/uv/bin/uv .local/bin/uv
rust=$(rustc --print sysroot)
if [ "$rust" != /usr ]; then
	copy "$rust/bin" .rustup/toolchains/stable/bin && copy "$rust/lib" .rustup/toolchains/stable/lib
	mkdir -p .cargo/bin && ln -s "$PWD"/.rustup/toolchains/stable/bin/* .cargo/bin
fi
mkdir -p .sdkman/candidates/maven && cp -rL "$(top mvn)" .sdkman/candidates/maven/3 && ln -s 3 .sdkman/candidates/maven/current
ln -s "$(readlink -f "$(command -v java)")" "$(readlink -f "$(command -v git)")" .local/bin
find .. -type d -exec chown "$OWNER" {} +`

// TestRealToolchainsWorkInside runs this package's tests again, with toolchains in the home folder, as root and as nobody.
func TestRealToolchainsWorkInside(t *testing.T) {
	if home := os.Getenv(installedHome); home != "" {
		buildOffline(t, home)
		return
	}
	for name, id := range map[string]uint32{"root": 0, "nobody": 65534} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := agentcli.TempDir(t)
			self, _ := os.Executable()
			setup := exec.CommandContext(t.Context(), "sh", "-c", install)
			setup.Dir = dir
			setup.Env = append(os.Environ(), "TESTS="+self, "OWNER="+strconv.Itoa(int(id)),
				"PNPM="+testkit.Tool(t, "pnpm/node_modules/.bin/pnpm"), "UV="+testkit.Tool(t, "uv/bin/uv"))
			if out, err := setup.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			home := filepath.Join(dir, "home")
			var path []string
			for bin := range strings.FieldsSeq("sdk/go/bin .nvm/versions/node/current/bin .local/bin .cargo/bin .sdkman/candidates/maven/current/bin") {
				path = append(path, filepath.Join(home, bin))
			}
			pattern := "RealToolchains|HomeAndCheckout|OneCommand|GitWorks|AuthorWrites"
			env := []string{installedHome + "=" + home, "HOME=" + home, "PATH=" + strings.Join(path, ":") + ":/usr/bin:/bin", "AESTEST_REQUIRE=1"}
			if id == 0 {
				pattern = "RealToolchains"
				env = append(env, "GOCACHE="+os.Getenv("GOCACHE"))
			}
			tests := exec.CommandContext(t.Context(), filepath.Join(dir, "tests"), "-test.run", pattern)
			tests.Dir, tests.Env = dir, env
			tests.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: id, Gid: id}}
			if out, err := tests.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
}

// publish fills a registry with one package for each toolchain, and names it in the user's settings, with a login.
const publish = `set -e
mkdir -p registry/package registry/dep-1.0.0/src registry/simple/dep registry/index/3/d registry/maven/m/parent/1 ~/.config/uv ~/.m2 ~/.cargo
cd registry
echo '{"name": "dep", "version": "1.0.0"}' >package/package.json; echo 'module.exports = 2' >package/index.js; tar czf dep.tgz package
printf '{"name": "dep", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {"name": "dep", "version": "1.0.0", "dist": {"tarball": "%s", "shasum": "%s"}}}}' \
	"$URL/dep.tgz" "$(sha1sum dep.tgz | cut -c-40)" >dep
printf 'registry=%s/\n//other.invalid/:_authToken=made-up\nupdate-notifier=false\n' "$URL" >~/.npmrc
echo '<a href="../../dep-1.0-py3-none-any.whl">dep-1.0-py3-none-any.whl</a>' >simple/dep/index.html
echo "index-url = '$URL/simple'" >~/.config/uv/uv.toml
printf '[package]\nname = "dep"\nversion = "1.0.0"\n' >dep-1.0.0/Cargo.toml; echo 'pub const N: u8 = 2;' >dep-1.0.0/src/lib.rs; tar czf dep.crate dep-1.0.0
printf '{"name": "dep", "vers": "1.0.0", "deps": [], "features": {}, "yanked": false, "cksum": "%s"}\n' "$(sha256sum dep.crate | cut -c-64)" >index/3/d/dep
printf '{"dl": "%s/{crate}.crate"}' "$URL" >index/config.json
printf '[source.crates-io]\nreplace-with = "m"\n[source.m]\nregistry = "sparse+%s/index/"\n' "$URL" >~/.cargo/config.toml
pom=maven/m/parent/1/parent-1.pom
echo '<project><modelVersion>4.0.0</modelVersion><groupId>m</groupId><artifactId>parent</artifactId><version>1</version><packaging>pom</packaging></project>' >$pom
sha1sum $pom | cut -c-40 >$pom.sha1
echo "<settings><mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf><url>$URL/maven</url></mirror></mirrors>
<servers><server><id>other</id><password>made-up</password></server></servers></settings>" >~/.m2/settings.xml`

// fetch makes a project that uses those packages, and downloads them as the user's own work would.
const fetch = `set -e
mkdir -p project/src project/npm project/pnpm; cd project
printf 'module m\n\ngo 1.22\n\nrequire example.invalid/dep v1.0.0\n' >go.mod
echo 'package m; import "example.invalid/dep"; const N = dep.N' >m.go
echo 'package m; import "testing"; func TestTemp(t *testing.T) { t.TempDir() }' >m_test.go
GOPROXY=$URL GOSUMDB=off GOFLAGS=-modcacherw go mod tidy
echo '{"dependencies": {"dep": "1.0.0"}}' | tee npm/package.json >pnpm/package.json
(cd npm; npm install --no-audit); (cd pnpm; pnpm install)
echo dep >requirements.txt; uv venv -q --python /usr/bin/python3; uv pip install -q -r requirements.txt
printf '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\ndep = "1"\n' >Cargo.toml
echo '#[test] fn temp() { std::fs::write(std::env::temp_dir().join("x"), [dep::N]).unwrap() }' >src/lib.rs
cargo fetch -q
echo '<project><modelVersion>4.0.0</modelVersion><parent><groupId>m</groupId><artifactId>parent</artifactId><version>1</version></parent><artifactId>m</artifactId></project>' >pom.xml
mvn -q -Duser.home="$HOME" validate
rm -r .venv */node_modules`

// download is the project's set-up.
const download = `set -e
GOPROXY=$URL GOSUMDB=off go build ./...
(cd npm; npm ci --no-audit); (cd pnpm; pnpm install --frozen-lockfile)
uv venv -q --python /usr/bin/python3; uv pip install -q dep; rm -r .venv
cargo fetch -q; mvn -q validate`

// buildOffline builds with packages that only the user's own caches hold, and then with those that only set-up's hold.
func buildOffline(t *testing.T, home string) {
	user := &rig{T: t, root: t.TempDir()}
	user.put(map[string]string{
		"registry/example.invalid/dep/@v/v1.0.0.mod": "module example.invalid/dep\n",
		"registry/example.invalid/dep/@v/v1.0.0.zip": zipped(t, "example.invalid/dep@v1.0.0/dep.go", "package dep; const N = 2"),
		"registry/dep-1.0-py3-none-any.whl": zipped(t, "dep.py", "N = 2", "dep-1.0.dist-info/RECORD", "dep.py,,\n",
			"dep-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: dep\nVersion: 1.0\n",
			"dep-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"),
	})
	registry := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(user.root, "registry"))))
	defer registry.Close()
	t.Setenv("URL", registry.URL)
	user.outside(publish)
	user.outside(fetch)

	builds := map[string]bool{
		"GOPROXY=off go build ./...": true,
		`cd npm && npm ci --offline --no-audit && test "$(node -p 'require("dep")')" = 2`:                       true,
		`cd pnpm && pnpm install --offline --frozen-lockfile && test "$(node -p 'require("dep")')" = 2`:         true,
		"uv venv --python /usr/bin/python3 && uv pip install --offline dep && .venv/bin/python -c 'import dep'": true,
		"cargo test --offline --lib >cargo.out && grep '1 passed' cargo.out":                                    true,
		"mvn -q --offline validate": true,
	}
	if os.Getenv("GOCACHE") != "" { // the standard library comes from the user's build cache
		builds["GOPROXY=off go test -x -vet=off . 2>go.log && grep 'compile .* -p m ' go.log && ! grep 'compile .* -p runtime ' go.log"] = true
	}
	underEach(t, func(r *rig) {
		r.Setenv("HOME", home)
		r.outside("for dir in repo " + r.work + "; do cp -r " + user.root + "/project/. $dir; done; git -C repo add .")
		r.expect(sandbox.Access{Workspace: r.work, Write: true}, builds)
	})

	// Here the user's caches are empty, and only set-up, with its logins, downloads.
	t.Run("setup", func(t *testing.T) {
		underEach(t, func(r *rig) {
			r.Setenv("GOFLAGS", "-modcacherw") // or the test could not remove the cache
			r.outside("cp -r " + user.root + "/project/. " + r.work + " && cd " + home +
				" && cp --parents .npmrc .config/uv/uv.toml .cargo/config.toml .m2/settings.xml $ROOT/home")
			r.expect(sandbox.Access{Workspace: r.work, Write: true, Registries: true}, map[string]bool{download: true})
			r.expect(r.author(), map[string]bool{"cd pnpm && pnpm add --offline dep@1.0.0": true})
			maps.DeleteFunc(builds, func(script string, _ bool) bool { return strings.Contains(script, "go.log") })
			r.expect(r.author(), builds)
		})
	})
}

// zipped returns an archive of files, given as names and contents in turn.
func zipped(t *testing.T, files ...string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for i := 0; i < len(files); i += 2 {
		file, err := archive.Create(files[i])
		if err == nil {
			_, err = file.Write([]byte(files[i+1]))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}
