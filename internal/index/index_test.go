package index

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"aes/internal/git"
	"aes/internal/index/symbol"
	"aes/internal/project"
)

// fixture is a repository with helpers that fail the test.
type fixture struct {
	testing.TB
	*project.Project
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func newFixture(t testing.TB, files map[string]string) fixture {
	f, dir := fixture{TB: t}, t.TempDir()
	for name, content := range files {
		f.must(project.Store(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return f.commit(dir)
}

func (f fixture) commit(dir string) fixture {
	settings := map[string]string{"user.name": "Test", "user.email": "test@example.com", "gc.auto": "0", "maintenance.auto": "false"}
	f.must(git.Init(f.Context(), dir, "Start", settings))
	return f.at(dir)
}

func (f fixture) at(dir string) fixture {
	var err error
	f.Project, err = project.Open(f.Context(), dir)
	f.must(err)
	f.Cleanup(f.Close)
	return f
}

func (f fixture) open() *Index {
	x, err := Open(f.Project)
	f.must(err)
	f.Cleanup(x.Close)
	return x
}

// edit writes files, given as names and contents, and returns the new tree.
func (f fixture) edit(files ...string) string {
	for pair := range slices.Chunk(files, 2) {
		f.must(project.Store(filepath.Join(f.Repo.Dir, pair[0]), []byte(pair[1]), 0o600))
	}
	tree, err := f.Repo.WorkingTree(f.Context())
	f.must(err)
	return tree
}

func (f fixture) view(x *Index, tree string) *View {
	v, err := x.View(f.Context(), tree, nil)
	f.must(err)
	return v
}

func (f fixture) segments() []string {
	names, err := filepath.Glob(f.DataDir("index", "*"+segmentSuffix))
	f.must(err)
	return names
}

func (f fixture) defines(v *View, name string, want ...string) {
	f.Helper()
	var got []string
	for _, d := range v.Symbol(name) {
		got = append(got, d.Path)
	}
	if !slices.Equal(got, want) {
		f.Errorf("%s is defined in %q, want %q", name, got, want)
	}
}

func goFunc(name string) string { return "package p\n\nfunc " + name + "() {}\n" }

func TestEachViewAnswersForItsOwnTree(t *testing.T) {
	f := newFixture(t, map[string]string{"a.go": goFunc("Old"), "b.go": goFunc("Same"), "copy/b.go": goFunc("Same"), "b.txt": goFunc("Same")})
	x, first := f.open(), f.edit()
	before := f.view(x, first)
	f.must(os.Remove(filepath.Join(f.Repo.Dir, "b.go")))
	after := f.view(x, f.edit("a.go", goFunc("New")))
	f.defines(before, "Same", "b.go", "copy/b.go")
	f.defines(before, "New")
	f.defines(after, "Same", "copy/b.go")
	f.defines(after, "Old")
	f.defines(f.view(x, first), "Old", "a.go")

	other := f.open()
	f.view(other, first)
	if got := other.store.numbered; got != 4 {
		t.Errorf("%d blobs were parsed, want 4", got)
	}
}

func TestLeavesOut(t *testing.T) {
	f := newFixture(t, map[string]string{
		"a.go": goFunc("Secret"), "notes/a.go": goFunc("Secret"), "image.png": "\x89PNG\x00",
		"bundle.js": strings.Repeat("a=1;", 2000), "huge.txt": strings.Repeat("line\n", maxFileSize/4),
		"utf16.txt": "\xff\xfeh\x00i\x00\r\x00\n\x00",
	})
	v, err := f.open().View(t.Context(), f.edit(), func(name string) bool { return strings.HasPrefix(name, "notes/") })
	f.must(err)
	f.defines(v, "Secret", "a.go")
	for _, name := range []string{"notes/a.go", "image.png", "bundle.js", "huge.txt"} {
		if _, err := v.Read(name, 1, 0); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("reading %s: %v", name, err)
		}
	}
	if got, _ := v.Read("utf16.txt", 1, 1); got != "hi\n" {
		t.Errorf("UTF-16 reads as %q", got)
	}
}

func TestRebuildsWhatIsDamaged(t *testing.T) {
	f := newFixture(t, map[string]string{"a.go": goFunc("Name")})
	tree := f.edit()
	f.view(f.open(), tree)
	for name, damage := range map[string]func([]byte) []byte{
		"empty":        func([]byte) []byte { return nil },
		"cut":          func(b []byte) []byte { return b[:len(b)/2] },
		"one bit":      func(b []byte) []byte { b[len(b)-1] ^= 1; return b },
		"other format": func(b []byte) []byte { b[4]++; le.PutUint32(b, checksum(b)); return b },
	} {
		file := f.segments()[0]
		data, err := os.ReadFile(file)
		f.must(errors.Join(err, project.Store(file, damage(data), 0o600)))
		f.defines(f.view(f.open(), tree), "Name", "a.go")
		if now := f.segments(); len(now) != 1 || now[0] == file {
			t.Errorf("%s: the segment was not replaced: %q", name, now)
		}
	}
}

func TestAnswersWhenNothingCanBeStored(t *testing.T) {
	f := newFixture(t, map[string]string{"a.go": goFunc("Name")})
	f.must(project.Store(f.DataDir("index"), nil, 0o600))
	f.defines(f.view(f.open(), f.edit()), "Name", "a.go")
}

func TestMergesAndPrunesWhileOthersRead(t *testing.T) {
	f := newFixture(t, map[string]string{"a.go": goFunc("Kept")})
	var wg sync.WaitGroup
	for i := range 3 {
		x := f.open()
		wg.Go(func() {
			for n := range manySmall {
				name := fmt.Sprintf("F%dx%d", i, n)
				e := entry{Entry: git.Entry{Path: "b.go", ID: blobID([]byte(name))}}
				var b builder
				b.add(keyOf(e.Entry), 0, nil)
				x.store.refresh()
				x.store.add(b.finish())
				x.store.tidy(nil)
			}
		})
	}
	early := f.view(f.open(), f.edit("b.go", goFunc("Gone")))
	wg.Wait()
	f.view(f.open(), f.edit("b.go", goFunc("Second")))
	if n := len(f.segments()); n >= manySmall {
		t.Errorf("%d segments were left unmerged", n)
	}
	for _, name := range f.segments() {
		f.must(os.Chtimes(name, time.Time{}, time.Now().Add(-2*keepFor)))
	}
	tree := f.edit("b.go", goFunc("Third"))
	f.view(f.open(), tree)
	x := f.open()
	f.defines(f.view(x, tree), "Kept", "a.go")
	if x.store.numbered != 2 {
		t.Errorf("%d blobs are stored, want 2", x.store.numbered)
	}
	f.defines(early, "Gone", "b.go")
}

func TestReadyBuildsALargeTreeInTheBackground(t *testing.T) {
	files := map[string]string{}
	for i := range fewFiles + 1 {
		files[fmt.Sprint(i, ".go")] = goFunc(fmt.Sprint("F", i))
	}
	f := newFixture(t, files)
	x := f.open()
	if x.Ready(t.Context(), f.edit(), nil) != nil {
		t.Fatal("Ready waited for a first build")
	}
	x.background.Wait()
	v := f.open().Ready(t.Context(), f.edit("new.go", goFunc("New")), nil)
	if v == nil {
		t.Fatal("no view after the build")
	}
	f.defines(v, "F7", "7.go")
	f.defines(v, "New", "new.go")
}

func TestOutlinesSurviveEncoding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := symbol.File{
			Imports: rapid.SliceOf(rapid.String()).Draw(t, "imports"),
			Chunks:  rapid.SliceOf(rapid.Make[symbol.Chunk]()).Draw(t, "chunks"),
			Symbols: rapid.SliceOf(rapid.Make[symbol.Symbol]()).Draw(t, "symbols"),
		}
		for i := range want.Symbols { // only the policy reads these, from the source
			want.Symbols[i].Call, want.Symbols[i].Type = nil, ""
		}
		r := reader{encodeOutline(want)}
		if got := (symbol.File{Imports: r.imports(), Chunks: r.chunks(), Symbols: r.symbols()}); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}
