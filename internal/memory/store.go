package memory

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"aes/internal/project/rules"
	"aes/internal/text"
)

// folder is the storage behind both layers: whole files, by slash-separated name.
type folder string

func (d folder) path(name string) string { return filepath.Join(string(d), filepath.FromSlash(name)) }

func (d folder) read(name string) ([]byte, error) { return text.ReadFile(d.path(name), maxRead) }

// write replaces a file whole or not at all, and follows no link out of the folder.
func (d folder) write(name string, data []byte) error {
	root, err := os.OpenRoot(string(d))
	if err != nil {
		return err
	}
	defer root.Close()
	perm := fs.FileMode(0o644)
	if info, err := root.Lstat(name); err == nil {
		if !info.Mode().IsRegular() {
			return fmt.Errorf("%s is a link or a folder; aes writes only to a plain file", d.path(name))
		}
		perm = info.Mode().Perm()
	}
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return fmt.Errorf("cannot write %s: %w", d.path(name), err)
	}
	temp := name + "." + rand.Text()
	if err = root.WriteFile(temp, data, perm); err == nil {
		err = root.Rename(temp, name)
	}
	if err != nil {
		_ = root.Remove(temp)
		return fmt.Errorf("cannot write %s: %w", d.path(name), err)
	}
	return nil
}

// locked runs change while no other process changes the folder.
func (d folder) locked(change func() error) error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	lock := flock.New(d.path(".lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	return errors.Join(change(), lock.Unlock())
}

// KnowledgeDir is the user's own folder of lessons, beside their configuration.
func KnowledgeDir() (string, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("there is no folder for your knowledge: %w", err)
	}
	return filepath.Join(dir, "aes", "knowledge"), nil
}

func loadKnowledge() []*file {
	dir, err := KnowledgeDir()
	if err != nil {
		return nil // no home folder, so no knowledge
	}
	var files []*file
	for _, name := range rules.LessonFiles() {
		files = append(files, loadFile(folder(dir).read, name, folder(dir).path(name), true))
	}
	return files
}

// changeKnowledge writes the file that change makes from the knowledge as it is now on disk.
func (m *Memory) changeKnowledge(name string, change func(known *Memory) (*file, error)) error {
	dir, err := KnowledgeDir()
	if err != nil {
		return err
	}
	return folder(dir).locked(func() error {
		f, err := change(&Memory{loadKnowledge()})
		if err == nil {
			err = folder(dir).write(name, f.bytes())
		}
		m.files = append(slices.DeleteFunc(m.files, func(f *file) bool { return f.knowledge }), loadKnowledge()...)
		return err
	})
}

// Promote copies one of the project's lessons to the user's knowledge, on disk at
// once. The copy has no paths, which mean nothing elsewhere, and a review rule
// is advice again, since no other project has tested it.
func (m *Memory) Promote(id string) (Entry, error) {
	it, _, err := m.find(id)
	if err != nil {
		return Entry{}, err
	}
	l, err := validateLesson(it.Lesson) // the repository's files may have been edited by anyone
	if err != nil {
		return Entry{}, err
	}
	l.Paths = []string{}
	l.Finding = ""
	l.Advice = l.File == reviewing
	kept := Entry{Lesson: l, Knowledge: true}
	err = m.changeKnowledge(l.File, func(known *Memory) (*file, error) {
		twin := duplicateOf(l, known.items())
		if twin != nil {
			return nil, fmt.Errorf("%w: it is in %s", ErrKnown, twin.Source)
		}
		if _, _, err := known.find(l.ID); err == nil {
			kept.ID = known.newID(l)
		}
		f := known.files[known.index(l.File)]
		kept.Source = f.source
		return f.with(kept.Lesson)
	})
	return kept, err
}
