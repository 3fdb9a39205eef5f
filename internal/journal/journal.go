// Package journal stores what git cannot say about a run (attempts, spend,
// verdicts, answers) as one append-only JSON Lines file under an OS lock.
//
// A record is on disk before Append returns. A crash can only tear the last
// line, which readers ignore and the next writer cuts off.
package journal

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
		j.size, err = size, j.file.Truncate(size)
	}
	if err != nil {
		j.Close()
		return nil, nil, err
	}
	return j, records, nil
}

// Close releases the journal. Every record is already on disk.
func (j *Journal) Close() {
	_, _ = j.file.Close(), j.lock.Unlock()
}

// Append stamps a record and redacts it, both in place, and stores it durably or not at all.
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
	if _, err = j.file.WriteAt(line, j.size); err == nil {
		err = j.file.Sync()
	}
	if err != nil {
		_ = j.file.Truncate(j.size) // if this fails too, the next Open cuts the torn line
		return fmt.Errorf("write the journal: %w", err)
	}
	j.size += int64(len(line))
	return nil
}

// Export returns the journal as it is stored, and its records.
func (j *Journal) Export() ([]byte, []Record, error) {
	data, err := os.ReadFile(j.file.Name())
	if err != nil {
		return nil, nil, err
	}
	records, _, err := parse(j.file.Name(), data)
	return data, records, err
}

// Parse returns the records of an exported journal.
func Parse(data []byte) ([]Record, error) {
	records, _, err := parse("the journal that was handed over", data)
	return records, err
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

// read also returns the length of the file's whole lines.
func read(dir string) ([]Record, int64, error) {
	name := filepath.Join(dir, fileName)
	data, err := os.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, 0, err
	}
	return parse(name, data)
}

func parse(name string, data []byte) ([]Record, int64, error) {
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	records := make([]Record, 0, bytes.Count(data, []byte{'\n'}))
	for line := range bytes.Lines(data) {
		records = append(records, Record{})
		r := &records[len(records)-1] // in place, since a record is large
		err := json.Unmarshal(line, r)
		if err != nil { // a newer format may have failed before its version was reached
			var head struct{ V int }
			_ = json.Unmarshal(line, &head)
			r.V = head.V
		}
		if r.V > Version {
			return nil, 0, fmt.Errorf("%s was written by a newer aes (format %d; this one reads %d): upgrade aes to go on", name, r.V, Version)
		}
		if err != nil || r.V < 1 || r.Type == "" {
			return nil, 0, fmt.Errorf("%s is damaged at line %d: restore it, or move it away to go on from the branch's commits, without the attempts, spend and answers that it records",
				name, len(records))
		}
	}
	return records, int64(len(data)), nil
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
