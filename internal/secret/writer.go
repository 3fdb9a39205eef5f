package secret

import (
	"bytes"
	"io"
	"sync"
)

const (
	// maxHeld is how much a writer holds back while it waits for the end of a line.
	maxHeld = 256 << 10
	// maxSecret is the longest secret that is sure to be seen whole.
	maxSecret = 16 << 10
)

type writer struct {
	mu   sync.Mutex
	w    io.Writer
	held []byte
}

// NewWriter returns a writer that redacts what it passes on to w, a line at a
// time. Close writes the rest and leaves w open. It is safe for concurrent use.
func NewWriter(w io.Writer) io.WriteCloser { return &writer{w: w} }

func (w *writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.held = append(w.held, p...)
	i := bytes.LastIndexByte(p, '\n')
	if i >= 0 {
		if err := w.flush(safeToFlush(w.held[:len(w.held)-len(p)+i+1])); err != nil {
			return 0, err
		}
	}
	if len(w.held) > maxHeld {
		cut := len(w.held) - maxSecret
		for _, found := range find("", string(w.held)) {
			if found.from < cut && cut < found.end {
				cut = found.end
			}
		}
		if err := w.flush(cut); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

func (w *writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.flush(len(w.held))
}

func (w *writer) flush(n int) error {
	if n == 0 {
		return nil
	}
	_, err := io.WriteString(w.w, Redact(string(w.held[:n])))
	w.held = w.held[:copy(w.held, w.held[n:])]
	return err
}

// safeToFlush returns how many bytes of lines can be written now. It holds back an unfinished key block,
// and lines whose secret may continue on the next.
func safeToFlush(lines []byte) int {
	n := len(lines)
	recent := max(n-maxSecret, 0)
	i := bytes.LastIndex(lines[recent:], []byte("-----BEGIN"))
	if i >= 0 {
		block := lines[recent+i:]
		first, _, _ := bytes.Cut(block, []byte("\n"))
		if bytes.Contains(first, []byte("PRIVATE KEY")) && !bytes.Contains(block, []byte("-----END")) {
			n = bytes.LastIndexByte(lines[:recent+i], '\n') + 1
		}
	}
	for range 5 {
		last := bytes.TrimRight(lines[:n], " \r\n")
		if len(last) == 0 || bytes.IndexByte([]byte(`\:=`), last[len(last)-1]) < 0 {
			break
		}
		n = bytes.LastIndexByte(last, '\n') + 1
	}
	return n
}
