package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// objects reads the object database through one long-lived `git cat-file`,
// which saves a process for every file, tree and ref that aes looks at.
type objects struct {
	gitDir string

	mu    sync.Mutex
	ask   *os.File
	pipe  *os.File
	reply *bufio.Reader
	ended chan struct{}

	trees    sync.Map // tree id → []Entry
	commits  sync.Map // commit id → Commit
	lastDiff atomic.Pointer[wholeDiff]
}

type header struct {
	id   string
	kind string
	size int64
}

func newObjects(gitDir string) *objects { return &objects{gitDir: gitDir} }

func (o *objects) start() error {
	stdin, ask, err := os.Pipe()
	if err != nil {
		return err
	}
	pipe, stdout, err := os.Pipe()
	if err != nil {
		return errors.Join(err, stdin.Close(), ask.Close())
	}
	ended := make(chan struct{})
	o.ask = ask
	o.pipe = pipe
	o.reply = bufio.NewReaderSize(pipe, 64<<10)
	o.ended = ended
	go func() {
		defer close(ended)
		defer stdin.Close()
		defer stdout.Close()
		// It ends when its input does. A failure shows as an early end of its output.
		git := command{dir: o.gitDir, env: []string{"GIT_DIR=" + o.gitDir}, stdin: stdin}
		_, _ = git.stream(context.Background(), stdout, "cat-file", "--batch-command")
	}()
	return nil
}

func (o *objects) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.stop()
}

func (o *objects) stop() {
	if o.ask != nil {
		_ = o.ask.Close()
		_ = o.pipe.Close()
		<-o.ended
		o.ask = nil
	}
}

// get looks an object up and, unless body is nil, copies its content there.
// An unknown name gives fs.ErrNotExist.
func (o *objects) get(name string, body io.Writer) (header, error) {
	if name == "" || strings.ContainsAny(name, "\r\n") {
		return header{}, fmt.Errorf("git object %q: %w", name, fs.ErrNotExist)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.ask == nil {
		if err := o.start(); err != nil {
			return header{}, err
		}
	}
	h, err := o.exchange(name, body)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			o.stop() // the stream is out of step
		}
		return h, fmt.Errorf("git object %s: %w", name, err)
	}
	return h, nil
}

func (o *objects) exchange(name string, body io.Writer) (header, error) {
	verb := "info "
	if body != nil {
		verb = "contents "
	}
	if _, err := o.ask.WriteString(verb + name + "\n"); err != nil {
		return header{}, err
	}
	h, err := o.header()
	if err == nil && body != nil {
		if _, err = io.CopyN(body, o.reply, h.size); err == nil {
			_, err = o.reply.Discard(1)
		}
	}
	return h, err
}

func (o *objects) header() (header, error) {
	line, err := o.reply.ReadString('\n')
	if err != nil {
		return header{}, fmt.Errorf("git cat-file ended early (aes needs git 2.38 or later): %w", err)
	}
	fields := strings.Fields(line)
	size, err := strconv.ParseInt(fields[len(fields)-1], 10, 64)
	if err != nil || len(fields) != 3 { // "missing" or "ambiguous"
		return header{}, fs.ErrNotExist
	}
	return header{id: fields[0], kind: fields[1], size: size}, nil
}

// CopyEach hands the content of each file to use, which must not read from the
// repository. All are asked for at once, so that none waits for a round trip.
func (objs Objects) CopyEach(files []Entry, use func(Entry, io.Reader) error) error {
	o := objs.repo.objects
	return o.each("contents", files, func(file Entry, h header) error {
		body := &objectReader{io.LimitedReader{R: o.reply, N: h.size}}
		if err := use(file, body); err != nil {
			return err
		}
		_, err := o.reply.Discard(int(body.N) + 1)
		return err
	})
}

// FilesUpTo returns the files of at most limit bytes, in one round trip.
func (objs Objects) FilesUpTo(files []Entry, limit int64) (small []Entry, err error) {
	err = objs.repo.objects.each("info", files, func(file Entry, h header) error {
		if h.size <= limit {
			small = append(small, file)
		}
		return nil
	})
	return small, err
}

// each asks one thing of all the files, and hands the start of each reply to read.
func (o *objects) each(verb string, files []Entry, read func(Entry, header) error) (err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.ask == nil {
		if err := o.start(); err != nil {
			return err
		}
	}
	var asking sync.WaitGroup
	ask := bufio.NewWriter(o.ask)
	asking.Go(func() {
		for _, file := range files {
			_, _ = ask.WriteString(verb + " " + file.ID + "\n")
		}
		_ = ask.Flush() // a failure shows as an early end of the replies
	})
	defer func() {
		if err != nil {
			o.stop() // the stream is out of step
		}
		asking.Wait()
	}()
	for _, file := range files {
		h, err := o.header()
		if err != nil {
			return fmt.Errorf("git object %s: %w", file.ID, err)
		}
		if err := read(file, h); err != nil {
			return err
		}
	}
	return nil
}

// objectReader reads one object, and fails if git ends before it does.
type objectReader struct{ io.LimitedReader }

func (w *objectReader) Read(p []byte) (int, error) {
	n, err := w.LimitedReader.Read(p)
	if errors.Is(err, io.EOF) && w.N > 0 {
		err = fmt.Errorf("git cat-file ended early: %w", io.ErrUnexpectedEOF)
	}
	return n, err
}

// Resolve returns the object id that a revision names, or "" if there is none.
func (r *Repo) Resolve(rev string) (string, error) {
	h, err := r.objects.get(rev, nil)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return h.id, err
}

// Size returns a blob's length in bytes.
func (r *Repo) Size(id string) (int64, error) {
	h, err := r.objects.get(id, nil)
	return h.size, err
}

// Copy writes a blob's content to w.
func (r *Repo) Copy(w io.Writer, id string) error {
	_, err := r.objects.get(id, w)
	return err
}

// Commit is what aes needs to know of a commit.
type Commit struct {
	ID      string
	Tree    string
	Message string
	Parents []string
	Signed  bool
}

// Subject is the first line of the message.
func (c Commit) Subject() string {
	subject, _, _ := strings.Cut(c.Message, "\n")
	return subject
}

// Commit reads the commit that a revision names.
func (r *Repo) Commit(rev string) (Commit, error) {
	if known, ok := r.objects.commits.Load(rev); ok {
		return known.(Commit), nil
	}
	var body strings.Builder
	h, err := r.objects.get(rev+"^{commit}", &body)
	if err != nil {
		return Commit{}, err
	}
	head, message, _ := strings.Cut(body.String(), "\n\n")
	c := Commit{ID: h.id, Message: message}
	for line := range strings.SplitSeq(head, "\n") {
		key, value, _ := strings.Cut(line, " ")
		switch key {
		case "tree":
			c.Tree = value
		case "parent":
			c.Parents = append(c.Parents, value)
		case "gpgsig", "gpgsig-sha256":
			c.Signed = true
		}
	}
	if rev == c.ID {
		r.objects.commits.Store(rev, c)
	}
	return c, nil
}
