// Package journal stores what git cannot say about a run (attempts, spend,
// verdicts, answers) as one append-only JSON Lines file under an OS lock.
//
// A record outlives the process once Append returns. It outlives the machine
// before anything is paid for, run or committed on the strength of it. A crash can
// only tear the last line, which readers ignore and the next writer cuts off.
package journal

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"time"

	"github.com/gofrs/flock"
)

const (
	fileName = "journal.jsonl"
	lockName = "lock"
)

// ErrLocked means that another process has the journal open.
var ErrLocked = errors.New("the run is already active")

// Journal is a run's journal, open for writing. It is not safe for concurrent use.
type Journal struct {
	file *os.File
	lock *flock.Flock
	size int64
}

// Open locks the journal in dir, creating it if need be, and returns its records.
func Open(dir string) (*Journal, []Record, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, nil, err
	}
	// A reader that probes the lock holds it for an instant.
	ctx, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
	defer cancel()
	lock := flock.New(filepath.Join(dir, lockName))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, nil, ErrLocked
	} else if err != nil {
		return nil, nil, err
	}
	j := &Journal{lock: lock}
	records, size, err := read(dir)
	if err == nil {
		j.file, err = os.OpenFile(filepath.Join(dir, fileName), os.O_WRONLY|os.O_CREATE, 0o600)
	}
	if err == nil {
		j.size = size
		err = j.file.Truncate(size)
	}
	if err != nil {
		j.Close()
		return nil, nil, err
	}
	return j, records, nil
}

// Close releases the journal.
func (j *Journal) Close() {
	_ = j.file.Close()
	_ = j.lock.Unlock()
}

// Append stamps a record and redacts it, both in place, and stores it whole or not at all.
func (j *Journal) Append(r *Record) error {
	r.V = Version
	redact(reflect.ValueOf(r))
	if r.Time.IsZero() {
		r.Time = time.Now().UTC().Truncate(time.Millisecond)
	}
	line, err := json.Marshal(r)
	if err != nil {
		return err
	}
	line = append(line, '\n')
	if _, err = j.file.WriteAt(line, j.size); err == nil && !r.Type.syncedWithNext() {
		err = j.file.Sync()
	}
	if err != nil {
		_ = j.file.Truncate(j.size) // if this fails too, the next Open cuts the torn line
		return fmt.Errorf("write the journal: %w", err)
	}
	j.size += int64(len(line))
	return nil
}

// Export returns the journal as it is stored.
func (j *Journal) Export() ([]byte, error) { return os.ReadFile(j.file.Name()) }

// Parse returns the records of an exported journal.
func Parse(data []byte) ([]Record, error) {
	return parse("the journal that was handed over", data)
}

// Replace makes an exported journal this one's content.
func (j *Journal) Replace(data []byte) error {
	if err := j.file.Truncate(0); err != nil {
		return err
	}
	j.size = int64(len(data))
	_, err := j.file.WriteAt(data, 0)
	return errors.Join(err, j.file.Sync())
}

// Read returns the records in dir without taking the lock. A run that never
// started has none.
func Read(dir string) ([]Record, error) {
	records, _, err := read(dir)
	return records, err
}

// Scan is Read for a caller that needs only one record at a time.
func Scan(dir string, each func(Record)) error {
	_, err := scanFile(dir, each)
	return err
}

// read also returns the length of the file's whole lines.
func read(dir string) (records []Record, size int64, err error) {
	size, err = scanFile(dir, func(r Record) { records = append(records, r) })
	if err != nil {
		return nil, 0, err
	}
	return records, size, nil
}

func scanFile(dir string, each func(Record)) (int64, error) {
	file, err := os.Open(filepath.Join(dir, fileName))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer file.Close()
	return scan(file.Name(), file, each)
}

func parse(name string, data []byte) (records []Record, err error) {
	_, err = scan(name, bytes.NewReader(data), func(r Record) { records = append(records, r) })
	return records, err
}

// scan stops at a torn line, and returns the length of those before it.
func scan(name string, source io.Reader, each func(Record)) (size int64, err error) {
	lines := bufio.NewReaderSize(source, 64<<10)
	var r Record
	for n := 1; ; n++ {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return size, nil
		} else if err != nil {
			return 0, err
		}
		r = Record{}
		if err = json.Unmarshal(line, &r); err != nil { // a newer format may have failed before its version was reached
			var head struct{ V int }
			_ = json.Unmarshal(line, &head)
			r.V = head.V
		}
		if r.V > Version {
			return 0, fmt.Errorf("%s was written by a newer aes (format %d; this one reads %d): upgrade aes to go on", name, r.V, Version)
		}
		if err != nil || r.V < 1 || r.Type == "" {
			return 0, fmt.Errorf("%s is damaged at line %d: restore it, or move it away to go on from the branch's commits, without the attempts, spend and answers that it records",
				name, n)
		}
		each(r)
		size += int64(len(line))
	}
}

// Active reports whether a process has the journal in dir open.
func Active(dir string) bool {
	lock := flock.New(filepath.Join(dir, lockName), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	_ = lock.Unlock()
	return err == nil && !free
}

// Size is the length of the journal in dir, which grows with each record, or 0 if there is none.
func Size(dir string) int64 {
	info, err := os.Stat(filepath.Join(dir, fileName))
	if err != nil {
		return 0
	}
	return info.Size()
}

// Modified is when the journal in dir was last written, or zero if there is none.
func Modified(dir string) time.Time {
	info, err := os.Stat(filepath.Join(dir, fileName))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
