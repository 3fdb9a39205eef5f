package git

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestLargeFilesAreThoseThatOnlyThisCloneHas(t *testing.T) {
	f := newFixture(t)
	add := func(digit string, stored bool) string {
		id := strings.Repeat(digit, 64)
		files := map[string]string{filepath.Join(f.Dir, digit+".bin"): "version https://git-lfs.github.com/spec/v1\noid sha256:" + id + "\nsize 1\n"}
		if place, err := f.Objects().LargeFilePath(t.Context(), id); err != nil {
			t.Fatal(err)
		} else if stored {
			files[place] = digit
		}
		for name, content := range files {
			if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		f.run("add", ".")
		f.run("commit", "-m", digit)
		commit, err := f.Commit("HEAD")
		if err != nil {
			t.Fatal(err)
		}
		return commit.ID
	}
	base := add("a", true)
	add("b", true)
	head := add("c", false)

	for _, id := range []string{head, head + "^{tree}"} {
		places, err := f.Objects().LargeFiles(t.Context(), []string{id}, base)
		if got := slices.Collect(maps.Keys(places)); err != nil || !slices.Equal(got, []string{strings.Repeat("b", 64)}) {
			t.Errorf("from %s: got %v, %v", id, got, err)
		}
	}
	if place, err := f.Objects().LargeFilePath(t.Context(), "../config"); err == nil {
		t.Errorf("a name that is no id has the place %s", place)
	}
}
