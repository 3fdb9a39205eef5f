package check

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"aes/internal/proc"
)

// A log keeps the first and the last part of the output, 10 MB in all.
const (
	logHead = 8 << 20
	logTail = 2 << 20
)

// logFile writes output to disk as it comes, so that it can be followed, until
// logHead is reached. The end of the rest is added by Close.
type logFile struct {
	file *os.File
	room int
	rest *proc.Clip
	err  error
}

func createLog(path string) (*logFile, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	// Tests print their environment at times, so the log is the user's alone.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	return &logFile{file: file, room: logHead, rest: proc.NewClip(0, logTail)}, nil
}

// Write leaves a failure for Close to report.
func (l *logFile) Write(p []byte) (int, error) {
	n := min(len(p), l.room)
	l.room -= n
	if n > 0 && l.err == nil {
		_, l.err = l.file.Write(p[:n])
	}
	_, _ = l.rest.Write(p[n:])
	return len(p), nil
}

func (l *logFile) Close() error {
	rest := l.rest.String()
	if rest != "" && l.err == nil {
		_, l.err = io.WriteString(l.file, rest)
	}
	return errors.Join(l.err, l.file.Close())
}
