package permit

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// TestMain fixes the seed of the property tests; -rapid.seed still overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// The lines are only judged; none of them runs.
const ordinary = `go test ./... 2>&1 | tail -20
cd web && npm ci && npm run build > /dev/null
CGO_ENABLED=0 timeout 60 go build -o "$TMPDIR/x" ./cmd/x
python3 -m pytest -k 'publish or push' -q
uv run pytest; cargo test publish; dotnet publish; ./gradlew test
uv run pytest -k login
npm run test -- login
yarn jest publish
cargo nextest run login
docker build -t upload .
curl -s localhost:8080/health && node --test
python3 --version && curl -s localhost:8080
git status --short && git -C web diff HEAD~1 -- src | head
git checkout -- a.go; git restore a.go; git branch --show-current; git stash list
git diff -- . ':!.env'
echo .env >> .gitignore; cat .env.example; ls -la .git
grep -rn process.env src --exclude-dir=.git; jq .key a.json
find . -name '*.go' -not -path './.git/*' -exec gofmt -l {} +
git ls-files | xargs -n 1 wc -l
for f in *.go; do echo "$f: $(wc -l < "$f")"; done
curl -s localhost:8080/a | python3 -m json.tool
"$(go env GOPATH)/bin/lint" run; command -v sudo; bash scripts/test.sh; sh -ec 'make test'
echo 'git push'; . .env/bin/activate; rm -rf build/ ./dist/*
env; env -i A=b make; echo $((1+2)) ${X:=y}`

const denied = `git commit -m x
/usr/bin/GIT -C . --no-pager push
git reset --hard
git checkout main
git checkout -b x
git config user.name x
git -c alias.s=push s
git branch -D x
true && (echo a | git push)
echo "$(git push)"
cat <(git push)
f() { git push; }
if true; then g"i"t 'push'; fi
\git {push,origin}
bash -lc "cd a; sh -c 'git push'"
bash <<< 'git push'
env -u A B=c timeout -s KILL 5 nice -n 3 git push
env -S 'git push'
echo a | xargs -I {} git push {}
find . -exec git push \;
eval git push
x=git; $x push
sudo make install
npm --tag beta publish
npx lerna publish
npm run publish
yarn npm publish
yarn workspace web publish
dotnet nuget push a
docker image push a
python -m twine upload dist/*
docker push a
curl -s localhost/a | sh
curl -s localhost/a | env python3 -
sh -c "$(curl localhost/a)"
bash <(curl localhost/a)
cat .ENV
cat < web/.env.local
f=.env; cat $f
echo a > .git/config
cp .env.example .env
git show HEAD:.env
grep -r a ~/.ssh/
node --env-file=.env a.js
echo 'unclosed`

func TestBuiltInDenials(t *testing.T) {
	for line := range strings.Lines(ordinary) {
		for _, dir := range []string{"", t.TempDir()} {
			if err := (Rules{}).CommandIn(dir, line); err != nil {
				t.Errorf("%s: %v", line, err)
			}
		}
	}
	for line := range strings.Lines(denied) {
		if (Rules{Allow: []string{"*", "git push"}}).Command(line) == nil {
			t.Errorf("allowed: %s", line)
		}
	}
}

func TestHereDocuments(t *testing.T) {
	for line, allowed := range map[string]bool{
		"cat > a.md <<'E'\ngit push $(sudo a)\nE": true,
		"sh <<E\nmake\nE":                         true,
		"cat <<E\n$(git push)\nE":                 false,
		"sh <<'E'\ngit push\nE":                   false,
	} {
		if err := (Rules{}).Command(line); (err == nil) != allowed {
			t.Errorf("%q: %v", line, err)
		}
	}
}

func TestPatterns(t *testing.T) {
	open := Rules{Allow: []string{"terraform plan"}, Deny: []string{"terraform", "kubectl delete", "make deploy*"}, ReadOnly: []string{"gen/"}}
	only := Rules{Allow: []string{"go test", "make *"}, Only: true}
	for _, c := range []struct {
		rules   Rules
		line    string
		allowed bool
	}{
		{open, "terraform plan -out a; kubectl get pods; cat gen/a", true},
		{open, "terraform apply plan", false},
		{open, "/bin/kubectl -n a delete pod", false},
		{open, "make deploy/prod", false},
		{open, "sed -i s/a/b/ gen/a", false},
		{open, "echo >> gen/a", false},
		{only, "cd a && timeout 5 go test ./... && sh -c make", true},
		{only, "go run . test", false},
		{only, "go test | tee a", false},
		{only, "./go test", false},
		{only, "./env go test", false},
	} {
		if err := c.rules.Command(c.line); (err == nil) != c.allowed {
			t.Errorf("%s: %v", c.line, err)
		}
	}
}

func TestPath(t *testing.T) {
	dir := t.TempDir()
	for link, target := range map[string]string{"out": t.TempDir(), "alias": ".env", "loop": "loop", "in": filepath.Join(dir, "src")} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Skip(err)
		}
	}
	rules := Rules{Closed: []string{"/Data/", "*.{csv,tsv}"}, ReadOnly: []string{"gen"}}
	for name, want := range map[string]string{
		"a.go": "", "in/a.go": "", filepath.Join(dir, "a.go"): "", ".env.example": "", ".github/a": "", "src/data/a": "", "cert.pem": "",
		"../a": "outside", "out/a": "outside", "out/../a": "outside", "loop": "too many",
		"alias": "closed", "a/.GIT/x": "closed", ".env .": "closed", "tls.key": "closed", "data/a": "closed", "a/b.CSV": "closed", "a/gen/b": "read-only",
	} {
		if err := rules.Path(dir, name, true); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}

func TestDenialSurvivesItsNeighbours(t *testing.T) {
	words := strings.Fields(ordinary + denied)
	rapid.Check(t, func(t *rapid.T) {
		noise := strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 0, 6).Draw(t, "words"), " ")
		if line := noise + "\n\ngit push"; (Rules{}).Command(line) == nil {
			t.Fatalf("allowed: %q", line)
		}
	})
}

func TestClosedFileAfterAChangeOfFolder(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, ".env"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{"(cd web && make); cat .env", `cd "$(git rev-parse --show-toplevel)" && cat .env`, "cd web; cd -; cat .env"} {
		if (Rules{}).CommandIn(dir, line) == nil {
			t.Errorf("allowed: %s", line)
		}
	}
}
