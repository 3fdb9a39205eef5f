package spec_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"pgregory.net/rapid"

	"aes/internal/spec"
)

// TestMain fixes the seed of the property tests; -rapid.seed still overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// plan draws a task list in which each real box holds "@".
func plan(t *rapid.T) string {
	blocks := rapid.SliceOf(rapid.SampledFrom([]string{
		"- [@] 1. First", "- [@] 1.1 (P) 予約 😀\n  - _Requirements: 1.1_", "* [@]* 2. Extra\n  * [@] Step", "1. [@] T001 Ordered",
		"- [@] Sample\n  ```\n  - [ ] 9. no\n  ```", "> - [@] Quoted", "## Part", "Prose with [ ] in it.",
		"~~~\n- [ ] 9. no\n~~~", "<!--\n- [ ] 9. no\n\n-->", "---",
	})).Draw(t, "blocks")
	return strings.Join(append(blocks, "- [@] Last"), "\n\n")
}

// saver draws one of the ways in which editors save text.
func saver(t *rapid.T) func(string) []byte {
	newline := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline")
	bom := rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "bom")
	order := rapid.SampledFrom([]binary.AppendByteOrder{nil, binary.LittleEndian, binary.BigEndian}).Draw(t, "utf16")
	return func(doc string) (data []byte) {
		doc = strings.ReplaceAll(doc, "\n", newline)
		if order == nil {
			return []byte(bom + doc)
		}
		for _, unit := range utf16.Encode([]rune("\ufeff" + doc)) {
			data = order.AppendUint16(data, unit)
		}
		return data
	}
}

func TestTickingChangesOnlyTheChosenBoxes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		doc, save := plan(t), saver(t)
		blank := save(strings.ReplaceAll(doc, "@", " "))
		var chosen []spec.Task
		for _, task := range parse(t, string(blank)).Tasks {
			mark := rapid.SampledFrom([]string{" ", "x"}).Draw(t, "mark")
			if doc = strings.Replace(doc, "@", mark, 1); mark == "x" {
				chosen = append(chosen, task)
			}
		}
		ticked := save(doc)
		for name, pair := range map[string][2][]byte{
			"Tick":      {spec.Tick(blank, chosen), ticked},
			"Unticked":  {spec.Unticked(ticked), blank},
			"KeepTicks": {spec.KeepTicks(ticked, blank), ticked},
		} {
			if !bytes.Equal(pair[0], pair[1]) {
				t.Fatalf("%s gave %q, want %q", name, pair[0], pair[1])
			}
		}
	})
}

func TestWellFormedPlansReadAsTheyRender(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		doc := strings.ReplaceAll(plan(t), "@", " ")
		var html strings.Builder
		if err := goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert([]byte(doc), &html); err != nil {
			t.Fatal(err)
		}
		if got, want := len(parse(t, doc).Tasks), strings.Count(html.String(), "<input"); got != want {
			t.Fatalf("read %d tasks, but %d boxes are rendered", got, want)
		}
	})
}

func FuzzTasks(f *testing.F) {
	f.Add([]byte("- [ ] T1a a\n- [x] T1A b\n  - [-]\\* c\n  - [-]\\* c\n```\n- [ ] d\n```\n## 2 e\n- [\u3000] ２．１ f <!-- g -->"))
	f.Add([]byte("\xff\xfe-\x00 \x00[\x00 \x00]\x00"))
	f.Add([]byte("```md\nA\n--\n### [ ] 1. Write a failing test\n- [ ] 1.1 (P) a _Depends: 2.x_\n## T2 [ ] b (manual)\n- [ ] 2.1 c _Boundary: a/b_ _Blocked: d_\n```"))
	f.Add([]byte("- [ ] 1.1 a\n- [ ] 1.2 b (depends on 2.1-2)\n- [ ] 2.1 c _依存: 1.1_\n- [ ] 2.2 d\n~~~\n{\"waves\":[{\"tasks\":[1.1]}]}\n~~~"))
	safe := regexp.MustCompile(`^[0-9A-Za-z][0-9A-Za-z.-]{0,99}$`)
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := spec.ParseTasks("tasks.md", data)
		if err != nil {
			return
		}
		seen, grouped := map[string]bool{}, 0
		claim := func(kind, name string) {
			if seen[kind+strings.ToLower(name)] || !safe.MatchString(name) {
				t.Fatalf("the %s %q is repeated or unsafe", kind, name)
			}
			seen[kind+strings.ToLower(name)] = true
		}
		for _, g := range p.Groups {
			claim("key", g.Key)
			for _, task := range g.Tasks {
				claim("ref", task.Ref)
				grouped++
			}
		}
		equal(t, grouped, len(p.Tasks))
		if len(p.Ready(true)) == 0 && slices.ContainsFunc(p.Groups, func(g spec.Group) bool { return len(g.Open(true)) > 0 }) {
			t.Fatal("work is open, but no group may start")
		}
		ticked := spec.Tick(data, p.Tasks)
		equal(t, string(spec.Unticked(ticked)), string(spec.Unticked(data)))
		equal(t, join(parse(t, string(ticked)).Tasks, func(t spec.Task) string { return fmt.Sprint(t.Ref, t.Text, t.Done) }),
			join(p.Tasks, func(t spec.Task) string { return fmt.Sprint(t.Ref, t.Text, true) }))
	})
}

func FuzzRequirements(f *testing.F) {
	f.Add([]byte(requirements))
	f.Add(spec.Scaffold("x"))
	f.Add([]byte("### 要件１\n1. a\n### FR-02\n- [ ] 1. a\n  _Requirements: 1.1-3, FR-2_"))
	f.Fuzz(func(t *testing.T, data []byte) {
		reqs := spec.Numbered.Parse(data)
		spec.Description(data)
		spec.IsStub(data)
		spec.Blank(data)
		if len(reqs) == 0 && len(spec.Numbered.Check(data)) == 0 {
			t.Fatal("a document without requirements passed")
		}
		if p, err := spec.ParseTasks("tasks.md", data); err == nil {
			spec.Dangling(reqs, p)
			if len(spec.Cited(reqs, p.Tasks))+len(spec.Uncovered(reqs, p)) < len(reqs) {
				t.Fatal("a requirement is neither cited nor uncovered")
			}
		}
	})
}

func FuzzName(f *testing.F) {
	f.Add("Cancel a booking")
	f.Add(".kiro/specs/予約/")
	f.Fuzz(func(t *testing.T, arg string) {
		name, err := spec.Name(arg)
		if err != nil {
			return
		}
		if again, _ := spec.Name(name); again != name || !filepath.IsLocal(name) || strings.ContainsAny(name, ` /\:*?"<>|~^[@`) {
			t.Fatalf("Name(%q) = %q, and then %q", arg, name, again)
		}
	})
}

func FuzzUpdateMeta(f *testing.F) {
	f.Add([]byte(`{"phase":"x","phase":3,"approvals":{"design":{"approved":true,"by":[]}}}`))
	f.Fuzz(func(t *testing.T, old []byte) {
		written := []string{"requirements"}
		got, err := spec.UpdateMeta(old, "x", "en", written, now)
		if err != nil {
			return
		}
		again, err := spec.UpdateMeta(got, "x", "en", written, now.AddDate(1, 0, 0))
		if err != nil || !bytes.Equal(got, again) || !bytes.Equal(got, old) && !json.Valid(got) {
			t.Fatalf("%q became %q, and then %q, %v", old, got, again, err)
		}
	})
}
