package policy

import (
	"slices"
	"strings"
	"testing"
)

func FuzzLoad(f *testing.F) {
	f.Add([]byte("approve:\n  - {name: schema, paths: [db/**], added: 'DROP\\s'}\n"))
	f.Add([]byte("proceed:\r\n  - name: Secrets\r\n    off: true\r\n"))
	f.Add([]byte("escalation: {format: '{change}'}\nstop: [{name: aes-files}]\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := Load(func(string) ([]byte, error) { return data, nil })
		if err != nil {
			if !strings.Contains(err.Error(), File) {
				t.Fatalf("the error does not name the file: %v", err)
			}
			return
		}
		for _, name := range locked {
			if !slices.ContainsFunc(slices.Concat(p.Approve, p.Stop), func(e entry) bool { return e.Name == name && !e.Off }) {
				t.Fatalf("the file switched off %s", name)
			}
		}
	})
}

func FuzzManifest(f *testing.F) {
	f.Add("require (\n\ta/b v1.0.0 // indirect\n)\nreplace a/b => ../b\n")
	f.Add(`{"dependencies":{"a":"^1"},"packages":{"node_modules/a":{"version":"1"}}}`)
	f.Add("[project]\ndependencies = ['a>=1']\n[[package]]\nname = 'a'\nversion = '1'\n")
	f.Add("<project><dependency><artifactId>a</artifactId></dependency></project>")
	f.Add("GEM\n  specs:\n    a (1)\n\"a@^1\":\n  version \"1\"\n-e git+https://a/b#egg=b\n")
	names := strings.Fields("go.mod package.json composer.lock package-lock.json pyproject.toml Cargo.toml uv.lock requirements.txt setup.cfg Gemfile.lock pom.xml yarn.lock")
	f.Fuzz(func(t *testing.T, content string) {
		for _, name := range names {
			first, second := deps{}, deps{}
			if reader(name)(content, first) != reader(name)(content, second) || !slices.Equal(sortedKeys(first), sortedKeys(second)) {
				t.Fatalf("an unchanged %s gave %v, and then %v", name, first, second)
			}
		}
	})
}

func FuzzRecipes(f *testing.F) {
	f.Add("X = a\ntest: build $(X)\n\t./run.sh \\\n\t  -v\n")
	f.Add("tasks:\n  test:\n    deps: [a]\n    cmds:\n      - task: b\n")
	f.Fuzz(func(t *testing.T, content string) {
		for _, program := range []string{"make", "just", "task"} {
			for _, b := range splitBlocks(program, content) {
				if needs := b.needs(program); len(needs) > len(content) {
					t.Fatalf("%s needs more than the file names: %q", program, needs)
				}
			}
		}
	})
}
