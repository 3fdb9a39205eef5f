package git

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const plain = "100644"

// file is a mode and a content.
type file [2]string

// tree stores files without touching the disk, whose names and modes differ between systems.
func (f fixture) tree(files map[string]file) string {
	f.t.Helper()
	var script strings.Builder
	script.WriteString("commit refs/heads/scratch\ncommitter test <test@example.com> 0 +0000\ndata 0\n")
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		mode, content := files[name][0], files[name][1]
		if mode == ModeSubmodule {
			fmt.Fprintf(&script, "M %s %s \"%s\"\n", mode, strings.Repeat("1", 40), quote.Replace(name))
		} else {
			fmt.Fprintf(&script, "M %s inline \"%s\"\ndata %d\n%s\n", mode, quote.Replace(name), len(content), content)
		}
	}
	f.must(command{dir: f.Dir, stdin: strings.NewReader(script.String())}.run(f.t.Context(), "fast-import", "--quiet", "--force"))
	return f.run("rev-parse", "scratch^{tree}")
}

func TestDiff(t *testing.T) {
	f := newFixture(t)
	long := strings.Repeat("line\n", 20)
	before, after, want := map[string]file{}, map[string]file{}, map[string]string{}
	add := func(name string, old, now file, summary string) {
		if old[0] != "" {
			before[name] = old
		}
		if now[0] != "" {
			after[name] = now
		}
		if summary != "" {
			want[name] = summary
		}
	}
	for _, name := range []string{"plain", "予約 一覧", "tab\there", `say "hi"`, "new\nline", "x b/y", "-dash*", "end "} {
		add("edit/"+name, file{plain, "a\n\nb\n"}, file{plain, "a\n\n-- c\r\ndiff --git a/x b/x"}, "+2 -1")
		add("mode/"+name, file{plain, "m\n"}, file{ModeExecutable, "m\n"}, "+0 -0")
		add("empty/"+name, file{}, file{plain, ""}, "+0 -0")
		add("from/"+name, file{plain, name + long}, file{}, "")
		add("先/"+name, file{}, file{plain, name + long}, "+0 -0 from/"+name)
	}
	add("gone", file{plain, "gone\n"}, file{}, "+0 -1")
	add("link", file{plain, "text\n"}, file{ModeSymlink, "target"}, "+1 -1")
	add("module", file{plain, "vendored\n"}, file{ModeSubmodule}, "+1 -1")
	add("image", file{}, file{plain, "\x00\x01"}, "+0 -0 binary")
	add("code.hidden", file{plain, "safe\n"}, file{plain, "unsafe\n"}, "+1 -1")
	add("old.hidden", file{plain, strings.ToUpper(long)}, file{}, "")
	add("moved.hidden", file{}, file{plain, strings.ToUpper(long) + "more\n"}, "+1 -0 old.hidden")
	add("folder.hidden/inside", file{plain, "was a folder\n"}, file{}, "+0 -1")
	add("folder.hidden", file{}, file{plain, "now code\n"}, "+1 -0")
	from, to := f.tree(before), f.tree(after)

	check := func(t *testing.T) {
		files, err := f.Diff(t.Context(), from, to)
		if err != nil || len(files) != len(want) {
			t.Fatalf("got %d files, %v; want %d", len(files), err, len(want))
		}
		for _, file := range files {
			added, deleted := file.Lines()
			got := fmt.Sprintf("+%d -%d", added, deleted)
			if file.Old.Path != "" && file.Old.Path != file.Path {
				got += " " + file.Old.Path
			}
			if file.Binary {
				got += " binary"
			}
			if got != want[file.Path] || file.New.Mode != after[file.Path][0] {
				t.Errorf("%q: got %q with mode %s, want %q", file.Path, got, file.New.Mode, want[file.Path])
			}
		}
	}
	t.Run("default settings", check)
	f.write(".gitattributes", "*.hidden -diff\nedit/** diff=mine\n")
	for setting := range strings.FieldsSeq(`diff.noprefix=true diff.mnemonicPrefix=true diff.external=false diff.mine.textconv=false
		diff.mine.binary=true diff.renames=false diff.renameLimit=1 diff.context=0 diff.suppressBlankEmpty=true diff.submodule=log
		diff.ignoreSubmodules=all diff.orderFile=missing color.ui=always core.quotePath=false core.bigFileThreshold=1`) {
		key, value, _ := strings.Cut(setting, "=")
		f.run("config", key, value)
	}
	t.Setenv("GIT_DIFF_OPTS", "--unified=0")
	t.Run("hostile settings", check)
}

func TestChangesAgreesWithGit(t *testing.T) {
	f := newFixture(t)
	// Names that sort around the slash, and that are a file in one tree and a folder in another.
	files := rapid.MapOfN(rapid.StringMatching(`(a|a\.b|a0|予)(/(a|b c)){0,2}`), rapid.SampledFrom([]file{
		{plain, "1"}, {plain, "2"}, {ModeExecutable, "1"}, {ModeSymlink, "1"},
	}), 0, 8)
	trees := make([]string, 16)
	for seed := range trees {
		some := files.Example(seed)
		if seed%3 == 0 {
			some["a0"] = file{ModeSubmodule}
		}
		trees[seed] = f.tree(some)
	}
	side := func(e Entry) Entry {
		if e == (Entry{}) {
			return Entry{Mode: "000000", ID: strings.Repeat("0", 40)}
		}
		return e
	}
	rapid.Check(t, func(t *rapid.T) {
		from, to := rapid.SampledFrom(trees).Draw(t, "from"), rapid.SampledFrom(trees).Draw(t, "to")
		changes, err := f.Changes(from, to)
		var got, want []string
		for _, c := range changes {
			got = append(got, fmt.Sprintf("%s\x00:%s %s %s %s", c.Path, side(c.Old).Mode, side(c.New).Mode, side(c.Old).ID, side(c.New).ID))
		}
		raw := strings.Split(f.run("diff-tree", "-r", "-z", from, to), "\x00")
		for pair := range slices.Chunk(raw[:len(raw)-1], 2) {
			want = append(want, pair[1]+"\x00"+pair[0][:len(pair[0])-len(" M")])
		}
		if slices.Sort(want); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %q, %v\nwant %q", got, err, want)
		}
	})
}
