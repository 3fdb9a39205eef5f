package index

import (
	"cmp"
	"fmt"
	"go/build"
	"os"
	"path/filepath"
	"testing"
)

// BenchmarkIndex measures a copy of the folder AESTEST_TREE, or of the Go
// toolchain's source. AESTEST_REPO names a repository to use in place instead:
// its index is deleted, and a file is added.
func BenchmarkIndex(b *testing.B) {
	f := fixture{TB: b}
	if dir := os.Getenv("AESTEST_REPO"); dir != "" {
		f = f.at(dir)
	} else {
		dir = b.TempDir()
		f.must(os.CopyFS(dir, os.DirFS(cmp.Or(os.Getenv("AESTEST_TREE"), filepath.Join(build.Default.GOROOT, "src")))))
		f = f.commit(dir)
	}
	// fresh is what one `aes code` command does.
	fresh := func(query string) {
		x, err := Open(f.Project)
		f.must(err)
		defer x.Close()
		v, err := x.Checkout(b.Context(), nil)
		f.must(err)
		if query != "" {
			_, err = v.Search(b.Context(), query, 10)
			f.must(err)
		}
	}
	edits := 0
	edit := func(b *testing.B) string {
		b.StopTimer()
		defer b.StartTimer()
		edits++
		return f.edit("edited.go", goFunc(fmt.Sprint("Edit", edits)))
	}
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			f.must(os.RemoveAll(f.DataDir("index")))
			fresh("")
		}
	})
	b.Run("update", func(b *testing.B) {
		for b.Loop() {
			edit(b)
			fresh("")
		}
	})
	b.Run("search", func(b *testing.B) {
		for b.Loop() {
			fresh("handshake timeout")
		}
	})
	b.Run("step", func(b *testing.B) {
		x := f.open()
		f.view(x, f.edit())
		for b.Loop() {
			if x.Ready(b.Context(), edit(b), nil) == nil {
				b.Fatal("not ready")
			}
		}
	})
}
