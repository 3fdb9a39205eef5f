// Package index indexes a repository's code by content, and answers questions
// about any of its trees: symbols, references, imports and search.
package index

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha1" //nolint:gosec // git's name for a blob
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"aes/internal/git"
	"aes/internal/project"
)

// Ready indexes up to fewFiles itself, for at most briefly.
const (
	fewFiles = 200
	briefly  = 5 * time.Second
)

// Index is the code index of a repository, shared by its worktrees and branches.
// It is safe for concurrent use.
type Index struct {
	project *project.Project
	repo    *git.Repo

	background sync.WaitGroup
	history    historyCache

	mu      sync.Mutex
	store   store
	tree    string // the last tree listed, from which the next is a small step
	listing []entry
	stop    context.CancelFunc // set while a build runs in the background
}

// entry is a file of a tree or of the working tree.
type entry struct {
	git.Entry
	key    key
	kind   fileKind
	onDisk bool // git may not have the blob
}

// Open opens the project's index, which need not exist yet. Close it before the project.
func Open(p *project.Project) (*Index, error) {
	s := store{dir: p.DataDir("index"), docs: map[key]doc{}, seen: map[string]bool{}}
	return &Index{project: p, repo: p.Repo, store: s}, nil
}

// Close ends a background build, keeping what it has done. No View may be used afterwards.
func (x *Index) Close() {
	x.mu.Lock()
	if x.stop != nil {
		x.stop()
	}
	x.mu.Unlock()
	x.background.Wait()
	for _, release := range x.store.releases {
		release()
	}
	x.store.releases = nil
}

// View indexes the blobs that are new, and answers for exactly that tree without
// its hidden paths. hidden may be nil.
func (x *Index) View(ctx context.Context, tree string, hidden func(string) bool) (*View, error) {
	all, err := x.list(tree)
	if err != nil {
		return nil, err
	}
	return x.complete(ctx, selectFiles(all, hidden))
}

// Checkout is View for the working tree as it is, with its untracked files but
// not those that git ignores. It adds nothing to git's objects.
func (x *Index) Checkout(ctx context.Context, hidden func(string) bool) (*View, error) {
	var loading sync.WaitGroup
	loading.Go(func() {
		x.mu.Lock()
		defer x.mu.Unlock()
		x.store.refresh()
	})
	files, err := x.repo.WorkingFiles(ctx)
	loading.Wait()
	if err != nil {
		return nil, err
	}
	all := make([]entry, 0, len(files))
	for _, f := range files {
		e := entry{Entry: f, onDisk: f.ID == ""}
		if e.onDisk {
			data := x.readDisk(f.Path)
			if len(data) == 0 {
				continue
			}
			e.ID = blobID(data)
		}
		if wanted(f) {
			e.key = keyOf(e.Entry)
			e.kind = kindOf(e.Path)
			all = append(all, e)
		}
	}
	v, err := x.complete(ctx, selectFiles(all, hidden))
	if err == nil {
		v.checkout = true
	}
	return v, err
}

// Ready is View for callers that must not wait. If much is missing it returns
// nil, and the build goes on in the background until Close.
func (x *Index) Ready(ctx context.Context, tree string, hidden func(string) bool) *View {
	x.mu.Lock()
	building := x.stop != nil
	x.mu.Unlock()
	if building {
		return nil
	}
	all, err := x.list(tree)
	if err != nil {
		return nil
	}
	files := selectFiles(all, hidden)
	v, missing := x.view(files)
	if len(missing) == 0 {
		return v
	}
	if len(missing) <= fewFiles {
		brief, cancel := context.WithTimeout(ctx, briefly)
		defer cancel()
		if v, err = x.fill(brief, files, missing); err == nil {
			return v
		}
		_, missing = x.view(files)
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.stop == nil {
		ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
		x.stop = stop
		x.background.Go(func() {
			defer stop()
			_ = x.build(ctx, missing, 1) // the next Ready tries again
			x.mu.Lock()
			defer x.mu.Unlock()
			x.stop = nil
		})
	}
	return nil
}

func (x *Index) complete(ctx context.Context, files selection) (*View, error) {
	v, missing := x.view(files)
	if len(missing) == 0 {
		return v, nil
	}
	return x.fill(ctx, files, missing)
}

// fill indexes what a view lacks, and returns the view.
func (x *Index) fill(ctx context.Context, files selection, missing []entry) (*View, error) {
	const mostWorkers = 8 // each holds a file's syntax tree
	if err := x.build(ctx, missing, min(runtime.GOMAXPROCS(0), mostWorkers)); err != nil {
		return nil, err
	}
	x.mu.Lock()
	x.store.tidy(files.all)
	x.mu.Unlock()
	return x.complete(ctx, files)
}

// list returns a tree's files by path, reading only where it differs from the last.
func (x *Index) list(tree string) ([]entry, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	changes, err := x.repo.Changes(x.tree, tree)
	if err != nil {
		x.tree = "" // git may have collected the last tree
		x.listing = nil
		return nil, err
	}
	if len(changes) == 0 {
		return x.listing, nil
	}
	rest := x.listing
	next := make([]entry, 0, len(x.listing)+len(changes))
	for _, c := range changes {
		i, found := slices.BinarySearchFunc(rest, c.Path, comparePath)
		next = append(next, rest[:i]...)
		rest = rest[i:]
		if found {
			rest = rest[1:]
		}
		if c.New.ID != "" && wanted(c.New) {
			next = append(next, entry{Entry: c.New, key: keyOf(c.New), kind: kindOf(c.Path)})
		}
	}
	next = append(next, rest...)
	x.tree = tree
	x.listing = next
	return x.listing, nil
}

// build parses files into new segments. What it has parsed is kept even if it fails.
func (x *Index) build(ctx context.Context, files []entry, workers int) error {
	var (
		mu sync.Mutex
		b  builder
	)
	flush := func(b *builder) {
		data := b.finish()
		x.mu.Lock()
		defer x.mu.Unlock()
		x.store.add(data)
	}
	group, working := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	add := func(p parsed) {
		mu.Lock()
		defer mu.Unlock()
		n := b.add(p.key, p.length, p.outline)
		for _, o := range p.found {
			o.doc = n
			b.found = append(b.found, o)
		}
		if b.full() {
			flush(&b)
		}
	}
	for batch := range slices.Chunk(files, min(batchSize, 1+len(files)/(4*workers))) {
		if working.Err() != nil {
			break
		}
		group.Go(func() error { return x.parseEach(working, batch, add) })
	}
	err := group.Wait()
	if len(b.docs) > 0 {
		flush(&b)
	}
	if err != nil {
		return err
	}
	return ctx.Err()
}

// A worker takes up to batchSize files at a time, and reads the small ones in one round trip to git.
const (
	batchSize = 32
	smallFile = 32 << 10
)

// parseEach hands each file, parsed, to add.
func (x *Index) parseEach(ctx context.Context, files []entry, add func(parsed)) error {
	var blobs []git.Entry
	for _, e := range files {
		if !e.onDisk {
			blobs = append(blobs, e.Entry)
		}
	}
	blobs, err := x.repo.Objects().FilesUpTo(blobs, smallFile)
	if err != nil {
		return err
	}
	small := map[string][]byte{}
	if err := x.repo.Objects().CopyEach(blobs, func(blob git.Entry, content io.Reader) (err error) {
		small[blob.ID], err = io.ReadAll(content)
		return err
	}); err != nil {
		return err
	}
	for _, e := range files {
		data, read := small[e.ID]
		if !read {
			data, err = x.read(e)
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if e.onDisk && blobID(data) != e.ID {
			return fmt.Errorf("%s changed while it was being indexed: try again", e.Path)
		}
		add(parse(e, data))
	}
	return nil
}

// read returns a file's content, or nothing if it is too large.
func (x *Index) read(e entry) ([]byte, error) {
	if e.onDisk {
		return x.readDisk(e.Path), nil
	}
	size, err := x.repo.Size(e.ID)
	if err != nil || size > maxFileSize {
		return nil, err
	}
	data := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	err = x.repo.Copy(data, e.ID)
	return data.Bytes(), err
}

// readDisk returns nothing for a file that is gone, unreadable, too large or not regular.
func (x *Index) readDisk(name string) []byte {
	root, err := os.OpenRoot(x.repo.Dir)
	if err != nil {
		return nil
	}
	defer root.Close()
	if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return nil
	}
	data, _ := root.ReadFile(name)
	return data
}

func blobID(data []byte) string {
	return fmt.Sprintf("%x", sha1.Sum(append(fmt.Appendf(nil, "blob %d\x00", len(data)), data...))) //nolint:gosec // see the import
}
