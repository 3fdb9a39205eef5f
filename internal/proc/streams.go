package proc

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"reflect"
	"sync"
	"sync/atomic"
	"time"
)

// streams carries a command's input and output. It owns the pipes because
// os/exec would wait for every process that inherited one.
type streams struct {
	source    io.Reader
	input     *os.File // our end of the command's stdin, or nil
	outputs   []output
	childEnds []*os.File

	began     time.Time
	lastHeard atomic.Int64  // time since began
	copied    chan struct{} // closed when every output has ended

	mu  sync.Mutex // serialises the writers
	err error      // the first error of a writer
}

type output struct {
	pipe *os.File
	to   io.Writer
}

// connect gives cmd the pipes that c asks for.
func connect(cmd *exec.Cmd, c Cmd) (*streams, error) {
	s := &streams{source: c.Stdin, copied: make(chan struct{})}
	var err error
	cmd.Stdout, err = s.addOutput(c.Stdout)
	cmd.Stderr = cmd.Stdout // One pipe for one writer keeps the order of the lines.
	if err == nil && !sameWriter(c.Stdout, c.Stderr) {
		cmd.Stderr, err = s.addOutput(c.Stderr)
	}
	if err == nil && c.Stdin != nil {
		var r *os.File
		if r, s.input, err = os.Pipe(); err == nil {
			cmd.Stdin = r
			s.childEnds = append(s.childEnds, r)
		}
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func sameWriter(a, b io.Writer) bool {
	return (a == nil || reflect.ValueOf(a).Comparable()) && a == b
}

func (s *streams) addOutput(to io.Writer) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	if to == nil {
		to = io.Discard
	}
	s.outputs = append(s.outputs, output{pipe: r, to: to})
	s.childEnds = append(s.childEnds, w)
	return w, nil
}

// pipes returns our ends of the output pipes.
func (s *streams) pipes() []*os.File {
	var pipes []*os.File
	for _, o := range s.outputs {
		pipes = append(pipes, o.pipe)
	}
	return pipes
}

// begin starts copying, once the command has its ends of the pipes.
func (s *streams) begin() {
	closeAll(s.childEnds...)
	s.childEnds = nil
	s.began = time.Now()
	if s.input != nil {
		go func() {
			_, _ = io.Copy(s.input, s.source) // A command need not read its input.
			closeAll(s.input)
		}()
	}
	var copying sync.WaitGroup
	for _, o := range s.outputs {
		copying.Go(func() { s.copy(o) })
	}
	go func() {
		copying.Wait()
		close(s.copied)
	}()
}

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

func (s *streams) copy(o output) {
	buf := buffers.Get().(*[32 << 10]byte)
	defer buffers.Put(buf)
	for {
		n, err := o.pipe.Read(buf[:])
		s.deliver(o.to, buf[:n])
		if errors.Is(err, os.ErrDeadlineExceeded) {
			s.deliver(o.to, unread(o.pipe))
		}
		if err != nil {
			return
		}
	}
}

// deliver keeps a writer's error for later: the pipe must still be emptied, or
// the command would block.
func (s *streams) deliver(to io.Writer, p []byte) {
	if len(p) == 0 {
		return
	}
	s.lastHeard.Store(int64(time.Since(s.began)))
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := to.Write(p); s.err == nil {
		s.err = err
	}
}

// silence returns the time since the last output.
func (s *streams) silence() time.Duration {
	return time.Since(s.began) - time.Duration(s.lastHeard.Load())
}

// awaitEOF waits, for at most limit, until every output has ended.
func (s *streams) awaitEOF(limit time.Duration) {
	select {
	case <-s.copied:
	case <-time.After(limit):
	}
}

// finish delivers what was written so far, without waiting for a daemon that
// holds a pipe open. It returns the first error of a writer.
func (s *streams) finish() error {
	for _, pipe := range s.pipes() {
		if pipe.SetReadDeadline(time.Now()) != nil {
			// Pipes on Windows have no deadlines; closing one ends its read.
			s.awaitEOF(time.Second)
			closeAll(pipe)
		}
	}
	<-s.copied
	s.close()
	return s.err
}

func (s *streams) close() {
	closeAll(s.input)
	closeAll(s.childEnds...)
	closeAll(s.pipes()...)
}

// closeAll closes pipes, any of which may be nil or closed already.
func closeAll(pipes ...*os.File) {
	for _, pipe := range pipes {
		_ = pipe.Close()
	}
}
