package index

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"aes/internal/index/symbol"
)

// View answers for one tree. It is safe for concurrent use. Inside the package,
// a file is known by its place in files.
type View struct {
	// NoHistory keeps commits out of Search, as a reviewer's view must.
	NoHistory bool
	// Embedder, if set, adds its ranking to Search.
	Embedder *Embedder

	index    *Index
	checkout bool   // the files are on disk, where they are quicker to read
	files    []file // by path
	segments []*segment
	first    []int32 // for each doc, 1 + a file that holds it, or 0

	resolve  func() func(from, imported string) []string
	reversed func() [][]int32
}

// file is an indexed file of a view.
type file struct {
	*entry
	doc    doc
	length int   // in terms
	next   int32 // 1 + another file with the same doc, or 0
}

func comparePath(e entry, name string) int { return strings.Compare(e.Path, name) }

// selection is a tree's files, and those of them that a view shows.
type selection struct {
	all   []entry
	shown []*entry
}

func selectFiles(all []entry, hidden func(string) bool) selection {
	shown := make([]*entry, 0, len(all))
	for i := range all {
		if hidden == nil || !hidden(all[i].Path) {
			shown = append(shown, &all[i])
		}
	}
	return selection{all: all, shown: shown}
}

// view returns the view of some files, and those of them that are not indexed yet.
func (x *Index) view(files selection) (*View, []entry) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.store.refresh()
	v := &View{
		index: x, files: make([]file, 0, len(files.shown)),
		segments: slices.Clone(x.store.segments), first: make([]int32, x.store.numbered),
	}
	v.resolve = sync.OnceValue(v.resolver)
	v.reversed = sync.OnceValue(v.reverse)
	var missing []entry
	asked := map[key]bool{}
	for _, e := range files.shown {
		if d, ok := x.store.docs[e.key]; !ok && !asked[e.key] {
			asked[e.key] = true
			missing = append(missing, *e)
		} else if ok && len(d.seg.outline(d.n)) > 0 {
			first := &v.first[d.seg.base+d.n]
			v.files = append(v.files, file{entry: e, doc: d, length: d.seg.length(d.n), next: *first})
			*first = int32(len(v.files))
		}
	}
	return v, missing
}

// find returns the file at a path.
func (v *View) find(name string) (int, bool) {
	return slices.BinarySearchFunc(v.files, name, func(f file, name string) int { return comparePath(*f.entry, name) })
}

// Has reports whether a path is an indexed file of the view.
func (v *View) Has(path string) bool {
	_, ok := v.find(path)
	return ok
}

// postings yields each file that has one of terms, in no order, with how often
// it is in the file and in the names of the file's symbols.
func (v *View) postings(term string, yield func(file, count, names int)) {
	v.lookup(hash(wordTerm, term), yield)
}

func (v *View) lookup(term uint64, yield func(file, count, names int)) {
	for _, seg := range v.segments {
		seg.find(term, func(o occurrence) {
			for i := v.first[seg.base+int(o.doc)]; i > 0; i = v.files[i-1].next {
				yield(int(i-1), int(o.count), int(o.names))
			}
		})
	}
}

// having returns the files with a term, in order.
func (v *View) having(kind uint64, term string) (files []int) {
	v.lookup(hash(kind, term), func(file, _, _ int) { files = append(files, file) })
	slices.Sort(files)
	return files
}

func (v *View) outline(file int) *reader {
	d := v.files[file].doc
	return &reader{d.seg.outline(d.n)}
}

func (v *View) chunks(file int) []symbol.Chunk {
	r := v.outline(file)
	r.imports()
	return r.chunks()
}

func (v *View) symbols(file int) []symbol.Symbol {
	r := v.outline(file)
	r.imports()
	r.chunks()
	return r.symbols()
}

// text returns a file's content, as it was indexed.
func (v *View) text(file int) (string, error) {
	e := v.files[file].entry
	if v.checkout {
		data := v.index.readDisk(e.Path)
		if blobID(data) == e.ID {
			return decode(data), nil
		}
	}
	data, err := v.index.read(*e)
	return decode(data), err
}

// Read returns the lines of an indexed file from line to end, counting from 1.
// An end of 0 is the file's. Any other path gives fs.ErrNotExist.
func (v *View) Read(path string, line, end int) (string, error) {
	file, ok := v.find(path)
	if !ok {
		return "", notIndexed(path)
	}
	content, err := v.text(file)
	var out strings.Builder
	n := 0
	for s := range strings.Lines(content) {
		n++
		if n >= line && (end <= 0 || n <= end) {
			out.WriteString(s)
		}
	}
	return out.String(), err
}

func notIndexed(path string) error {
	return fmt.Errorf("%s: %w in the index: give a text file's path from the top of the repository", path, fs.ErrNotExist)
}

func (v *View) resolver() func(from, imported string) []string {
	paths := make([]string, len(v.files))
	for i, f := range v.files {
		paths[i] = f.Path
	}
	return symbol.Resolver(paths, func(name string) ([]byte, error) {
		content, err := v.Read(name, 1, 0)
		return []byte(content), err
	})
}

// imports returns the files that a file imports, in order.
func (v *View) imports(file int) (files []int) {
	for _, imported := range v.outline(file).imports() {
		for _, name := range v.resolve()(v.files[file].Path, imported) {
			if i, ok := v.find(name); ok && i != file {
				files = append(files, i)
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// importers returns the files that import a file, in order. The first call on
// a view resolves the imports of every file.
func (v *View) importers(file int) []int {
	from := v.reversed()[file]
	files := make([]int, len(from))
	for i, f := range from {
		files[i] = int(f)
	}
	return files
}

func (v *View) reverse() [][]int32 {
	from := make([][]int32, len(v.files))
	for i := range v.files {
		for _, to := range v.imports(i) {
			from[to] = append(from[to], int32(i))
		}
	}
	return from
}
