package home

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"time"

	"aes/internal/project"
)

const (
	// syncInterval is short because a refresh token works only once, for whoever is first.
	syncInterval = 50 * time.Millisecond
	maxLogin     = 64 << 20
)

// Login copies the user's login file into the home, and keeps the two in step until
// Close: a token that either side renews reaches the other while the call runs.
func (h *Home) Login(file, name string) {
	file, err := filepath.EvalSymlinks(file)
	if err != nil {
		return
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return
	}
	h.Write(name, data)
	if h.err != nil {
		return
	}
	// The agent can put links in its home, and a Root follows none out of it.
	dir, err := os.OpenRoot(h.Dir)
	if err != nil {
		h.err = err
		return
	}
	l := &login{file: file, dir: dir, name: name, lastSynced: data}
	stop := make(chan struct{})
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		if json.Valid(data) { // any other format may be caught half written
			l.keepInSync(stop)
		}
	}()
	h.closers = append(h.closers, func() error {
		close(stop)
		<-stopped
		return errors.Join(l.sync(), dir.Close())
	})
}

// sharedLogins holds a home for each login file that calls share.
var sharedLogins Shared[*Home] //nolint:gochecknoglobals // The calls of a process share one user's files.

// SharedLogin is [Home.Login] with one copy for all calls that run at the same time,
// for a CLI that takes a lock beside its login to renew it. It returns the copy's folder.
func (h *Home) SharedLogin(file string) string {
	const folder = "login" // a lock may also lie beside the folder
	shared, release := sharedLogins.Hold(file, func() (*Home, func() error) {
		own := New()
		own.Login(file, filepath.Join(folder, filepath.Base(file)))
		return own, own.Close
	})
	h.err = errors.Join(h.err, shared.err)
	h.writable = append(h.writable, shared.Dir)
	h.closers = append(h.closers, release)
	return shared.Path(folder)
}

// A login is the user's file and its copy.
type login struct {
	file       string
	dir        *os.Root
	name       string // of the copy, in dir
	lastSynced []byte // the user's file after the last sync
}

func (l *login) keepInSync(stop <-chan struct{}) {
	tick := time.NewTicker(syncInterval)
	defer tick.Stop()
	for {
		select {
		case <-stop:
			return
		case <-tick.C:
			_ = l.sync() // the last sync reports a failure that lasts
		}
	}
}

// read returns both files. It reports false if either is gone: neither a logout nor its undoing is carried over.
func (l *login) read() (user, copied []byte, ok bool) {
	info, err := l.dir.Lstat(l.name)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxLogin {
		return nil, nil, false
	}
	user, userErr := os.ReadFile(l.file)
	copied, copyErr := l.dir.ReadFile(l.name)
	return user, copied, userErr == nil && copyErr == nil
}

func (l *login) sync() error {
	user, copied, ok := l.read()
	if !ok {
		return nil
	}
	merged, ok := merge(l.lastSynced, user, copied)
	if !ok {
		return nil
	}
	if !bytes.Equal(merged, user) {
		if err := project.Store(l.file, merged, 0o600); err != nil {
			return err
		}
	}
	if !bytes.Equal(user, l.lastSynced) {
		temp := l.name + "." + rand.Text()
		if err := errors.Join(l.dir.WriteFile(temp, merged, 0o600), l.dir.Rename(temp, l.name)); err != nil {
			return nil //nolint:nilerr // The user has lost nothing, and the next sync tries again.
		}
	}
	l.lastSynced = merged
	return nil
}

// merge returns the user's login with what the agent renewed since the last sync. Where
// both changed an entry, the user's is kept. The agent can neither add an entry nor
// change one's type, since some types load settings from a server. It reports false
// if a file is half written.
func merge(lastSynced, user, copied []byte) ([]byte, bool) {
	var before, ours, theirs map[string]json.RawMessage
	if json.Unmarshal(lastSynced, &before) != nil {
		if bytes.Equal(user, lastSynced) && len(copied) > 0 {
			return copied, true
		}
		return user, true
	}
	if json.Unmarshal(user, &ours) != nil || json.Unmarshal(copied, &theirs) != nil {
		return nil, false
	}
	merged := maps.Clone(ours)
	for key, value := range ours {
		if renewed, ok := theirs[key]; ok && sameJSON(value, before[key]) && typeOf(renewed) == typeOf(value) {
			merged[key] = renewed
		}
	}
	if maps.EqualFunc(merged, ours, sameJSON) {
		return user, true
	}
	data, err := json.Marshal(merged)
	return data, err == nil
}

func sameJSON(a, b json.RawMessage) bool {
	compactA, _ := json.Marshal(a)
	compactB, _ := json.Marshal(b)
	return bytes.Equal(compactA, compactB)
}

func typeOf(entry json.RawMessage) string {
	var typed struct{ Type string }
	_ = json.Unmarshal(entry, &typed) // most entries have none
	return typed.Type
}
